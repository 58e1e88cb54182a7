//! The folders that Berth knows by name, and how a call finds its own.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::RwLock;

use crate::error::{Context, ErrorKind, Result};
use crate::state::State;

pub struct Project {
    /// Absolute, with links resolved, and valid UTF-8.
    pub root: PathBuf,
    /// Nothing for a folder that is not registered.
    pub name: Option<String>,
    pub aliases: Vec<String>,
    pub attributes: String,
}

impl Project {
    pub fn root_text(&self) -> String {
        self.root.to_string_lossy().into_owned()
    }

    fn answers_to(&self, name: &str) -> bool {
        self.name.iter().chain(&self.aliases).any(|own| own.eq_ignore_ascii_case(name))
    }
}

/// The registered projects, by name. Reads come from memory.
pub struct Projects(RwLock<BTreeMap<String, Arc<Project>>>);

impl Projects {
    pub fn load(state: &State) -> Result<Self> {
        let rows: Vec<(String, String, String, String)> =
            state.rows("SELECT root, name, aliases, attributes FROM projects", [])?;
        let mut projects = BTreeMap::new();
        for (root, name, aliases, attributes) in rows {
            let aliases = serde_json::from_str(&aliases)?;
            let project =
                Project { root: root.into(), name: Some(name.clone()), aliases, attributes };
            projects.insert(name, Arc::new(project));
        }
        Ok(Self(RwLock::new(projects)))
    }

    pub fn all(&self) -> Vec<Arc<Project>> {
        self.0.read().values().cloned().collect()
    }

    pub fn named(&self, name: &str) -> Result<Arc<Project>> {
        let projects = self.0.read();
        projects.values().find(|project| project.answers_to(name)).cloned().ok_or_else(|| {
            let known: Vec<_> = projects.keys().take(30).map(String::as_str).collect();
            ErrorKind::NotFound.because(format_args!("no site is called {name:?}")).fix(match known
                [..]
            {
                [] => "None is linked yet: give a folder as `path`.".to_owned(),
                _ => format!("Use one of {}, or give a folder as `path`.", known.join(", ")),
            })
        })
    }

    /// The project whose root is exactly `root`, registered or not.
    pub fn at(&self, root: &Path) -> Arc<Project> {
        self.registered(root).unwrap_or_else(|| {
            Arc::new(Project {
                root: root.into(),
                name: None,
                aliases: Vec::new(),
                attributes: "{}".into(),
            })
        })
    }

    /// The nearest registered project at or above `folder`, or else that folder.
    pub fn around(&self, folder: &Path) -> Arc<Project> {
        folder.ancestors().find_map(|root| self.registered(root)).unwrap_or_else(|| self.at(folder))
    }

    /// Resolves a folder that a caller named. A registered one may have been deleted since.
    pub fn resolve(&self, folder: &Path) -> Result<PathBuf> {
        if let Some(project) = self.registered(folder) {
            return Ok(project.root.clone());
        }
        let resolved =
            folder.canonicalize().context(format_args!("the folder {}", folder.display()))?;
        if !resolved.is_dir() || resolved.to_str().is_none() {
            return Err(ErrorKind::Invalid
                .because(format_args!("{} is not a folder with a UTF-8 name", folder.display()))
                .fix("`path` is the project's folder."));
        }
        Ok(resolved)
    }

    pub fn register(&self, state: &State, name: String, project: Project) -> Result<()> {
        let mut projects = self.0.write();
        for other in projects.values().filter(|other| other.root != project.root) {
            if let Some(taken) =
                project.aliases.iter().chain([&name]).find(|name| other.answers_to(name))
            {
                return Err(ErrorKind::Conflict
                    .because(format_args!("{} already has the name {taken}", other.root.display()))
                    .fix("Choose another name, or unlink that folder."));
            }
        }
        state.execute(
            "INSERT OR REPLACE INTO projects VALUES (?, ?, ?, ?)",
            [
                &project.root_text(),
                &name,
                &serde_json::to_string(&project.aliases)?,
                &project.attributes,
            ],
        )?;
        projects.retain(|_, other| other.root != project.root);
        projects.insert(name, Arc::new(project));
        Ok(())
    }

    pub fn unregister(&self, state: &State, project: &Project) -> Result<()> {
        let mut projects = self.0.write();
        state.execute("DELETE FROM projects WHERE root = ?", [project.root_text()])?;
        projects.retain(|_, other| other.root != project.root);
        Ok(())
    }

    fn registered(&self, root: &Path) -> Option<Arc<Project>> {
        self.0.read().values().find(|project| project.root == root).cloned()
    }
}
