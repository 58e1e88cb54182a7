//! A linked site, as the `site` plugin registers it and the others read it.

use berth_sdk::container::{Mount, Scope, Spec};
use berth_sdk::{Error, Place, Project, Result, Subject, context, data, projects};
use serde::{Deserialize, Serialize};

/// What a site serves.
#[data]
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SiteType {
    Php,
    Static,
}

/// Where a site's PHP runs.
#[data]
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Runtime {
    Fpm,
    Native,
}

/// The attributes of a project that is linked as a site.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Site {
    pub name: String,
    /// The project's root.
    pub path: String,
    /// Where the primary domain answers, with no trailing slash.
    pub url: String,
    /// The first is the primary one.
    pub domains: Vec<String>,
    #[serde(rename = "type")]
    pub kind: SiteType,
    /// Nothing for a site without PHP.
    pub runtime: Option<Runtime>,
    pub framework: Option<String>,
    pub php_version: Option<String>,
    pub node_version: Option<String>,
    /// The document root, relative to `path`.
    pub public_dir: String,
    /// Stopped on purpose, so that a request does not wake it.
    pub stopped: bool,
    #[serde(default)]
    pub launch: Launch,
}

/// What `site link` found out, so that starting the site or running a command in it need not.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Launch {
    /// The framework's console script.
    pub console: Option<String>,
    /// The machine's program for `php_version`, where that is not plain `php`.
    pub php_program: Option<String>,
    /// Folders that links in the document root may lead to.
    pub linked_dirs: Vec<String>,
    /// Composer's path repositories outside the project, as absolute paths.
    pub outside_dirs: Vec<String>,
    /// How long a request may take, in seconds.
    pub request_timeout: u32,
    /// The type was asked for, so linking again does not detect it.
    pub type_was_chosen: bool,
}

impl Site {
    /// The site that `project` is linked as, if it is.
    pub fn of(project: &Project) -> Result<Option<Self>> {
        project.name.as_ref().map(|_| project.attributes()).transpose()
    }

    /// Keeps other changes to this site waiting until the action returns.
    pub fn lock(&self) -> Result<()> {
        context::lock(&format!("site:{}", self.name))
    }

    /// The program that runs this site's PHP scripts, in its runtime.
    pub fn php(&self) -> &str {
        self.launch.php_program.as_deref().unwrap_or("php")
    }

    /// A container that sees this site's code at the paths that the host does, and nothing else.
    pub fn container(&self, name: &str, image: &str, scope: Scope) -> Spec {
        let outside = self.launch.outside_dirs.iter();
        let mounts = outside
            .map(|folder| Mount::read_only(Place::Host(folder.clone()), folder))
            .chain([Mount::writable(".", &self.path)])
            .collect();
        let folder = Some(self.path.clone());
        Spec { mounts, folder, as_owner: true, ..Spec::new(name, image, scope) }
    }
}

impl Subject for Site {
    fn current() -> Result<Self> {
        let project = projects::current()?;
        Self::of(&project)?.ok_or_else(|| {
            Error::not_found(format!("{} is not a linked site", project.root))
                .fix("Run `site up` on that folder, or name a linked one with `site` or `path`.")
        })
    }
}
