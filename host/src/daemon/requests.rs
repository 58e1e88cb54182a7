//! What clients ask of the daemon itself, rather than of a tool.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::{Daemon, consents};
use crate::error::Result;
use crate::plugin::{carried, install};
use crate::protocol::{Caller, Json, to_json};
use crate::runtime::wit::plugins::State;

/// Brings the plugins that the client's project carries up to date.
pub async fn look_for_carried_plugins(daemon: &'static Daemon, caller: &Caller) {
    // A client need not be in any project.
    if let Ok(folder) = daemon.projects.resolve(&caller.place()) {
        carried::synchronize(daemon, &daemon.projects.around(&folder).root).await;
    }
}

/// The records of the user's plugin that has this tool, or of all of them if none has.
pub async fn installed(daemon: &'static Daemon, caller: &Caller, tool: &str) -> Result<Json> {
    if daemon.plugins.current().find(tool).is_none() {
        look_for_carried_plugins(daemon, caller).await;
    }
    let catalog = daemon.plugins.current();
    let records: Vec<_> = match catalog.resolve(tool) {
        Ok((plugin, _)) => plugin.record().into_iter().collect(),
        Err(error) if catalog.broken.values().any(|broken| broken.message == error.message) => {
            return Err(error);
        }
        Err(_) => catalog.all().filter_map(|plugin| plugin.record()).collect(),
    };
    to_json(&records)
}

pub async fn install(daemon: &'static Daemon, folder: &Path) -> Result<Json> {
    let info = install::describe(daemon, &*install::from_folder(daemon, folder).await?)?;
    let mut result = json!({ "installed": info.name, "tools": info.tools });
    if let State::Waiting(id) = info.state {
        result["waiting"] = format!("It runs once you allow its grants: berth allow {id}").into();
    }
    to_json(&result)
}

pub async fn consents(daemon: &'static Daemon, caller: &Caller) -> Result<Json> {
    look_for_carried_plugins(daemon, caller).await;
    to_json(&consents::all(daemon)?)
}

pub async fn set_consent(daemon: &'static Daemon, id: &str, granted: bool) -> Result<Json> {
    let consent = consents::set(daemon, id, granted)?;
    let carrier: Option<PathBuf> = consents::project(daemon, id)?;
    if let Some(root) = carrier {
        carried::synchronize(daemon, &root).await;
    }
    to_json(&consent)
}
