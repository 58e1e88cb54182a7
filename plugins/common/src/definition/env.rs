//! Where a framework keeps its settings, and what Berth reads and writes there.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The `env` part of a definition. Keys are dotted in the `php-array` and `php-vars` formats.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Env {
    /// The file that is edited.
    pub file: String,
    pub format: Format,
    /// What a missing `file` is copied from. Without one, it starts empty.
    pub example_file: Option<String>,
    /// Where the app reads the keys that `file` lacks, in the same format. It is never edited.
    pub fallback_file: Option<String>,
    /// The key that gets the site's URL, which has no trailing slash.
    pub url_key: Option<String>,
    /// Written at every set-up. `{{url}}` is the only template here.
    pub vars: Vec<Var>,
    pub key_generation: Vec<GeneratedKey>,
    /// The engine of an app whose settings match no `detect` rule. Nothing: it has no database.
    pub default_service: Option<Engine>,
    /// By family: `mysql`, `postgres` or `redis`. The framework cannot use one that is absent.
    pub services: BTreeMap<String, Service>,
    /// Nothing if the framework cannot use SQLite.
    pub sqlite: Option<Sqlite>,
    pub connection: ConnectionKeys,
}

/// The syntax of a settings file.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    #[default]
    Dotenv,
    /// Calls of `define`.
    PhpConst,
    /// One returned array.
    PhpArray,
    /// Assignments to variables and their elements.
    PhpVars,
}

/// What a database runs on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Engine {
    /// MySQL or MariaDB.
    Mysql,
    Postgres,
    Sqlite,
}

/// A key to write, given as `KEY=VALUE`.
///
/// The value may hold `{{url}}`, and for a service the account's `{{host}}`, `{{port}}`,
/// `{{database}}`, `{{second_database}}`, `{{user}}` and `{{password}}`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Var {
    pub key: String,
    pub template: String,
}

impl TryFrom<String> for Var {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let (key, template) =
            text.split_once('=').ok_or_else(|| format!("`{text}` is not KEY=VALUE"))?;
        Ok(Self { key: key.into(), template: template.into() })
    }
}

impl From<Var> for String {
    fn from(var: Var) -> Self {
        format!("{}={}", var.key, var.template)
    }
}

/// A secret that is generated if its key is absent, empty or still the placeholder.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GeneratedKey {
    pub env_key: String,
    /// How many random bytes it encodes.
    pub bytes: u32,
    pub encoding: Encoding,
    /// What goes in front of the encoded bytes.
    #[serde(default)]
    pub prefix: String,
    /// The value that the example file ships with.
    pub placeholder: Option<String>,
}

/// How random bytes are written.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Encoding {
    /// The standard alphabet, padded.
    Base64,
    Hex,
}

/// How an app is connected to one family of services.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Service {
    /// The app uses it if any of these holds.
    pub detect: Vec<Setting>,
    pub vars: Vec<Var>,
}

/// Holds if `key` has a value that is not empty and starts with `value_prefix`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Setting {
    pub key: String,
    #[serde(default)]
    pub value_prefix: String,
}

/// How an app is connected to a SQLite file.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sqlite {
    /// The app uses it if any of these holds.
    pub detect: Vec<Setting>,
    /// Written when the app moves to SQLite. `{{database}}` is the absolute path of `default_file`.
    pub vars: Vec<Var>,
    /// The file that the app opens when the `database` key is absent, and that `vars` names.
    pub default_file: String,
    /// The folder that a relative path starts from, if it is not the project's root.
    pub relative_to: Option<String>,
    /// Texts that the app replaces in the path, each with what it stands for.
    pub placeholders: BTreeMap<String, String>,
}

/// The keys that the database connection is read from.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ConnectionKeys {
    /// Holds a URL. If it is set, its scheme gives the engine and it beats the other keys.
    pub url: Option<String>,
    /// Where there is no `port` key, it holds `host`, `host:port` or `host:/socket`.
    pub host: Option<String>,
    pub port: Option<String>,
    /// Holds the database's name, or the SQLite file's path.
    pub database: Option<String>,
    pub user: Option<String>,
    pub password: Option<String>,
}
