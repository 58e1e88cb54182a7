//! What is kept of an installed plugin: `<name>.json`, beside its component `<digest>.wasm`.
//!
//! Replacing the record is the one step that swaps a version, so a crash leaves the old or the new.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Origin, Plugin};
use crate::error::{Context, ErrorKind, Result};
use crate::home::Home;

pub const FORMAT: u32 = 1;

#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    pub format: u32,
    /// The text of `plugin.toml`.
    pub manifest: String,
    /// The answer of its `describe`, taken when it was installed.
    pub actions: String,
    pub digest: String,
    /// The component's, so that a damaged one is noticed without reading it.
    pub size: u64,
    pub source: PathBuf,
    pub project: Option<PathBuf>,
    pub skill: Option<String>,
}

impl Record {
    pub fn file(home: &Home, name: &str) -> PathBuf {
        home.installed_plugins().join(format!("{name}.json"))
    }

    pub fn component_file(&self, home: &Home) -> PathBuf {
        home.installed_plugins().join(format!("{}.wasm", self.digest))
    }

    pub fn load(home: &Home, file: &Path) -> Result<Plugin> {
        let record: Self = serde_json::from_slice(&std::fs::read(file).context(file.display())?)?;
        if record.format != FORMAT {
            return Err(ErrorKind::Conflict.because("a newer Berth installed it"));
        }
        if record.component_file(home).metadata().context("its component")?.len() != record.size {
            return Err(ErrorKind::Invalid.because("its component is damaged"));
        }
        record.into_plugin(home)
    }

    pub fn into_plugin(self, home: &Home) -> Result<Plugin> {
        let (manifest, actions, file) =
            (self.manifest.clone(), self.actions.clone(), self.component_file(home));
        Plugin::new(
            &manifest,
            &actions,
            self.digest.clone(),
            Origin::Installed { record: self, file },
        )
    }
}
