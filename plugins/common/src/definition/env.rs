//! Where a framework keeps its settings, and what Berth reads and writes there.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The `env` part of a definition. Keys are dotted in the `php-array` and `php-vars` formats.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Env {
    /// The file that is edited.
    pub file: String,
    pub format: Format,
    /// The loader that reads dotenv files.
    pub dialect: Dialect,
    /// What a missing `file` is copied from, unless the app reads it too.
    pub example_file: Option<String>,
    /// What a missing `file` starts as when there is no example, if an empty one will not do.
    pub initial_text: Option<String>,
    /// Where the app reads the keys that `file` lacks. A later one beats an earlier one.
    pub fallback_files: Vec<String>,
    /// Files that beat `file`; `{{env.KEY}}` in a name is a setting. A key that one of them sets is
    /// written to the last.
    pub overriding_files: Vec<String>,
    /// A dotenv file that gives a PHP file's `getenv` and `env` calls their variables.
    pub variables_file: Option<String>,
    /// While this exists, the app reads it in place of its settings.
    pub cache_file: Option<String>,
    /// What the app assumes for keys that are not set.
    pub defaults: BTreeMap<String, String>,
    /// Values that the app takes for no value.
    pub blank_values: Vec<String>,
    /// The key that gets the site's URL, which has no trailing slash.
    pub url_key: Option<String>,
    /// Written at every set-up.
    pub vars: Vec<Var>,
    pub key_generation: Vec<GeneratedKey>,
    /// The preset for an app that needs a server and names none. Nothing: it can do without.
    pub default_service: Option<String>,
    /// By family: `mysql`, `postgres` or `redis`. The framework cannot use one that is absent.
    pub services: BTreeMap<String, Service>,
    /// Nothing if the framework cannot use SQLite.
    pub sqlite: Option<Sqlite>,
    pub connection: ConnectionKeys,
}

impl Default for Env {
    fn default() -> Self {
        Self {
            file: ".env".into(),
            format: Format::default(),
            dialect: Dialect::default(),
            example_file: None,
            initial_text: None,
            fallback_files: Vec::new(),
            overriding_files: Vec::new(),
            variables_file: None,
            cache_file: None,
            defaults: BTreeMap::new(),
            blank_values: Vec::new(),
            url_key: None,
            vars: Vec::new(),
            key_generation: Vec::new(),
            default_service: None,
            services: BTreeMap::new(),
            sqlite: None,
            connection: ConnectionKeys::default(),
        }
    }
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

/// How a dotenv loader reads quotes, variables and repeated keys.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Dialect {
    /// As `vlucas/phpdotenv` does.
    #[default]
    Phpdotenv,
    /// As a shell would, and `symfony/dotenv` does: quoted pieces join, and `$NAME` expands.
    Shell,
    /// A line at a time. Variables expand in any quotes, and a key's first value stays.
    Lines,
}

/// A key to write, given as `KEY=VALUE`. An empty value only clears a key that is set.
///
/// The value may hold `{{url}}`, `{{scheme}}`, `{{domain}}`, `{{site}}` and `{{path}}`, and for a
/// service the account's `{{host}}`, `{{port}}`, `{{database}}`, `{{second_database}}`, `{{user}}`,
/// `{{password}}` and `{{version}}`. `{{password|url}}` is percent-encoded.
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
    /// The app uses it if any of these holds. A database is told from `connection` instead.
    pub detect: Vec<Setting>,
    /// The keys that name its server, as a URL or a host; the first that is set counts.
    pub host_keys: Vec<String>,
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
    /// The app uses it when its settings name no driver and no host.
    pub implied: bool,
    /// Written when the app moves to SQLite.
    pub vars: Vec<Var>,
    /// The file that the app opens when the `database` key is absent.
    pub default_file: Option<String>,
    /// The folder that a relative path starts from, if it is not the project's root.
    pub relative_to: Option<String>,
    /// The folder of a file that is named without one, if it is not `relative_to`.
    pub bare_names_in: Option<String>,
    /// Texts that the app replaces in a URL, each with a template of `{{path}}` and `{{env.KEY}}`.
    pub placeholders: BTreeMap<String, String>,
}

/// The keys that the database connection is read from.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ConnectionKeys {
    /// These hold a URL. The first that is set beats the other keys.
    pub urls: Vec<String>,
    /// Holds the name or class of a driver. Without one, port 5432 means PostgreSQL and any other
    /// MySQL.
    pub driver: Option<String>,
    /// Holds `host`, `host:port` or `host:/socket`.
    pub host: Option<String>,
    pub port: Option<String>,
    /// Holds the path of a socket, which beats the host.
    pub socket: Option<String>,
    /// Holds the database's name, or the SQLite file's path.
    pub database: Option<String>,
    pub user: Option<String>,
    pub password: Option<String>,
}
