//! Reads an app's database from its settings, by the keys that its definition lists.

use berth_common::connection::{Account, Database, Family};
use berth_common::definition::env::Sqlite;
use berth_sdk::{Error, Result};

use crate::settings::Settings;
use crate::url::{self, Url};

const MYSQL_PORT: u16 = 3306;
const POSTGRES_PORT: u16 = 5432;

/// The parts of a connection, whether they came from a URL or from keys.
#[derive(Default)]
struct Parts {
    driver: Option<String>,
    host: Option<String>,
    port: Option<String>,
    socket: Option<String>,
    database: Option<String>,
    user: Option<String>,
    password: Option<String>,
    version: Option<String>,
}

/// The database that the settings name. A server's `database` may be empty.
pub fn read(settings: &Settings) -> Result<Option<Database>> {
    if !settings.exist() {
        return Ok(None);
    }
    let parts = parts(settings)?;
    let sqlite = settings.env.sqlite.clone().unwrap_or_default();
    let family = match parts.driver.as_deref().map(driver_name).as_deref() {
        Some("mysql" | "mysqli" | "mysql2" | "mariadb") => Some(Family::Mysql),
        Some("pgsql" | "postgre" | "postgres" | "postgresql") => Some(Family::Postgres),
        Some("sqlite" | "sqlite3") => return Ok(file(parts.database, &sqlite, &settings.root)),
        Some(other) => {
            return Err(Error::invalid(format!("the app's database driver is `{other}`")).fix(
                "Berth works with MySQL, MariaDB, PostgreSQL and SQLite; choose one with `db set`.",
            ));
        }
        None if parts.host.is_some() || parts.socket.is_some() => None,
        None if sqlite.implied => return Ok(file(parts.database, &sqlite, &settings.root)),
        None if parts.database.is_some() => None,
        None => return Ok(None),
    };
    let account =
        account(parts, family).map_err(|error| error.context("the database's address"))?;
    Ok(Some(Database::Server(account)))
}

/// The driver or the URL's scheme that the settings name, in lower case.
pub fn driver(settings: &Settings) -> Result<String> {
    Ok(parts(settings)?.driver.as_deref().map(driver_name).unwrap_or_default())
}

/// `mysql`, from that, `pdo_mysql` or a class such as `Driver\Mysql`.
fn driver_name(driver: &str) -> String {
    driver.rsplit(['\\', '_', '-']).next().unwrap_or(driver).to_lowercase()
}

fn parts(settings: &Settings) -> Result<Parts> {
    let keys = &settings.env.connection;
    let text = |key: &Option<String>| Ok::<_, Error>(settings.first(key)?.map(|(_, text)| text));
    let Some((key, mut address)) = settings.first(&keys.urls)? else {
        return Ok(Parts {
            driver: text(&keys.driver)?,
            host: text(&keys.host)?,
            port: text(&keys.port)?,
            socket: text(&keys.socket)?,
            database: text(&keys.database)?,
            user: text(&keys.user)?,
            password: text(&keys.password)?,
            version: None,
        });
    };
    for (placeholder, template) in
        settings.env.sqlite.iter().flat_map(|sqlite| &sqlite.placeholders)
    {
        address = address.replace(placeholder, &url::encode(&settings.render(template)?));
    }
    // Where `%` starts a placeholder, a plain one is doubled.
    let url = Url::parse(&address.replace("%%", "%")).ok_or_else(|| {
        Error::invalid(format!("{key} is not a URL"))
            .fix("Write it as mysql://user:password@host:3306/name, or use `db set`.")
    })?;
    // What the URL leaves out still comes from the other keys.
    let or_key = |part: &str, key| if part.is_empty() { text(key) } else { Ok(Some(part.into())) };
    Ok(Parts {
        host: or_key(&url.host, &keys.host)?,
        port: text(&keys.port)?,
        socket: url.parameter("unix_socket").or_else(|| url.parameter("host")),
        database: or_key(&url.path, &keys.database)?,
        user: or_key(&url.user, &keys.user)?,
        password: or_key(&url.password, &keys.password)?,
        version: url.parameter("serverVersion"),
        driver: Some(url.scheme),
    })
}

fn account(parts: Parts, family: Option<Family>) -> Result<Account> {
    let address = parts.socket.or(parts.host).unwrap_or_else(|| "localhost".into());
    let (host, port) = url::host_and_port(&address)?;
    let port = match port {
        None => parts.port.as_deref().map(url::port).transpose()?,
        given => given,
    };
    let by_port = if port == Some(POSTGRES_PORT) { Family::Postgres } else { Family::Mysql };
    let family = family.unwrap_or(by_port);
    Ok(Account {
        family,
        host: host.into(),
        port: port.unwrap_or(if family == Family::Postgres { POSTGRES_PORT } else { MYSQL_PORT }),
        user: parts.user.unwrap_or_default(),
        password: parts.password.unwrap_or_default(),
        database: parts.database.unwrap_or_default(),
        second_database: None,
        version: parts.version,
    })
}

/// A database in memory is gone with each request, so it is none that a tool could open.
fn file(named: Option<String>, sqlite: &Sqlite, root: &str) -> Option<Database> {
    let path = match named {
        None => format!("{root}/{}", sqlite.default_file.as_ref()?),
        Some(name) if name == ":memory:" => return None,
        Some(path) if path.starts_with('/') => path,
        Some(path) => {
            let bare = sqlite.bare_names_in.as_ref().filter(|_| !path.contains('/'));
            format!(
                "{root}/{}/{path}",
                bare.or(sqlite.relative_to.as_ref()).map_or(".", String::as_str)
            )
        }
    };
    let mut names = Vec::new();
    for name in path.split('/') {
        match name {
            "" | "." => {}
            ".." => drop(names.pop()),
            name => names.push(name),
        }
    }
    let path = format!("/{}", names.join("/"));
    let inside = path.strip_prefix(root).and_then(|rest| rest.strip_prefix('/'));
    Some(Database::Sqlite { file: inside.unwrap_or(&path).into() })
}
