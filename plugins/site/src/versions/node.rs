//! The Node version that a project asks for, spelled as the official image's tags are.

use berth_common::json_file;
use berth_common::project_file::ProjectFile;
use berth_sdk::{Result, Value};

use super::Hint;
use super::constraint::{Constraint, Series};

/// The newest release with long-term support, whichever that is by now.
const LTS: &str = "lts";
/// The lines with long-term support, newest first.
const LINES: [(&str, &str); 9] = [
    ("lithium", "26"),
    ("krypton", "24"),
    ("jod", "22"),
    ("iron", "20"),
    ("hydrogen", "18"),
    ("gallium", "16"),
    ("fermium", "14"),
    ("erbium", "12"),
    ("dubnium", "10"),
];

/// Nothing if the project has no use for Node. A hint that cannot be met is noted: it is no reason
/// not to serve the site.
pub fn version(file: &ProjectFile, notes: &mut Vec<String>) -> Result<Option<String>> {
    let files = [".nvmrc", ".node-version"];
    let hint = match Hint::pinned(file.source, file.node_version.as_deref(), &files)? {
        Some(hint) => hint,
        None => match json_file::read::<Value>("package.json")? {
            Some(package) => {
                Hint::new("package.json", package["engines"]["node"].as_str().unwrap_or(LTS))
            }
            None => return Ok(None),
        },
    };
    let version = resolve(&hint.text);
    if version.is_none() {
        notes.push(format!("No Node version fits {hint}. Set `node_version` in {}.", file.source));
    }
    Ok(version)
}

fn resolve(text: &str) -> Option<String> {
    let text = text.trim().to_lowercase();
    let numbers = text.trim_start_matches('v').trim_end_matches(".x");
    if numbers.split('.').all(|part| part.parse::<u16>().is_ok()) {
        return Some(numbers.into());
    }
    let version = match text.trim_start_matches("lts/") {
        "*" | "lts" => LTS,
        "node" | "stable" | "latest" | "current" => "current",
        other => {
            let constraint = Constraint::parse(other);
            let allows = |major: &str| {
                constraint
                    .as_ref()
                    .zip(Series::parse(major))
                    .is_some_and(|(constraint, series)| constraint.allows(&series))
            };
            // A range with no upper end allows versions that do not exist yet.
            if allows("999") && allows(LINES[0].1) {
                LTS
            } else {
                LINES.iter().find(|(codename, major)| *codename == other || allows(major))?.1
            }
        }
    };
    Some(version.into())
}

#[cfg(test)]
mod tests {
    #[test]
    fn aliases_pins_and_ranges_become_tags() {
        for (text, version) in [
            ("lts/jod", Some("22")),
            ("lts/Iron", Some("20")),
            ("lts/*", Some("lts")),
            ("node", Some("current")),
            ("v20.11.1", Some("20.11.1")),
            ("21.x", Some("21")),
            (">=18", Some("lts")),
            ("^18.19 || ^20.9", Some("20")),
            ("lts/unobtainium", None),
            ("<4", None),
        ] {
            assert_eq!(super::resolve(text).as_deref(), version, "{text}");
        }
    }
}
