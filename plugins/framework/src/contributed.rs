//! Completes and checks a definition that a user's plugin gives.

use berth_common::definition::{Definition, Rule};
use berth_sdk::{Error, Result, Value, json};
use serde_json::Map;

/// `entry` with the keys that it lacks, from the one of `parents` that it is based on.
pub fn complete(entry: Value, parents: &[Definition]) -> Result<Definition> {
    let mut base = match entry["based_on"].as_str() {
        None => Definition { public_dir: ".".into(), ..Definition::default() },
        Some(name) => {
            parents.iter().find(|parent| parent.name == name).cloned().ok_or_else(|| {
                Error::invalid(format!("it is based on `{name}`, which is no built-in framework"))
            })?
        }
    };
    // With its parent's rules, a child would take over all of the parent's projects.
    (base.detect, base.fallback) = (Vec::new(), false);
    base.label = entry["name"].as_str().unwrap_or_default().into();

    let mut keys: Map<String, Value> = serde_json::from_value(json!(base))?;
    keys.extend(serde_json::from_value::<Map<_, _>>(entry)?);
    let definition = serde_json::from_value(keys.into())?;
    check(&definition)?;
    Ok(definition)
}

/// What the types alone do not rule out.
pub fn check(definition: &Definition) -> Result<()> {
    if definition.detect.contains(&Rule::default()) {
        return Err(Error::invalid("an empty rule in `detect` would match every project"));
    }
    let folders = definition.other_public_dirs.iter().chain(&definition.linked_dirs);
    for folder in folders.chain([&definition.public_dir]) {
        if folder.starts_with('/') || folder.split('/').any(|name| name == "..") {
            return Err(Error::invalid(format!("{folder} is not a folder inside the project")));
        }
    }
    for step in &definition.setup {
        match step.command.first().map(String::as_str) {
            Some("php" | "composer") => {}
            Some("console") if definition.console.is_some() => {}
            _ => {
                return Err(Error::invalid(format!(
                    "the command of the step `{}` must start with `php`, `composer` or, if the \
                     framework has one, `console`",
                    step.label
                )));
            }
        }
    }
    Ok(())
}
