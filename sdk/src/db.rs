//! SQL databases: MySQL, MariaDB, PostgreSQL and SQLite.

use std::time::Duration;

use crate::Result;
use crate::bindings::berth::plugin::db as host;
pub use crate::bindings::berth::plugin::db::{Access, Address, Protocol, Rows, Server, Value};
use crate::context::milliseconds;

/// An open connection, which closes when it is dropped.
#[derive(Debug)]
pub struct Connection(host::Connection);

/// Connects. With [`Access::Read`], the database itself refuses every write.
pub fn connect(address: &Address, access: Access) -> Result<Connection> {
    host::connect(address, access).map(Connection)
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
