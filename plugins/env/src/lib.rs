//! The `env` tool: an app's settings, in dotenv and PHP files.

mod check;
mod database;
mod document;
mod dotenv;
mod overrides;
mod php;
#[cfg(test)]
mod samples;
mod setting;
mod settings;
mod setup;
mod template;
mod text;
mod url;

use std::collections::BTreeSet;

use berth_common::connection::Database;
use berth_sdk::{Error, Project, Result, Value, action, context, json};

use crate::document::Document;
use crate::php::Typing;
use crate::settings::Settings;

/// Leaves room in a result for what goes with the list.
const KEY_LIST_BYTES: usize = 16 * 1024;

/// A key's value as the app reads it; without `key`, the keys' names.
#[action(read)]
fn get(
    project: &Project,
    /// Dotted within PHP arrays.
    #[positional]
    key: Option<String>,
) -> Result<Value> {
    let settings = Settings::current(&project.root)?;
    let file = &settings.env.file;
    if !settings.exist() {
        return Err(Error::not_found(format!("{file} does not exist"))
            .fix("Run `env setup`, or `env set`."));
    }
    let Some(key) = key else { return list(&settings) };
    let (setting, document) = settings.get(&key)?.ok_or_else(|| {
        Error::not_found(format!("{key} is not set in {file}"))
            .fix("`env get` with no key lists the keys, and `env set` adds one.")
    })?;
    let value = match &setting.value {
        setting::Value::Text(text) => json!(text),
        setting::Value::Boolean(boolean) => json!(boolean),
        setting::Value::Null => Value::Null,
        setting::Value::Unknown(reason) => {
            return Err(settings::unknown(&key, reason, &setting, document));
        }
    };
    let mut warnings = settings.warnings()?;
    if let Some(lines) = repeats(document, &key)? {
        warnings.push(format!(
            "{key} is set more than once, on lines {lines}. The app uses line {}.",
            setting.line
        ));
    }
    if !setting.unset.is_empty() {
        let names = setting.unset.join(", ");
        warnings.push(format!("The value is another if PHP's environment sets {names}."));
    }
    let result = json!({ "value": value, "file": document.name, "line": setting.line });
    Ok(with_lists(result, [("warnings", warnings)]))
}

fn list(settings: &Settings) -> Result<Value> {
    let mut names = BTreeSet::new();
    for document in settings.documents() {
        names.extend(document.keys()?.into_iter().map(|(key, _)| key));
    }
    let mut bytes = 0;
    let fits = |name: &&String| {
        bytes += name.len() + "\"\",".len();
        bytes <= KEY_LIST_BYTES
    };
    let keys: Vec<_> = names.iter().take_while(fits).collect();
    let mut warnings = settings.warnings()?;
    if keys.len() < names.len() {
        warnings
            .push(format!("{} more keys are left out; see the file.", names.len() - keys.len()));
    }
    Ok(with_lists(json!({ "keys": keys, "file": settings.env.file }), [("warnings", warnings)]))
}

/// Set a key, and leave the rest of the file as it is.
///
/// The value is quoted so that the app reads back exactly these characters. In a PHP file `true`,
/// `false` and `null` are written as PHP's own, unless the key holds a string.
#[action(write)]
fn set(
    project: &Project,
    /// Dotted within PHP arrays.
    #[positional]
    key: String,
    /// Plain text, without quotes.
    #[positional]
    value: String,
    /// In PHP files, write `true` or `5` as a string.
    string: bool,
) -> Result<Value> {
    lock(project)?;
    let mut settings = Settings::current(&project.root)?;
    settings.seed()?;
    let document =
        settings.set(&key, &value, if string { Typing::String } else { Typing::Inferred })?;
    let result = json!({ "changed": document.changed, "key": key, "file": document.name });
    let repeated = repeats(document, &key)?.map(|lines| {
        format!("{key} is set more than once, on lines {lines}. All have the new value.")
    });
    let mut warnings = settings.warnings()?;
    warnings.extend(repeated);
    let saved = settings.save()?;
    Ok(with_lists(
        result,
        [("created", saved.created), ("backups", saved.backups), ("warnings", warnings)],
    ))
}

/// The database that the app's settings name, with its password.
#[action(read, name = "database")]
fn connection(project: &Project) -> Result<Value> {
    let settings = Settings::current(&project.root)?;
    let database = database::read(&settings)?.filter(
        |database| !matches!(database, Database::Server(account) if account.database.is_empty()),
    );
    Ok(with_lists(json!({ "database": database }), [("warnings", settings.warnings()?)]))
}

/// The lines that set `key`, if there are several.
fn repeats(document: &Document, key: &str) -> Result<Option<String>> {
    let lines: Vec<_> = document.lines(key)?.iter().map(usize::to_string).collect();
    Ok((lines.len() > 1).then(|| lines.join(", ")))
}

fn lock(project: &Project) -> Result<()> {
    context::lock(&format!("site:{}", project.name.as_ref().unwrap_or(&project.root)))
}

/// Adds to a result those of `lists` that are not empty.
fn with_lists<const N: usize>(mut result: Value, lists: [(&str, Vec<String>); N]) -> Value {
    for (name, list) in lists.into_iter().filter(|(_, list)| !list.is_empty()) {
        result[name] = json!(list);
    }
    result
}

berth_sdk::plugin!(setup::setup, check::check, overrides::edit, get, set, connection);
