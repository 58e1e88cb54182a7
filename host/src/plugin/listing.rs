//! Plugins as MCP tools.

use serde_json::{Map, Value, json};

use super::{Action, Effect, Plugin, help};
use crate::error::{ErrorKind, Result};

/// With `berth` and a separator in front, within the 55 that the strictest client takes.
const LONGEST_TOOL_NAME: usize = 49;
const LARGEST_SCHEMA: usize = 5000;
const LONGEST_DESCRIPTION: usize = 2000;

/// Refuses a tool that some client would cut short or drop.
pub fn check_sizes(plugin: &Plugin) -> Result<()> {
    for tool in tools(plugin) {
        let (name, length) =
            (&tool["name"], |member: &str| tool[member].as_str().map_or(0, str::len));
        let limits = [
            ("name", length("name"), LONGEST_TOOL_NAME),
            ("description", length("description"), LONGEST_DESCRIPTION),
            ("schema", tool["inputSchema"].to_string().len(), LARGEST_SCHEMA),
        ];
        if let Some((what, size, limit)) = limits.into_iter().find(|(_, size, limit)| size > limit)
        {
            return Err(ErrorKind::Limit.because(format_args!(
                "the {what} of the tool {name} has {size} bytes, and clients take {limit}"
            )));
        }
    }
    Ok(())
}

/// Actions share one schema, so they must agree on what an argument is.
pub fn check_flat(actions: &[Action]) -> Result<()> {
    let mut seen = std::collections::HashMap::new();
    for action in actions {
        for (name, schema) in action.parameters() {
            let kind = (&schema["type"], &schema["items"]["type"]);
            if *seen.entry(name).or_insert(kind) != kind {
                return Err(ErrorKind::Invalid.because(format_args!(
                    "the argument `{name}` of `{}` has another type elsewhere in the tool",
                    action.name
                )));
            }
        }
    }
    Ok(())
}

/// A plugin's entries in `tools/list`.
pub fn tools(plugin: &Plugin) -> Vec<Value> {
    if plugin.is_built_in() {
        return vec![group(plugin)];
    }
    let single = |action: &Action| {
        let properties: Map<_, _> = action
            .shown_parameters()
            .map(|(name, schema)| (name.to_owned(), schema.clone()))
            .collect();
        entry(
            &plugin.tool_name(action),
            &action.description,
            properties,
            &action.required,
            Some(action.effect),
        )
    };
    plugin.listed_actions().map(single).collect()
}

fn entry(
    name: &str,
    description: &str,
    properties: Map<String, Value>,
    required: &[String],
    effect: Option<Effect>,
) -> Value {
    json!({
        "name": name,
        "description": description,
        "inputSchema": { "type": "object", "properties": properties, "required": required },
        "annotations": {
            "readOnlyHint": effect == Some(Effect::Read),
            "destructiveHint": effect == Some(Effect::Destructive),
        },
    })
}

/// One tool for all of a plugin's actions.
fn group(plugin: &Plugin) -> Value {
    let mut properties = Map::new();
    properties.insert(
        "action".into(),
        json!({ "type": "string", "enum": plugin.action_names().collect::<Value>() }),
    );
    for (name, _) in plugin.actions.iter().flat_map(Action::shown_parameters) {
        properties.entry(name).or_insert_with(|| merged(plugin, name));
    }
    properties
        .entry(help::TOPIC)
        .or_insert(json!({ "type": "string", "description": "For help: an action." }));

    let mut description = plugin.manifest.description.clone();
    for action in &plugin.actions {
        description += &format!("\n{}: {}", help::call_form(action), action.summary());
    }
    let effect = plugin.actions.iter().map(|action| action.effect).max();
    entry(plugin.name(), &description, properties, &["action".into()], effect)
}

/// One argument's schema, for all the actions that take it.
fn merged(plugin: &Plugin, name: &str) -> Value {
    let uses: Vec<_> = plugin
        .actions
        .iter()
        .filter_map(|action| Some((action, action.parameter(name)?)))
        .collect();
    let mut merged =
        uses.iter().find_map(|(_, schema)| schema.as_object()).cloned().unwrap_or_default();
    // Bounds differ between actions, and some clients drop them anyway.
    merged.retain(|keyword, _| !matches!(keyword.as_str(), "minimum" | "maximum" | "enum"));

    let choices: Option<Vec<_>> =
        uses.iter().map(|(_, schema)| schema["enum"].as_array()).collect();
    if let Some(choices) = choices {
        let mut union = Vec::new();
        for choice in choices.into_iter().flatten() {
            if !union.contains(choice) {
                union.push(choice.clone());
            }
        }
        merged.insert("enum".into(), union.into());
    }

    let mut meanings: Vec<(&str, Vec<&str>)> = Vec::new();
    for (action, schema) in &uses {
        let Some(text) = schema["description"].as_str() else { continue };
        match meanings.iter_mut().find(|(known, _)| *known == text) {
            Some((_, actions)) => actions.push(&action.name),
            None => meanings.push((text, vec![&action.name])),
        }
    }
    let description = match &meanings[..] {
        [] => return merged.into(),
        [(text, _)] => (*text).to_owned(),
        _ => meanings
            .iter()
            .map(|(text, actions)| format!("{}: {text}", actions.join("/")))
            .collect::<Vec<_>>()
            .join(" "),
    };
    merged.insert("description".into(), description.into());
    merged.into()
}
