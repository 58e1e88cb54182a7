//! Schemas in the narrow form that every MCP client accepts: one flat object a tool, with no
//! references, unions of types or bare `true`.

use serde_json::{Map, Value, json};

use super::{Action, Effect, Plugin, help};
use crate::error::{ErrorKind, Result};

const KEYWORDS: &[&str] = &[
    "type",
    "description",
    "enum",
    "items",
    "properties",
    "required",
    "minimum",
    "maximum",
    "anyOf",
];

const TYPES: &[&str] = &["string", "integer", "number", "boolean", "array", "object", "null"];
/// With `berth` and a separator in front, within the 55 that the strictest client takes.
const LONGEST_TOOL_NAME: usize = 49;
const LARGEST_SCHEMA: usize = 5000;
const LONGEST_DESCRIPTION: usize = 2000;

/// Refuses what [`normalize`] cannot repair without changing its meaning.
pub fn check(input: &Value) -> Result<(), String> {
    if input["type"] != "object"
        || ["oneOf", "anyOf", "allOf"].iter().any(|union| input.get(union).is_some())
    {
        return Err(r#"it must be one flat object, with "type": "object""#.into());
    }
    if input["properties"].get("action").is_some() {
        return Err("no argument may be called `action`".into());
    }
    check_part(input)
}

fn check_part(schema: &Value) -> Result<(), String> {
    if schema.get("$ref").is_some() {
        return Err("it has a `$ref`; a type cannot contain itself".into());
    }
    let kinds = schema
        .get("type")
        .map(|kind| kind.as_array().map_or(std::slice::from_ref(kind), Vec::as_slice));
    if let Some(kind) =
        kinds.into_iter().flatten().find(|kind| !TYPES.iter().any(|known| kind == known))
    {
        return Err(format!("{kind} is not a JSON Schema type"));
    }
    let shapes = [
        ("description", Value::is_string as fn(&Value) -> bool),
        ("properties", Value::is_object),
        ("required", Value::is_array),
        ("enum", Value::is_array),
    ];
    if let Some((keyword, _)) =
        shapes.iter().find(|(keyword, fits)| schema.get(keyword).is_some_and(|value| !fits(value)))
    {
        return Err(format!("its `{keyword}` is of the wrong type"));
    }
    if schema["enum"]
        .as_array()
        .into_iter()
        .flatten()
        .chain(schema.get("const"))
        .any(|value| !value.is_string() && !value.is_null())
    {
        return Err("an enum's values must be strings".into());
    }
    let properties = schema["properties"].as_object().into_iter().flatten();
    let is_plain = |name: &str| {
        (1..=64).contains(&name.len())
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    };
    if let Some((name, _)) = properties.clone().find(|(name, _)| !is_plain(name)) {
        return Err(format!("the name {name:?} must be at most 64 letters, digits and `_`"));
    }
    let is_declared =
        |name: &Value| name.as_str().is_some_and(|name| schema["properties"].get(name).is_some());
    if let Some(name) =
        schema["required"].as_array().into_iter().flatten().find(|name| !is_declared(name))
    {
        return Err(format!("it requires {name}, which is not one of its properties"));
    }
    let choices =
        ["anyOf", "oneOf"].into_iter().filter_map(|union| schema[union].as_array()).flatten();
    properties
        .map(|(_, property)| property)
        .chain(choices)
        .chain(schema.get("items"))
        .try_for_each(check_part)
}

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

/// Rewrites what schema generators emit for options, enums and free values.
pub fn normalize(schema: &mut Value) {
    let mut object = schema.as_object_mut().map(std::mem::take).unwrap_or_default();
    if let Some(Value::Array(mut choices)) =
        object.remove("anyOf").or_else(|| object.remove("oneOf"))
    {
        choices.retain(|choice| choice["type"] != "null");
        choices.iter_mut().for_each(normalize);
        if choices.iter().all(|choice| choice["enum"].is_array()) {
            let values = choices.iter().filter_map(|choice| choice["enum"].as_array()).flatten();
            object.insert("enum".into(), values.cloned().collect());
        } else if let [Value::Object(only)] = &mut choices[..] {
            only.append(&mut object);
            object = std::mem::take(only);
        } else {
            object.insert("anyOf".into(), choices.into());
        }
    }
    if let Some(constant) = object.remove("const") {
        object.insert("enum".into(), json!([constant]));
    }
    if let Some(Value::Array(kinds)) = object.get("type").cloned() {
        let kinds: Vec<_> = kinds.into_iter().filter(|kind| kind != "null").collect();
        object.remove("type");
        match &kinds[..] {
            [kind] => object.insert("type".into(), kind.clone()),
            _ => object
                .insert("anyOf".into(), kinds.iter().map(|kind| json!({ "type": kind })).collect()),
        };
    }
    if let Some(Value::Array(values)) = object.get_mut("enum") {
        values.retain(Value::is_string);
        object.insert("type".into(), "string".into());
    }
    if !object.contains_key("type") && !object.contains_key("anyOf") {
        let scalars = ["string", "number", "boolean"].map(|kind| json!({ "type": kind }));
        object.insert("anyOf".into(), scalars.to_vec().into());
    }
    if object.get("type").is_some_and(|kind| kind == "array") {
        normalize(object.entry("items").or_insert(Value::Null));
    }
    if let Some(Value::Object(properties)) = object.get_mut("properties") {
        properties.values_mut().for_each(normalize);
    }
    if let Some(Value::String(description)) = object.get_mut("description") {
        *description = description.replace('\n', " ");
    }
    object.retain(|keyword, _| KEYWORDS.contains(&keyword.as_str()));
    *schema = object.into();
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

#[cfg(test)]
mod tests {
    use super::*;

    fn normal(mut schema: Value) -> Value {
        normalize(&mut schema);
        schema
    }

    #[test]
    fn an_option_is_its_inner_type() {
        let plain = json!({ "type": "integer", "minimum": 0 });
        assert_eq!(
            normal(json!({ "type": ["integer", "null"], "format": "uint", "minimum": 0 })),
            plain
        );
        assert_eq!(normal(json!({ "anyOf": [plain, { "type": "null" }] })), plain);
    }

    #[test]
    fn documented_variants_are_a_string_enum() {
        let variants =
            json!({ "oneOf": [{ "const": "a", "description": "A" }, { "enum": ["b", null] }] });
        assert_eq!(
            normal(json!({ "description": "d", "anyOf": [variants, { "type": "null" }] })),
            json!({ "description": "d", "enum": ["a", "b"], "type": "string" })
        );
    }

    #[test]
    fn a_list_always_has_typed_items() {
        for list in [json!({ "type": "array" }), json!({ "type": "array", "items": true })] {
            assert_eq!(normal(list)["items"]["anyOf"][0], json!({ "type": "string" }));
        }
    }
}
