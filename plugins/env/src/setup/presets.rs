//! What the `service` tool can run.

use berth_common::connection::{Account, Family};
use berth_sdk::{Result, json, tools};
use serde::Deserialize;

#[derive(Deserialize)]
pub struct Presets {
    presets: Vec<Preset>,
    /// The container engine, if one is installed.
    pub engine: Option<String>,
}

#[derive(Clone, Deserialize)]
pub struct Preset {
    pub name: String,
    pub family: String,
}

#[derive(Deserialize)]
pub struct Provision {
    pub account: Account,
    pub note: Option<String>,
}

impl Presets {
    pub fn fetch() -> Result<Self> {
        tools::call("service", "preset_list", json!({}))
    }

    /// The preset that `name` means. Lerd adds a version to it, as in `mysql-5-7`.
    pub fn find(&self, name: &str) -> Option<&Preset> {
        let unversioned =
            name.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '-');
        [name, unversioned]
            .into_iter()
            .find_map(|name| self.presets.iter().find(|preset| preset.name == name))
    }

    pub fn of_family<'a>(&'a self, family: &'a str) -> impl Iterator<Item = &'a Preset> {
        self.presets.iter().filter(move |preset| preset.family == family)
    }

    pub fn database_names(&self) -> Vec<&str> {
        let databases = self.presets.iter().filter(|preset| preset.is_database());
        databases.map(|preset| preset.name.as_str()).collect()
    }
}

impl Preset {
    pub fn is_database(&self) -> bool {
        is_database(&self.family)
    }

    /// Starts the service, and makes the site's account there.
    pub fn provision(&self, database: Option<&str>) -> Result<Provision> {
        let arguments = json!({ "name": self.name, "database": database });
        tools::call("service", "provision", arguments)
    }
}

pub fn is_database(family: &str) -> bool {
    [Family::Mysql, Family::Postgres].map(family_name).contains(&family)
}

/// The name of a family in presets and definitions.
pub fn family_name(family: Family) -> &'static str {
    match family {
        Family::Mysql => "mysql",
        Family::Postgres => "postgres",
        Family::Redis => "redis",
    }
}
