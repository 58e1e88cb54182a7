//! Checks a call's arguments against its action's schema, and converts those that came as text.

use serde_json::{Map, Value};

use crate::error::{Error, ErrorKind, Result};
use crate::plugin::{Action, Plugin, help};

/// The arguments that steer the call itself, and that no plugin sees.
#[derive(Debug, Default, PartialEq)]
pub struct Common {
    pub site: Option<String>,
    pub path: Option<String>,
    pub confirm: bool,
    pub detach: bool,
}

pub fn take_action(plugin: &Plugin, arguments: &mut Map<String, Value>) -> Result<String> {
    match arguments.shift_remove("action") {
        Some(Value::String(action)) => Ok(action),
        _ => Err(plugin.unknown_action(format_args!("`{}` needs an `action`", plugin.name()))),
    }
}

/// Leaves `arguments` as the plugin's schema wants them, and takes the common ones out.
pub fn check(
    plugin: &Plugin,
    action: &Action,
    arguments: &mut Map<String, Value>,
) -> Result<Common> {
    let wrong = |problem: String| -> Error {
        ErrorKind::Invalid
            .because(format_args!("`{} {}`: {problem}", plugin.name(), action.name))
            .fix(format_args!("It takes {}.", help::signature(action)))
    };
    // Some models fill in every member of the flat schema, with null for those that they skip.
    arguments.retain(|_, value| !value.is_null());
    for (name, value) in arguments.iter_mut() {
        let schema = action
            .parameter(name)
            .ok_or_else(|| wrong(format!("there is no argument `{name}`")))?;
        conform(value, schema).map_err(|expected| wrong(format!("`{name}` must be {expected}")))?;
    }
    if let Some(missing) = action.required.iter().find(|name| !arguments.contains_key(*name)) {
        return Err(wrong(format!("`{missing}` is missing")));
    }

    let mut take = |name: &str| {
        if action.properties.contains_key(name) { None } else { arguments.shift_remove(name) }
    };
    let text = |value: Value| value.as_str().filter(|text| !text.is_empty()).map(Into::into);
    Ok(Common {
        site: take("site").and_then(text),
        path: take("path").and_then(text),
        confirm: take("confirm") == Some(Value::Bool(true)),
        detach: take("async") == Some(Value::Bool(true)),
    })
}

/// Converts `value` to the type in `schema` where that loses nothing, or says what is expected.
fn conform(value: &mut Value, schema: &Value) -> Result<(), String> {
    let Some(kind) = schema["type"].as_str() else { return Ok(()) };
    match (kind, &*value) {
        // A fraction is refused: 8.10 has already become 8.1.
        ("string", Value::Number(number)) if !number.is_f64() => *value = number.to_string().into(),
        ("string", Value::Bool(flag)) => *value = flag.to_string().into(),
        ("string", _) => {}
        ("boolean", Value::String(text)) => {
            *value = text.trim().to_ascii_lowercase().parse().map_or(Value::Null, Value::Bool);
        }
        (_, Value::String(text)) => *value = serde_json::from_str(text).unwrap_or_default(),
        _ => {}
    }
    if kind == "integer"
        && let Some(whole) = value
            .as_f64()
            .filter(|number| value.is_f64() && number.fract() == 0.0 && number.abs() < 9e15)
    {
        *value = (whole as i64).into();
    }

    let (fits, expected) = match kind {
        "string" => (value.is_string(), "a string"),
        "boolean" => (value.is_boolean(), "true or false"),
        "integer" => (value.is_i64() || value.is_u64(), "an integer"),
        "number" => (value.is_number(), "a number"),
        "array" => (value.is_array(), r#"a list, such as ["a", "b"]"#),
        _ => (value.is_object(), "an object"),
    };
    if !fits {
        return Err(expected.into());
    }
    if let Some(choices) = schema["enum"].as_array().filter(|choices| !choices.contains(value)) {
        return Err(format!("one of {}", Value::from(choices.clone())));
    }
    if let Some(number) = value.as_f64() {
        if schema["minimum"].as_f64().is_some_and(|least| number < least) {
            return Err(format!("at least {}", schema["minimum"]));
        }
        if schema["maximum"].as_f64().is_some_and(|most| number > most) {
            return Err(format!("at most {}", schema["maximum"]));
        }
    }
    for item in value.as_array_mut().into_iter().flatten() {
        conform(item, &schema["items"])
            .map_err(|expected| format!("a list in which each item is {expected}"))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn conformed(mut value: Value, schema: Value) -> Result<Value, String> {
        conform(&mut value, &schema).map(|()| value)
    }

    #[test]
    fn text_becomes_the_declared_type() {
        let list = json!({ "type": "array", "items": { "type": "string" } });
        assert_eq!(conformed(json!("5"), json!({ "type": "integer" })), Ok(json!(5)));
        assert_eq!(conformed(json!(5.0), json!({ "type": "integer" })), Ok(json!(5)));
        assert_eq!(conformed(json!("false"), json!({ "type": "boolean" })), Ok(json!(false)));
        assert_eq!(conformed(json!(" True"), json!({ "type": "boolean" })), Ok(json!(true)));
        assert_eq!(conformed(json!(r#"["a", 1]"#), list), Ok(json!(["a", "1"])));
        assert_eq!(conformed(json!("[1]"), json!({ "type": "string" })), Ok(json!("[1]")));
    }

    #[test]
    fn what_does_not_convert_is_refused() {
        for (value, schema) in [
            (json!("5x"), json!({ "type": "integer" })),
            (json!(1.5), json!({ "type": "integer" })),
            (json!(-1), json!({ "type": "integer", "minimum": 0 })),
            (json!("no"), json!({ "type": "boolean" })),
            (json!(8.10), json!({ "type": "string" })),
            (json!("a b"), json!({ "type": "array", "items": { "type": "string" } })),
            (json!([{}]), json!({ "type": "array", "items": { "type": "string" } })),
            (json!("c"), json!({ "type": "string", "enum": ["a", "b"] })),
        ] {
            assert!(conformed(value.clone(), schema).is_err(), "{value}");
        }
    }
}
