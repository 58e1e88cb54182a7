//! The `query` action.

use std::time::Duration;

use berth_common::Site;
use berth_sdk::db::Access;
use berth_sdk::{Error, ErrorKind, Project, Result, Value, action, json};

use crate::target::Target;
use crate::{cell, page};

const DEFAULT_LIMIT: u32 = 100;
/// More rows than this never fit in a result.
const LARGEST_LIMIT: u32 = 5000;
const DEFAULT_SECONDS: u64 = 30;

/// Run one SQL statement; read-only unless `write`.
///
/// The database itself refuses a write, however it is phrased. Bytes come back as `0x…`; decimals,
/// dates and integers beyond 2^53 as strings.
#[action(write)]
pub fn query(
    project: &Project,
    /// One statement. Placeholders are `?`, or `$1` on PostgreSQL.
    #[positional]
    sql: String,
    /// The placeholders' values.
    params: Vec<Value>,
    /// Let it change data. There is no undo.
    write: bool,
    /// The most rows; default 100.
    limit: Option<u32>,
    /// Default 30.
    timeout_seconds: Option<u64>,
) -> Result<Value> {
    if sql.trim().is_empty() {
        return Err(Error::invalid("`sql` is empty").fix("Give one statement, such as `SELECT 1`."));
    }
    if write && let Some(site) = Site::of(project)? {
        site.lock()?;
    }
    let connection =
        Target::current()?.connect(if write { Access::Write } else { Access::Read })?;
    let params: Vec<_> = params.into_iter().map(cell::parameter).collect();
    let limit = limit.unwrap_or(DEFAULT_LIMIT).min(LARGEST_LIMIT);
    let timeout = Duration::from_secs(timeout_seconds.unwrap_or(DEFAULT_SECONDS));
    let answer =
        connection.query_within(&sql, &params, limit, timeout).map_err(|error| {
            match error.kind {
                ErrorKind::Denied if !write => {
                    error.fix("If it is meant to change data, pass `write`.")
                }
                ErrorKind::Timeout => {
                    error.fix("Narrow the statement, or raise `timeout_seconds`.")
                }
                _ => error,
            }
        })?;

    let mut result = page::rows(&answer);
    if write {
        result["affected"] = json!(answer.affected);
    }
    Ok(result)
}
