//! Decides which file a URL's path means, and whether it may be sent or run.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;

use super::routes::{Files, Route, Scripts};

pub enum Found<'a> {
    /// Relative to the project, with no links left in it.
    File(PathBuf),
    Script(&'a Scripts, Script),
    /// A folder with an index, named without its final slash.
    Folder,
    Nothing,
}

pub struct Script {
    pub document_root: PathBuf,
    /// Relative to the document root.
    pub name: PathBuf,
    /// What follows the script's name in the URL.
    pub path_info: Vec<u8>,
}

struct Lookup<'a> {
    route: &'a Route,
    files: &'a Files,
    /// With links resolved.
    document_root: PathBuf,
}

pub fn find<'a>(route: &'a Route, files: &'a Files, url_path: &str) -> Found<'a> {
    let decoded: Vec<u8> = percent_decode_str(url_path).collect();
    let segments: Vec<_> =
        decoded.split(|byte| *byte == b'/').filter(|segment| !segment.is_empty()).collect();
    let Ok(document_root) = route.root.join(&files.root).canonicalize() else {
        return Found::Nothing;
    };
    if decoded.contains(&0)
        || segments.contains(&&b".."[..])
        || !document_root.starts_with(&route.root)
    {
        return Found::Nothing;
    }
    let lookup = Lookup { route, files, document_root };
    let fallback = || lookup.file(files.fallback.as_ref()?, Vec::new());
    let found = match segments.iter().position(|segment| segment.starts_with(b".")) {
        // Apps answer these themselves, for OAuth and the like.
        Some(0) if segments[0] == b".well-known" && files.scripts.is_some() => fallback(),
        Some(_) => None,
        None => lookup.existing(&segments, decoded.ends_with(b"/")).or_else(fallback),
    };
    found.unwrap_or(Found::Nothing)
}

