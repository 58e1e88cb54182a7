//! Small things that several modules need.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use cap_std::fs::{Dir, OpenOptions, OpenOptionsExt};
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use sha2::{Digest, Sha256};

use crate::error::{ErrorKind, Result};

/// The SHA-256 of `bytes`, in hexadecimal.
pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// Enough of [`digest`] to tell a user's few things apart.
pub fn short_digest(bytes: impl AsRef<[u8]>) -> String {
    digest(bytes)[..8].to_owned()
}

pub fn random(length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    getrandom::fill(&mut bytes).expect("the system has a random generator");
    bytes
}

/// Milliseconds since the Unix epoch.
pub fn timestamp(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as u64)
}

pub fn now() -> u64 {
    timestamp(SystemTime::now())
}

pub fn milliseconds(count: u32) -> Duration {
    Duration::from_millis(count.into())
}

/// Compiles globs in which `*` stays within a name.
pub fn globs<S: AsRef<str>>(patterns: &[S], ignore_case: bool) -> Result<GlobSet> {
    let invalid = |error: globset::Error| ErrorKind::Invalid.because(error);
    let mut set = GlobSetBuilder::new();
    for pattern in patterns {
        let mut glob = GlobBuilder::new(pattern.as_ref());
        set.add(
            glob.literal_separator(true).case_insensitive(ignore_case).build().map_err(invalid)?,
        );
    }
    set.build().map_err(invalid)
}

/// Refuses a name that could not safely become a file's, a container's or a host's.
pub fn check_name(what: &str, name: &str) -> Result<()> {
    let allowed = |byte: u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_' | b'.');
    if (1..=253).contains(&name.len()) && name.bytes().all(allowed) && !name.starts_with(['.', '-'])
    {
        return Ok(());
    }
    Err(ErrorKind::Invalid.because(format_args!("{name:?} is not a valid {what}")).fix(
        "Use lower-case letters, digits, `-`, `_` and `.`, starting with a letter or a digit.",
    ))
}

/// Runs a closure when it is dropped, unless it was disarmed. A cancelled call is a dropped
/// future, so this is how its work is undone.
pub struct OnDrop(Option<Box<dyn FnOnce() + Send + Sync>>);

impl OnDrop {
    pub fn new(action: impl FnOnce() + Send + Sync + 'static) -> Self {
        Self(Some(Box::new(action)))
    }

    pub fn disarm(&mut self) {
        self.0 = None;
    }
}

impl Drop for OnDrop {
    fn drop(&mut self) {
        if let Some(action) = self.0.take() {
            action();
        }
    }
}

/// Opens a file under `base`. A pipe or a device in its place is refused, and cannot block us.
pub fn open_regular_file(base: &Dir, relative: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    options.read(true).custom_flags(rustix::fs::OFlags::NONBLOCK.bits().cast_signed());
    let file = base.open_with(relative, &options)?.into_std();
    if !file.metadata()?.is_file() {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "not a regular file"));
    }
    Ok(file)
}

/// Replaces one of Berth's own files so that a crash leaves the old or the new.
pub fn write_atomically(file: &Path, contents: &[u8]) -> io::Result<()> {
    let folder = file.with_file_name("");
    std::fs::create_dir_all(&folder)?;
    let mut temporary = tempfile::NamedTempFile::new_in(folder)?;
    temporary.write_all(contents)?;
    temporary.as_file().sync_all()?;
    Ok(temporary.persist(file).map(drop)?)
}
