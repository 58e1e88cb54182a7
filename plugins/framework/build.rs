//! Gathers `definitions/*.yaml` into one JSON array, so that no call parses YAML for them.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::Path;
use std::{env, fs};

use serde_json::{Map, Value};

type Definitions = BTreeMap<String, Map<String, Value>>;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=definitions");
    let written = read(Path::new("definitions"))?;
    let complete: Vec<_> =
        written.values().map(|own| inherit(own, &written)).collect::<Result<_, _>>()?;
    let target = Path::new(&env::var("OUT_DIR")?).join("definitions.json");
    Ok(fs::write(target, serde_json::to_string(&complete)?)?)
}

fn read(folder: &Path) -> Result<Definitions, Box<dyn Error>> {
    let mut definitions = Definitions::new();
    for entry in fs::read_dir(folder)? {
        let file = entry?.file_name().to_string_lossy().into_owned();
        let Some(name) = file.strip_suffix(".yaml") else { continue };
        let definition: Map<String, Value> =
            serde_saphyr::from_str(&fs::read_to_string(folder.join(&file))?)
                .map_err(|error| format!("{file}: {error}"))?;
        if definition.get("name").and_then(Value::as_str) != Some(name) {
            return Err(format!("{file} must have `name: {name}`").into());
        }
        definitions.insert(name.into(), definition);
    }
    Ok(definitions)
}

fn inherit(own: &Map<String, Value>, all: &Definitions) -> Result<Map<String, Value>, String> {
    let Some(parent) = own.get("based_on") else { return Ok(own.clone()) };
    let mut complete = parent
        .as_str()
        .and_then(|name| all.get(name))
        .filter(|parent| !parent.contains_key("based_on"))
        .ok_or_else(|| format!("`based_on: {parent}` must name a definition that has no parent"))?
        .clone();
    complete.extend(own.clone());
    Ok(complete)
}
