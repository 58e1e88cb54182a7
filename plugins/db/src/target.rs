//! The database that the app's own settings name, and the service behind it.

use berth_common::connection::{Account, Database, Family, Service};
use berth_sdk::db::{self, Access, Address, Connection, Protocol, Server};
use berth_sdk::{Error, ErrorKind, Place, Result, json, tools};
use serde::Deserialize;

use crate::catalog::{self, Catalog};

/// A database, and the account that the app uses it with.
pub struct Target(pub Address);

impl Target {
    /// The call's project's. It is read anew each time, since the app may have been repointed.
    pub fn current() -> Result<Self> {
        #[derive(Deserialize)]
        struct Settings {
            database: Option<Database>,
        }
        let Settings { database } = tools::call("env", "database", json!({}))?;
        let database = database.ok_or_else(|| {
            Error::not_found("the app's settings name no database")
                .fix("Choose one with `db set`, or let `env setup` choose.")
        })?;
        Ok(Self(match database {
            Database::Server(account) => Address::Server(server(account)?),
            Database::Sqlite { file } if file.starts_with('/') => {
                Address::Sqlite(Place::Host(file))
            }
            Database::Sqlite { file } => Address::Sqlite(Place::Project(file)),
        }))
    }

    /// The database's name, or its file.
    pub fn name(&self) -> &str {
        match &self.0 {
            Address::Server(server) => server.database.as_deref().unwrap_or_default(),
            Address::Sqlite(place) => place.path(),
        }
    }

    pub fn catalog(&self) -> &'static Catalog {
        match &self.0 {
            Address::Server(Server { protocol: Protocol::Mysql, .. }) => &catalog::MYSQL,
            Address::Server(Server { protocol: Protocol::Postgres, .. }) => &catalog::POSTGRES,
            Address::Sqlite(_) => &catalog::SQLITE,
        }
    }

    /// The same account on the same server, for when its own database need not exist.
    pub fn lobby(server: &Server) -> Self {
        let database = (server.protocol == Protocol::Postgres).then(|| "postgres".into());
        Self(Address::Server(Server { database, ..server.clone() }))
    }

    /// The service that the address leads to, if it is one of Berth's.
    pub fn service(&self) -> Result<Option<Service>> {
        match &self.0 {
            Address::Server(server) => Service::at(&server.host, server.port),
            Address::Sqlite(_) => Ok(None),
        }
    }

    pub fn connect(&self, access: Access) -> Result<Connection> {
        db::connect(&self.0, access).map_err(|error| self.explain(error))
    }

    fn explain(&self, error: Error) -> Error {
        match error.kind {
            ErrorKind::NotFound => error.fix("Run `db create`, or `env setup` for a new site."),
            ErrorKind::Denied if error.fix.is_none() => error
                .fix("Correct the account in the app's settings, or get a new one with `db set`."),
            ErrorKind::Unavailable => match self.service() {
                Ok(Some(Service { name, running: false, .. })) => {
                    Error::unavailable(format!("the service {name} is stopped"))
                        .fix(format!("Run `service start {name}`."))
                }
                Ok(Some(Service { name, .. })) => {
                    error.fix(format!("Run `service start {name}`, which waits until it is ready."))
                }
                Ok(None) => error.fix(
                    "Start the server that the app's settings name, or use one of Berth's: `db set`.",
                ),
                Err(unlisted) => error.context(unlisted.message).fix(
                    "Start the database's server or, for one of Berth's, the container engine.",
                ),
            },
            _ => error,
        }
    }
}

fn server(account: Account) -> Result<Server> {
    let Account { family, host, port, user, password, database, .. } = account;
    let protocol = match family {
        Family::Mysql => Protocol::Mysql,
        Family::Postgres => Protocol::Postgres,
        Family::Redis => return Err(Error::invalid("the app's database is not a SQL database")),
    };
    Ok(Server { protocol, host, port, user, password, database: Some(database) })
}