impl<'a> Lookup<'a> {
    fn existing(&self, segments: &[&[u8]], ends_with_slash: bool) -> Option<Found<'a>> {
        let join = |segments: &[&[u8]]| {
            segments.iter().copied().map(OsStr::from_bytes).collect::<PathBuf>()
        };
        if let Some(scripts) = &self.files.scripts
            && let Some(end) =
                segments.iter().position(|segment| segment.ends_with(scripts.extension.as_bytes()))
        {
            let mut path_info: Vec<u8> =
                segments[end + 1..].iter().flat_map(|segment| [b"/", *segment].concat()).collect();
            path_info.extend(ends_with_slash.then_some(b'/'));
            if let Some(script) = self.file(&join(&segments[..=end]), path_info) {
                return Some(script);
            }
        }
        let name = join(segments);
        let index =
            || self.files.indexes.iter().find_map(|index| self.file(&name.join(index), Vec::new()));
        if ends_with_slash {
            index()
        } else {
            self.file(&name, Vec::new()).or_else(|| index().map(|_| Found::Folder))
        }
    }

    /// What the file `name` in the document root is, if there is one within reach.
    fn file(&self, name: &Path, path_info: Vec<u8>) -> Option<Found<'a>> {
        let real =
            self.document_root.join(name).canonicalize().ok().filter(|real| real.is_file())?;
        let mut linked = self.files.linked.iter().map(|folder| self.route.root.join(folder));
        let (inner, is_linked) = match linked.find_map(|folder| real.strip_prefix(folder).ok()) {
            Some(inner) => (inner, true),
            None => (real.strip_prefix(&self.document_root).ok()?, false),
        };
        if inner.iter().any(|name| name.as_bytes().starts_with(b".")) {
            return Some(Found::Nothing);
        }

        let scripts = self.files.scripts.as_ref();
        Some(
            match scripts.filter(|scripts| {
                real.as_os_str().as_bytes().ends_with(scripts.extension.as_bytes())
            }) {
                // A linked folder holds uploads.
                Some(_) if is_linked => Found::Nothing,
                Some(scripts) => Found::Script(
                    scripts,
                    Script {
                        document_root: self.document_root.clone(),
                        name: name.into(),
                        path_info,
                    },
                ),
                None if self.route.hides(self.files, real.file_name()?.as_ref()) => Found::Nothing,
                None => Found::File(real.strip_prefix(&self.route.root).ok()?.into()),
            },
        )
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::symlink;

    use super::*;
    use crate::edge::Handler;

    fn site() -> (tempfile::TempDir, Route) {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        for file in [
            "secret.txt",
            "uploads/a.png",
            "uploads/shell.php",
            "public/.env",
            "public/index.php",
            "public/a b.css",
            "public/admin/index.php",
            "public/old.PHP",
            "public/docs/index.html",
            "public/.git/config",
        ] {
            fs::create_dir_all(root.join(file).parent().unwrap()).unwrap();
            fs::write(root.join(file), "").unwrap();
        }
        for (link, target) in [
            ("storage", "uploads"),
            ("out.txt", "secret.txt"),
            ("env.txt", "public/.env"),
            ("old.txt", "public/old.PHP"),
        ] {
            symlink(root.join(target), root.join("public").join(link)).unwrap();
        }
        let scripts = Scripts {
            socket: PathBuf::new(),
            extension: ".php".into(),
            parameters: Vec::new(),
            timeout_ms: 0,
            wake: None,
        };
        let files = Files {
            root: "public".into(),
            linked: vec!["uploads".into()],
            indexes: vec!["index.php".into(), "index.html".into()],
            fallback: Some("index.php".into()),
            hidden: vec!["*.php".into()],
            scripts: Some(scripts),
        };
        (folder, Route::new(String::new(), root, Handler::Files(files)))
    }

    fn found(route: &Route, path: &str) -> String {
        let Handler::Files(files) = &route.handler else { unreachable!() };
        match find(route, files, path) {
            Found::File(file) => format!("send {}", file.display()),
            Found::Script(_, script) => format!(
                "run {}{}",
                script.name.display(),
                String::from_utf8_lossy(&script.path_info)
            ),
            Found::Folder => "folder".into(),
            Found::Nothing => "nothing".into(),
        }
    }

    #[test]
    fn paths_lead_where_a_web_server_would_send_them() {
        let (_folder, route) = site();
        for (path, expected) in [
            ("/", "run index.php"),
            ("/posts/1", "run index.php"),
            ("/index.php/posts/1/", "run index.php/posts/1/"),
            ("/a%20b.css", "send public/a b.css"),
            ("/admin", "folder"),
            ("/admin/", "run admin/index.php"),
            ("/docs/", "send public/docs/index.html"),
            ("/storage/a.png", "send uploads/a.png"),
            ("/.well-known/openid-configuration", "run index.php"),
            ("/out.txt", "run index.php"),
            ("/storage/shell.php", "nothing"),
            ("/storage/a.png/x.php", "run index.php"),
            ("/%2eenv", "nothing"),
            ("/env.txt", "nothing"),
            ("/old.PHP", "nothing"),
            ("/old.txt", "nothing"),
            ("/%2e%2e%2fsecret.txt", "nothing"),
        ] {
            assert_eq!(found(&route, path), expected, "{path}");
        }
    }

    #[test]
    fn no_path_sends_anything_else() {
        let (_folder, route) = site();
        let pieces = [
            "/",
            "/",
            "/",
            "..",
            ".",
            "%2f",
            "%2e",
            "%00",
            "\\",
            "storage",
            "docs",
            "secret.txt",
            "index.php",
            "shell.php",
            ".env",
            "env.txt",
            "out.txt",
            "old.txt",
            "old.PHP",
            ".git",
            "config",
            ".well-known",
            "a.png",
            "public",
        ];
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..20_000 {
            let path: String =
                (0..random.usize(1..7)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let found = found(&route, &format!("/{path}"));
            let allowed =
                ["nothing", "folder", "send uploads/a.png", "send public/docs/index.html"];
            assert!(
                allowed.contains(&found.as_str()) || found.starts_with("run index.php"),
                "/{path}: {found}"
            );
        }
    }
}
