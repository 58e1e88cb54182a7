//! Starting, stopping and looking at a linked site.

use berth_common::Site;
use berth_sdk::{Event, Result, Subject, Value, action, json};

use crate::link::publish;
use crate::{report, server};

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
    let site = Site { stopped: false, ..locked(site)? };
    server::start(&site)?;
    publish(&site)?;
    Ok(json!({ "name": site.name, "url": site.url, "running": true }))
}

/// Stop a site until `start`.
#[action(write)]
pub fn stop(site: &Site) -> Result<Value> {
    let site = Site { stopped: true, ..locked(site)? };
    publish(&site)?;
    server::stop(&site)?;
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
    if site.stopped { Ok(()) } else { server::start(&site) }
}

/// Whoever held the lock before may have changed the site, so it is read again.
fn locked(site: &Site) -> Result<Site> {
    site.lock()?;
    Site::current()
}
