//! The `berth` tool.

use berth_sdk::{Result, Value, action, context, json, tools as host};
use serde_json::Map;

/// Berth's version and the path of its settings.
#[action(read)]
fn version() -> Result<Value> {
    let about = context::host();
    Ok(json!({ "version": about.version, "os": about.os, "config_file": about.config_file }))
}

/// Every tool and its actions.
#[action(read)]
fn tools() -> Result<Value> {
    let tools = host::all().into_iter().map(
        |tool| json!({ "name": tool.name, "actions": tool.actions, "description": tool.description }),
    );
    Ok(json!({ "tools": tools.collect::<Value>() }))
}

/// Call any tool, listed or not.
#[action(destructive)]
fn call(
    /// The tool's name.
    #[positional]
    tool: String,
    /// Its arguments, with `action`.
    #[positional]
    arguments: Option<Map<String, Value>>,
) -> Result<Value> {
    host::forward(&tool, &Value::Object(arguments.unwrap_or_default()))
}

berth_sdk::plugin!(version, tools, call);
