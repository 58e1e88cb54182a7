//! A project's JSON files, such as `composer.json` and `package.json`.

use berth_sdk::{Error, Result, fs};
use serde::de::DeserializeOwned;

/// What the file at `path` in the call's project holds, or nothing if it does not exist.
pub fn read<T: DeserializeOwned>(path: &str) -> Result<Option<T>> {
    let Some(text) = fs::read_text(path)? else { return Ok(None) };
    serde_json::from_str(text.trim_start_matches('\u{feff}')).map(Some).map_err(|error| {
        Error::invalid(format!("{path} is malformed: {error}"))
            .fix(format!("Correct line {} of {path}.", error.line().max(1)))
    })
}
