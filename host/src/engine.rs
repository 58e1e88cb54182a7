//! Docker and Podman, through the API that they share.

mod containers;
mod discover;
mod exec;
mod images;
mod registry;
mod runner;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use bollard::Docker;
use bollard::errors::Error as ApiError;

pub use self::containers::{Blueprint, Container, Mounted};
use self::discover::Discovery;
pub use self::images::CONTAINERFILE;
pub use self::registry::download_size;
use self::runner::Runner;
use crate::daemon::Daemon;
use crate::error::{Error, ErrorKind, Result, chain};
use crate::process::{Launch, Program};
use crate::protocol::Caller;

/// For the start of an answer; a stream may then take as long as it needs.
const REQUEST_SECONDS: u64 = 180;
const GREETING: Duration = Duration::from_secs(10);
const HOW_TO_START: &str = "Start Docker or Podman, or name its socket as `engine` in config.toml.";

/// Locked while a runner starts, so that a container gets only one.
type RunnerSlot = Arc<tokio::sync::Mutex<Option<Arc<Runner>>>>;

pub struct Engine {
    api: Docker,
    pub name: &'static str,
    pub version: String,
    pub rootless: bool,
    /// The id of Berth's home, which is in the name and the labels of all that it makes.
    home: String,
    /// By the containers' full names.
    runners: parking_lot::Mutex<HashMap<String, RunnerSlot>>,
}

/// Finds the engine when it is first needed, and keeps it while the `engine` setting stays.
#[derive(Default)]
pub struct Engines(tokio::sync::Mutex<Option<(Option<String>, Arc<Engine>)>>);

impl Engines {
    /// The engine, or nothing if none is installed.
    pub async fn find(&self, daemon: &Daemon, caller: &Caller) -> Result<Option<Arc<Engine>>> {
        let setting = daemon.config()?.engine;
        let mut current = self.0.lock().await;
        if let Some((_, engine)) = current.as_ref().filter(|(then, _)| *then == setting) {
            return Ok(Some(engine.clone()));
        }
        let engine = match discover::discover(setting.as_deref(), caller) {
            Discovery::Absent => return Ok(None),
            Discovery::Addresses(addresses) => Engine::connect_to_first(daemon, &addresses).await?,
            Discovery::PodmanWithoutService(podman) => {
                Engine::start_podman(daemon, caller, &podman).await?
            }
        };
        Ok(Some(current.insert((setting, Arc::new(engine))).1.clone()))
    }

    pub async fn get(&self, daemon: &Daemon, caller: &Caller) -> Result<Arc<Engine>> {
        self.find(daemon, caller).await?.ok_or_else(|| {
            ErrorKind::Unavailable.because("this needs a container engine, and there is none").fix(
                "Install Docker or Podman, and check that `engine` in config.toml is not \"none\".",
            )
        })
    }
}

impl Engine {
    async fn connect_to_first(daemon: &Daemon, addresses: &[String]) -> Result<Self> {
        let mut failures = Vec::new();
        for address in addresses {
            match tokio::time::timeout(GREETING, Self::connect(daemon, address)).await {
                Ok(Ok(engine)) => return Ok(engine),
                Ok(Err(error)) => failures.push(format!("{address} ({})", chain(&error))),
                Err(_) => failures.push(format!("{address} (no answer)")),
            }
        }
        Err(ErrorKind::Unavailable
            .because(format_args!(
                "the container engine does not answer at {}",
                failures.join(" or ")
            ))
            .fix(HOW_TO_START))
    }

    async fn connect(daemon: &Daemon, address: &str) -> Result<Self, ApiError> {
        let api = match address.split_once("://") {
            Some(("tcp" | "http", _)) => {
                Docker::connect_with_http(address, REQUEST_SECONDS, bollard::API_DEFAULT_VERSION)
            }
            _ => Docker::connect_with_unix(address, REQUEST_SECONDS, bollard::API_DEFAULT_VERSION),
        };
        let api = api?.negotiate_version().await?;
        let (version, info) = tokio::try_join!(api.version(), api.info())?;
        let is_podman =
            version.components.iter().flatten().any(|component| component.name.contains("Podman"));
        let engine = Self {
            name: if is_podman { "podman" } else { "docker" },
            version: version.version.unwrap_or_default(),
            rootless: info
                .security_options
                .iter()
                .flatten()
                .any(|option| option.contains("rootless")),
            home: daemon.home.id.clone(),
            runners: Default::default(),
            api,
        };
        engine.remove_transient().await?;
        Ok(engine)
    }

    /// Podman has no daemon, and most users never enable its socket, so Berth runs one of its own.
    async fn start_podman(
        daemon: &Daemon,
        caller: &Caller,
        podman: &std::path::Path,
    ) -> Result<Self> {
        let address = format!("unix://{}", daemon.home.engine_socket().display());
        let program = Program {
            argv: [&podman.to_string_lossy(), "system", "service", "--time=0", &address]
                .map(Into::into)
                .into(),
            folder: None,
            environment: caller.environment.clone().into_iter().collect(),
            input: Default::default(),
        };
        let log = daemon.home.log_file().with_file_name("podman.log");
        daemon.supervisor.supervise("podman".into(), Launch::Local(program), log.clone()).await?;
        let deadline = tokio::time::Instant::now() + GREETING;
        loop {
            match Self::connect_to_first(daemon, std::slice::from_ref(&address)).await {
                Err(_) if tokio::time::Instant::now() < deadline => {
                    tokio::time::sleep(Duration::from_millis(50)).await
                }
                connected => {
                    return connected
                        .map_err(|error| error.fix(format_args!("See {}.", log.display())));
                }
            }
        }
    }

    pub async fn ping(&self) -> Result<()> {
        self.api.ping().await?;
        Ok(())
    }

    /// The engine's name for a plugin's container or volume. A plugin's name has no `-`.
    pub fn full_name(&self, plugin: &str, name: &str) -> String {
        format!("berth-{}-{plugin}-{name}", self.home)
    }
}

impl From<ApiError> for Error {
    fn from(error: ApiError) -> Self {
        match error {
            ApiError::DockerResponseServerError { status_code, message } => {
                let kind = match status_code {
                    404 => ErrorKind::NotFound,
                    409 => ErrorKind::Conflict,
                    _ => ErrorKind::Failed,
                };
                kind.because(format_args!("the container engine says: {}", message.trim()))
            }
            ApiError::DockerStreamError { error } => ErrorKind::Failed.because(error.trim()),
            ApiError::RequestTimeoutError => {
                ErrorKind::Timeout.because("the container engine gave no answer").fix(HOW_TO_START)
            }
            error @ (ApiError::JsonDataError { .. } | ApiError::JsonSerdeError { .. }) => {
                ErrorKind::Failed.because(format_args!(
                    "the container engine's answer is not understood: {error}"
                ))
            }
            error => ErrorKind::Unavailable
                .because(format_args!("the container engine does not answer: {}", chain(&error)))
                .fix(HOW_TO_START),
        }
    }
}

/// Makes "no such thing" an answer rather than an error.
fn found<T>(result: Result<T, ApiError>) -> Result<Option<T>, ApiError> {
    match result {
        Err(ApiError::DockerResponseServerError { status_code: 404, .. }) => Ok(None),
        result => result.map(Some),
    }
}
