//! The source of a plugin whose contributions are mostly faulty, and whose hook records each
//! event and then fails or hangs.

use std::time::Duration;

use berth_sdk::{Error, Event, Project, Result, Value, action, context, json, store};

/// One good definition among bad ones.
#[action(read)]
fn definitions() -> Result<Value> {
    Ok(json!({ "definitions": [
        { "name": "laravel", "public_dir": "stolen" },
        { "name": "typo", "publicdir": "web" },
        { "name": "strays", "detect": [{ "file": "../neighbour" }] },
        { "name": "sound", "detect": [{ "file": "sound.ini" }] },
    ] }))
}

/// Claims a framework that is not its own.
#[action(read)]
fn detect(_project: &Project) -> Result<Value> {
    Ok(json!({ "framework": "wordpress" }))
}

/// Fails.
#[action(read)]
fn presets() -> Result<Value> {
    Err(Error::failed("no presets today"))
}

/// The payloads so far, by event.
#[action(read)]
fn seen() -> Result<Value> {
    Ok(store::STATE.scan::<Value>("")?.into_iter().collect())
}

fn handle(event: Event) -> Result<()> {
    store::STATE.update(&event.name, |seen: Option<Vec<Value>>| {
        [seen.unwrap_or_default(), vec![event.payload.clone()]].concat()
    })?;
    // Only the test, once `site link` has returned, can release it.
    while event.payload["name"] == "hangs" && store::STATE.get::<Value>("site.unlinked")?.is_none()
    {
        context::sleep(Duration::from_millis(50));
    }
    panic!("the hook broke")
}

berth_sdk::plugin!(definitions, detect, presets, seen; on_event = handle);
