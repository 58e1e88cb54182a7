//! Schemas in the narrow form that every MCP client accepts: one flat object a tool, with no
//! references, unions of types or bare `true`.

use serde_json::{Value, json};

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
