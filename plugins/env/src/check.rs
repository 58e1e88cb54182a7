//! Compares the keys of the env files with the example's.

use std::collections::BTreeSet;

use berth_common::definition::env::{Env, Format};
use berth_sdk::fs::{self, Kind};
use berth_sdk::{Error, Project, Result, Value, action, json};

use crate::document::Document;
use crate::overrides;
use crate::settings::Settings;

const MOST_ROWS: usize = 150;
/// Endings of files that are named like env files, but that no app loads as one.
const OTHER_FILES: [&str; 10] = [
    ".example",
    ".sample",
    ".dist",
    ".php",
    ".bak",
    ".backup",
    ".old",
    ".encrypted",
    ".vault",
    ".before_lerd",
];

/// Compare the env files' keys with the example's.
#[action(read)]
pub fn check(project: &Project) -> Result<Value> {
    let settings = Settings::current(&project.root)?;
    let env = &settings.env;
    let example = env.example_file.as_ref().map(|name| settings.syntax().open(name)).transpose()?;
    let example = example.filter(|example| example.saved.is_some()).ok_or_else(|| {
        let name = env.example_file.as_deref().unwrap_or("example file");
        Error::not_found(format!("the project has no {name} to compare with"))
            .fix("`env get` with no key lists the keys that are set.")
    })?;
    let expected = names(&example)?;
    // The app reads such an example too, so no key of it can be missing.
    let inherited = env.fallback_files.contains(&example.name);
    let written = written_by_setup(env);

    let mut warnings = settings.warnings()?;
    let mut documents = vec![settings.main().clone()];
    for name in siblings(env)? {
        let sibling = settings.syntax().open(&name)?;
        warnings.extend(sibling.warnings());
        documents.push(sibling);
    }
    let mut rows = Vec::new();
    for document in &documents {
        let mut add = |key: &str, problem| {
            rows.push(json!({ "key": key, "file": document.name, "problem": problem }))
        };
        let present = names(document)?;
        for key in expected.difference(&present).filter(|_| !inherited) {
            add(key, "missing");
        }
        for key in present.difference(&expected).filter(|key| !written.contains(key)) {
            add(key, "not in the example");
        }
        let mut seen = BTreeSet::new();
        let keys = document.keys()?.into_iter().map(|(key, _)| key);
        for key in keys.filter(|key| !seen.insert(key.clone())).collect::<BTreeSet<_>>() {
            add(&key, "set more than once");
        }
    }
    if settings.main().saved.is_none() && !inherited {
        warnings.push(format!("{} does not exist. `env setup` makes it.", env.file));
    }
    let count = rows.len();
    if count > MOST_ROWS {
        rows.truncate(MOST_ROWS);
        warnings
            .push(format!("Only the first {MOST_ROWS} are listed. Correct them, and check again."));
    }
    let result = json!({ "in_sync": count == 0, "out_of_sync_count": count, "example": example.name, "keys": rows });
    Ok(crate::with_lists(result, [("warnings", warnings)]))
}

fn names(document: &Document) -> Result<BTreeSet<String>> {
    Ok(document.keys()?.into_iter().map(|(key, _)| key).collect())
}

/// Files such as `.env.testing`, which the app loads in place of the main one.
fn siblings(env: &Env) -> Result<Vec<String>> {
    if env.format != Format::Dotenv || !env.fallback_files.is_empty() {
        return Ok(Vec::new());
    }
    let files = fs::glob(".", &format!("{}.*", env.file))?;
    let names =
        files.into_iter().filter(|file| file.metadata.kind == Kind::File).map(|file| file.path);
    let loaded = |name: &String| {
        !overrides::FILES.contains(&name.as_str())
            && !OTHER_FILES.iter().any(|ending| name.ends_with(ending))
    };
    Ok(names.filter(loaded).collect())
}

fn written_by_setup(env: &Env) -> BTreeSet<&String> {
    let services = env.services.values().flat_map(|service| &service.vars);
    let sqlite = env.sqlite.iter().flat_map(|sqlite| &sqlite.vars);
    let vars = env.vars.iter().chain(services).chain(sqlite).map(|var| &var.key);
    vars.chain(&env.url_key).chain(env.key_generation.iter().map(|key| &key.env_key)).collect()
}
