//! Accounts on PostgreSQL.

use std::time::Duration;

use berth_common::sql::quote;
use berth_sdk::Result;
use berth_sdk::db::{Connection, Protocol};

use super::{Admin, texts, version_number};
use crate::tenant::{Names, Tenant};

/// Creating a database copies its template, which a busy disk makes slow.
const TIMEOUT: Duration = Duration::from_secs(120);

pub struct Postgres(pub Connection);

impl Admin for Postgres {
    fn version(&self) -> Result<String> {
        Ok(version_number(&texts(&self.0, "SHOW server_version")?.concat()))
    }

    fn names(&self) -> Result<Names> {
        Ok(Names {
            users: texts(&self.0, "SELECT rolname FROM pg_roles")?,
            databases: texts(&self.0, "SELECT datname FROM pg_database")?,
        })
    }

    fn admit(&self, tenant: &Tenant) -> Result<()> {
        let quote = |name: &str| quote(Protocol::Postgres, name);
        let run = |sql: String| self.0.query_within(&sql, &[], 0, TIMEOUT).map(drop);
        let existing = self.names()?;
        // Whoever is connected to the template can change it, and keeps it from being copied.
        run("REVOKE ALL ON DATABASE template1 FROM PUBLIC".into())?;

        let verb = if existing.users.contains(&tenant.user) { "ALTER" } else { "CREATE" };
        let role = quote(&tenant.user);
        run(format!("{verb} ROLE {role} LOGIN PASSWORD '{}'", tenant.password))?;
        for name in &tenant.databases {
            let database = quote(name);
            // Everyone may connect to a new database, so it stays shut until that is revoked.
            if !existing.databases.contains(name) {
                run(format!("CREATE DATABASE {database} OWNER {role} ALLOW_CONNECTIONS false"))?;
            }
            run(format!("REVOKE ALL ON DATABASE {database} FROM PUBLIC"))?;
            run(format!("ALTER DATABASE {database} ALLOW_CONNECTIONS true"))?;
        }
        Ok(())
    }
}
