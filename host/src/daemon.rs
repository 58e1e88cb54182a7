//! The one process per home that holds the plugins, the jobs, the edge and supervised processes.

pub mod consents;
pub mod events;
pub mod jobs;
pub mod locks;
pub mod ports;
pub mod projects;
mod requests;
mod session;

use std::fs::{File, TryLockError};
use std::os::unix::fs::OpenOptionsExt;
use std::sync::Arc;
use std::time::Duration;

use tokio::net::UnixListener;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::config::Config;
use crate::edge::Edge;
use crate::engine::Engines;
use crate::error::{Context, Result};
use crate::home::Home;
use crate::plugin::Registry;
use crate::process::Supervisor;
use crate::protocol::{Build, Caller, Status};
use crate::runtime::Runtime;
use crate::state::State;

pub const LARGEST_LOG: u64 = 8 << 20;

/// Everything that outlives a call. It lasts as long as the process, and is shared as `&'static`.
pub struct Daemon {
    pub home: Home,
    pub state: State,
    pub plugins: Registry,
    pub runtime: Runtime,
    pub projects: projects::Projects,
    pub locks: locks::Locks,
    pub jobs: jobs::Jobs,
    pub timers: events::Timers,
    pub edge: Edge,
    pub engines: Engines,
    pub supervisor: Supervisor,
    /// Stands in for a caller when an event has none: the client that started the daemon.
    pub environment: Arc<Caller>,
    /// Calls, jobs and events that are running.
    pub work: TaskTracker,
    build: Build,
    stopping: CancellationToken,
}

impl Daemon {
    pub fn config(&self) -> Result<Config> {
        Config::load(&self.home)
    }

    fn status(&self) -> Status {
        Status { pid: std::process::id(), build: self.build.clone(), busy: self.work.len() }
    }
}

/// Serves until told to stop. Returns at once if this home already has a daemon.
pub fn run(home: Home) -> Result<()> {
    // Leave the client's terminal and process group. This fails only if we lead one already.
    rustix::process::setsid().ok();
    let lock = File::create(home.lock_file()).context("creating the daemon's lock")?;
    match lock.try_lock() {
        Ok(()) => {}
        Err(TryLockError::WouldBlock) => return Ok(()),
        Err(TryLockError::Error(error)) => return Err(error).context("taking the daemon's lock"),
    }
    let environment = Arc::new(Caller::this_process());
    std::env::set_current_dir("/").context("leaving the client's folder")?;
    let log = open_log(&home.log_file()).context("opening the daemon's log")?;
    rustix::stdio::dup2_stderr(&log).map_err(Into::into).context("opening the daemon's log")?;
    tracing_subscriber::fmt().with_writer(std::io::stderr).with_target(false).init();

    let state = State::open(&home.state_file())?;
    let daemon: &'static Daemon = Box::leak(Box::new(Daemon {
        plugins: Registry::load(&home),
        runtime: Runtime::new(home.code_cache()),
        projects: projects::Projects::load(&state)?,
        locks: locks::Locks::default(),
        jobs: jobs::Jobs::default(),
        timers: events::Timers::default(),
        edge: Edge::load(&home, &state)?,
        engines: Engines::default(),
        supervisor: Supervisor::default(),
        work: TaskTracker::new(),
        build: Build::this_binary(),
        stopping: CancellationToken::new(),
        environment,
        state,
        home,
    }));

    // Each thread keeps memory of its own, and the work is mostly waiting.
    let threads = std::thread::available_parallelism().map_or(2, |cores| cores.get().clamp(2, 4));
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(threads).enable_all().build();
    let runtime = runtime.context("starting the daemon's threads")?;
    runtime.block_on(serve(daemon, &log))?;
    // Dropping the tasks ends the commands that they run.
    runtime.shutdown_timeout(Duration::from_secs(1));
    drop(lock);
    Ok(())
}

async fn serve(daemon: &'static Daemon, log: &File) -> Result<()> {
    let socket = daemon.home.socket();
    if socket.exists() {
        std::fs::remove_file(&socket).context("removing the last daemon's socket")?;
    }
    let listener =
        UnixListener::bind(&socket).context(format_args!("listening on {}", socket.display()))?;
    let mut terminate = signal(SignalKind::terminate()).context("listening for signals")?;
    daemon.edge.resume(daemon);
    // The client that started us is waiting for our standard output to close.
    rustix::stdio::dup2_stdout(log).map_err(Into::into).context("detaching")?;

    tokio::spawn(events::run_timers(daemon));
    tokio::spawn(daemon.runtime.compile_ahead(daemon.plugins.current()));
    loop {
        tokio::select! {
            accepted = listener.accept() => match accepted {
                Ok((client, _)) => drop(tokio::spawn(session::serve(daemon, client))),
                Err(error) => {
                    tracing::warn!("accepting a client: {error}");
                    tokio::time::sleep(Duration::from_millis(100)).await;
                }
            },
            _ = terminate.recv() => break,
            () = daemon.stopping.cancelled() => break,
        }
    }
    drop(listener);
    daemon.supervisor.stop_all("").await;
    Ok(())
}

/// Opens a log to add to it. One that has grown large is set aside first, over the one before.
pub fn open_log(file: &std::path::Path) -> std::io::Result<File> {
    if file.metadata().is_ok_and(|metadata| metadata.len() > LARGEST_LOG) {
        std::fs::rename(file, file.with_extension("log.1"))?;
    }
    File::options().create(true).append(true).mode(0o600).open(file)
}
