//! The `site` tool: a folder, served at a URL.

mod lifecycle;
mod link;
mod list;
mod plan;
mod routes;
mod server;
mod up;
mod versions;

use berth_common::Site;
use berth_sdk::{Result, Value, json, tools};

/// What the actions say of a site, with whatever the user should know about how it came to be so.
fn report(site: &Site, notes: &[String]) -> Result<Value> {
    let mut report = json!({ "url": site.url });
    if let (Some(report), Value::Object(mut fields)) =
        (report.as_object_mut(), serde_json::to_value(site)?)
    {
        fields.shift_remove("launch");
        report.append(&mut fields);
    }
    Ok(with_notes(report, notes))
}

/// Tells other plugins' hooks.
fn announce(event: &str, site: &Site) {
    tools::emit(event, &json!({ "name": site.name, "url": site.url }));
}

fn with_notes(mut result: Value, notes: &[String]) -> Value {
    if !notes.is_empty() {
        result["notes"] = notes.into();
    }
    result
}

berth_sdk::plugin!(
    up::up,
    list::list,
    lifecycle::get,
    link::link,
    link::unlink,
    lifecycle::start,
    lifecycle::stop,
    lifecycle::output;
    on_event = lifecycle::wake
);
