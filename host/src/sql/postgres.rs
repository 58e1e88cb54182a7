use futures_util::TryStreamExt;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::Type;
use tokio_postgres::{Client, NoTls, SimpleQueryMessage};

use super::{Collector, Statement, check_parameters, not_a_read};
use crate::error::{Error, ErrorKind, Result, chain};
use crate::runtime::wit::db::{Access, Rows, Server, Value};

pub struct Driver {
    client: Client,
    /// Whether the server may still be working on a statement.
    busy: bool,
}

impl Driver {
    pub async fn open(server: &Server) -> Result<Self> {
        let mut config = tokio_postgres::Config::new();
        config.host(&server.host).port(server.port).user(&server.user).password(&server.password);
        config.dbname(server.database.as_deref().unwrap_or("postgres")).application_name("berth");
        let (client, connection) = config.connect(NoTls).await?;
        // Its errors reach us through the client.
        tokio::spawn(connection);
        Ok(Self { client, busy: false })
    }

    pub async fn query(&mut self, statement: Statement, collector: Collector) -> Result<Rows> {
        let reads = statement.access == Access::Read;
        self.busy = true;
        if reads {
            // After its first query, a transaction cannot be made writable.
            self.client.batch_execute("BEGIN READ ONLY; SELECT 1").await?;
        }
        let result = self.run(statement, collector).await;
        self.busy = reads && result.as_ref().is_ok_and(|rows| rows.truncated);
        if reads && result.is_ok() && !self.busy {
            self.client.batch_execute("ROLLBACK").await?;
        }
        result
    }

    /// The driver's prepared statements give binary values, which would need a decoder for every
    /// type. So the server only checks that the text is one statement, and says what its columns
    /// are; it then runs in the simple protocol, where every value comes as PostgreSQL prints it.
    async fn run(&self, statement: Statement, mut collector: Collector) -> Result<Rows> {
        let prepared = self.client.prepare(&statement.sql).await?;
        check_parameters(prepared.params().len(), &statement)?;
        if statement.access == Access::Read && prepared.columns().is_empty() {
            return Err(not_a_read());
        }
        collector.rows.columns =
            prepared.columns().iter().map(|column| column.name().into()).collect();

        let mut sql = statement.sql;
        if !statement.params.is_empty() {
            let name = format!("berth_{}", hex::encode(crate::util::random(8)));
            self.client.execute(&format!("PREPARE {name} AS {sql}"), &[]).await?;
            let literals: Vec<_> = statement.params.iter().map(literal).collect();
            sql = format!("EXECUTE {name}({})", literals.join(", "));
        }
        let mut messages = std::pin::pin!(self.client.simple_query_raw(&sql).await?);
        while let Some(message) = messages.try_next().await? {
            match message {
                SimpleQueryMessage::Row(row) => {
                    let cells = prepared
                        .columns()
                        .iter()
                        .enumerate()
                        .map(|(index, column)| Ok(cell(row.try_get(index)?, column.type_())));
                    if !collector.push(cells.collect::<Result<_>>()?) {
                        break;
                    }
                }
                SimpleQueryMessage::CommandComplete(count) if statement.access == Access::Write => {
                    collector.rows.affected = count
                }
                _ => {}
            }
        }
        Ok(collector.rows)
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        if self.busy {
            let token = self.client.cancel_token();
            tokio::spawn(async move { token.cancel_query(NoTls).await });
        }
    }
}

/// Always a quoted string, which the server converts to the parameter's type.
fn literal(value: &Value) -> String {
    let text = match value {
        Value::Null => return "NULL".into(),
        Value::Boolean(flag) => flag.to_string(),
        Value::Integer(integer) => integer.to_string(),
        Value::Real(real) => real.to_string(),
        Value::Text(text) => text.clone(),
        Value::Bytes(bytes) => format!("\\x{}", hex::encode(bytes)),
    };
    postgres_protocol::escape::escape_literal(&text)
}

fn cell(text: Option<&str>, kind: &Type) -> Value {
    let Some(text) = text else { return Value::Null };
    let value = match *kind {
        Type::BOOL => Some(Value::Boolean(text == "t")),
        Type::INT2 | Type::INT4 | Type::INT8 | Type::OID => text.parse().ok().map(Value::Integer),
        Type::FLOAT4 | Type::FLOAT8 => {
            text.parse().ok().filter(|real: &f64| real.is_finite()).map(Value::Real)
        }
        Type::BYTEA => {
            text.strip_prefix("\\x").and_then(|digits| hex::decode(digits).ok()).map(Value::Bytes)
        }
        _ => None,
    };
    value.unwrap_or_else(|| Value::Text(text.into()))
}

impl From<tokio_postgres::Error> for Error {
    fn from(error: tokio_postgres::Error) -> Self {
        let Some(refusal) = error.as_db_error() else {
            return ErrorKind::Unavailable.because(chain(&error));
        };
        let kind = match *refusal.code() {
            SqlState::CANNOT_CONNECT_NOW | SqlState::ADMIN_SHUTDOWN => ErrorKind::Unavailable,
            SqlState::INVALID_CATALOG_NAME => ErrorKind::NotFound,
            SqlState::INVALID_PASSWORD
            | SqlState::INVALID_AUTHORIZATION_SPECIFICATION
            | SqlState::INSUFFICIENT_PRIVILEGE
            | SqlState::READ_ONLY_SQL_TRANSACTION => ErrorKind::Denied,
            _ => ErrorKind::Failed,
        };
        kind.because(refusal)
    }
}
