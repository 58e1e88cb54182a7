//! The `service` tool: database and cache servers that all sites share, an account each.

mod admin;
mod password;
mod preset;
mod server;
mod tenant;

use berth_common::connection::{Account, Family, LOOPBACK};
use berth_common::contribution::with_problems;
use berth_common::site::Runtime;
use berth_common::{Site, sql};
use berth_sdk::{Error, ErrorKind, Result, Value, action, container, json};

use crate::preset::{Catalog, Preset};

/// Seconds that a service with no preset gets to save its data.
const ORPHAN_TIMEOUT: u32 = 30;

/// Start a service, and wait until it accepts connections.
#[action(write)]
fn start(
    /// The service, such as `mariadb`.
    #[positional]
    name: String,
) -> Result<Value> {
    let preset = Preset::named(&name)?;
    let server = server::start(&preset)?;
    Ok(json!({
        "name": name,
        "running": true,
        "version": server.admin.version()?,
        "host": preset.hostname(),
        "port": server.port,
    }))
}

/// Stop a service. Its data is kept.
#[action(write)]
fn stop(
    /// The service, such as `mariadb`.
    #[positional]
    name: String,
) -> Result<Value> {
    let timeout = match Preset::named(&name) {
        Ok(preset) => preset.stop_timeout,
        // A service outlasts the plugin that its preset came from.
        Err(_) if containers()?.iter().any(|state| state.name == name) => ORPHAN_TIMEOUT,
        Err(error) => return Err(error),
    };
    server::stop(&name, timeout)?;
    Ok(json!({ "name": name, "running": false }))
}

/// Stop a service and start it again.
#[action(write)]
fn restart(
    /// The service, such as `mariadb`.
    #[positional]
    name: String,
) -> Result<Value> {
    let preset = Preset::named(&name)?;
    // A download that fails or is declined must not leave the service stopped.
    server::fetch_image(&preset)?;
    server::stop(&name, preset.stop_timeout)?;
    start(name)
}

/// The services that have been started, and whether they run.
///
/// Containers reach one at `host`, on its usual port; this machine, at 127.0.0.1 on `port`.
#[action(read)]
fn list() -> Result<Value> {
    let (containers, Catalog { presets, problems }) = (containers()?, Catalog::load()?);
    let services = presets.into_iter().filter_map(|preset| {
        let state = containers.iter().find(|state| state.name == preset.name)?;
        Some(json!({
            "name": preset.name,
            "family": preset.family,
            "running": state.running,
            "host": preset.hostname(),
            "port": server::published_port(&preset, state),
            "image": state.image,
        }))
    });
    Ok(with_problems(json!({ "services": services.collect::<Value>() }), &problems))
}

fn containers() -> Result<Vec<container::State>> {
    if container::engine()?.is_some() { container::all() } else { Ok(Vec::new()) }
}

/// The services that can be started, and the engine.
#[action(read)]
fn preset_list() -> Result<Value> {
    let Catalog { presets, problems } = Catalog::load()?;
    let presets = presets.into_iter().map(|preset| {
        json!({
            "name": preset.name,
            "family": preset.family,
            "image": preset.image,
            "description": preset.description,
        })
    });
    // An engine that is only stopped is not none: callers would settle for SQLite.
    let engine = match container::engine() {
        Err(error) if error.kind == ErrorKind::Unavailable => Some("unavailable".into()),
        engine => engine?.map(|engine| engine.name),
    };
    Ok(with_problems(json!({ "presets": presets.collect::<Value>(), "engine": engine }), &problems))
}

/// Give a site its own account on a service, and show it.
///
/// Starts the service, and makes whatever is missing of the account and its two databases. The
/// result holds the password. `env setup` does this and writes the app's settings too.
#[action(write)]
fn provision(
    site: &Site,
    /// The service, such as `mariadb`.
    #[positional]
    name: String,
    /// One more database for the account, with its `_testing` twin.
    database: Option<String>,
) -> Result<Value> {
    let preset = Preset::named(&name)?;
    let is_sql = preset.family != Family::Redis;
    let extra: Vec<String> = match database {
        Some(database) if is_sql => sql::with_testing(&database)?.into(),
        Some(_) => {
            return Err(Error::invalid(format!("{name} has no named databases"))
                .fix("Leave out `database`: each site is given two numbered ones."));
        }
        None => Vec::new(),
    };
    let server = server::start(&preset)?;
    let tenant = tenant::claim(&preset, &*server.admin, site, &extra)?;
    server.admin.admit(&tenant)?;

    let (host, port) = match site.runtime {
        Some(Runtime::Fpm) => (preset.hostname(), preset.port),
        Some(Runtime::Native) | None => (LOOPBACK.into(), server.port),
    };
    let mut databases = extra.iter().chain(&tenant.databases).cloned();
    let account = Account {
        family: preset.family,
        host,
        port,
        user: tenant.user,
        password: tenant.password,
        database: databases.next().unwrap_or_default(),
        second_database: databases.next(),
        version: Some(server.admin.version()?),
    };
    let mut result = json!({ "account": account });
    let usual = tenant::database_name(&site.name);
    if is_sql && extra.is_empty() && account.database != usual {
        result["note"] = json!(format!(
            "This site's database on {name} is `{}`, not `{usual}`: a database stays with the \
             folder that it was made for, and never takes a name that is in use.",
            account.database
        ));
    }
    Ok(result)
}

berth_sdk::plugin!(start, stop, restart, list, preset_list, provision);
