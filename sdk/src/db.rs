//! SQL databases: MySQL, MariaDB, PostgreSQL and SQLite.

use std::time::Duration;

use crate::bindings::berth::plugin::db as host;
pub use crate::bindings::berth::plugin::db::{Access, Address, Protocol, Rows, Server, Value};
use crate::context::milliseconds;
use crate::{Error, Place, Result, json, tools};

/// An open connection, which closes when it is dropped.
#[derive(Debug)]
pub struct Connection(host::Connection);

/// Connects. With [`Access::Read`], the database itself refuses every write.
pub fn connect(address: &Address, access: Access) -> Result<Connection> {
    host::connect(address, access).map(Connection)
}

/// Connects to the database that the app's own settings name, and says which protocol it speaks:
/// nothing for SQLite.
///
/// This needs `tools = ["env.database"]` beside the `database` grant, and for SQLite a `files`
/// grant that covers the file.
pub fn connect_to_site(access: Access) -> Result<(Connection, Option<Protocol>)> {
    #[derive(serde::Deserialize)]
    struct Answer {
        database: Option<Database>,
    }
    #[derive(serde::Deserialize)]
    #[serde(rename_all = "lowercase")]
    enum Database {
        Server {
            family: String,
            host: String,
            port: u16,
            user: String,
            password: String,
            database: String,
        },
        Sqlite {
            file: String,
        },
    }

    let (address, protocol) = match tools::call::<Answer>("env", "database", json!({}))?.database {
        None => {
            return Err(Error::not_found("the app's settings name no database")
                .fix("Run `site up` or `db set`."));
        }
        Some(Database::Sqlite { file }) if file.starts_with('/') => {
            (Address::Sqlite(Place::Host(file)), None)
        }
        Some(Database::Sqlite { file }) => (Address::Sqlite(Place::Project(file)), None),
        Some(Database::Server { family, host, port, user, password, database }) => {
            let protocol = if family == "postgres" { Protocol::Postgres } else { Protocol::Mysql };
            (
                Address::Server(Server {
                    protocol,
                    host,
                    port,
                    user,
                    password,
                    database: Some(database),
                }),
                Some(protocol),
            )
        }
    };
    Ok((connect(&address, access)?, protocol))
}

impl Connection {
    /// Runs one statement for at most 15 seconds, and keeps up to 100,000 rows. Placeholders are
    /// the engine's own: `?`, or `$1` for PostgreSQL.
    pub fn query(&self, sql: &str, params: &[Value]) -> Result<Rows> {
        self.query_within(sql, params, 100_000, Duration::from_secs(15))
    }

    /// Runs one statement for at most `timeout`, and keeps its first `limit` rows.
    pub fn query_within(
        &self,
        sql: &str,
        params: &[Value],
        limit: u32,
        timeout: Duration,
    ) -> Result<Rows> {
        self.0.query(sql, params, limit, milliseconds(timeout))
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<i64> for Value {
    fn from(integer: i64) -> Self {
        Self::Integer(integer)
    }
}

/// As JSON's own types. Bytes become `0x…`, and an integer that JSON readers would round, a string.
impl serde::Serialize for Value {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => serializer.serialize_none(),
            Self::Boolean(flag) => serializer.serialize_bool(*flag),
            Self::Integer(integer) if integer.unsigned_abs() >= 1 << 53 => {
                serializer.collect_str(integer)
            }
            Self::Integer(integer) => serializer.serialize_i64(*integer),
            Self::Real(real) if !real.is_finite() => serializer.collect_str(real),
            Self::Real(real) => serializer.serialize_f64(*real),
            Self::Text(text) => serializer.serialize_str(text),
            Self::Bytes(bytes) => serializer.collect_str(&format_args!("0x{}", hex::encode(bytes))),
        }
    }
}
