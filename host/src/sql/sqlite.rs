use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::limits::Limit;
use rusqlite::types::{Value as SqliteValue, ValueRef};
use rusqlite::{ErrorCode, InterruptHandle, OpenFlags, params_from_iter};

use super::{Collector, Statement, check_parameters, text_or_bytes};
use crate::error::{Context, Error, ErrorKind, Result};
use crate::runtime::wit::db::{Access, Rows, Value};

/// SQLite runs inside the daemon, so one value's size is bounded as a plugin's memory is.
const LARGEST_VALUE: i32 = 256 << 20;

pub struct Driver {
    connection: Arc<Mutex<rusqlite::Connection>>,
    interrupt: InterruptHandle,
}

impl Driver {
    pub fn open(file: &Path, access: Access) -> Result<Self> {
        if !file.metadata().context(file.display())?.is_file() {
            return Err(
                ErrorKind::Invalid.because(format_args!("{} is not a file", file.display()))
            );
        }
        let mode = if access == Access::Read {
            OpenFlags::SQLITE_OPEN_READ_ONLY
        } else {
            OpenFlags::SQLITE_OPEN_READ_WRITE
        };
        let mut connection =
            rusqlite::Connection::open_with_flags(file, mode | OpenFlags::SQLITE_OPEN_NOFOLLOW)
                .map_err(failure)?;
        connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, LARGEST_VALUE).map_err(failure)?;
        connection.pragma_update(None, "query_only", access == Access::Read).map_err(failure)?;
        connection.authorizer(Some(confine)).map_err(failure)?;
        Ok(Self {
            interrupt: connection.get_interrupt_handle(),
            connection: Arc::new(Mutex::new(connection)),
        })
    }

    pub async fn query(&mut self, statement: Statement, collector: Collector) -> Result<Rows> {
        let connection = self.connection.clone();
        let ran =
            tokio::task::spawn_blocking(move || run(&connection.lock(), statement, collector))
                .await;
        ran.map_err(|error| ErrorKind::Failed.because(error))?
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        self.interrupt.interrupt();
    }
}

/// Keeps a statement to its own file, and away from settings that the whole process shares.
fn confine(context: AuthContext) -> Authorization {
    const PROCESS_WIDE: [&str; 4] =
        ["temp_store_directory", "data_store_directory", "hard_heap_limit", "soft_heap_limit"];
    match context.action {
        // `VACUUM` attaches a nameless temporary database, and `VACUUM INTO` a named one.
        AuthAction::Attach { filename: "" } => Authorization::Allow,
        AuthAction::Attach { .. } | AuthAction::Unknown { .. } => Authorization::Deny,
        AuthAction::Pragma { pragma_name, .. }
            if PROCESS_WIDE.iter().any(|name| name.eq_ignore_ascii_case(pragma_name)) =>
        {
            Authorization::Deny
        }
        _ => Authorization::Allow,
    }
}

fn run(
    connection: &rusqlite::Connection,
    statement: Statement,
    mut collector: Collector,
) -> Result<Rows> {
    let mut prepared = connection.prepare(&statement.sql).map_err(failure)?;
    check_parameters(prepared.parameter_count(), &statement)?;
    collector.rows.columns = prepared.column_names().map(Into::into).collect();
    let (width, before) = (prepared.column_count(), connection.total_changes());

    let mut rows = prepared
        .query(params_from_iter(statement.params.into_iter().map(parameter)))
        .map_err(failure)?;
    while let Some(row) = rows.next().map_err(failure)? {
        if !collector.push((0..width).map(|column| cell(row.get_ref_unwrap(column))).collect()) {
            break;
        }
    }
    // `changes` keeps its value through statements that change nothing.
    collector.rows.affected =
        if connection.total_changes() == before { 0 } else { connection.changes() };
    Ok(collector.rows)
}

fn parameter(value: Value) -> SqliteValue {
    match value {
        Value::Null => SqliteValue::Null,
        Value::Boolean(flag) => flag.into(),
        Value::Integer(integer) => integer.into(),
        Value::Real(real) => real.into(),
        Value::Text(text) => text.into(),
        Value::Bytes(bytes) => bytes.into(),
    }
}

fn cell(value: ValueRef) -> Value {
    match value {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(integer) => Value::Integer(integer),
        ValueRef::Real(real) => Value::Real(real),
        ValueRef::Text(text) => text_or_bytes(text.into()),
        ValueRef::Blob(bytes) => Value::Bytes(bytes.into()),
    }
}

fn failure(error: rusqlite::Error) -> Error {
    let kind = match error.sqlite_error_code() {
        Some(ErrorCode::ReadOnly | ErrorCode::AuthorizationForStatementDenied) => ErrorKind::Denied,
        Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => ErrorKind::Conflict,
        _ => ErrorKind::Failed,
    };
    kind.because(error)
}
