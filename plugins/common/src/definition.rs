//! A framework definition, as `framework get` returns it.
//!
//! The `framework` plugin's YAML files are read into these types, so this module describes that
//! format too. Paths are relative to the project's root.

pub mod env;

use berth_sdk::{Result, json, tools};
use serde::{Deserialize, Serialize};

pub use self::env::Env;

/// All that Berth knows of one framework.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Definition {
    pub name: String,
    pub label: String,
    /// A project is of this framework if any of these holds.
    pub detect: Vec<Rule>,
    /// A framework that this one outranks, and takes each top-level key that it lacks from.
    pub based_on: Option<String>,
    /// Any other framework outranks this one.
    pub fallback: bool,
    /// The document root. In the answer of `framework get`, the one that this project has.
    pub public_dir: String,
    /// Folders that take the place of `public_dir` if they hold an `index.php`; the first wins.
    pub other_public_dirs: Vec<String>,
    /// Folders outside the document root that the framework's own links in it lead to.
    pub linked_dirs: Vec<String>,
    /// The PHP script that `exec console` runs.
    pub console: Option<String>,
    pub php: PhpRange,
    /// Services that the app cannot work without. Berth may have no preset for one.
    pub requires: Vec<String>,
    pub env: Env,
    /// What `framework setup` runs, in order.
    pub setup: Vec<Step>,
    pub logs: Vec<Log>,
}

impl Definition {
    /// The definition of the call's project: the one that its project file names, else the
    /// detected one, else plain PHP. Nothing for a folder with no PHP.
    pub fn current() -> Result<Option<Self>> {
        Self::current_noting(&mut Vec::new())
    }

    /// As [`Definition::current`]. What went wrong with plugins' definitions is added to `notes`.
    pub fn current_noting(notes: &mut Vec<String>) -> Result<Option<Self>> {
        #[derive(Deserialize)]
        struct Answer {
            definition: Option<Definition>,
            #[serde(default)]
            problems: Vec<String>,
        }
        let answer: Answer = tools::call("framework", "get", json!({}))?;
        notes.extend(answer.problems);
        Ok(answer.definition)
    }
}

/// A fact about a project. It holds if each part that is given does.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rule {
    /// A path that exists, or a glob that has a match.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// A path that does not exist.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub missing_file: Option<String>,
    /// A package under `require` or `require-dev` in `composer.json`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub composer: Option<String>,
}

/// The PHP versions, such as `8.2`, that any release of the framework runs on. Both ends count.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PhpRange {
    pub min: Option<String>,
    pub max: Option<String>,
}

/// One command of a framework's set-up. It must be safe to repeat.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Step {
    pub label: String,
    /// An action of `exec`, such as `console`, and then its arguments.
    pub command: Vec<String>,
    /// The step is skipped unless this holds.
    #[serde(default)]
    pub check: Rule,
    /// It changes the database, so it is skipped on a server that Berth does not manage.
    #[serde(default)]
    pub writes_database: bool,
}

/// Files that the app logs to. Their format is told from each entry.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Log {
    /// A glob.
    pub path: String,
    /// The zone of stamps that name none, unless the app has changed the framework's default.
    pub timezone: Option<String>,
}
