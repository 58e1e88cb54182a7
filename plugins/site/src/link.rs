//! Registering a folder as a site, and forgetting it.

use berth_common::site::{Runtime, SiteType};
use berth_common::{Site, names};
use berth_sdk::{Project, Result, Value, action, edge, json, projects};

use crate::plan::{Plan, Wishes};
use crate::{announce, report, routes, server, with_notes};

/// Register a folder as a site, or re-read its settings.
///
/// It installs and starts nothing: `up` does.
#[action(write)]
pub fn link(
    project: &Project,
    /// Default: the folder's name.
    name: Option<String>,
    /// Default: fpm (a container) if Docker or Podman is installed.
    runtime: Option<Runtime>,
    /// Default: detected.
    r#type: Option<SiteType>,
) -> Result<Value> {
    let Plan { site, notes } = apply(project, Wishes { name, runtime, kind: r#type })?;
    let mut report = report(&site, &notes)?;
    // A site that was linked before may have made its database under another name.
    if site.kind == SiteType::Php && project.name.is_none() {
        report["db_name"] = names::database(&site.name).into();
    }
    Ok(report)
}

/// Stop serving a site and forget it. Files and data stay.
#[action(write)]
pub fn unlink(site: &Site) -> Result<Value> {
    site.lock()?;
    let mut notes = Vec::new();
    server::remove(site, &mut notes)?;
    edge::set_routes(&[])?;
    projects::unregister()?;
    announce("unlinked", site);
    let kept = format!("{} and its databases", site.path);
    Ok(with_notes(json!({ "unlinked": site.name, "kept": kept }), &notes))
}

pub fn apply(project: &Project, wishes: Wishes) -> Result<Plan> {
    let previous = Site::of(project)?;
    previous.iter().try_for_each(Site::lock)?;
    let mut plan = Plan::new(project, previous.as_ref(), wishes)?;
    let site = &plan.site;
    site.lock()?;

    if let Some(previous) = &previous
        && !server::can_serve(previous, site)
    {
        server::remove(previous, &mut plan.notes)?;
    }
    if let Err(error) = publish(site) {
        match &previous {
            Some(previous) => publish(previous)?,
            None => projects::unregister()?,
        }
        return Err(error);
    }
    if previous.is_none() {
        announce("linked", site);
    }
    Ok(plan)
}

/// Makes the registry and the edge say what `site` does.
pub fn publish(site: &Site) -> Result<()> {
    projects::register(&site.name, &site.domains, site)?;
    edge::set_routes(&routes::of(site))
}
