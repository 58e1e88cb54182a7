//! Which host is served how. The JSON form of a [`Handler`] is a stored format.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use globset::GlobSet;
use parking_lot::RwLock;
use serde::{Deserialize, Serialize};

use crate::error::{ErrorKind, Result};
use crate::state::State;
use crate::util::globs;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Handler {
    Files(Files),
    Notice { status: u16, text: String },
}

/// As `files` in `edge.wit`, with paths that have been checked.
#[derive(Serialize, Deserialize)]
pub struct Files {
    pub root: PathBuf,
    pub linked: Vec<PathBuf>,
    pub indexes: Vec<PathBuf>,
    pub fallback: Option<PathBuf>,
    pub hidden: Vec<String>,
    pub scripts: Option<Scripts>,
}

#[derive(Serialize, Deserialize)]
pub struct Scripts {
    pub socket: PathBuf,
    pub extension: String,
    pub parameters: Vec<(String, String)>,
    pub timeout_ms: u32,
    pub wake: Option<String>,
}

pub struct Route {
    pub plugin: String,
    /// The project's root.
    pub root: PathBuf,
    pub handler: Handler,
    /// Lets one request wake the server while the others wait.
    pub waking: tokio::sync::Mutex<()>,
    hidden: OnceLock<Option<GlobSet>>,
}

impl Route {
    pub fn new(plugin: String, root: PathBuf, handler: Handler) -> Self {
        Self { plugin, root, handler, waking: Default::default(), hidden: OnceLock::new() }
    }

    /// Whether a file of this name must never be sent.
    pub fn hides(&self, files: &Files, name: &Path) -> bool {
        let hidden = self.hidden.get_or_init(|| globs(&files.hidden, true).ok());
        hidden.as_ref().is_none_or(|hidden| hidden.is_match(name))
    }
}

pub struct Routes(RwLock<HashMap<String, Arc<Route>>>);

impl Routes {
    pub fn load(state: &State) -> Result<Self> {
        let rows: Vec<(String, String, String, String)> =
            state.rows("SELECT host, plugin, root, handler FROM routes", [])?;
        let routes = rows.into_iter().map(|(host, plugin, root, handler)| {
            Ok((host, Arc::new(Route::new(plugin, root.into(), serde_json::from_str(&handler)?))))
        });
        Ok(Self(RwLock::new(routes.collect::<Result<_>>()?)))
    }

    pub fn get(&self, host: &str) -> Option<Arc<Route>> {
        self.0.read().get(host).cloned()
    }

    pub fn is_empty(&self) -> bool {
        self.0.read().is_empty()
    }

    pub fn remove_all(&self, state: &State, plugin: &str) -> Result<()> {
        let mut routes = self.0.write();
        state.execute("DELETE FROM routes WHERE plugin = ?", [plugin])?;
        routes.retain(|_, route| route.plugin != plugin);
        Ok(())
    }

    /// Replaces a plugin's routes for one project, all or none.
    pub fn replace(
        &self,
        state: &State,
        plugin: &str,
        root: &Path,
        handlers: Vec<(String, Handler)>,
    ) -> Result<()> {
        let mut routes = self.0.write();
        let is_replaced = |route: &Route| route.plugin == plugin && route.root == root;
        let mut connection = state.lock();
        let transaction = connection.transaction()?;
        let root_text = root.to_string_lossy();
        transaction
            .execute("DELETE FROM routes WHERE plugin = ? AND root = ?", (plugin, &root_text))?;
        for (host, handler) in &handlers {
            if let Some(other) = routes.get(host).filter(|other| !is_replaced(other)) {
                return Err(ErrorKind::Conflict
                    .because(format_args!("{host} already serves {}", other.root.display()))
                    .fix("Choose another name, or unlink that folder."));
            }
            if let Handler::Files(files) = handler {
                globs(&files.hidden, true)?;
            }
            let handler = serde_json::to_string(handler)?;
            transaction.execute(
                "INSERT OR REPLACE INTO routes VALUES (?, ?, ?, ?)",
                (host, plugin, &root_text, handler),
            )?;
        }
        transaction.commit()?;
        routes.retain(|_, route| !is_replaced(route));
        routes.extend(handlers.into_iter().map(|(host, handler)| {
            (host, Arc::new(Route::new(plugin.into(), root.into(), handler)))
        }));
        Ok(())
    }
}
