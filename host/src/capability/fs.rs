mod glob;

use std::fs::{File, Permissions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use cap_std::fs::{Dir, OpenOptions, OpenOptionsExt};
use futures_util::StreamExt;
use tokio_util::io::ReaderStream;
use wasmtime::component::Resource;

use super::Reader;
use super::place::{Extent, Located, Place, locate};
use crate::error::{Context, ErrorKind, Result};
use crate::plugin::Mode;
use crate::runtime::wit::fs::{Entry, Kind, Metadata};
use crate::runtime::{Instance, wit};
use crate::util::{open_regular_file, random, timestamp};

const LARGEST_READ: u64 = 32 << 20;
const BATCH: usize = 256 << 10;

impl wit::fs::Host for Instance {
    async fn stat(&mut self, place: Place) -> Result<Option<Metadata>> {
        let describe = async |extent| {
            let located = locate(&self.call, &place, Mode::Read, extent).await?;
            located.path().symlink_metadata().map(|found| metadata(&found)).context(place.text())
        };
        // A link that cannot be followed is described itself.
        let described = match describe(Extent::Target).await {
            Err(error) if matches!(error.kind, ErrorKind::NotFound | ErrorKind::Denied) => {
                describe(Extent::Entry).await
            }
            described => described,
        };
        match described {
            Err(error) if error.kind == ErrorKind::NotFound => Ok(None),
            described => described.map(Some),
        }
    }

    async fn read(&mut self, place: Place) -> Result<Vec<u8>> {
        let file = open(&locate(&self.call, &place, Mode::Read, Extent::Target).await?)
            .context(place.text())?;
        if file.metadata().context(place.text())?.len() > LARGEST_READ {
            let text = place.text();
            return Err(ErrorKind::Limit
                .because(format_args!("{text} is larger than {} MiB", LARGEST_READ >> 20)));
        }
        let mut contents = Vec::new();
        file.take(LARGEST_READ).read_to_end(&mut contents).context(place.text())?;
        Ok(contents)
    }

    async fn open(&mut self, place: Place, offset: u64) -> Result<Resource<Reader>> {
        let mut file = open(&locate(&self.call, &place, Mode::Read, Extent::Target).await?)
            .context(place.text())?;
        file.seek(SeekFrom::Start(offset)).context(place.text())?;
        let batches = ReaderStream::with_capacity(tokio::fs::File::from_std(file), BATCH);
        self.reader(batches.map(move |batch| batch.context(place.text())))
    }

    async fn write(&mut self, place: Place, contents: Vec<u8>, mode: Option<u32>) -> Result<()> {
        let located = locate(&self.call, &place, Mode::Write, Extent::Target).await?;
        tokio::task::block_in_place(|| write(&located, &contents, mode))
            .context(format_args!("writing {}", place.text()))
    }

    async fn create_folder(&mut self, place: Place) -> Result<()> {
        let located = locate(&self.call, &place, Mode::Write, Extent::Target).await?;
        let created = located.open().and_then(|(base, relative)| create_folders(&base, relative));
        created.context(format_args!("creating {}", place.text()))
    }

    async fn remove(&mut self, place: Place) -> Result<()> {
        let located = locate(&self.call, &place, Mode::Write, Extent::Entry).await?;
        let removed = located.open().and_then(|(base, relative)| {
            match base.symlink_metadata(relative)?.is_dir() {
                true if place.is_own() => {
                    tokio::task::block_in_place(|| base.remove_dir_all(relative))
                }
                true => base.remove_dir(relative),
                false => base.remove_file(relative),
            }
        });
        match removed.context(format_args!("removing {}", place.text())) {
            Err(error) if error.kind == ErrorKind::NotFound => Ok(()),
            removed => removed,
        }
    }

    async fn glob(&mut self, folder: Place, pattern: String) -> Result<Vec<Entry>> {
        let located = locate(&self.call, &folder, Mode::Read, Extent::Listing).await?;
        glob::search(&self.call, &folder, &located, &pattern)
    }

    async fn locate(&mut self, place: Place) -> Result<String> {
        let located = locate(&self.call, &place, Mode::Read, Extent::Target).await?;
        Ok(located.path().to_string_lossy().into_owned())
    }
}

fn metadata(metadata: &std::fs::Metadata) -> Metadata {
    let kind = match metadata.file_type() {
        kind if kind.is_file() => Kind::File,
        kind if kind.is_dir() => Kind::Folder,
        kind if kind.is_symlink() => Kind::Link,
        _ => Kind::Other,
    };
    Metadata {
        kind,
        size: metadata.len(),
        modified: metadata.modified().map_or(0, timestamp),
        identity: metadata.ino(),
    }
}

fn open(located: &Located) -> io::Result<File> {
    let (base, relative) = located.open()?;
    open_regular_file(&base, relative)
}

/// Writes beside the file and renames, so that a reader or a crash sees the old or the new.
fn write(located: &Located, contents: &[u8], mode: Option<u32>) -> io::Result<()> {
    let (base, relative) = located.open()?;
    let parent = relative.parent().unwrap_or(Path::new(""));
    create_folders(&base, parent)?;
    let existing = located.path().metadata().ok();
    let mode = mode.or(existing.as_ref().map(MetadataExt::mode)).map(|mode| mode & 0o777);

    let temporary = parent.join(format!(".berth-{}", hex::encode(random(6))));
    let mut options = OpenOptions::new();
    options.write(true).create_new(true).mode(mode.unwrap_or(0o666));
    let mut file = base.open_with(&temporary, &options)?.into_std();
    let written = (|| {
        if let Some(mode) = mode {
            file.set_permissions(Permissions::from_mode(mode))?;
        }
        give(&file, &existing.map_or_else(|| located.base.metadata(), Ok)?)?;
        file.write_all(contents)?;
        file.sync_all()?;
        base.rename(&temporary, &base, relative)
    })();
    written.inspect_err(|_| drop(base.remove_file(&temporary)))
}

fn create_folders(base: &Dir, relative: &Path) -> io::Result<()> {
    let missing: Vec<_> = relative
        .ancestors()
        .take_while(|folder| !folder.as_os_str().is_empty() && !base.is_dir(folder))
        .collect();
    for folder in missing.into_iter().rev() {
        base.create_dir_all(folder)?;
        give(&base.open(folder)?.into_std(), &base.open(".")?.into_std().metadata()?)?;
    }
    Ok(())
}

/// What root makes in another user's project must be that user's.
fn give(file: &File, like: &std::fs::Metadata) -> io::Result<()> {
    if rustix::process::geteuid().is_root() {
        std::os::unix::fs::fchown(file, Some(like.uid()), Some(like.gid()))?;
    }
    Ok(())
}
