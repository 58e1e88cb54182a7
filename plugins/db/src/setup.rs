//! The `set` and `create` actions.

use berth_common::connection::{Account, Family};
use berth_common::{Site, project_file, sql};
use berth_sdk::db::{Access, Address, Protocol, Server};
use berth_sdk::{Error, Place, Result, Value, action, fs, json, tools};
use serde::Deserialize;

use crate::target::Target;

const SQLITE: &str = "sqlite";

/// Choose the site's database, and point the app at it.
///
/// Records the choice in `.berth.yaml` and runs `env setup`. No data is moved or deleted.
#[action(write)]
pub fn set(
    site: &Site,
    /// `sqlite`, or a service such as `mariadb`, `mysql` or `postgres`.
    #[positional]
    database: String,
) -> Result<Value> {
    site.lock()?;
    if database != SQLITE {
        require_sql_service(&database)?;
        // A service that cannot start must not become the project's choice.
        tools::call::<Value>("service", "start", json!({ "name": database }))?;
    }
    project_file::set("db.service", &database)?;
    tools::call("env", "setup", json!({}))
}

fn require_sql_service(name: &str) -> Result<()> {
    #[derive(Deserialize)]
    struct Listing {
        presets: Vec<Preset>,
    }
    #[derive(Deserialize)]
    struct Preset {
        name: String,
        family: Family,
    }
    let Listing { mut presets } = tools::call("service", "preset_list", json!({}))?;
    presets.retain(|preset| matches!(preset.family, Family::Mysql | Family::Postgres));
    let names: Vec<&str> = presets.iter().map(|preset| preset.name.as_str()).collect();
    if names.contains(&name) {
        return Ok(());
    }
    Err(Error::invalid(format!("`{name}` is not a SQL database that Berth can set up"))
        .fix(format!("Use one of: {SQLITE}, {}.", names.join(", "))))
}

/// Create a database and its `_testing` twin, if missing.
///
/// They are made on the server that the app's settings name. On one that is not Berth's, a person
/// must allow it, and the app's account must have the right.
#[action(write)]
pub fn create(
    site: &Site,
    /// Default: the one that the app's settings name.
    #[positional]
    name: Option<String>,
) -> Result<Value> {
    site.lock()?;
    let target = Target::current()?;
    let databases = match &target.0 {
        Address::Sqlite(_) if name.is_some() => {
            return Err(Error::invalid("a SQLite database is the one file that the app names")
                .fix("Leave out `name`, or change the app's settings with `env set`."));
        }
        Address::Sqlite(file) => create_file(file)?,
        Address::Server(server) => {
            let name = name.as_deref().unwrap_or(target.name());
            match target.service()? {
                Some(service) => provision(&service.name, name)?,
                None => create_elsewhere(server, name)?,
            }
        }
    };
    Ok(json!({ "databases": databases }))
}

/// An empty file is an empty SQLite database.
fn create_file(file: &Place) -> Result<Vec<String>> {
    if !fs::exists(file.clone())? {
        fs::write(file.clone(), "")?;
    }
    Ok(vec![file.path().into()])
}

fn provision(service: &str, name: &str) -> Result<Vec<String>> {
    #[derive(Deserialize)]
    struct Provided {
        account: Account,
    }
    let arguments = json!({ "name": service, "database": name });
    let Provided { account } = tools::call("service", "provision", arguments)?;
    Ok([account.database].into_iter().chain(account.second_database).collect())
}

fn create_elsewhere(server: &Server, name: &str) -> Result<Vec<String>> {
    let names = sql::with_testing(name)?;
    let connection = Target::lobby(server).connect(Access::Write)?;
    let exists = match server.protocol {
        Protocol::Mysql => "SELECT 1 FROM information_schema.schemata WHERE schema_name = ?",
        Protocol::Postgres => "SELECT 1 FROM pg_database WHERE datname = $1",
    };
    for name in &names {
        if connection.query(exists, &[name.as_str().into()])?.rows.is_empty() {
            connection
                .query(&format!("CREATE DATABASE {}", sql::quote(server.protocol, name)), &[])?;
        }
    }
    Ok(names.into())
}
