//! A plugin as the host knows it before running it: a manifest, its actions and a component.

mod action;
pub mod carried;
mod catalog;
pub mod component;
pub mod help;
pub mod install;
mod listing;
mod manifest;
mod record;
mod schema;

use std::borrow::Cow;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use tokio::sync::{OnceCell, Semaphore};

pub use self::action::{Action, Effect};
pub use self::catalog::{Catalog, Registry};
pub use self::manifest::{Grants, Manifest, Mode};
pub use self::record::Record;
use crate::daemon::consents::Request;
use crate::error::{Context, Error, ErrorKind, Result};
use crate::runtime::Prepared;
use crate::util::{OnDrop, digest};

const EVENTS_AT_ONCE: usize = 4;

pub struct Plugin {
    pub manifest: Manifest,
    pub actions: Vec<Action>,
    /// The component's SHA-256.
    pub digest: String,
    origin: Origin,
    /// Its machine code, linked, from the first call on.
    pub prepared: OnceCell<Prepared>,
    /// Turns at handling events, so that a flood of them takes a bounded share of memory.
    pub background: Arc<Semaphore>,
    /// Set when another version displaces this one. It tidies up after the last running call.
    retired: OnceLock<OnDrop>,
}

enum Origin {
    Embedded(&'static [u8]),
    Installed { record: Record, file: PathBuf },
}

impl Plugin {
    fn new(manifest: &str, actions: &str, digest: String, origin: Origin) -> Result<Self> {
        let (manifest, actions) = (Manifest::parse(manifest)?, action::parse(actions)?);
        let plugin = Self {
            manifest,
            actions,
            digest,
            origin,
            prepared: OnceCell::new(),
            background: Arc::new(Semaphore::new(EVENTS_AT_ONCE)),
            retired: OnceLock::new(),
        };
        if plugin.is_built_in() {
            listing::check_flat(&plugin.actions)?;
        }
        Ok(plugin)
    }

    pub fn name(&self) -> &str {
        &self.manifest.name
    }

    pub fn is_built_in(&self) -> bool {
        self.record().is_none()
    }

    pub fn record(&self) -> Option<&Record> {
        match &self.origin {
            Origin::Embedded(_) => None,
            Origin::Installed { record, .. } => Some(record),
        }
    }

    /// The root of the project that carries it, and the only one that it works on.
    pub fn project(&self) -> Option<&Path> {
        self.record()?.project.as_deref()
    }

    pub fn component(&self) -> Result<Cow<'static, [u8]>> {
        let file = match &self.origin {
            Origin::Embedded(component) => return Ok(Cow::Borrowed(component)),
            Origin::Installed { file, .. } => file,
        };
        let component = std::fs::read(file).context(file.display())?;
        if digest(&component) != self.digest {
            return Err(ErrorKind::Invalid.because(format_args!("{} is damaged", file.display())));
        }
        Ok(component.into())
    }

    pub fn action(&self, name: &str) -> Result<&Action> {
        let action = self.actions.iter().find(|action| action.name == name);
        action.ok_or_else(|| {
            self.unknown_action(format_args!("`{}` has no action {name:?}", self.name()))
        })
    }

    /// Its actions, but for those that only serve an extension point.
    pub fn listed_actions(&self) -> impl Iterator<Item = &Action> {
        self.actions
            .iter()
            .filter(|action| !self.manifest.provides.values().any(|name| *name == action.name))
    }

    pub fn action_names(&self) -> impl Iterator<Item = &str> {
        self.listed_actions().map(|action| action.name.as_str()).chain([help::ACTION])
    }

    /// A built-in plugin is one MCP tool. Each action of any other is a tool of its own.
    pub fn tool_names(&self) -> Vec<String> {
        if self.is_built_in() {
            return vec![self.name().into()];
        }
        self.listed_actions().map(|action| self.tool_name(action)).collect()
    }

    pub fn tool_name(&self, action: &Action) -> String {
        format!("{}_{}", self.name(), action.name)
    }

    pub fn unknown_action(&self, message: impl Display) -> Error {
        let names: Vec<_> = self.action_names().collect();
        ErrorKind::Invalid
            .because(message)
            .fix(format_args!("Its actions are {}.", names.join(", ")))
    }

    /// What a person must allow before it runs, if anything.
    pub fn approval(&self) -> Option<Request> {
        let record = self.record()?;
        Request::to_run(&self.manifest, &self.digest, record.project.as_deref())
    }
}
