//! Writes a plugin's files for a client that has no way to.

use berth_sdk::{Error, Place, Result, Value, context, fs, json};
use serde_json::Map;

/// Writes each file that differs, once all are known to be readable and what they replace is
/// safe. Says what was done.
pub fn write(files: &Map<String, Value>) -> Result<Map<String, Value>> {
    let mut changes = Vec::new();
    for (file, text) in files {
        let text = text.as_str().ok_or_else(|| {
            Error::invalid(format!("`files` has no text for {file}"))
                .fix("Give each file's whole text as a string.")
        })?;
        let before = fs::read(file)?;
        if before.as_deref() != Some(text.as_bytes()) {
            changes.push((file, text, before));
        }
    }

    let mut report = Map::new();
    let unique = hex::encode(context::random(4));
    let copies = format!("replaced/{}-{unique}", context::now());
    for (file, _, before) in &changes {
        let Some(before) = before else { continue };
        fs::write(Place::Data(format!("{copies}/{file}")), before)?;
        let folder = fs::locate(Place::Data(copies.clone()))?;
        report.insert("copies_of_replaced_files".into(), folder.into());
    }
    let mut written = Vec::new();
    for (file, text, _) in changes {
        fs::write(file, text).map_err(|error| error.details(&report))?;
        written.push(file);
        report.insert("written".into(), json!(written));
    }
    Ok(report)
}
