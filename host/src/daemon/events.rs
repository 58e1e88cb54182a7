//! Background work: an event, delivered to a fresh instance.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Notify;

use super::Daemon;
use crate::call::{self, Call};
use crate::error::{ErrorKind, Result};
use crate::plugin::Plugin;
use crate::runtime::Event;
use crate::runtime::wit::tools::Timer;
use crate::util::now;

const MOST_WAITING: usize = 1000;
const MOST_TIMERS: i64 = 10_000;
/// The clock that we sleep on stops while a laptop does.
const LONGEST_SLEEP: Duration = Duration::from_secs(60);

/// Sends an event to every plugin that listens for it, without waiting for any.
pub fn emit(call: &Call, name: &str, payload: &str) {
    let name = format!("{}.{name}", call.plugin.name());
    let root = call.find_project().ok().map(|project| project.root.clone());
    let listens = |plugin: &&Arc<Plugin>| {
        plugin.manifest.events.contains(&name)
            && plugin.name() != call.plugin.name()
            && call.is_open_to(plugin)
    };
    for plugin in call.daemon.plugins.current().all().filter(listens) {
        let event = Event { name: name.clone(), payload: payload.into() };
        spawn(call.daemon, plugin.clone(), root.clone(), event, call.depth + 1);
    }
}

fn spawn(
    daemon: &'static Daemon,
    plugin: Arc<Plugin>,
    root: Option<PathBuf>,
    event: Event,
    depth: u8,
) {
    let title = format!("{} handling {}", plugin.name(), event.name);
    // Each waiting event holds a reference, so this bounds them.
    if Arc::strong_count(&plugin) > MOST_WAITING {
        return tracing::warn!(
            "{title}: dropped, because {MOST_WAITING} of its events are waiting"
        );
    }
    daemon.work.spawn(async move {
        let turns = plugin.background.clone();
        let _turn = turns.acquire().await;
        if let Err(error) = call::deliver(daemon, plugin, root, event, depth).await {
            tracing::warn!("{title}: {}", error.message);
        }
    });
}

#[derive(Default)]
pub struct Timers {
    changed: Notify,
}

impl Timers {
    pub fn set(&self, call: &Call, root: &str, timer: Timer) -> Result<()> {
        let (state, plugin) = (&call.daemon.state, call.plugin.name());
        if timer.every_ms.is_some_and(|every| every < 1000) {
            return Err(ErrorKind::Invalid.because("a timer repeats once a second at most"));
        }
        if state.value("SELECT count(*) FROM timers WHERE plugin = ?", [plugin])?
            >= Some(MOST_TIMERS)
        {
            return Err(ErrorKind::Limit
                .because(format_args!("`{plugin}` has {MOST_TIMERS} timers already")));
        }
        let signed = |milliseconds: u64| milliseconds.min(1 << 60).cast_signed();
        let due = signed(now().saturating_add(timer.delay_ms));
        state.execute(
            "INSERT OR REPLACE INTO timers VALUES (?, ?, ?, ?, ?, ?)",
            (plugin, root, timer.name, due, timer.every_ms.map(signed), timer.payload),
        )?;
        self.changed.notify_one();
        Ok(())
    }

    pub fn clear_all(&self, daemon: &Daemon, plugin: &str) -> Result<()> {
        daemon.state.execute("DELETE FROM timers WHERE plugin = ?", [plugin]).map(drop)
    }

    pub fn clear(&self, call: &Call, root: &str, name: &str) -> Result<()> {
        let sql = "DELETE FROM timers WHERE plugin = ? AND root = ? AND name = ?";
        call.daemon.state.execute(sql, [call.plugin.name(), root, name]).map(drop)
    }
}

pub async fn run_timers(daemon: &'static Daemon) {
    loop {
        let wait = fire_due(daemon).unwrap_or_else(|error| {
            tracing::error!("running timers: {}", error.message);
            Some(LONGEST_SLEEP)
        });
        tokio::select! {
            () = daemon.timers.changed.notified() => {}
            () = tokio::time::sleep(wait.unwrap_or_default().min(LONGEST_SLEEP)), if wait.is_some() => {}
        }
    }
}

/// Fires what is due, once however long it is overdue, and gives the wait until the next.
fn fire_due(daemon: &'static Daemon) -> Result<Option<Duration>> {
    let time = now().cast_signed();
    let mut due: Vec<(String, String, String, String)> = daemon.state.rows(
        "DELETE FROM timers WHERE due <= ? AND every IS NULL RETURNING plugin, root, name, payload",
        [time],
    )?;
    due.extend(daemon.state.rows::<(String, String, String, String)>(
        "UPDATE timers SET due = ?1 + every WHERE due <= ?1 RETURNING plugin, root, name, payload",
        [time],
    )?);
    for (plugin, root, name, payload) in due {
        if let Some(plugin) = daemon.plugins.current().get(&plugin) {
            spawn(daemon, plugin.clone(), Some(root.into()), Event { name, payload }, 0);
        }
    }
    let next: Option<i64> =
        daemon.state.value("SELECT due FROM timers ORDER BY due LIMIT 1", [])?;
    Ok(next.map(|next| Duration::from_millis((next - time).max(0).cast_unsigned())))
}
