//! How an app reaches a database or another service.

use berth_sdk::{Result, json, tools};
use serde::{Deserialize, Serialize};

/// Where this machine reaches a service, on its published port.
pub const LOOPBACK: &str = "127.0.0.1";

/// Where containers reach the service called `name`, on its usual port.
pub fn service_host(name: &str) -> String {
    format!("berth-{name}")
}

/// What a client must speak to a service.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Family {
    /// MySQL or MariaDB.
    Mysql,
    Postgres,
    Redis,
}

/// An account on a server, as `service provision` makes it and an app's settings name it.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Account {
    pub family: Family,
    /// As the app sees it: a name, an address or the path of a Unix socket.
    pub host: String,
    pub port: u16,
    pub user: String,
    pub password: String,
    /// A database's name, or for Redis its number.
    pub database: String,
    /// A second one of the same account's: the test database, or Redis's for the cache.
    pub second_database: Option<String>,
    /// The server's version, where it is known: `17.2`, `8.4.2` or `11.8.3-MariaDB`.
    pub version: Option<String>,
}

/// The database that an app's own settings name, as `env database` returns it.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Database {
    Server(Account),
    /// `file` is relative to the project, or absolute if it lies outside.
    Sqlite {
        file: String,
    },
}

/// An entry of `service list`.
#[derive(Deserialize)]
pub struct Service {
    pub name: String,
    pub running: bool,
    host: String,
    port: Option<u16>,
}

impl Service {
    /// The service that an address leads to, if it is one of Berth's.
    pub fn at(host: &str, port: u16) -> Result<Option<Self>> {
        #[derive(Deserialize)]
        struct Listing {
            services: Vec<Service>,
        }
        let Listing { services } = tools::call("service", "list", json!({}))?;
        let is_local = [LOOPBACK, "localhost"].contains(&host);
        Ok(services
            .into_iter()
            .find(|service| service.host == host || (is_local && service.port == Some(port))))
    }
}
