//! Finds what a glob matches, entering only the folders that it can match in.

use std::io;
use std::path::{Path, PathBuf};

use globset::GlobSet;

use crate::call::Call;
use crate::capability::place::{self, Extent, Located, Place};
use crate::error::{Context, ErrorKind, Result};
use crate::plugin::Mode;
use crate::runtime::wit::fs::Entry;
use crate::util::globs;

const MOST_ENTRIES: usize = 10_000;

struct Search<'a> {
    call: &'a Call,
    place: &'a Place,
    start: &'a Located,
    pattern: GlobSet,
    /// The folders that a match can lie in.
    folders: GlobSet,
    found: Vec<Entry>,
}

pub fn search(call: &Call, place: &Place, start: &Located, pattern: &str) -> Result<Vec<Entry>> {
    let mut folders: Vec<_> = pattern.match_indices('/').map(|(end, _)| &pattern[..end]).collect();
    if pattern.ends_with("**") {
        folders.push(pattern);
    }
    // `a/**` does not match `a`, whose own prefix is in the list. A slash between braces leaves
    // prefixes that are no globs, and then every folder is entered.
    let folders = globs(&folders, false).or_else(|_| globs(&["**"], false))?;
    let mut search = Search {
        call,
        place,
        start,
        pattern: globs(&[pattern], false)?,
        folders,
        found: Vec::new(),
    };
    if pattern.contains("**") {
        tokio::task::block_in_place(|| {
            search.enter(Path::new(""), &start.path(), &mut Vec::new())
        })?;
    } else {
        search.enter(Path::new(""), &start.path(), &mut Vec::new())?;
    }
    search.found.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(search.found)
}

impl Search<'_> {
    /// `shown` is the folder as the pattern sees it, `real` where it is, and `above` guards
    /// against links that lead in a circle.
    fn enter(&mut self, shown: &Path, real: &Path, above: &mut Vec<PathBuf>) -> Result<()> {
        let entries = match real.read_dir() {
            Err(error)
                if matches!(
                    error.kind(),
                    io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
                ) =>
            {
                return Ok(());
            }
            entries => entries.context(real.display())?,
        };
        above.push(real.into());
        for entry in entries {
            let entry = entry.context(real.display())?;
            let shown = shown.join(entry.file_name());
            let (matches, leads_on) =
                (self.pattern.is_match(&shown), self.folders.is_match(&shown));
            if !matches && !leads_on {
                continue;
            }
            let real = self.follow(entry.path());
            // It may have gone since the folder was listed.
            let Ok(metadata) = real.symlink_metadata() else { continue };
            if !self.place.is_own() && self.call.daemon.home.holds(&real) {
                continue;
            }
            if matches && self.is_granted(&real) {
                if self.found.len() == MOST_ENTRIES {
                    return Err(ErrorKind::Limit
                        .because(format_args!("more than {MOST_ENTRIES} files match")));
                }
                self.found.push(Entry {
                    path: shown.to_string_lossy().into_owned(),
                    metadata: super::metadata(&metadata),
                });
            }
            if leads_on && metadata.is_dir() && !above.contains(&real) {
                self.enter(&shown, &real, above)?;
            }
        }
        above.pop();
        Ok(())
    }

    /// Where a link leads if that is within reach, and otherwise the link itself.
    fn follow(&self, path: PathBuf) -> PathBuf {
        if !path.is_symlink() {
            return path;
        }
        let reach = if let Place::Host(_) = self.place {
            self.start.path()
        } else {
            self.start.base.clone()
        };
        path.canonicalize().ok().filter(|target| target.starts_with(reach)).unwrap_or(path)
    }

    fn is_granted(&self, real: &Path) -> bool {
        !matches!(self.place, Place::Project(_))
            || real.strip_prefix(&self.start.base).is_ok_and(|relative| {
                place::covers(self.call, relative, Mode::Read, Extent::Target)
            })
    }
}
