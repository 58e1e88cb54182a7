//! The FastCGI server behind a PHP site, in either runtime.

mod fpm;
mod image;
pub mod native;

use std::time::Duration;

use berth_common::site::Runtime;
use berth_common::{Site, names};
use berth_sdk::{Error, ErrorKind, Place, Result, container, context, fs, json, process};

const POOL: &str = include_str!("server/pool.conf");
const SOCKET: &str = "php.sock";
/// With the run folder's path and [`SOCKET`], this fits the 104 bytes of a socket's address.
const LONGEST_FOLDER: usize = 20;
const START_TIMEOUT_MS: u64 = 15_000;
const OUTPUT_BYTES: usize = 16 * 1024;

/// Settings for development. Errors are logged and not shown, because showing one makes the
/// status 200. Every request checks its files for changes.
const SETTINGS: &[&str] = &[
    "display_errors=0",
    "log_errors=1",
    "error_log=/dev/stderr",
    "fastcgi.logging=0",
    "opcache.validate_timestamps=1",
    "opcache.revalidate_freq=0",
    "opcache.revalidate_path=1",
    "opcache.file_update_protection=2",
    "realpath_cache_ttl=1",
    "memory_limit=512M",
    "upload_max_filesize=1G",
    "post_max_size=1G",
];

/// The site's own folder for its socket, so that a container can be given this one alone.
fn folder(site: &Site) -> String {
    names::shorten(&site.name, LONGEST_FOLDER, '_')
}

pub fn socket(site: &Site) -> Place {
    Place::Run(format!("{}/{SOCKET}", folder(site)))
}

/// Whether the server that was started for `old` is right for `new` too.
pub fn can_serve(old: &Site, new: &Site) -> bool {
    (&old.name, old.runtime, &old.php_version, &old.launch)
        == (&new.name, new.runtime, &new.php_version, &new.launch)
}

pub fn running(site: &Site) -> Result<bool> {
    match site.runtime {
        Some(Runtime::Fpm) => {
            Ok(container::inspect(&site.name)?.is_some_and(|state| state.running))
        }
        Some(Runtime::Native) => Ok(process::supervised(&site.name)),
        None => Ok(!site.stopped),
    }
}

/// Returns when the server listens, and says whether it had to be started.
pub fn start(site: &Site) -> Result<bool> {
    let Some(runtime) = site.runtime else { return Ok(false) };
    lock(site)?;
    let was_down = !(running(site)? && fs::exists(socket(site))?);
    if was_down {
        // A socket that a killed server left would pass for the new one's.
        stop(site)?;
    }
    fs::create_folder(Place::Run(folder(site)))?;
    match runtime {
        Runtime::Fpm => fpm::start(site)?,
        Runtime::Native => native::start(site)?,
    }

    let deadline = context::now() + START_TIMEOUT_MS;
    while !fs::exists(socket(site))? {
        if context::now() > deadline {
            let output = output(site, 20)?;
            stop(site)?;
            return Err(Error::failed(format!("the PHP server of {} did not start", site.name))
                .fix("Correct what its output names, then run `site start`.")
                .details(&json!({ "output": output })));
        }
        context::sleep(Duration::from_millis(10));
    }
    Ok(was_down)
}

pub fn stop(site: &Site) -> Result<()> {
    lock(site)?;
    match site.runtime {
        Some(Runtime::Fpm) => container::stop(&site.name, 3)?,
        Some(Runtime::Native) => process::stop(&site.name),
        None => {}
    }
    fs::remove(socket(site))
}

/// An engine that is down or gone must not hold a site for ever, so that is only noted.
pub fn remove(site: &Site, notes: &mut Vec<String>) -> Result<()> {
    lock(site)?;
    match site.runtime {
        Some(Runtime::Fpm) => match container::remove(&site.name) {
            Err(error) if error.kind == ErrorKind::Unavailable => {
                notes.push(format!("Its container was not removed: {}", error.message));
            }
            result => result?,
        },
        Some(Runtime::Native) => native::remove(site)?,
        None => {}
    }
    fs::remove(Place::Run(folder(site)))
}

/// The last `lines` lines that the server wrote, or as many as fit in a result.
pub fn output(site: &Site, lines: u32) -> Result<String> {
    let reader = match site.runtime {
        Some(Runtime::Fpm) => fpm::output(site, lines)?,
        Some(Runtime::Native) => native::output(site, 2 * OUTPUT_BYTES as u64)?,
        None => None,
    };
    let mut bytes = Vec::new();
    for batch in reader.into_iter().flatten() {
        bytes.extend(batch?);
        bytes.drain(..bytes.len().saturating_sub(2 * OUTPUT_BYTES));
    }
    Ok(last_lines(&String::from_utf8_lossy(&bytes), lines))
}

fn last_lines(text: &str, lines: u32) -> String {
    let kept: usize = text.split_inclusive('\n').rev().take(lines as usize).map(str::len).sum();
    if kept <= OUTPUT_BYTES {
        return text[text.len() - kept..].into();
    }
    let start = text.ceil_char_boundary(text.len() - OUTPUT_BYTES);
    format!("[… earlier output left out …]\n{}", &text[start..])
}

/// A wake-up holds no lock on the site, so the server has one of its own.
fn lock(site: &Site) -> Result<()> {
    context::lock(&format!("php:{}", site.name))
}

/// The pool's configuration, which is the same for every site.
fn pool() -> Result<Place> {
    let place = Place::Data(format!("pool-{}.conf", names::digest(POOL)));
    if !fs::exists(place.clone())? {
        fs::write_with_mode(place.clone(), POOL, 0o644)?;
    }
    Ok(place)
}

/// Root is the project's owner on a rootless engine, and wherever root owns the project.
fn fpm_arguments(pool: &str) -> [&str; 5] {
    ["--nodaemonize", "--force-stderr", "--allow-to-run-as-root", "--fpm-config", pool]
}

fn command_line(site: &Site, program: &str, arguments: &[&str]) -> Vec<String> {
    let timeout = format!("max_execution_time={}", site.launch.request_timeout);
    let settings = SETTINGS.iter().copied().chain([timeout.as_str()]);
    let settings = settings.flat_map(|setting| ["-d", setting]);
    [program].into_iter().chain(arguments.iter().copied()).chain(settings).map(Into::into).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn output_is_cut_by_lines_and_then_by_size() {
        assert_eq!(last_lines("a\nb\nc\n", 2), "b\nc\n");
        let long = last_lines(&"€".repeat(OUTPUT_BYTES), 1);
        assert!(long.starts_with("[… earlier") && long.len() < OUTPUT_BYTES + 50);
    }
}
