//! One way to run a statement on MySQL, MariaDB, PostgreSQL or SQLite.
//!
//! For reading, each statement runs alone in a read-only transaction, so the database decides what
//! is a write. A statement with no result is refused as well: the servers let some through such a
//! transaction, those that write files on the server among them.

mod mysql;
mod postgres;
mod sqlite;

use std::path::PathBuf;
use std::time::Duration;

use crate::error::{Error, ErrorKind, Result};
use crate::runtime::wit::db::{Access, Protocol, Rows, Server, Value};

const LONGEST_CONNECT: Duration = Duration::from_secs(10);
const LARGEST_RESULT: usize = 16 << 20;

pub enum Endpoint {
    Server(Server),
    Sqlite(PathBuf),
}

pub struct Connection {
    endpoint: Endpoint,
    access: Access,
    /// Nothing after a statement was abandoned half-way.
    driver: Option<Driver>,
}

enum Driver {
    Mysql(mysql::Driver),
    Postgres(postgres::Driver),
    Sqlite(sqlite::Driver),
}

struct Statement {
    sql: String,
    params: Vec<Value>,
    access: Access,
}

impl Connection {
    pub async fn open(endpoint: Endpoint, access: Access) -> Result<Self> {
        let driver = Some(Driver::open(&endpoint, access).await?);
        Ok(Self { endpoint, access, driver })
    }

    pub async fn query(
        &mut self,
        sql: String,
        params: Vec<Value>,
        limit: usize,
        timeout: Duration,
    ) -> Result<Rows> {
        let access = self.access;
        let mut driver = match self.driver.take() {
            Some(driver) => driver,
            None if access == Access::Read => Driver::open(&self.endpoint, access).await?,
            // A new connection would silently be outside the transaction that was open.
            None => {
                return Err(ErrorKind::Unavailable
                    .because("the connection was closed when a statement timed out"));
            }
        };
        let (statement, collector) =
            (Statement { sql, params, access }, Collector::new(limit, access));
        let work = async {
            match &mut driver {
                Driver::Mysql(driver) => driver.query(statement, collector).await,
                Driver::Postgres(driver) => driver.query(statement, collector).await,
                Driver::Sqlite(driver) => driver.query(statement, collector).await,
            }
        };
        let result = tokio::time::timeout(timeout, work).await.map_err(|_| {
            ErrorKind::Timeout.because(format_args!(
                "the statement was stopped after {:.1} s",
                timeout.as_secs_f64()
            ))
        })?;
        if access == Access::Write || result.as_ref().is_ok_and(|rows| !rows.truncated) {
            self.driver = Some(driver);
        }
        result
    }
}

impl Driver {
    async fn open(endpoint: &Endpoint, access: Access) -> Result<Self> {
        let server = match endpoint {
            Endpoint::Sqlite(file) => return sqlite::Driver::open(file, access).map(Self::Sqlite),
            Endpoint::Server(server) => server,
        };
        let open = async {
            match server.protocol {
                Protocol::Mysql => mysql::Driver::open(server, access).await.map(Self::Mysql),
                Protocol::Postgres => postgres::Driver::open(server).await.map(Self::Postgres),
            }
        };
        let opened = tokio::time::timeout(LONGEST_CONNECT, open).await;
        let opened = opened.unwrap_or_else(|_| Err(ErrorKind::Unavailable.because("no answer")));
        opened.map_err(|error| {
            error.during(format_args!(
                "connecting to the database at {}:{}",
                server.host, server.port
            ))
        })
    }
}

/// Keeps rows until a limit is reached.
struct Collector {
    rows: Rows,
    limit: usize,
    bytes: usize,
    access: Access,
}

impl Collector {
    fn new(limit: usize, access: Access) -> Self {
        Self {
            rows: Rows { columns: Vec::new(), rows: Vec::new(), truncated: false, affected: 0 },
            limit,
            bytes: 0,
            access,
        }
    }

    /// Takes a row, and says whether to go on. A read stops at the limit; a write runs to its end.
    fn push(&mut self, row: Vec<Value>) -> bool {
        let size = |value: &Value| match value {
            Value::Text(text) => text.len(),
            Value::Bytes(bytes) => bytes.len(),
            _ => 0,
        };
        self.bytes += row.iter().map(|value| size_of::<Value>() + size(value)).sum::<usize>();
        self.rows.truncated |= self.rows.rows.len() == self.limit || self.bytes > LARGEST_RESULT;
        if !self.rows.truncated {
            self.rows.rows.push(row);
        }
        !self.rows.truncated || self.access == Access::Write
    }
}

fn not_a_read() -> Error {
    ErrorKind::Denied.because("the connection is read-only, and this statement is not a query")
}

fn check_parameters(wanted: usize, statement: &Statement) -> Result<()> {
    match statement.params.len() {
        given if given == wanted => Ok(()),
        given => Err(ErrorKind::Invalid.because(format_args!(
            "the statement takes {wanted} parameters, and {given} were given"
        ))),
    }
}

fn text_or_bytes(bytes: Vec<u8>) -> Value {
    String::from_utf8(bytes).map_or_else(|error| Value::Bytes(error.into_bytes()), Value::Text)
}
