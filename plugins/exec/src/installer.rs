//! Runs a package manager. On `fpm` that is in a container that lasts for this call, so that the
//! one that serves requests never holds credentials or the cache that sites share.

use std::time::Duration;

use berth_common::site::Runtime;
use berth_common::{Site, names};
use berth_sdk::container::{self, Mount, Scope};
use berth_sdk::process::{self, Command, Target};
use berth_sdk::{Error, Place, Result, context, fs};

use crate::credentials::Credentials;
use crate::run::{self, Output, Task};

const ENVIRONMENT: [(&str, &str); 4] = [
    ("HOME", "/tmp"),
    ("COMPOSER_CACHE_DIR", "/berth/cache/composer"),
    ("NPM_CONFIG_CACHE", "/berth/cache/npm"),
    ("NPM_CONFIG_UPDATE_NOTIFIER", "false"),
];

#[derive(Clone, Copy)]
pub enum Manager {
    Composer,
    Npm,
}

impl Manager {
    pub fn name(self) -> &'static str {
        match self {
            Self::Composer => "composer",
            Self::Npm => "npm",
        }
    }

    /// The start of its command line in the site's runtime.
    pub fn program(self, site: &Site) -> Result<Vec<String>> {
        let name = self.name();
        if run::runtime(site)? == Runtime::Fpm {
            return Ok(vec![name.into()]);
        }
        let path = process::find(name)?.ok_or_else(|| {
            Error::unavailable(format!("`{name}` was not found on this machine's PATH"))
                .fix("Install it, or use the `fpm` runtime with Docker or Podman.")
        })?;
        if let Self::Composer = self {
            // Its own first line may name another PHP than the site's. A version manager's shell
            // wrapper is not PHP, though, and has to be run as it is.
            let program = vec![site.php().into(), path];
            let question = program.iter().map(String::as_str).chain(["--version", "--no-plugins"]);
            let answer = Command::new(Target::Local, question).run(Duration::from_secs(30))?;
            if answer.text().contains("Composer version") {
                return Ok(program);
            }
        }
        Ok(vec![name.into()])
    }

    fn image(self, site: &Site) -> Result<String> {
        match self {
            Self::Composer => php_image(site),
            Self::Npm => node_image(site),
        }
    }
}

pub struct Installer {
    target: Target,
    program: Vec<String>,
    credentials: Credentials,
    timeout: Duration,
}

impl Installer {
    pub fn new(site: &Site, manager: Manager, timeout_seconds: Option<u32>) -> Result<Self> {
        let timeout = run::timeout(timeout_seconds)?;
        let program = manager.program(site)?;
        if run::runtime(site)? == Runtime::Native {
            return Ok(Self {
                target: Target::Local,
                program,
                credentials: Credentials::local()?,
                timeout,
            });
        }

        // The last install's container may still be on its way out, so this one has another name.
        let name = format!("{}-{}-{:x}", manager.name(), names::digest(&site.name), context::now());
        let mut spec = site.container(&name, &manager.image(site)?, Scope::Call);
        let mut credentials = Credentials::for_container(site)?;
        spec.command = vec!["sleep".into(), "infinity".into()];
        spec.environment = ENVIRONMENT.map(|(name, value)| (name.into(), value.into())).into();
        spec.mounts.extend(owner_mounts()?);
        spec.mounts.append(&mut credentials.mounts);
        container::ensure(&spec)?;
        Ok(Self { target: Target::Container(name), program, credentials, timeout })
    }

    pub fn run(&self, arguments: &[impl AsRef<str>]) -> Result<Output> {
        let mut task = Task::new(self.target.clone(), &self.program, arguments, self.timeout)?;
        task.command.environment.extend_from_slice(&self.credentials.environment);
        match (task.run(), &self.credentials.withheld) {
            (Err(error), Some(how)) => Err(error.fix(format!(
                "See its output. It ran without your credentials, which private packages need. {how}"
            ))),
            (result, _) => result,
        }
    }
}

/// The download cache, and an account for the project's owner: `ssh` refuses to run without one.
fn owner_mounts() -> Result<[Mount; 2]> {
    let engine = container::engine()?.ok_or_else(|| {
        Error::unavailable("Docker or Podman is no longer installed")
            .fix("Install one, or run `site link` with `runtime: native`.")
    })?;
    let (user, group) = engine.owner;
    let cache = Place::Data(format!("cache/{user}"));
    fs::create_folder(cache.clone())?;
    let accounts = Place::Data(format!("passwd/{user}-{group}"));
    if !fs::exists(accounts.clone())? {
        fs::write_with_mode(
            accounts.clone(),
            format!("berth:x:{user}:{group}::/tmp:/bin/sh\n"),
            0o644,
        )?;
    }
    Ok([Mount::writable(cache, "/berth/cache"), Mount::read_only(accounts, "/etc/passwd")])
}

fn php_image(site: &Site) -> Result<String> {
    let name = run::site_container(site);
    if container::inspect(&name)?.is_none() {
        run::wake()?;
    }
    container::inspect(&name)?.map(|state| state.image).ok_or_else(|| {
        Error::unavailable(format!("{} has no container", site.name)).fix("Run `site start`.")
    })
}

/// The slim image is a fifth of the size, but has no git to fetch a dependency with.
fn node_image(site: &Site) -> Result<String> {
    let version = site.node_version.as_deref().ok_or_else(|| {
        Error::invalid(format!("no Node version is known for {}", site.name))
            .fix("Run `site link`, which finds one or says why it cannot.")
    })?;
    let mut variant = "-slim";
    for file in ["package.json", "package-lock.json"] {
        let text = fs::read_text(file)?.unwrap_or_default();
        if ["\"git+", "\"git:", "\"git@", "\"github:"].iter().any(|start| text.contains(start)) {
            variant = "";
        }
    }
    let image = format!("docker.io/library/node:{version}{variant}");
    container::pull(&image)?;
    Ok(image)
}
