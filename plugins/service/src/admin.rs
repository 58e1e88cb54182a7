//! What Berth does on a server as its admin, in each family's own language.

mod mysql;
mod postgres;
mod redis;

use berth_common::connection::Family;
use berth_sdk::Result;
use berth_sdk::db::{self, Access, Address, Connection, Protocol, Server};

use crate::preset::Preset;
use crate::tenant::{Names, Tenant};

/// A session of a server's admin.
pub trait Admin {
    /// The server's version, such as `17.2` or `11.8.3-MariaDB`.
    fn version(&self) -> Result<String>;

    /// The accounts and databases that the server has, whoever made them.
    fn names(&self) -> Result<Names>;

    /// Makes whatever is missing of a tenant's account and databases, and lets it into no others.
    fn admit(&self, tenant: &Tenant) -> Result<()>;
}

/// Logs in. A server that is still starting is `Unavailable`.
pub fn connect(preset: &Preset, password: &str) -> Result<Box<dyn Admin>> {
    let sql = |protocol, database: Option<&str>| -> Result<Connection> {
        let server = Server {
            protocol,
            host: preset.hostname(),
            port: preset.port,
            user: preset.admin.clone(),
            password: password.into(),
            database: database.map(Into::into),
        };
        db::connect(&Address::Server(server), Access::Write)
    };
    Ok(match preset.family {
        Family::Mysql => Box::new(mysql::Mysql(sql(Protocol::Mysql, None)?)),
        Family::Postgres => {
            Box::new(postgres::Postgres(sql(Protocol::Postgres, Some("postgres"))?))
        }
        Family::Redis => Box::new(redis::Redis::connect(preset, password)?),
    })
}

/// The first column of a query's rows.
fn texts(connection: &Connection, sql: &str) -> Result<Vec<String>> {
    let rows = connection.query(sql, &[])?.rows;
    Ok(rows.iter().filter_map(|row| row.first()).map(berth_common::sql::text).collect())
}

/// The `17.2` in `17.2 (Debian 17.2-1)`.
fn version_number(version: &str) -> String {
    version.chars().take_while(|letter| letter.is_ascii_digit() || *letter == '.').collect()
}
