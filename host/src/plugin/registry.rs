//! Every plugin there is: those embedded in the binary, and those installed in the home.
//!
//! Loading reads descriptions only. It compiles and runs nothing.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::manifest::check_identifier;
use super::{Action, Manifest, Plugin, help, schema};
use crate::error::{Context, Error, ErrorKind, Result};
use crate::home::Home;
use crate::protocol::{Json, to_json};
use crate::util::digest;

struct BuiltIn {
    manifest: &'static str,
    actions: &'static str,
    digest: &'static str,
    component: &'static [u8],
}

static BUILT_IN: &[BuiltIn] = include!(concat!(env!("OUT_DIR"), "/built_in.rs"));

#[derive(Default)]
pub struct Registry {
    plugins: BTreeMap<String, Arc<Plugin>>,
    /// Why each of the others did not load. A broken plugin hides nothing else.
    broken: BTreeMap<String, Error>,
    listing: OnceLock<Result<Json>>,
}

impl Registry {
    pub fn load(home: &Home) -> Self {
        let mut registry = Self::default();
        for built_in in BUILT_IN {
            let component = Cow::Borrowed(built_in.component);
            let plugin =
                assemble(built_in.manifest, built_in.actions, component, built_in.digest.into());
            registry.add(built_in.digest, plugin);
        }
        for entry in fs::read_dir(home.installed_plugins()).into_iter().flatten().flatten() {
            registry.add(&entry.file_name().to_string_lossy(), installed(&entry.path()));
        }
        registry
    }

    fn add(&mut self, label: &str, plugin: Result<Plugin>) {
        let error = match plugin {
            Ok(plugin) if !self.plugins.contains_key(plugin.name()) => {
                self.plugins.insert(plugin.name().into(), Arc::new(plugin));
                return;
            }
            Ok(plugin) => {
                ErrorKind::Conflict.because(format_args!("the name `{}` is taken", plugin.name()))
            }
            Err(error) => error,
        };
        let error = Error {
            message: format!("the plugin `{label}` did not load: {}", error.message),
            ..error
        };
        tracing::warn!("{}", error.message);
        self.broken.insert(label.into(), error);
    }

    pub fn all(&self) -> impl Iterator<Item = &Arc<Plugin>> + Clone {
        self.plugins.values()
    }

    pub fn get(&self, name: &str) -> Result<&Arc<Plugin>> {
        self.plugins.get(name).ok_or_else(|| {
            self.broken.get(name).cloned().unwrap_or_else(|| {
                let names: Vec<_> = self.plugins.keys().map(String::as_str).collect();
                ErrorKind::NotFound
                    .because(format_args!("there is no tool {name:?}"))
                    .fix(format_args!("The tools are {}.", names.join(", ")))
            })
        })
    }

    /// The tools as MCP lists them.
    pub fn listing(&self) -> Result<Json> {
        let list = || to_json(&self.all().map(|plugin| schema::tool(plugin)).collect::<Vec<_>>());
        self.listing.get_or_init(list).clone()
    }
}

/// A folder with `plugin.toml`, the component `plugin.wasm`, and its description `actions.json`.
fn installed(folder: &Path) -> Result<Plugin> {
    let text = |name: &str| fs::read_to_string(folder.join(name)).context(name);
    let component = fs::read(folder.join("plugin.wasm")).context("plugin.wasm")?;
    let digest = digest(&component);
    assemble(&text("plugin.toml")?, &text("actions.json")?, component.into(), digest)
}

fn assemble(
    manifest: &str,
    actions: &str,
    component: Cow<'static, [u8]>,
    digest: String,
) -> Result<Plugin> {
    let actions: Vec<Action> = serde_json::from_str(actions)?;
    for (index, action) in actions.iter().enumerate() {
        check_identifier("action", &action.name)?;
        if action.name == help::ACTION
            || actions[..index].iter().any(|other| other.name == action.name)
        {
            return Err(ErrorKind::Invalid
                .because(format_args!("the action name `{}` is taken", action.name)));
        }
        action.properties.keys().try_for_each(|name| check_identifier("argument", name))?;
    }
    schema::check_flat(&actions)?;
    let built_in = matches!(component, Cow::Borrowed(_));
    Ok(Plugin {
        manifest: Manifest::parse(manifest)?,
        actions,
        component,
        digest,
        built_in,
        prepared: Default::default(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_built_in_plugin_loads() {
        for built_in in BUILT_IN {
            let plugin =
                assemble(built_in.manifest, built_in.actions, Cow::Borrowed(&[]), String::new());
            assert!(!plugin.map_err(|error| error.message).unwrap().actions.is_empty());
        }
    }
}
