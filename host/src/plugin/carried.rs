//! Plugins that a project carries in `.berth/plugins/`.
//!
//! They arrive with a clone, so nothing of one is compiled or run until a person has allowed that
//! exact component and manifest for that project.

use std::path::{Path, PathBuf};

use super::install::{self, Candidate};
use crate::daemon::Daemon;
use crate::daemon::consents::Request;
use crate::error::Result;
use crate::runtime::wit::plugins::{Info, State};

const FOLDER: &str = ".berth/plugins";
const MOST: usize = 50;

/// Loads those of a project's plugins that are allowed, unloads those that it no longer carries,
/// and describes the rest.
pub async fn synchronize(daemon: &'static Daemon, root: &Path) -> Vec<Info> {
    let entries = root.join(FOLDER).read_dir().into_iter().flatten().flatten();
    let folders = entries.filter_map(|entry| entry.path().canonicalize().ok());
    let mut folders: Vec<PathBuf> =
        folders.filter(|folder| folder.is_dir() && folder.starts_with(root)).collect();
    folders.sort();
    folders.truncate(MOST);

    let catalog = daemon.plugins.current();
    for plugin in catalog.all().filter(|plugin| plugin.project() == Some(root)) {
        let is_gone = plugin.record().is_some_and(|record| !folders.contains(&record.source));
        if is_gone && let Err(error) = install::remove(daemon, plugin.name()).await {
            tracing::warn!("{}", error.message);
        }
    }

    let mut pending = Vec::new();
    for folder in folders {
        pending.extend(load(daemon, root, &folder).await.unwrap_or_else(|error| {
            let name = folder.file_name().unwrap_or_default().to_string_lossy();
            let reason = format!("{} {}", error.message, error.fix.unwrap_or_default());
            Some(Info {
                project: root.to_str().map(Into::into),
                ..install::bare(&name, State::Broken(reason.trim().into()))
            })
        }));
    }
    pending
}

/// Nothing if it is loaded.
async fn load(daemon: &'static Daemon, root: &Path, folder: &Path) -> Result<Option<Info>> {
    let candidate = tokio::task::block_in_place(|| Candidate::read(folder, Some(root)))?;
    let Candidate { manifest, record, .. } = &candidate;
    let catalog = daemon.plugins.current();
    let loaded = catalog.get(&manifest.name).and_then(|plugin| plugin.record());
    if loaded.is_some_and(|loaded| {
        (&loaded.digest, &loaded.manifest, &loaded.project)
            == (&record.digest, &record.manifest, &record.project)
    }) {
        return Ok(None);
    }
    match Request::to_run(manifest, &record.digest, Some(root)) {
        Some(approval) if !approval.is_granted(daemon)? => Ok(Some(install::info(
            manifest,
            Some(record),
            State::Waiting(approval.file(daemon)?.id),
        ))),
        _ => candidate.install(daemon).await.map(|_| None),
    }
}
