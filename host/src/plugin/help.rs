//! Help and reference text, from a plugin's own description of itself.

use serde_json::{Map, Value, json};

use super::{Action, Catalog, Plugin};
use crate::error::Result;

/// The action that every tool has, and its argument.
pub const ACTION: &str = "help";
pub const TOPIC: &str = "topic";

/// One action's arguments and an example, or else the list of actions.
pub fn answer(plugin: &Plugin, arguments: &Map<String, Value>) -> Result<Value> {
    let Some(topic) = arguments.get(TOPIC).and_then(Value::as_str) else {
        let actions = plugin
            .actions
            .iter()
            .map(|action| json!({ "action": call_form(action), "does": action.summary() }));
        return Ok(json!({
            "tool": plugin.name(),
            "description": plugin.manifest.description,
            "actions": actions.collect::<Value>(),
            "more": format!("Give an action as `{TOPIC}` for its arguments and an example."),
        }));
    };
    let action = plugin.action(topic)?;
    let arguments = action.shown_parameters().map(|(name, schema)| {
        json!({ "name": name, "type": type_name(schema), "required": action.requires(name), "description": schema["description"] })
    });
    Ok(json!({
        "action": action.name,
        "effect": action.effect,
        "description": action.description,
        "arguments": arguments.collect::<Value>(),
        "example": example(action).to_string(),
    }))
}

/// Such as `query(sql, limit?)`: the action's own arguments.
pub fn call_form(action: &Action) -> String {
    let names: Vec<_> = action.properties.keys().map(|name| marked(action, name)).collect();
    if names.is_empty() {
        action.name.clone()
    } else {
        format!("{}({})", action.name, names.join(", "))
    }
}

/// Such as `sql: string, limit?: integer`: all that the action takes.
pub fn signature(action: &Action) -> String {
    let typed = |(name, schema)| format!("{}: {}", marked(action, name), type_name(schema));
    let parameters: Vec<_> = action.shown_parameters().map(typed).collect();
    if parameters.is_empty() { "no arguments".into() } else { parameters.join(", ") }
}

/// The manual's page of the built-in tools, in Markdown.
pub fn reference() -> String {
    let mut page = String::from(
        "# Tool reference\n\n\
         `berth reference` writes this page from the plugins' own types and doc comments.\n\n\
         Every tool also has `help`, with an action as `topic`. An action on a project takes `site` or `path`.\n\
         Any action takes `confirm` and `async`. `?` marks an argument that may be left out.\n",
    );
    for plugin in Catalog::built_in().all() {
        page += &format!("\n## {}\n\n{}\n", plugin.name(), plugin.manifest.description);
        for action in &plugin.actions {
            let effect = json!(action.effect);
            let (effect, subject) = (
                effect.as_str().unwrap_or_default(),
                if action.project { ", on a project" } else { "" },
            );
            page += &format!(
                "\n### {} {}\n\n{}\n\nEffect: {effect}{subject}.\n",
                plugin.name(),
                action.name,
                action.description
            );
            if !action.properties.is_empty() {
                page += "\n| Argument | Type | |\n|---|---|---|\n";
            }
            for (name, schema) in &action.properties {
                let cells = [
                    format!("`{}`", marked(action, name)),
                    type_name(schema),
                    schema["description"].as_str().unwrap_or_default().into(),
                ];
                page +=
                    &format!("| {} |\n", cells.map(|cell| cell.replace('|', "\\|")).join(" | "));
            }
        }
    }
    page
}

fn marked(action: &Action, name: &str) -> String {
    if action.requires(name) { name.into() } else { format!("{name}?") }
}

fn type_name(schema: &Value) -> String {
    match (schema["type"].as_str(), schema["enum"].as_array()) {
        (_, Some(choices)) => {
            choices.iter().filter_map(Value::as_str).collect::<Vec<_>>().join("|")
        }
        (Some("array"), _) => format!("list of {}", type_name(&schema["items"])),
        (kind, _) => kind.unwrap_or("value").into(),
    }
}

fn example(action: &Action) -> Value {
    let mut example = json!({ "action": action.name });
    for (name, schema) in &action.properties {
        if action.requires(name) || action.positional.contains(name) {
            example[name] = match schema["type"].as_str() {
                _ if schema["enum"].is_array() => schema["enum"][0].clone(),
                Some("array") => json!(["…"]),
                Some("object") => json!({}),
                Some("boolean") => json!(true),
                Some("integer" | "number") => json!(1),
                _ => json!(format!("<{name}>")),
            };
        }
    }
    example
}
