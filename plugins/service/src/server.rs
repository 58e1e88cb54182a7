//! Starts and stops a service's container.

use std::time::Duration;

use berth_sdk::container::{self, State};
use berth_sdk::{Error, ErrorKind, Result, context, json, store, tools};

use crate::admin::{self, Admin};
use crate::password;
use crate::preset::Preset;

/// MySQL's first start takes a minute on a slow disk.
const PATIENCE: Duration = Duration::from_secs(180);
const POLL: Duration = Duration::from_millis(100);
const LOG_LINES: u32 = 20;
const LOG_BYTES: usize = 8 * 1024;

/// A service that accepts connections.
pub struct Server {
    pub admin: Box<dyn Admin>,
    /// The port on loopback.
    pub port: u16,
}

/// Starts a service if need be, and holds its lock until the action returns.
pub fn start(preset: &Preset) -> Result<Server> {
    fetch_image(preset)?;
    lock(&preset.name)?;
    let was_running = running(&preset.name)?;
    let password = store::SECRETS.update(&format!("v1/admin/{}", preset.name), |password| {
        password.unwrap_or_else(password::generate)
    })?;
    let state = container::ensure(&preset.spec(&password))?;
    let port = published_port(preset, &state).ok_or_else(|| {
        Error::failed(format!("the engine published no port for {}", preset.name))
    })?;
    let admin = wait(preset, &password)?;
    if !was_running {
        tools::emit(
            "started",
            &json!({ "name": preset.name, "host": preset.hostname(), "port": port }),
        );
    }
    Ok(Server { admin, port })
}

/// Stops a service, which gets `timeout` seconds to save its data.
pub fn stop(name: &str, timeout: u32) -> Result<()> {
    require_engine()?;
    lock(name)?;
    if running(name)? {
        container::stop(name, timeout)?;
        tools::emit("stopped", &json!({ "name": name }));
    }
    Ok(())
}

fn running(name: &str) -> Result<bool> {
    Ok(container::inspect(name)?.is_some_and(|state| state.running))
}

pub fn published_port(preset: &Preset, state: &State) -> Option<u16> {
    state.ports.iter().find(|port| port.container == preset.port).map(|port| port.host)
}

pub fn require_engine() -> Result<()> {
    container::engine()?.map(drop).ok_or_else(|| {
        Error::unavailable("services run in containers, and there is no container engine")
            .fix("Install Podman or Docker. Without one, use SQLite: `db set sqlite`.")
    })
}

pub fn fetch_image(preset: &Preset) -> Result<()> {
    require_engine()?;
    if container::has_image(&preset.image)? {
        return Ok(());
    }
    container::pull(&preset.image).map_err(|error| {
        let fix = error.fix.clone().unwrap_or_else(|| {
            format!(
                "Check the network, or name another image as `images.{}` under [plugins.service] \
                 in {}.",
                preset.name,
                context::host().config_file
            )
        });
        error.context(format!("{} needs the image {}", preset.name, preset.image)).fix(fix)
    })
}

fn lock(name: &str) -> Result<()> {
    context::lock(&format!("service:{name}"))
}

/// An open port proves nothing: the engine's proxy accepts before the server does. Logging in does.
fn wait(preset: &Preset, password: &str) -> Result<Box<dyn Admin>> {
    let (name, started) = (&preset.name, context::now());
    let mut announced = false;
    loop {
        let refusal = match admin::connect(preset, password) {
            Ok(admin) => return Ok(admin),
            Err(error) => error,
        };
        if !running(name)? {
            let error = Error::failed(format!("{name} exited while starting")).fix(format!(
                "Its last lines, in `output`, give the cause. Check that {} suits the service and \
                 its existing data, then repeat `service start {name}`.",
                preset.image
            ));
            return Err(with_log(error, name, password));
        }
        match refusal.kind {
            ErrorKind::Unavailable | ErrorKind::Timeout => {}
            ErrorKind::Denied => {
                let fix = format!(
                    "The password of `{}` is not the one that Berth gave it. Change it back, or \
                     save what you need and remove the service's container and volume.",
                    preset.admin
                );
                return Err(refusal.context(format!("{name} refused Berth's admin")).fix(fix));
            }
            _ => return Err(refusal),
        }
        if Duration::from_millis(context::now().saturating_sub(started)) > PATIENCE {
            let cause =
                format!("{name} accepted no connection in {PATIENCE:?}: {}", refusal.message);
            let error = Error::new(ErrorKind::Timeout, cause)
                .fix(format!("It is still running. Repeat `service start {name}` to wait longer."));
            return Err(with_log(error, name, password));
        }
        if !announced {
            context::progress(&format!("Waiting for {name} to accept connections"));
            announced = true;
        }
        context::sleep(POLL);
    }
}

fn with_log(error: Error, name: &str, password: &str) -> Error {
    let output = match container::logs(name, LOG_LINES).and_then(|mut log| log.read(LOG_BYTES)) {
        Ok(bytes) => String::from_utf8_lossy(&bytes).replace(password, "[hidden]"),
        Err(unreadable) => format!("The log cannot be read: {}", unreadable.message),
    };
    error.details(&json!({ "output": output }))
}
