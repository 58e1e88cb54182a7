use mysql_async::consts::ColumnType;
use mysql_async::prelude::{Protocol, Queryable};
use mysql_async::{Column, Conn, Opts, OptsBuilder, Params, QueryResult, Value as MysqlValue};

use super::{Collector, Statement, check_parameters, not_a_read, text_or_bytes};
use crate::error::{Error, ErrorKind, Result};
use crate::runtime::wit::db::{Access, Rows, Server, Value};

const BINARY_CHARACTER_SET: u16 = 63;
const CANNOT_BE_PREPARED: u16 = 1295;

pub struct Driver {
    connection: Conn,
    /// Whether the server may still be working on a statement.
    busy: bool,
}

impl Driver {
    pub async fn open(server: &Server, access: Access) -> Result<Self> {
        let options = OptsBuilder::default()
            .ip_or_hostname(&server.host)
            .tcp_port(server.port)
            .socket(Some(&server.host).filter(|host| host.starts_with('/')))
            // Otherwise the driver moves to the socket path that the server names, on this machine.
            .prefer_socket(false)
            .user(Some(&server.user))
            .pass(Some(&server.password))
            .db_name(server.database.as_ref())
            .stmt_cache_size(8);
        let mut connection = Conn::new(options).await?;
        if access == Access::Read {
            connection.query_drop("SET SESSION TRANSACTION READ ONLY").await?;
        }
        Ok(Self { connection, busy: false })
    }

    pub async fn query(&mut self, statement: Statement, collector: Collector) -> Result<Rows> {
        let reads = statement.access == Access::Read;
        self.busy = true;
        if reads {
            self.connection.query_drop("ROLLBACK; START TRANSACTION READ ONLY").await?;
        }
        let result = self.run(statement, collector).await;
        self.busy = reads && result.as_ref().is_ok_and(|rows| rows.truncated);
        result
    }

    async fn run(&mut self, statement: Statement, collector: Collector) -> Result<Rows> {
        // Preparing also makes sure that the text is one statement.
        let prepared = match self.connection.prep(&statement.sql).await {
            Err(mysql_async::Error::Server(error))
                if error.code == CANNOT_BE_PREPARED && statement.access == Access::Write =>
            {
                check_parameters(0, &statement)?;
                return collect(self.connection.query_iter(&statement.sql).await?, collector).await;
            }
            prepared => prepared?,
        };
        check_parameters(prepared.num_params().into(), &statement)?;
        if statement.access == Access::Read
            && prepared.num_columns() == 0
            && !describes(&statement.sql)
        {
            return Err(not_a_read());
        }
        let params = Params::from(statement.params.into_iter().map(parameter).collect::<Vec<_>>());
        collect(self.connection.exec_iter(prepared, params).await?, collector).await
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        if self.busy {
            let (options, id): (Opts, _) = (self.connection.opts().clone(), self.connection.id());
            tokio::spawn(async move {
                Conn::new(options).await?.query_drop(format!("KILL {id}")).await
            });
        }
    }
}

/// These give rows, though the server cannot say so before it runs them. They are still subject to
/// the read-only transaction.
fn describes(sql: &str) -> bool {
    let first = sql.split_whitespace().next().unwrap_or_default();
    ["show", "explain", "describe", "desc"].iter().any(|word| first.eq_ignore_ascii_case(word))
        && !["outfile", "dumpfile"].iter().any(|word| sql.to_ascii_lowercase().contains(word))
}

async fn collect<P: Protocol>(
    mut result: QueryResult<'_, '_, P>,
    mut collector: Collector,
) -> Result<Rows> {
    let columns = result.columns().unwrap_or_default();
    collector.rows.columns = columns.iter().map(|column| column.name_str().into_owned()).collect();
    collector.rows.affected = result.affected_rows();
    while let Some(row) = result.next().await? {
        let cells =
            row.unwrap().into_iter().zip(columns.iter()).map(|(value, column)| cell(value, column));
        if !collector.push(cells.collect()) {
            return Ok(collector.rows);
        }
    }
    // A procedure may give more results, and fail in any of them.
    result.drop_result().await?;
    Ok(collector.rows)
}

fn parameter(value: Value) -> MysqlValue {
    match value {
        Value::Null => MysqlValue::NULL,
        Value::Boolean(flag) => flag.into(),
        Value::Integer(integer) => integer.into(),
        Value::Real(real) => real.into(),
        Value::Text(text) => text.into(),
        Value::Bytes(bytes) => bytes.into(),
    }
}

fn cell(value: MysqlValue, column: &Column) -> Value {
    let fraction = |microseconds: u32| match usize::from(column.decimals()).min(6) {
        0 => String::new(),
        digits => format!(".{microseconds:06}")[..=digits].to_owned(),
    };
    match value {
        MysqlValue::NULL => Value::Null,
        MysqlValue::Int(integer) => Value::Integer(integer),
        MysqlValue::UInt(integer) => {
            integer.try_into().map_or_else(|_| Value::Text(integer.to_string()), Value::Integer)
        }
        // Through its shortest decimal form, so that 0.1 stays 0.1.
        MysqlValue::Float(real) => Value::Real(real.to_string().parse().unwrap_or(real.into())),
        MysqlValue::Double(real) => Value::Real(real),
        MysqlValue::Date(year, month, day, ..)
            if column.column_type() == ColumnType::MYSQL_TYPE_DATE =>
        {
            Value::Text(format!("{year:04}-{month:02}-{day:02}"))
        }
        MysqlValue::Date(year, month, day, hour, minute, second, microseconds) => {
            Value::Text(format!(
                "{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}{}",
                fraction(microseconds)
            ))
        }
        MysqlValue::Time(negative, days, hours, minute, second, microseconds) => {
            let (sign, hours) = (if negative { "-" } else { "" }, days * 24 + u32::from(hours));
            Value::Text(format!(
                "{sign}{hours:02}:{minute:02}:{second:02}{}",
                fraction(microseconds)
            ))
        }
        MysqlValue::Bytes(bytes) => {
            let printed = matches!(
                column.column_type(),
                ColumnType::MYSQL_TYPE_NEWDECIMAL
                    | ColumnType::MYSQL_TYPE_DECIMAL
                    | ColumnType::MYSQL_TYPE_JSON
            );
            if printed || column.character_set() != BINARY_CHARACTER_SET {
                text_or_bytes(bytes)
            } else {
                Value::Bytes(bytes)
            }
        }
    }
}

impl From<mysql_async::Error> for Error {
    fn from(error: mysql_async::Error) -> Self {
        match error {
            mysql_async::Error::Server(refusal) => {
                let kind = match refusal.code {
                    1044 | 1045 | 1142 | 1227 | 1698 | 1792 => ErrorKind::Denied,
                    1049 => ErrorKind::NotFound,
                    1053 => ErrorKind::Unavailable,
                    _ => ErrorKind::Failed,
                };
                kind.because(refusal)
            }
            mysql_async::Error::Io(_)
            | mysql_async::Error::Driver(mysql_async::DriverError::ConnectionClosed) => {
                ErrorKind::Unavailable.because(error)
            }
            error => ErrorKind::Failed.because(error),
        }
    }
}
