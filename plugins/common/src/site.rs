//! A linked site, as the `site` plugin registers it and the others read it.

use berth_sdk::{Error, Project, Result, Subject, data, projects};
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
}

impl Site {
    /// The site that `project` is linked as, if it is.
    pub fn of(project: &Project) -> Result<Option<Self>> {
        project.name.as_ref().map(|_| project.attributes()).transpose()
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
