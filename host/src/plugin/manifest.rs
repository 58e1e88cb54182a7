//! `plugin.toml`: who a plugin is, and what it asks to reach.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::OnceLock;

use globset::GlobSet;
use serde::Deserialize;

use crate::error::{ErrorKind, Result};
use crate::util::globs;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    pub name: String,
    pub description: String,
    /// Actions that are also commands of their own, such as `berth up`.
    #[serde(default)]
    pub shortcuts: Vec<String>,
    /// Other plugins' events that it handles.
    #[serde(default)]
    pub events: Vec<String>,
    /// Other plugins' extension points, and the action that answers each.
    #[serde(default)]
    pub provides: BTreeMap<String, String>,
    #[serde(default)]
    pub grants: Grants,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Grants {
    pub projects: Option<Mode>,
    pub files: Files,
    pub programs: Patterns,
    pub run_in: Vec<String>,
    pub containers: bool,
    pub database: Option<Mode>,
    pub edge: bool,
    pub http: Patterns,
    pub tools: Vec<String>,
    pub environment: Patterns,
    pub secrets: Vec<String>,
    pub jobs: bool,
    pub plugins: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Files {
    pub read: Patterns,
    pub write: Patterns,
    pub host: Vec<String>,
    /// The plugin's own `data` and `run` folders.
    pub own: bool,
}

/// `Write` includes `Read`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Read,
    Write,
}

impl std::fmt::Display for Mode {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(if *self == Self::Read { "read" } else { "write" })
    }
}

/// Globs. Their syntax is checked at once, and they are compiled when first used.
#[derive(Default, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct Patterns {
    texts: Vec<String>,
    compiled: OnceLock<GlobSet>,
}

impl TryFrom<Vec<String>> for Patterns {
    type Error = globset::Error;

    fn try_from(texts: Vec<String>) -> Result<Self, Self::Error> {
        texts.iter().try_for_each(|text| globset::Glob::new(text).map(drop))?;
        Ok(Self { texts, compiled: OnceLock::new() })
    }
}

impl Patterns {
    pub fn matches(&self, text: impl AsRef<Path>) -> bool {
        self.compiled.get_or_init(|| globs(&self.texts, false).unwrap_or_default()).is_match(text)
    }

    /// Whether a pattern is exactly `text`.
    pub fn lists(&self, text: &str) -> bool {
        self.texts.iter().any(|own| own == text)
    }

    /// Whether everything under `folder` matches.
    pub fn covers(&self, folder: &Path) -> bool {
        self.texts.iter().filter_map(|text| text.strip_suffix("**")).any(|prefix| {
            (prefix.is_empty() || prefix.ends_with('/')) && folder.starts_with(prefix)
        })
    }
}

impl Manifest {
    pub fn parse(text: &str) -> Result<Self> {
        let mut manifest: Self = toml::from_str(text)
            .map_err(|error| ErrorKind::Invalid.because(format_args!("plugin.toml: {error}")))?;
        manifest.name = canonical(&manifest.name);
        check_identifier("plugin", &manifest.name)?;
        if manifest.in_words().iter().any(|words| words.contains(char::is_control)) {
            return Err(
                ErrorKind::Invalid.because("plugin.toml: a grant holds a control character")
            );
        }
        Ok(manifest)
    }

    /// Each thing that it asks for, as the end of "May it …".
    pub fn in_words(&self) -> Vec<String> {
        let grants = &self.grants;
        let list = |what: &str, items: &[String]| {
            (!items.is_empty()).then(|| format!("{what} {}", items.join(", ")))
        };
        let flag = |what: &str, granted: bool| granted.then(|| what.to_owned());
        [
            flag("see all your projects", grants.projects.is_some()),
            flag(
                "change how a project is registered, and so where its commands run",
                grants.projects == Some(Mode::Write),
            ),
            list("read the project's files matching", &grants.files.read.texts),
            list("change the project's files matching", &grants.files.write.texts),
            list("read, outside the project,", &grants.files.host),
            list("run, on this machine and with all your rights,", &grants.programs.texts),
            list("run commands in the containers of", &grants.run_in),
            flag("run containers of its own, with network access", grants.containers),
            grants.database.map(|mode| format!("{mode} databases whose password it has")),
            flag("serve the project's files on this machine", grants.edge),
            list("send HTTP requests to", &grants.http.texts),
            list("call the tools", &grants.tools),
            list("read the environment variables", &grants.environment.texts),
            list("read your secrets", &grants.secrets),
            flag("keep files in a folder of its own", grants.files.own),
            flag("see and cancel all jobs", grants.jobs),
            flag("install and remove plugins", grants.plugins),
            list(
                "supply definitions, and the commands or images in them, to",
                &Vec::from_iter(self.provides.keys().cloned()),
            ),
            list("act by itself on the events", &self.events),
        ]
        .into_iter()
        .flatten()
        .collect()
    }
}

/// People write `slow-queries`, and some clients take no `-` in a tool's name.
pub fn canonical(name: &str) -> String {
    name.replace('-', "_")
}

/// Tools' and actions' names are as narrow as the strictest client needs.
pub fn check_identifier(what: &str, name: &str) -> Result<()> {
    let allowed = |byte: u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_');
    if name.len() <= 40
        && name.starts_with(|first: char| first.is_ascii_lowercase())
        && name.bytes().all(allowed)
    {
        return Ok(());
    }
    Err(ErrorKind::Invalid.because(format_args!(
        "the {what} name {name:?} must be at most 40 lower-case letters, digits and `_`, starting with a letter"
    )))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn patterns(texts: &[&str]) -> Patterns {
        texts.iter().map(ToString::to_string).collect::<Vec<_>>().try_into().unwrap()
    }

    #[test]
    fn a_star_stays_within_a_name() {
        assert!(patterns(&[".env*"]).matches(".env.local"));
        assert!(!patterns(&[".env*"]).matches(".env.d/key"));
        assert!(!patterns(&["php*"]).matches("php/../sh"));
    }

    #[test]
    fn only_a_whole_tree_covers_a_folder() {
        assert!(patterns(&["**"]).covers(Path::new("")));
        assert!(patterns(&["logs/**"]).covers(Path::new("logs/old")));
        assert!(!patterns(&["logs/**", "*", "**/*.log"]).covers(Path::new("")));
        assert!(!patterns(&["logs/**"]).covers(Path::new("logs2")));
    }

    #[test]
    fn a_mistake_is_named() {
        let parse = |rest: &str| {
            Manifest::parse(&format!("description = 'd'\n{rest}")).err().unwrap().message
        };
        assert!(parse("name = 'a'\n[grants]\ncontainer = true").contains("container"));
        assert!(parse("name = 'a'\n[grants]\nhttp = ['[']").contains("glob"));
        assert!(parse("name = '../a'").contains("../a"));
    }
}
