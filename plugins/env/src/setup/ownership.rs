//! Whether the server that an app's settings name is Berth's to replace.

use std::net::IpAddr;

use berth_common::Site;
use berth_common::definition::env::Var;
use berth_common::site::Runtime;
use berth_sdk::{Result, store};
use serde::{Deserialize, Serialize};

use crate::settings::Settings;

const PREFIXES: [&str; 2] = ["berth-", "lerd-"];
/// What Compose files call their services. These names resolve only within that Compose project.
const COMPOSE_HOSTS: [&str; 9] =
    ["db", "database", "mysql", "mariadb", "pgsql", "postgres", "postgresql", "redis", "valkey"];
const RECORDS: &str = "v1/written/";

pub enum Owner {
    /// Berth's or Lerd's, or one that the app cannot reach. Holds the service's name, if it is known.
    Nobody(Option<String>),
    /// Completes the sentence "The settings name …".
    User(String),
}

/// What `setup` wrote. On the native runtime, Berth's services are on loopback like the user's own,
/// and the password tells them apart.
#[derive(Serialize, Deserialize)]
struct Record {
    service: String,
    credential: String,
}

/// The key among `vars` that holds the password.
pub fn credential_key(vars: &[Var]) -> Option<&str> {
    vars.iter().find(|var| var.template.contains("{{password")).map(|var| var.key.as_str())
}

pub fn remember(site: &Site, service: &str, credential: &str) -> Result<()> {
    let record = Record { service: service.into(), credential: credential.into() };
    store::SECRETS.set(&format!("{RECORDS}{}/{service}", site.name), &record)
}

/// Whose the server at `host` is, which the keys `vars` connect to.
pub fn owner(site: &Site, settings: &Settings, host: &str, vars: &[Var]) -> Result<Owner> {
    let host = host.to_lowercase();
    if let Some(service) = PREFIXES.iter().find_map(|prefix| host.strip_prefix(prefix))
        && !host.contains('.')
    {
        return Ok(Owner::Nobody(Some(service.into())));
    }
    if COMPOSE_HOSTS.contains(&host.as_str()) {
        return Ok(Owner::Nobody(Some(host)));
    }
    let loopback = host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback());
    if !(loopback || host == "localhost" || host.starts_with('/')) {
        return Ok(Owner::User(format!("{host}, which Berth does not manage")));
    }
    let credential = credential_key(vars).map(|key| settings.value(key)).transpose()?.flatten();
    // Every site's records count, since a project may have been moved or copied.
    let mut records = store::SECRETS.scan::<Record>(RECORDS)?.into_iter().map(|(_, record)| record);
    if let Some(record) =
        records.find(|record| credential.as_ref().is_some_and(|value| value.is(&record.credential)))
    {
        return Ok(Owner::Nobody(Some(record.service)));
    }
    // A container's loopback is its own, so these settings cannot be working there.
    if site.runtime == Some(Runtime::Native) && is_customised(settings, vars)? {
        return Ok(Owner::User("a server of your own on this machine".into()));
    }
    Ok(Owner::Nobody(None))
}

/// Whether someone has put an account of their own in place of the example's.
fn is_customised(settings: &Settings, vars: &[Var]) -> Result<bool> {
    let shipped = settings.as_shipped()?;
    let of_account = |var: &&Var| {
        ["{{user", "{{password", "{{database"].iter().any(|name| var.template.contains(name))
    };
    let keys = vars.iter().filter(of_account).map(|var| &var.key);
    for key in keys.chain(&settings.env.connection.urls) {
        if !matches!(settings.text(key), Ok(None)) && settings.value(key)? != shipped.value(key)? {
            return Ok(true);
        }
    }
    Ok(false)
}
