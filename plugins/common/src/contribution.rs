//! What users' plugins add to a built-in tool's own data. A fault in one hides nothing else.

use berth_sdk::{Error, Result, Value, json, tools};

const LONGEST_NAME: usize = 40;

/// Offers `accept` each entry, with its plugin's name, of the lists called `point` that the
/// providers of that extension point give. Returns what went wrong, a line each.
pub fn gather(point: &str, accept: impl FnMut(&str, Value) -> Result<()>) -> Vec<String> {
    sift(point, tools::gather(point, json!({})), accept)
}

/// A line for a result's `problems`.
pub fn problem(plugin: &str, error: &Error) -> String {
    let fix = error.fix.as_ref().map(|fix| format!(" ({fix})")).unwrap_or_default();
    format!("The plugin `{plugin}`: {}{fix}", error.message)
}

/// `result`, with its `problems` if there are any.
pub fn with_problems(mut result: Value, problems: &[String]) -> Value {
    if !problems.is_empty() {
        result["problems"] = json!(problems);
    }
    result
}

/// The error for a name that is unknown, perhaps because of one of `problems`.
pub fn unknown<'a>(
    kind: &str,
    name: &str,
    known: impl Iterator<Item = &'a str>,
    problems: &[String],
) -> Error {
    let error = Error::not_found(format!("there is no {kind} called `{name}`"))
        .fix(format!("Use one of: {}.", known.collect::<Vec<_>>().join(", ")));
    if problems.is_empty() { error } else { error.details(&with_problems(json!({}), problems)) }
}

fn sift(
    point: &str,
    answers: Vec<(String, Result<Value>)>,
    mut accept: impl FnMut(&str, Value) -> Result<()>,
) -> Vec<String> {
    let mut problems = Vec::new();
    for (plugin, answer) in answers {
        let entries = answer.and_then(|mut answer| match answer.get_mut(point).map(Value::take) {
            Some(Value::Array(entries)) => Ok(entries),
            _ => Err(Error::invalid(format!("its answer has no list called `{point}`"))),
        });
        let errors = match entries {
            Ok(entries) => entries
                .into_iter()
                .filter_map(|entry| {
                    let name = name_of(&entry);
                    let accepted = name.and_then(|name| {
                        accept(&plugin, entry).map_err(|error| error.context(format!("`{name}`")))
                    });
                    accepted.err()
                })
                .collect(),
            Err(error) => vec![error],
        };
        problems.extend(errors.iter().map(|error| problem(&plugin, error)));
    }
    problems
}

/// A name may become part of a host's, a container's and a volume's.
fn name_of(entry: &Value) -> Result<String> {
    let is_plain = |name: &&str| {
        name.len() <= LONGEST_NAME
            && name.starts_with(|first: char| first.is_ascii_lowercase())
            && !name.ends_with('-')
            && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
    };
    entry["name"].as_str().filter(is_plain).map(Into::into).ok_or_else(|| {
        Error::invalid(format!(
            "the name {} must be at most {LONGEST_NAME} lower-case letters, digits and inner `-`, \
             starting with a letter",
            entry["name"]
        ))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fault_costs_only_its_own_entry() {
        let mixed = json!([{ "name": "../up" }, 7, { "name": "taken" }, { "name": "fine-2" }]);
        let answers = vec![
            ("crashes".into(), Err(Error::failed("it panicked"))),
            ("shapeless".into(), Ok(json!({ "things": "none" }))),
            ("mixed".into(), Ok(json!({ "things": mixed }))),
        ];
        let mut accepted = Vec::new();
        let problems = sift("things", answers, |plugin, entry| {
            if entry["name"] == "taken" {
                return Err(Error::conflict("in use"));
            }
            accepted.push(format!("{plugin} {}", entry["name"]));
            Ok(())
        });
        assert_eq!(accepted, ["mixed \"fine-2\""]);
        let causes = ["`crashes`: it panicked", "no list", "../up", "name null", "`taken`: in use"];
        assert_eq!(problems.len(), causes.len());
        for (problem, cause) in problems.iter().zip(causes) {
            assert!(problem.contains(cause), "{problem}");
        }
    }
}
