//! Files, within the plugin's grants. Wherever a [`Place`] is taken, a string is a path in the
//! call's project.

use crate::bindings::berth::plugin::fs as host;
pub use crate::bindings::berth::plugin::fs::{Entry, Kind, Metadata};
pub use crate::bindings::berth::plugin::types::Place;
use crate::{Error, ErrorKind, Reader, Result};

impl Place {
    /// The path, without its base.
    pub fn path(&self) -> &str {
        let (Self::Project(path) | Self::Data(path) | Self::Run(path) | Self::Host(path)) = self;
        path
    }
}

impl<T: AsRef<str> + ?Sized> From<&T> for Place {
    fn from(path: &T) -> Self {
        Self::Project(path.as_ref().into())
    }
}

/// Describes a path, or gives nothing if it does not exist.
pub fn stat(place: impl Into<Place>) -> Result<Option<Metadata>> {
    host::stat(&place.into())
}

/// Whether anything is at a path.
pub fn exists(place: impl Into<Place>) -> Result<bool> {
    Ok(stat(place)?.is_some())
}

/// A whole file of at most 32 MiB, or nothing if it does not exist.
pub fn read(place: impl Into<Place>) -> Result<Option<Vec<u8>>> {
    match host::read(&place.into()) {
        Err(error) if error.kind == ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}

/// A whole UTF-8 file, exactly as it is, or nothing if it does not exist.
pub fn read_text(place: impl Into<Place>) -> Result<Option<String>> {
    let place = place.into();
    read(place.clone())?.map(String::from_utf8).transpose().map_err(|error| {
        Error::invalid(format!("{} is not UTF-8 text: {error}", place.path()))
            .fix("Save the file as UTF-8.")
    })
}

/// Streams a file of any size from `offset`.
pub fn open(place: impl Into<Place>, offset: u64) -> Result<Reader> {
    host::open(&place.into(), offset).map(Reader)
}

/// Replaces a file atomically, keeping its permissions, and creates the folders above it.
pub fn write(place: impl Into<Place>, contents: impl AsRef<[u8]>) -> Result<()> {
    host::write(&place.into(), contents.as_ref(), None)
}

/// As [`write`], with the permissions `mode`.
pub fn write_with_mode(
    place: impl Into<Place>,
    contents: impl AsRef<[u8]>,
    mode: u32,
) -> Result<()> {
    host::write(&place.into(), contents.as_ref(), Some(mode))
}

/// Creates a folder and those above it.
pub fn create_folder(place: impl Into<Place>) -> Result<()> {
    host::create_folder(&place.into())
}

/// Removes a file, a link or an empty folder, if it exists. In the plugin's own folders, a folder
/// goes with all that it holds.
pub fn remove(place: impl Into<Place>) -> Result<()> {
    host::remove(&place.into())
}

/// What matches `pattern` under `folder`, in path order. `*` stays within a name and `**` crosses
/// folders.
pub fn glob(folder: impl Into<Place>, pattern: &str) -> Result<Vec<Entry>> {
    host::glob(&folder.into(), pattern)
}

/// The absolute path of a place, for a command line or a configuration file.
pub fn locate(place: impl Into<Place>) -> Result<String> {
    host::locate(&place.into())
}
