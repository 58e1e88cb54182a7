//! The one SQLite database that holds all of Berth's state.

use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use parking_lot::{Mutex, MutexGuard};
use rusqlite::types::FromSql;
use rusqlite::{Connection, OptionalExtension, Params, Row};

use crate::error::{Context, Error, ErrorKind, Result};

/// Applied in order; `user_version` counts those that have been. A released one never changes.
const MIGRATIONS: &[&str] = &[include_str!("state/1.sql")];

pub struct State(Mutex<Connection>);

impl State {
    pub fn open(file: &Path) -> Result<Self> {
        // It holds secrets, and SQLite gives its journal the same permissions.
        let mut options = std::fs::OpenOptions::new();
        options.create(true).append(true).mode(0o600).open(file).context(file.display())?;
        let mut connection = Connection::open(file)?;
        connection.pragma_update(None, "journal_mode", "wal")?;

        let version: u32 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
        let Some(pending) = MIGRATIONS.get(version as usize..) else {
            return Err(ErrorKind::Conflict
                .because(format_args!("{} was written by a newer Berth", file.display()))
                .fix("Upgrade Berth."));
        };
        for (migration, version) in pending.iter().zip(version + 1..) {
            let transaction = connection.transaction()?;
            transaction.execute_batch(migration)?;
            transaction.pragma_update(None, "user_version", version)?;
            transaction.commit()?;
        }
        Ok(Self(Mutex::new(connection)))
    }

    /// The connection itself, for a transaction.
    pub fn lock(&self) -> MutexGuard<'_, Connection> {
        self.0.lock()
    }

    /// Runs a statement, and counts the rows that it changed.
    pub fn execute(&self, sql: &str, params: impl Params) -> Result<usize> {
        Ok(self.lock().prepare_cached(sql)?.execute(params)?)
    }

    /// The first column of the first row.
    pub fn value<T: FromSql>(&self, sql: &str, params: impl Params) -> Result<Option<T>> {
        Ok(self.lock().prepare_cached(sql)?.query_row(params, |row| row.get(0)).optional()?)
    }

    pub fn rows<T>(&self, sql: &str, params: impl Params) -> Result<Vec<T>>
    where
        T: for<'a> TryFrom<&'a Row<'a>, Error = rusqlite::Error>,
    {
        let connection = self.lock();
        let mut statement = connection.prepare_cached(sql)?;
        Ok(statement.query_map(params, |row| row.try_into())?.collect::<Result<_, _>>()?)
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        ErrorKind::Failed.because(format_args!("Berth's state database: {error}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_newer_schema_is_refused_and_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("state.db");
        State::open(&file).unwrap().lock().pragma_update(None, "user_version", 999).unwrap();
        let error = State::open(&file).err().unwrap();
        assert!(error.message.contains("newer Berth"), "{error}");
    }
}
