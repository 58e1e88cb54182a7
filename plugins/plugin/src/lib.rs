//! The `plugin` tool: writing, installing and removing users' plugins.

mod edits;
mod guide;
mod scaffold;

use berth_sdk::plugins::{self, Info, State};
use berth_sdk::{Error, Project, Result, Value, action, context, fs, json};
use serde_json::Map;

const MANIFEST: &str = "plugin.toml";

/// Build and install or upgrade the plugin in the folder `path`.
///
/// The old version keeps working unless the new one passes every check. Over MCP, building takes a
/// person's consent.
#[action(write)]
fn install(
    folder: &Project,
    /// Files to write there first: {relative path: whole text}.
    files: Option<Map<String, Value>>,
) -> Result<Value> {
    if !fs::exists(MANIFEST)? {
        return Err(Error::not_found(format!("{} has no {MANIFEST}", folder.root))
            .fix("Give the plugin's own folder as `path`, or make one with `plugin new`."));
    }
    // What is built must be what this call wrote.
    context::lock(&format!("plugin:{}", folder.root))?;
    let edits = edits::write(&files.unwrap_or_default())?;
    match plugins::install(".") {
        Ok(plugin) => Ok(merge(describe(&plugin), edits)),
        Err(error) => {
            let details = serde_json::from_str(error.details.as_deref().unwrap_or("{}"))?;
            Err(error.details(&merge(details, edits)))
        }
    }
}

/// The user's and this project's plugins, with each one's state.
#[action(read)]
fn list() -> Result<Value> {
    let row = |plugin: &Info| {
        let (state, note) = state(plugin);
        let mut row = json!({ "name": plugin.name, "state": state, "tools": plugin.tools });
        row["note"] = note.unwrap_or_else(|| plugin.description.clone()).into();
        row
    };
    let plugins = plugins::all()?;
    Ok(
        json!({ "plugins": plugins.iter().filter(|plugin| !plugin.built_in).map(row).collect::<Value>() }),
    )
}

/// A plugin's tools, grants, state, source and skill.
#[action(read)]
fn info(
    /// The plugin's name.
    #[positional]
    name: String,
) -> Result<Value> {
    let plugin = find(&name)?;
    let mut info = describe(&plugin);
    info["description"] = plugin.description.into();
    if let Some(skill) = plugin.skill {
        info["skill"] = skill.into();
    }
    Ok(info)
}

/// Uninstall a plugin. Its source, store and data are kept.
#[action(destructive)]
fn remove(
    /// The plugin's name.
    #[positional]
    name: String,
) -> Result<Value> {
    let Info { name, source, source_exists, .. } = find(&name)?;
    if let Some(source) = source.filter(|_| !source_exists) {
        context::confirm(&format!(
            "Remove the only copy of the plugin `{name}`? Its source, {source}, is gone."
        ))?;
    }
    plugins::remove(&name)?;
    Ok(json!({ "removed": name, "kept": "its store and data, for when it is installed again" }))
}

/// People write `slow-queries`, which Berth reads as `slow_queries`.
fn normalize(name: &str) -> String {
    name.replace('-', "_")
}

fn find(name: &str) -> Result<Info> {
    let name = normalize(name);
    plugins::all()?.into_iter().find(|plugin| plugin.name == name).ok_or_else(|| {
        Error::not_found(format!("there is no plugin called `{name}`"))
            .fix("`plugin list` names them.")
    })
}

/// A word for the state, and what there is to add.
fn state(plugin: &Info) -> (&'static str, Option<String>) {
    match &plugin.state {
        State::Ready => ("ready", None),
        State::Waiting(id) => (
            "waiting",
            Some(format!("It runs once the user allows it: `berth allow {id}` in a terminal.")),
        ),
        State::Broken(reason) => ("broken", Some(reason.clone())),
    }
}

fn describe(plugin: &Info) -> Value {
    let (state, note) = state(plugin);
    let all = [
        ("name", json!(plugin.name)),
        ("state", json!(state)),
        ("note", json!(note)),
        ("tools", json!(plugin.tools)),
        ("grants", plugin.grants.iter().map(|words| json!({ "may": words })).collect()),
        ("source", json!(plugin.source)),
        ("project", json!(plugin.project)),
    ];
    all.into_iter().filter(|(_, value)| !value.is_null()).collect()
}

fn merge(mut result: Value, more: Map<String, Value>) -> Value {
    for (key, value) in more {
        result[key] = value;
    }
    result
}

berth_sdk::plugin!(guide::guide, scaffold::new, install, list, info, remove);
