//! The `exec` tool: commands in a site's runtime.

mod credentials;
mod install;
mod installer;
mod run;
mod vendor;

use berth_common::Site;
use berth_common::site::Runtime;
use berth_sdk::{Error, Result, action};

use crate::installer::{Installer, Manager};
use crate::run::Output;

/// Composer's commands that download packages, with their aliases.
const DOWNLOADING: &[&str] = &[
    "install",
    "i",
    "update",
    "u",
    "upgrade",
    "require",
    "r",
    "remove",
    "rm",
    "uninstall",
    "reinstall",
    "create-project",
    "outdated",
    "audit",
    "search",
];

/// Compiling the framework is a third of a console command's time. The container's `/tmp` is the
/// site's alone, and an entry there counts only while its source's time is unchanged.
const COMPILED_CODE_CACHE: &[&str] =
    &["-dopcache.enable_cli=1", "-dopcache.file_cache=/tmp", "-dopcache.file_cache_only=1"];

/// The same as `console`.
#[action(write)]
fn artisan(
    site: &Site,
    /// The command's arguments.
    #[positional]
    args: Vec<String>,
    /// Default 600.
    timeout_seconds: Option<u32>,
) -> Result<Output> {
    console(site, args, timeout_seconds)
}

/// Run the framework's console, such as artisan or bin/console.
#[action(write)]
fn console(
    site: &Site,
    /// The command's arguments.
    #[positional]
    args: Vec<String>,
    /// Default 600.
    timeout_seconds: Option<u32>,
) -> Result<Output> {
    let script = site.launch.console.as_deref().ok_or_else(|| {
        Error::not_found(format!("{} has no framework with a console", site.name))
            .fix("Use `php` or `vendor_run`. If a framework was added since, run `site link`.")
    })?;
    let cache = if site.runtime == Some(Runtime::Fpm) { COMPILED_CODE_CACHE } else { &[] };
    run::in_site(site, &[&[site.php()], cache, &[script]].concat(), &args, timeout_seconds)
}

/// Run Composer.
#[action(write)]
fn composer(
    site: &Site,
    /// The command's arguments.
    #[positional]
    args: Vec<String>,
    /// Default 600.
    timeout_seconds: Option<u32>,
) -> Result<Output> {
    if !downloads(&args) {
        return run::in_site(site, &Manager::Composer.program(site)?, &args, timeout_seconds);
    }
    site.lock()?;
    Installer::new(site, Manager::Composer, timeout_seconds)?.run(&args)
}

/// Run PHP.
#[action(write)]
fn php(
    site: &Site,
    /// The command's arguments.
    #[positional]
    args: Vec<String>,
    /// Default 600.
    timeout_seconds: Option<u32>,
) -> Result<Output> {
    run::in_site(site, &[site.php()], &args, timeout_seconds)
}

fn downloads(arguments: &[String]) -> bool {
    let mut words = arguments.iter().map(String::as_str);
    while let Some(word) = words.next() {
        if ["-d", "--working-dir"].contains(&word) {
            words.next();
        } else if !word.starts_with('-') {
            return DOWNLOADING.contains(&word);
        }
    }
    false
}

berth_sdk::plugin!(
    artisan,
    console,
    composer,
    php,
    vendor::vendor_bins,
    vendor::vendor_run,
    install::install
);

#[cfg(test)]
mod tests {
    #[test]
    fn only_composers_command_word_makes_an_install() {
        let downloads =
            |line: &str| super::downloads(&Vec::from_iter(line.split(' ').map(Into::into)));
        assert!(downloads("-v -d lib require a/b") && downloads("i"));
        assert!(!downloads("run-script install") && !downloads("-d update dump-autoload"));
    }
}
