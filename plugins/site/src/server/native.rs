//! The `native` runtime: this machine's own PHP, supervised by the daemon.

use std::time::Duration;

use berth_common::Site;
use berth_sdk::process::{self, Command, Target};
use berth_sdk::{Error, Place, Reader, Result, fs};

use super::{command_line, fpm_arguments, pool, socket};
use crate::versions::php::{Offer, PREFERRED};

/// The versions of PHP on the caller's `PATH`, the default one first.
pub fn installed(pinned: Option<&str>) -> Result<Vec<Offer>> {
    let mut offers: Vec<Offer> = Vec::from_iter(offer("php")?);
    for version in pinned.into_iter().chain(PREFERRED) {
        if offers.iter().all(|offer| offer.version != version) {
            offers.extend(offer(&format!("php{version}"))?);
        }
    }
    if offers.is_empty() {
        return Err(Error::unavailable("no PHP was found on this machine's PATH").fix(
            "Install PHP (`apt install php-cli php-cgi php-sqlite3`, or `brew install php`), \
             or install Docker or Podman and use the `fpm` runtime.",
        ));
    }
    Ok(offers)
}

/// What a PHP program says of itself, as in `PHP 8.2.29 (cli)`, if it is there and works.
fn offer(program: &str) -> Result<Option<Offer>> {
    if process::find(program)?.is_none() {
        return Ok(None);
    }
    let outcome =
        Command::new(Target::Local, [program, "-n", "-v"]).run(Duration::from_secs(10))?;
    let text = outcome.text();
    let release = text.lines().find_map(|line| line.strip_prefix("PHP ")?.split(' ').next());
    Ok(release.and_then(|release| Offer::new(release, (program != "php").then(|| program.into()))))
}

pub fn start(site: &Site) -> Result<()> {
    let version = site.php_version.as_deref().unwrap_or_default();
    let socket = fs::locate(socket(site))?;
    let command = if let Some(program) = find("php-fpm", version)? {
        let line = command_line(site, &program, &fpm_arguments(&fs::locate(pool()?)?));
        Command::new(Target::Local, line).env("BERTH_FPM_SOCKET", socket)
    } else if let Some(program) = find("php-cgi", version)? {
        let line = command_line(site, &program, &["-b", &socket]);
        Command::new(Target::Local, line).env("PHP_FCGI_CHILDREN", "4")
    } else {
        let cause = format!("neither php-fpm nor php-cgi was found for PHP {version}");
        return Err(Error::unavailable(cause).fix(format!(
            "Install one (`apt install php{version}-cgi`), or run `site link` if PHP was upgraded."
        )));
    };
    command.supervise(&site.name)
}

fn find(server: &str, version: &str) -> Result<Option<String>> {
    for program in [format!("{server}{version}"), server.into()] {
        if offer(&program)?.is_some_and(|offer| offer.version == version) {
            return Ok(Some(program));
        }
    }
    Ok(None)
}

pub fn remove(site: &Site) -> Result<()> {
    process::stop(&site.name);
    fs::remove(log(site))
}

/// The last `bytes` of the server's log.
pub fn output(site: &Site, bytes: u64) -> Result<Option<Reader>> {
    fs::stat(log(site))?
        .map(|file| fs::open(log(site), file.size.saturating_sub(bytes)))
        .transpose()
}

fn log(site: &Site) -> Place {
    Place::Data(format!("logs/{}.log", site.name))
}
