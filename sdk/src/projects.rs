//! The folders that Berth knows by name.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Result;
use crate::bindings::berth::plugin::projects as host;
pub use crate::bindings::berth::plugin::projects::{Project, all, current, unregister};

/// What an action works on, found from the call's `site` or `path` or the client's folder.
///
/// An action asks for one by taking a reference to it.
pub trait Subject: Sized {
    /// The subject of the running call.
    fn current() -> Result<Self>;
}

impl Subject for Project {
    fn current() -> Result<Self> {
        current()
    }
}

/// The call's project, whose folder is created if the one that `path` names is missing.
#[derive(Debug)]
pub struct NewFolder(pub Project);

impl Subject for NewFolder {
    fn current() -> Result<Self> {
        host::create().and_then(|()| current()).map(Self)
    }
}

impl Project {
    /// The object that the project was registered with.
    pub fn attributes<T: DeserializeOwned>(&self) -> Result<T> {
        Ok(serde_json::from_str(&self.attributes)?)
    }
}

/// Registers the call's project, or replaces its entry. Any plugin may read `attributes`.
pub fn register(name: &str, aliases: &[String], attributes: &impl Serialize) -> Result<()> {
    host::register(name, aliases, &serde_json::to_string(attributes)?)
}
