//! A plugin's source files: whether they have changed, and exactly what they are.

use std::collections::BTreeMap;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::error::{Context, ErrorKind, Result};
use crate::plugin::install::{COMPONENT, MANIFEST, SKILL};
use crate::util::digest;

const MOST_FILES: usize = 20_000;
/// What tools make or fetch.
const NOT_SOURCE: &[&str] =
    &[super::sdk::FOLDER, COMPONENT, "target", "node_modules", ".git", ".venv", "__pycache__"];

#[derive(Clone, Copy)]
pub enum Language {
    Rust,
    Python,
    JavaScript,
}

impl Language {
    pub fn of(folder: &Path) -> Option<Self> {
        let signs = [
            ("Cargo.toml", Self::Rust),
            ("plugin.py", Self::Python),
            ("plugin.js", Self::JavaScript),
        ];
        signs.into_iter().find(|(file, _)| folder.join(file).exists()).map(|(_, language)| language)
    }
}

pub struct Source {
    folder: PathBuf,
    /// Relative to the folder, with the time of each one's last change.
    files: BTreeMap<PathBuf, SystemTime>,
}

impl Source {
    /// Nothing for a folder that holds only a built plugin.
    pub fn find(folder: &Path) -> Result<Option<Self>> {
        Language::of(folder)
            .map(|_| Ok(Self { folder: folder.into(), files: walk(folder, NOT_SOURCE)? }))
            .transpose()
    }

    pub fn is_newer_than_its_component(&self) -> bool {
        let Ok(built) =
            self.folder.join(COMPONENT).metadata().and_then(|component| component.modified())
        else {
            return true;
        };
        self.compiled().any(|(_, changed)| *changed > built)
    }

    /// What a consent to build is tied to.
    pub fn digest(&self) -> Result<String> {
        let mut digests = String::new();
        for (name, _) in self.compiled() {
            let file = self.folder.join(name);
            let contents = if file.is_file() {
                std::fs::read(&file)
            } else {
                file.read_link().map(|link| link.into_os_string().into_vec())
            };
            digests += &(digest(name.as_os_str().as_encoded_bytes())
                + &digest(contents.context(file.display())?));
        }
        Ok(digest(digests))
    }

    /// Whether nothing differs but the lock file that a build itself writes.
    pub fn is_same(&self, other: &Self) -> bool {
        let edited = |(name, _): &(&PathBuf, _)| *name != Path::new("Cargo.lock");
        self.files.iter().filter(edited).eq(other.files.iter().filter(edited))
    }

    fn compiled(&self) -> impl Iterator<Item = (&PathBuf, &SystemTime)> {
        self.files
            .iter()
            .filter(|(name, _)| ![MANIFEST, SKILL].map(Path::new).contains(&name.as_path()))
    }
}

/// The files and links under `folder`, but for those with a name in `skipped`.
pub fn walk(folder: &Path, skipped: &[&str]) -> Result<BTreeMap<PathBuf, SystemTime>> {
    let (mut files, mut pending) = (BTreeMap::new(), vec![PathBuf::new()]);
    while let Some(inner) = pending.pop() {
        for entry in folder.join(&inner).read_dir().context(folder.join(&inner).display())? {
            let entry = entry.context(folder.display())?;
            // An editor's temporary file may have gone since the folder was listed.
            let Ok(metadata) = entry.metadata() else { continue };
            let name = entry.file_name();
            if skipped.iter().any(|skipped| name == *skipped) {
                continue;
            } else if metadata.is_dir() {
                pending.push(inner.join(name));
            } else if metadata.is_file() || metadata.is_symlink() {
                files.insert(inner.join(name), metadata.modified().context(folder.display())?);
            }
            if files.len() + pending.len() > MOST_FILES {
                return Err(ErrorKind::Limit.because(format_args!(
                    "{} has more than {MOST_FILES} files",
                    folder.display()
                )));
            }
        }
    }
    Ok(files)
}
