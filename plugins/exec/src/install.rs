//! `exec install`: brings a site's dependencies up to date with its lock files.

use std::time::Duration;

use berth_common::site::Runtime;
use berth_common::{Site, json_file, names};
use berth_sdk::process::{self, Command, Target};
use berth_sdk::{Result, Value, action, context, fs, json, store};

use crate::installer::{Installer, Manager};
use crate::run;
use crate::vendor::Layout;

const OTHER_LOCKS: [&str; 4] = ["yarn.lock", "pnpm-lock.yaml", "bun.lock", "bun.lockb"];

/// Install Composer and npm dependencies if missing or stale, and build assets.
#[action(write)]
pub fn install(
    site: &Site,
    /// Even if they look current.
    force: bool,
    /// Default 600.
    timeout_seconds: Option<u32>,
) -> Result<Value> {
    run::runtime(site)?;
    site.lock()?;
    let mut notes = Vec::new();
    let mut summary = Vec::new();
    for job in [composer(site)?, npm(site, &mut notes)?].into_iter().flatten() {
        let state = job.run(site, force, timeout_seconds)?;
        summary.push(format!("{}: {state}", job.manager.name()));
    }
    let summary = if summary.is_empty() { "nothing to install".into() } else { summary.join(", ") };
    Ok(if notes.is_empty() {
        json!({ "summary": summary })
    } else {
        json!({ "summary": summary, "notes": notes })
    })
}

/// One package manager's part of an install.
struct Job {
    manager: Manager,
    /// The version of PHP or Node, which what is installed may depend on.
    version: Option<String>,
    /// The files that say what to install.
    inputs: [&'static str; 2],
    /// Whether what an install makes is there.
    present: bool,
    commands: Vec<Vec<&'static str>>,
}

impl Job {
    fn run(&self, site: &Site, force: bool, timeout_seconds: Option<u32>) -> Result<&'static str> {
        let name = self.manager.name();
        let key = format!("installed/v1/{name}/{}", site.path);
        if !force && self.present && store::STATE.get(&key)? == Some(self.stamp(site)?) {
            return Ok("up to date");
        }
        let installer = Installer::new(site, self.manager, timeout_seconds)?;
        // What an install that fails halfway leaves behind must not pass for current.
        store::STATE.delete(&key)?;
        for arguments in &self.commands {
            context::progress(&format!("{name} {}", arguments.join(" ")));
            installer.run(arguments)?;
        }
        store::STATE.set(&key, &self.stamp(site)?)?;
        Ok(if self.commands.len() > 1 { "installed and built" } else { "installed" })
    }

    /// By content, because git sets a file's time to that of the checkout.
    fn stamp(&self, site: &Site) -> Result<Value> {
        let digest = |file| Ok(fs::read_text(file)?.as_deref().map(names::digest));
        let digests = self.inputs.into_iter().map(digest).collect::<Result<Vec<_>>>()?;
        Ok(json!([site.runtime, self.version, digests]))
    }
}

fn composer(site: &Site) -> Result<Option<Job>> {
    if !fs::exists("composer.json")? {
        return Ok(None);
    }
    Ok(Some(Job {
        manager: Manager::Composer,
        version: site.php_version.clone(),
        inputs: ["composer.json", "composer.lock"],
        present: fs::exists(&format!("{}/autoload.php", Layout::read()?.vendor))?,
        commands: vec![vec!["install", "--no-progress"]],
    }))
}

fn npm(site: &Site, notes: &mut Vec<String>) -> Result<Option<Job>> {
    let Some(package) = json_file::read::<Value>("package.json")? else { return Ok(None) };
    if site.runtime == Some(Runtime::Native) {
        notes.extend(other_node(site)?);
    }
    let mut install = vec!["install", "--no-audit", "--no-fund"];
    if fs::exists("package-lock.json")? {
        // Unlike `install`, it never rewrites the lock file.
        install[0] = "ci";
    } else {
        for lock in OTHER_LOCKS {
            if fs::exists(lock)? {
                notes.push(format!("Berth installs with npm, which does not keep to {lock}."));
                install.push("--no-package-lock");
            }
        }
    }
    let build = package["scripts"]["build"].is_string().then(|| vec!["run", "build"]);
    let needs_packages = ["dependencies", "devDependencies", "workspaces"]
        .iter()
        .any(|key| package.get(key).is_some());
    Ok(Some(Job {
        manager: Manager::Npm,
        version: site.node_version.clone(),
        inputs: ["package.json", "package-lock.json"],
        present: !needs_packages || fs::exists("node_modules")?,
        commands: [install].into_iter().chain(build).collect(),
    }))
}

/// A note, if the project pins a major version of Node that the machine's is not.
fn other_node(site: &Site) -> Result<Option<String>> {
    let major =
        |version: &str| version.trim_start_matches('v').split('.').next()?.parse::<u16>().ok();
    let wanted = site.node_version.as_deref().and_then(major);
    let Some((wanted, _)) = wanted.zip(process::find("node")?) else { return Ok(None) };
    let found =
        Command::new(Target::Local, ["node", "--version"]).run(Duration::from_secs(10))?.text();
    Ok((major(&found) != Some(wanted)).then(|| {
        format!("The project asks for Node {wanted}; this machine's is {}.", found.trim())
    }))
}
