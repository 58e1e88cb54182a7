//! Accounts on MySQL and MariaDB.

use berth_common::sql::quote;
use berth_sdk::Result;
use berth_sdk::db::{Connection, Protocol};

use super::{Admin, texts, version_number};
use crate::tenant::{Names, Tenant};

pub struct Mysql(pub Connection);

impl Admin for Mysql {
    fn version(&self) -> Result<String> {
        let version = texts(&self.0, "SELECT VERSION()")?.concat();
        // Doctrine tells the two servers apart by this suffix.
        let suffix = if version.contains("MariaDB") { "-MariaDB" } else { "" };
        Ok(version_number(&version) + suffix)
    }

    fn names(&self) -> Result<Names> {
        Ok(Names {
            users: texts(&self.0, "SELECT user FROM mysql.user")?,
            databases: texts(&self.0, "SHOW DATABASES")?,
        })
    }

    fn admit(&self, tenant: &Tenant) -> Result<()> {
        let quote = |name: &str| quote(Protocol::Mysql, name);
        let run = |sql: String| self.0.query(&sql, &[]).map(drop);
        let (account, password) = (format!("{}@'%'", quote(&tenant.user)), &tenant.password);
        run(format!("CREATE USER IF NOT EXISTS {account} IDENTIFIED BY '{password}'"))?;
        run(format!("ALTER USER {account} IDENTIFIED BY '{password}'"))?;
        for database in &tenant.databases {
            run(format!(
                "CREATE DATABASE IF NOT EXISTS {} CHARACTER SET utf8mb4",
                quote(database)
            ))?;
            // A grant names a pattern, in which `my_shop` would also match `myxshop`.
            run(format!("GRANT ALL ON {}.* TO {account}", quote(&database.replace('_', r"\_"))))?;
        }
        Ok(())
    }
}
