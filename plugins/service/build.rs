//! Gathers `presets/*.yaml` into one JSON array, so that a new preset needs no edit in code and
//! the component needs no YAML parser.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

use serde_json::{Map, Value};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=presets");
    let mut files = fs::read_dir("presets")?
        .map(|entry| entry.map(|entry| entry.path()))
        .collect::<Result<Vec<_>, _>>()?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "yaml"));
    files.sort();

    let mut presets = Vec::new();
    for file in files {
        let mut preset: Map<String, Value> = serde_saphyr::from_str(&fs::read_to_string(&file)?)
            .map_err(|error| format!("{}: {error}", file.display()))?;
        preset.insert("name".into(), file.file_stem().and_then(|stem| stem.to_str()).into());
        presets.push(preset);
    }
    let output = Path::new(&env::var("OUT_DIR")?).join("presets.json");
    Ok(fs::write(output, serde_json::to_string(&presets)?)?)
}
