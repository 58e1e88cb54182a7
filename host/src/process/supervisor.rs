//! Keeps commands running, and their output in log files.

use std::collections::HashMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use parking_lot::Mutex;
use tokio::time::{Instant, sleep};
use tokio_util::task::AbortOnDropHandle;

use super::{Launch, Output, Running};
use crate::daemon::{LARGEST_LOG, open_log};
use crate::error::{Context, Result};

const FIRST_BACK_OFF: Duration = Duration::from_millis(250);
/// A command that has run this long counts as healthy again.
const LONGEST_BACK_OFF: Duration = Duration::from_secs(30);

#[derive(Default)]
pub struct Supervisor(Mutex<HashMap<String, Supervised>>);

struct Supervised {
    launch: Arc<Launch>,
    task: AbortOnDropHandle<()>,
}

impl Supervisor {
    pub async fn supervise(&self, name: String, launch: Launch, log: PathBuf) -> Result<()> {
        if self.0.lock().get(&name).is_some_and(|current| current.launch.is_same(&launch)) {
            return Ok(());
        }
        self.stop(&name).await;
        let running = launch.start().await?;
        let launch = Arc::new(launch);
        let task = AbortOnDropHandle::new(tokio::spawn(keep_running(launch.clone(), running, log)));
        self.0.lock().insert(name, Supervised { launch, task });
        Ok(())
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.lock().contains_key(name)
    }

    pub async fn stop(&self, name: &str) {
        let supervised = self.0.lock().remove(name);
        if let Some(Supervised { task, .. }) = supervised {
            task.abort();
            // It ends as cancelled, once its command has been killed.
            task.await.ok();
        }
    }

    /// Stops those whose names start with `prefix`.
    pub async fn stop_all(&self, prefix: &str) {
        let names: Vec<_> =
            self.0.lock().keys().filter(|name| name.starts_with(prefix)).cloned().collect();
        for name in names {
            self.stop(&name).await;
        }
    }
}

async fn keep_running(launch: Arc<Launch>, first: Running, log: PathBuf) {
    let mut running = Ok(first);
    let mut back_off = FIRST_BACK_OFF;
    loop {
        let started = Instant::now();
        if let Err(error) = async { record(running?, &log).await }.await {
            tracing::warn!("{}: {}", log.display(), error.message);
        }
        back_off = if started.elapsed() > LONGEST_BACK_OFF {
            FIRST_BACK_OFF
        } else {
            LONGEST_BACK_OFF.min(back_off * 2)
        };
        sleep(back_off).await;
        running = launch.start().await;
    }
}

async fn record(mut running: Running, file: &Path) -> Result<()> {
    let mut log = open_log(file).context(file.display())?;
    while let Some(output) = running.next().await {
        match output? {
            Output::Data(bytes) => log.write_all(&bytes),
            Output::Exit(code) => writeln!(log, "[berth: exited with code {code}; restarting]"),
        }
        .context(file.display())?;
        if log.metadata().context(file.display())?.len() > LARGEST_LOG {
            log = open_log(file).context(file.display())?;
        }
    }
    Ok(())
}
