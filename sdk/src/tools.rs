//! Other plugins, and work that happens later.

use std::time::Duration;

use serde::de::DeserializeOwned;

use crate::bindings::berth::plugin::tools as host;
pub use crate::bindings::berth::plugin::tools::{Tool, all, clear_timer};
use crate::{Error, Result, Value};

/// Calls another tool's action on this call's project, and decodes its result.
///
/// `arguments` is an object; members that are null count as left out.
pub fn call<T: DeserializeOwned>(tool: &str, action: &str, arguments: Value) -> Result<T> {
    let Value::Object(mut arguments) = arguments else {
        return Err(Error::invalid(format!("the arguments for `{tool}` must be an object")));
    };
    arguments.insert("action".into(), action.into());
    forward(tool, &Value::Object(arguments))
}

/// Calls a tool with arguments as a client sends them, `action` included.
pub fn forward<T: DeserializeOwned>(tool: &str, arguments: &Value) -> Result<T> {
    Ok(serde_json::from_str(&host::call(tool, &arguments.to_string())?)?)
}

/// The answers of the plugins that provide this plugin's extension `point`, each with its name.
pub fn gather<T: DeserializeOwned>(point: &str, arguments: Value) -> Vec<(String, Result<T>)> {
    let decode = |answer: Result<String>| Ok(serde_json::from_str(&answer?)?);
    host::gather(point, &arguments.to_string())
        .into_iter()
        .map(|(plugin, answer)| (plugin, decode(answer)))
        .collect()
}

/// Sends the event `<plugin>.<name>` to the plugins that listen for it, without waiting.
pub fn emit(name: &str, payload: &Value) {
    host::emit(name, &payload.to_string());
}

/// Delivers the event `name` to this plugin after `delay`, and then `every` so often. The timer
/// belongs to this call's project, replaces one of the same name, and survives a restart.
pub fn set_timer(
    name: &str,
    delay: Duration,
    every: Option<Duration>,
    payload: &Value,
) -> Result<()> {
    let milliseconds = |duration: Duration| u64::try_from(duration.as_millis()).unwrap_or(u64::MAX);
    host::set_timer(&host::Timer {
        name: name.into(),
        delay_ms: milliseconds(delay),
        every_ms: every.map(milliseconds),
        payload: payload.to_string(),
    })
}
