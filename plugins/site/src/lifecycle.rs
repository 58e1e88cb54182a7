//! Starting, stopping and looking at a linked site.

use berth_common::Site;
use berth_sdk::{Event, Result, Subject, Value, action, json};

use crate::link::publish;
use crate::{announce, report, server};

/// A site's settings, and whether it runs.
#[action(read)]
pub fn get(site: &Site) -> Result<Value> {
    let mut report = report(site, &[])?;
    report["running"] = server::running(site)?.into();
    Ok(report)
}

/// Start a site's PHP.
#[action(write)]
pub fn start(site: &Site) -> Result<Value> {
    let before = locked(site)?;
    let site = Site { stopped: false, ..before };
    let was_down = server::start(&site)? || before.stopped;
    publish(&site)?;
    if was_down {
        announce("started", &site);
    }
    Ok(json!({ "name": site.name, "url": site.url, "running": true }))
}

/// Stop a site until `start`.
#[action(write)]
pub fn stop(site: &Site) -> Result<Value> {
    let before = locked(site)?;
    let site = Site { stopped: true, ..before.clone() };
    publish(&site)?;
    let was_running = server::running(&before)?;
    server::stop(&site)?;
    if was_running {
        announce("stopped", &site);
    }
    Ok(json!({ "name": site.name, "running": false }))
}

/// The latest output of a site's PHP server.
#[action(read)]
pub fn output(
    site: &Site,
    /// Default 50.
    lines: Option<u32>,
) -> Result<Value> {
    Ok(json!({ "text": server::output(site, lines.unwrap_or(50))? }))
}

/// A request found PHP down. This takes no lock on the site, whose holder may be waiting for that
/// very request.
pub fn wake(_: Event) -> Result<()> {
    let site = Site::current()?;
    if !site.stopped && server::start(&site)? {
        announce("started", &site);
    }
    Ok(())
}

/// Whoever held the lock before may have changed the site, so it is read again.
fn locked(site: &Site) -> Result<Site> {
    site.lock()?;
    Site::current()
}
