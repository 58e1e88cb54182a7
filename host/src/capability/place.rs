//! Turns a plugin's `place` into a real path that its grants cover. Reads, writes, mounts, SQLite
//! files and routes all come through here, so none is a way round another.

use std::io;
use std::path::{Component, Path, PathBuf};

use cap_std::fs::Dir;

use crate::call::Call;
use crate::daemon::consents;
use crate::error::{Context, ErrorKind, Result};
use crate::home::private_folder;
use crate::plugin::Mode;
pub use crate::runtime::wit::types::Place;

/// As many as the kernel follows.
const MOST_LINKS: u32 = 40;

/// How much of a place is used.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    /// What it leads to.
    Target,
    /// What it leads to, and everything under that.
    Tree,
    /// Its own directory entry, even if that is a link.
    Entry,
    /// The names under it, each of which is checked in turn.
    Listing,
}

/// A path with no links left in it, inside its base.
pub struct Located {
    pub base: PathBuf,
    pub relative: PathBuf,
}

impl Located {
    pub fn path(&self) -> PathBuf {
        self.base.join(&self.relative).components().collect()
    }

    /// The base as a handle, and the path within it. Going through these, a link that is swapped in
    /// after the checks still cannot lead outside.
    pub fn open(&self) -> io::Result<(Dir, &Path)> {
        let relative =
            if self.relative.as_os_str().is_empty() { Path::new(".") } else { &self.relative };
        Ok((Dir::open_ambient_dir(&self.base, cap_std::ambient_authority())?, relative))
    }
}

impl Place {
    pub fn text(&self) -> &str {
        let (Self::Project(text) | Self::Data(text) | Self::Run(text) | Self::Host(text)) = self;
        text
    }

    /// Whether it lies in the plugin's own folders.
    pub fn is_own(&self) -> bool {
        matches!(self, Self::Data(_) | Self::Run(_))
    }
}

pub async fn locate(call: &Call, place: &Place, mode: Mode, extent: Extent) -> Result<Located> {
    let (home, plugin, text) = (&call.daemon.home, call.plugin.name(), place.text());
    call.require(!place.is_own() || call.grants().files.own, || {
        ("keep files of its own".into(), "files.own = true".into())
    })?;
    let base = match place {
        Place::Project(_) => call.project().await?.root.clone(),
        Place::Data(_) => private_folder(&home.plugin_data(plugin))?,
        Place::Run(_) => private_folder(&home.plugin_run(plugin))?,
        Place::Host(_) => "/".into(),
    };
    let named = match place {
        Place::Host(_) => expand(call, text)?,
        _ => base.join(relative(text)?),
    };
    let real = match (extent, named.parent(), named.file_name()) {
        (Extent::Entry, Some(parent), Some(name)) if named != base => {
            resolve_links(parent).map(|parent| parent.join(name))
        }
        _ => resolve_links(&named),
    };
    let real = real.context(text)?;
    let Ok(relative) = real.strip_prefix(&base) else {
        return Err(ErrorKind::Denied
            .because(format_args!("{text} is a link that leads outside {}", base.display()))
            .fix("Replace the link with a copy of what it leads to."));
    };
    let located = Located { relative: relative.into(), base };
    if place.is_own() {
        return Ok(located);
    }

    if home.holds(&real) || (extent == Extent::Tree && home.lies_in(&real)) {
        return Err(
            ErrorKind::Denied.because(format_args!("{} reaches Berth's own files", real.display()))
        );
    }
    if mode == Mode::Write && real.iter().any(|name| name.eq_ignore_ascii_case(".git")) {
        return Err(ErrorKind::Denied
            .because(format_args!("{text} is in git's own folder, which is read-only")));
    }
    if let Place::Project(_) = place {
        call.require(covers(call, relative, mode, extent), || {
            let pattern =
                if extent == Extent::Tree { relative.join("**") } else { relative.into() };
            (
                format!("{mode} {}", pattern.display()),
                format!("files.{mode} = [\"{}\"]", pattern.display()),
            )
        })?;
    } else if mode == Mode::Write || !call.grants().files.host.iter().any(|granted| granted == text)
    {
        let verb = if mode == Mode::Write { "read and change" } else { "read" };
        let question = format!("Let it {verb} {}, which is outside the project?", real.display());
        consents::require(call, "outside-project", &call.find_project()?.root_text(), &question)
            .await?;
    }
    Ok(located)
}

/// Whether the grants cover a path in the project.
pub fn covers(call: &Call, relative: &Path, mode: Mode, extent: Extent) -> bool {
    let files = &call.grants().files;
    [Some(&files.write), (mode == Mode::Read).then_some(&files.read)].into_iter().flatten().any(
        |patterns| match extent {
            Extent::Listing => true,
            Extent::Tree => patterns.covers(relative),
            Extent::Target | Extent::Entry => {
                patterns.matches(relative) || patterns.covers(relative)
            }
        },
    )
}

/// A path that cannot leave its base by its spelling alone.
pub fn relative(text: &str) -> Result<PathBuf> {
    let components =
        Path::new(text).components().filter(|component| *component != Component::CurDir);
    if components.clone().all(|component| matches!(component, Component::Normal(_))) {
        return Ok(components.collect());
    }
    Err(ErrorKind::Denied
        .because(format_args!("{text} is not inside its folder"))
        .fix("Give a relative path without `..`."))
}

fn expand(call: &Call, text: &str) -> Result<PathBuf> {
    let (first, rest) = text.split_once('/').unwrap_or((text, ""));
    let start = match (first, first.strip_prefix('$')) {
        ("", _) => Some("/".into()),
        ("~", _) => call.user_home(),
        (_, Some(variable)) => call.caller.variable(variable).map(PathBuf::from),
        _ => {
            return Err(ErrorKind::Invalid
                .because(format_args!("{text} must start with /, ~ or a $VARIABLE")));
        }
    };
    let start =
        start.ok_or_else(|| ErrorKind::NotFound.because(format_args!("{first} is not set")))?;
    Ok(call.caller.folder.join(start).join(rest).components().collect())
}

/// Resolves the links in a path whose end need not exist yet.
pub fn resolve_links(path: &Path) -> io::Result<PathBuf> {
    fn follow(path: &Path, links: u32) -> io::Result<PathBuf> {
        let missing = match path.canonicalize() {
            Err(error) if error.kind() == io::ErrorKind::NotFound && links < MOST_LINKS => error,
            resolved => return resolved,
        };
        let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else {
            return Err(missing);
        };
        let parent = follow(parent, links)?;
        match parent.join(name).read_link() {
            Ok(target) => follow(&parent.join(target), links + 1),
            Err(_) => Ok(parent.join(name)),
        }
    }
    follow(path, 0)
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn links_are_resolved_under_a_missing_end() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        std::fs::create_dir(root.join("real")).unwrap();
        symlink("real", root.join("link")).unwrap();
        symlink("link/absent", root.join("dangling")).unwrap();
        symlink("loop", root.join("loop")).unwrap();

        assert_eq!(resolve_links(&root.join("link/a/b")).unwrap(), root.join("real/a/b"));
        assert_eq!(resolve_links(&root.join("dangling/c")).unwrap(), root.join("real/absent/c"));
        assert!(resolve_links(&root.join("loop")).is_err());
        assert!(resolve_links(&root.join("absent/../..")).is_err());
    }

    #[test]
    fn a_relative_path_stays_inside() {
        assert_eq!(relative("./a//b/.").unwrap(), Path::new("a/b"));
        assert!(["..", "a/../b", "/a"].iter().all(|text| relative(text).is_err()));
    }
}
