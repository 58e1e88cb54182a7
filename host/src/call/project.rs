//! Which project a call works on, and whether it may.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Call;
use crate::capability::resolve_links;
use crate::daemon::consents;
use crate::daemon::projects::Project;
use crate::error::{Context, Error, ErrorKind, Result};

/// How a call's project is found.
#[derive(Clone)]
pub enum Target {
    Site(String),
    Folder(PathBuf),
    /// The client is somewhere in it.
    Around(PathBuf),
    None,
}

impl Call {
    /// The call's project, once its root is known to be allowed.
    pub async fn project(&self) -> Result<Arc<Project>> {
        let project = self.find_project()?;
        if self.root.get().is_some() {
            return Ok(project);
        }
        let root = project.root.display();
        if self.daemon.home.holds(&project.root) {
            return Err(
                ErrorKind::Denied.because(format_args!("{root} is one of Berth's own folders"))
            );
        }
        if let Some(danger) = self.danger(&project) {
            let question = format!("Work on {root} as a project? {danger}");
            consents::require(self, "home-folder", &project.root_text(), &question).await.map_err(
                |error| {
                    let fix = error.fix.as_deref().unwrap_or_default();
                    Error {
                        fix: Some(format!(
                            "Name the project's own folder with `path` or `site`. {fix}"
                        )),
                        ..error
                    }
                },
            )?;
        }
        self.root.get_or_init(|| project.root.clone());
        Ok(project)
    }

    /// Why a project's root takes a person's consent, if it does.
    fn danger(&self, project: &Project) -> Option<&'static str> {
        let home = self.user_home()?.canonicalize().ok()?;
        if home.starts_with(&project.root) {
            return Some("It holds your whole home folder.");
        }
        let top = project.root.strip_prefix(home).ok()?.iter().next()?.to_string_lossy();
        // Assistants keep worktrees in such folders too, and are then started there.
        let is_chosen = project.name.is_some()
            || matches!(self.target, Target::Around(_))
            || self.caller.folder.starts_with(&project.root);
        ((top.starts_with('.') || top == "Library") && !is_chosen)
            .then_some("It is among your keys and programs' settings.")
    }

    pub(super) fn retarget(&mut self, target: Target) {
        self.target = target;
        self.root.take();
    }

    /// Creates the folder that the call's `path` names.
    pub fn create_project(&self) -> Result<()> {
        let Target::Folder(folder) = &self.target else { return Ok(()) };
        let real = resolve_links(folder).context(folder.display())?;
        if self.daemon.home.holds(&real) {
            return Err(ErrorKind::Denied
                .because(format_args!("{} is in Berth's own folders", folder.display())));
        }
        std::fs::create_dir_all(real).context(format_args!("creating {}", folder.display()))
    }

    /// The project that the call names, whether or not it may be used.
    pub fn find_project(&self) -> Result<Arc<Project>> {
        let projects = &self.daemon.projects;
        if let Some(root) = self.root.get() {
            return Ok(projects.at(root));
        }
        match &self.target {
            Target::Site(name) => projects.named(name),
            Target::Folder(folder) => Ok(projects.at(&projects.resolve(folder)?)),
            Target::Around(folder) => Ok(projects.around(&projects.resolve(folder)?)),
            Target::None => Err(ErrorKind::NotFound.because("this event has no project")),
        }
    }

    pub fn user_home(&self) -> Option<PathBuf> {
        self.caller.variable("HOME").map(Into::into).or_else(std::env::home_dir)
    }

    /// A `path` argument is relative to where the client is, and may start with `~`.
    pub(super) fn expand(&self, path: &str) -> PathBuf {
        match (Path::new(path).strip_prefix("~"), self.user_home(), &self.target) {
            (Ok(rest), Some(home), _) => home.join(rest),
            (_, _, Target::Around(folder)) => folder.join(path),
            _ => self.caller.folder.join(path),
        }
    }
}
