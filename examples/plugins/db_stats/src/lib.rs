//! What the database server's own catalogue says of a site, read as the site's own account.

use berth_sdk::db::{self, Access, Protocol};
use berth_sdk::{Error, Project, Result, Value, action, json};

/// The site's largest tables, with estimated rows.
#[action(read)]
fn largest(
    _project: &Project,
    /// How many; default 10.
    limit: Option<u32>,
) -> Result<Value> {
    report(
        "SELECT table_name AS name, table_rows AS estimated_rows,
                data_length DIV 1024 AS data_kib, index_length DIV 1024 AS index_kib
         FROM information_schema.tables
         WHERE table_schema = DATABASE() AND table_type <> 'VIEW'
         ORDER BY data_length + index_length DESC, name LIMIT ?",
        "SELECT relid::regclass::text AS name, n_live_tup AS estimated_rows,
                pg_table_size(relid) / 1024 AS data_kib, pg_indexes_size(relid) / 1024 AS index_kib
         FROM pg_stat_user_tables
         ORDER BY pg_total_relation_size(relid) DESC, name LIMIT $1",
        limit.unwrap_or(10),
    )
}

/// The site's queries that are running now and are slow, the slowest first.
#[action(read)]
fn slow(
    _project: &Project,
    /// How long one must have run; default 1.
    seconds: Option<u32>,
) -> Result<Value> {
    report(
        "SELECT id, time AS seconds, state, LEFT(info, 400) AS query
         FROM information_schema.processlist
         WHERE db = DATABASE() AND info IS NOT NULL AND id <> CONNECTION_ID() AND time >= ?
         ORDER BY time DESC LIMIT 50",
        "SELECT pid AS id, floor(extract(epoch FROM now() - query_start))::int AS seconds,
                coalesce(wait_event, state) AS state, left(query, 400) AS query
         FROM pg_stat_activity
         WHERE datname = current_database() AND state = 'active' AND pid <> pg_backend_pid()
           AND now() - query_start >= $1::bigint * interval '1 second'
         ORDER BY query_start LIMIT 50",
        seconds.unwrap_or(1),
    )
}

/// Runs whichever query the site's server speaks.
fn report(mysql: &str, postgres: &str, parameter: u32) -> Result<Value> {
    let (connection, protocol) = db::connect_to_site(Access::Read)?;
    let sql = match protocol {
        Some(Protocol::Mysql) => mysql,
        Some(Protocol::Postgres) => postgres,
        None => return Err(Error::invalid("SQLite keeps no such figures").fix("Use `db tables`.")),
    };
    let found = connection.query(sql, &[i64::from(parameter).into()])?;
    Ok(json!({ "columns": found.columns, "rows": found.rows }))
}

berth_sdk::plugin!(largest, slow);
