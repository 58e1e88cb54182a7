//! Which account and databases on a shared server are which site's.
//!
//! They belong to the site's folder, not to its name: another folder that is linked under a used
//! name must not inherit the data.

use berth_common::connection::Family;
use berth_common::{Site, names, sql};
use berth_sdk::{Error, ErrorKind, Result, store};
use serde::{Deserialize, Serialize};

use crate::admin::Admin;
use crate::password;
use crate::preset::Preset;

/// Words that a server takes for something other than an account, though it lists no such account.
const KEYWORDS: &[&str] = &["public", "none", "current_user", "current_role", "session_user"];
/// The `--databases` in Redis's preset.
const REDIS_DATABASES: u32 = 1024;

/// A site's share of one service.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Tenant {
    pub user: String,
    pub password: String,
    /// The main database and its second come first.
    pub databases: Vec<String>,
}

/// Accounts and databases that are in use.
#[derive(Default)]
pub struct Names {
    pub users: Vec<String>,
    pub databases: Vec<String>,
}

/// The site's tenant, which has the databases `extra` too. The caller holds the service's lock.
///
/// It is recorded before anything is made, so that an interrupted call's databases are not taken
/// for a stranger's by the next.
pub fn claim(preset: &Preset, admin: &dyn Admin, site: &Site, extra: &[String]) -> Result<Tenant> {
    let prefix = format!("v1/tenant/{}/", preset.name);
    let key = format!("{prefix}{}", site.path);
    let known: Option<Tenant> = store::SECRETS.get(&key)?;
    let has_extra = |tenant: &&Tenant| extra.iter().all(|name| tenant.databases.contains(name));
    if let Some(tenant) = known.as_ref().filter(has_extra) {
        return Ok(tenant.clone());
    }

    let mut taken = admin.names()?;
    for (_, tenant) in store::SECRETS.scan::<Tenant>(&prefix)? {
        taken.add(tenant);
    }
    let mut tenant = match known {
        Some(tenant) => tenant,
        None => taken.allot(preset.family, &site.name, password::generate())?,
    };
    for name in extra {
        if tenant.databases.contains(name) {
            continue;
        }
        if taken.has_database(name) {
            let cause = format!("the database `{name}` on {} is not this site's", preset.name);
            return Err(Error::conflict(cause).fix("Choose another name."));
        }
        tenant.databases.push(name.clone());
    }
    store::SECRETS.set(&key, &tenant)?;
    Ok(tenant)
}

/// The usual name of a site's database, shortened if a server would not take it.
pub fn database_name(site: &str) -> String {
    let usual = names::database(site);
    let mut shorter = (0..=usual.len()).rev().map(|limit| names::shorten(&usual, limit, '_'));
    shorter.find(|name| sql::fits(name)).unwrap_or(usual)
}

impl Names {
    fn add(&mut self, tenant: Tenant) {
        self.users.push(tenant.user);
        self.databases.extend(tenant.databases);
    }

    // Whether case tells names apart depends on the server's file system.
    fn has_database(&self, name: &str) -> bool {
        self.databases.iter().any(|taken| taken.eq_ignore_ascii_case(name))
    }

    fn has_user(&self, name: &str) -> bool {
        KEYWORDS.contains(&name) || self.users.iter().any(|taken| taken.eq_ignore_ascii_case(name))
    }

    /// The first of `shop`, `shop_2`, `shop_3`… whose account and databases are all free.
    fn allot(&self, family: Family, site: &str, password: String) -> Result<Tenant> {
        let mut attempt = 1;
        loop {
            let name = if attempt == 1 { site.into() } else { format!("{site}-{attempt}") };
            // PostgreSQL keeps this prefix for its own roles.
            let prefix = if name.starts_with("pg-") { "site-" } else { "" };
            let user = names::account(&format!("{prefix}{name}"));
            let databases = match family {
                Family::Mysql | Family::Postgres => sql::with_testing(&database_name(&name))?,
                Family::Redis => self.free_numbers()?,
            };
            if !self.has_user(&user) && !databases.iter().any(|name| self.has_database(name)) {
                return Ok(Tenant { user, password, databases: databases.into() });
            }
            attempt += 1;
        }
    }

    /// Every connection starts in database 0, so that one is nobody's.
    fn free_numbers(&self) -> Result<[String; 2]> {
        let mut free =
            (1..REDIS_DATABASES).map(|number| number.to_string()).filter(|n| !self.has_database(n));
        free.next().zip(free.next()).map(Into::into).ok_or_else(|| {
            Error::new(
                ErrorKind::Limit,
                format!("all {REDIS_DATABASES} Redis databases are in use"),
            )
            .fix("Give this site a Redis server of its own, or another cache driver.")
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn allot(taken: &mut Names, family: Family, site: &str) -> Tenant {
        let tenant = taken.allot(family, site, String::new()).unwrap();
        taken.add(tenant.clone());
        tenant
    }

    #[test]
    fn a_name_that_is_used_or_reserved_gets_a_number() {
        let mut taken = Names { users: vec!["root".into()], databases: vec!["MySQL".into()] };
        for (site, user, database) in [
            ("shop-testing", "shop_testing", "shop_testing"),
            ("shop", "shop_2", "shop_2"),
            ("shop", "shop_3", "shop_3"),
            ("root", "root_2", "root_2"),
            ("mysql", "mysql_2", "mysql_2"),
            ("public", "public_2", "public_2"),
            ("pg-demo", "site_pg_demo", "pg_demo"),
        ] {
            let tenant = allot(&mut taken, Family::Postgres, site);
            assert_eq!(tenant.user, user);
            assert_eq!(tenant.databases, [database.to_owned(), format!("{database}_testing")]);
        }
    }

    #[test]
    fn no_two_sites_share_a_name_and_all_names_fit() {
        let mut random = fastrand::Rng::with_seed(7);
        let words = ["shop", "testing", "2", "pg", "a-very-long-name-for-a-site"];
        let mut taken = Names::default();
        for _ in 0..500 {
            let picked = (0..random.usize(1..5)).map(|_| random.choice(words).unwrap());
            let site = names::site(&picked.collect::<Vec<_>>().join("-")).unwrap();
            allot(&mut taken, Family::Mysql, &site);
        }
        assert!(taken.users.iter().all(|user| !user.starts_with("pg_")));
        assert!(taken.databases.iter().all(|name| name.replace('_', r"\_").len() <= 64));
        for (names, longest) in [(taken.users, 32), (taken.databases, 63)] {
            assert!(names.iter().all(|name| name.len() <= longest));
            assert_eq!(names.iter().collect::<std::collections::HashSet<_>>().len(), names.len());
        }
    }

    #[test]
    fn redis_databases_start_at_one_and_run_out() {
        let mut taken = Names::default();
        assert_eq!(allot(&mut taken, Family::Redis, "shop").databases, ["1", "2"]);
        assert_eq!(allot(&mut taken, Family::Redis, "shop").databases, ["3", "4"]);
        taken.databases.extend((5..1023).map(|number| number.to_string()));
        let full = taken.allot(Family::Redis, "blog", String::new()).err().unwrap();
        assert_eq!(full.kind, ErrorKind::Limit);
    }
}
