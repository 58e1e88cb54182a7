//! Every plugin there is: those embedded in the binary, and those installed in the home.
//!
//! Loading reads descriptions only. It compiles and runs nothing.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use tokio::sync::watch;

use super::manifest::canonical;
use super::{Action, Origin, Plugin, Record, listing};
use crate::error::{Error, ErrorKind, Result};
use crate::home::Home;
use crate::protocol::{Json, to_json};

struct BuiltIn {
    manifest: &'static str,
    actions: &'static str,
    digest: &'static str,
    component: &'static [u8],
}

static BUILT_IN: &[BuiltIn] = include!(concat!(env!("OUT_DIR"), "/built_in.rs"));

/// The daemon's catalog. A call keeps the plugin that it started with, whatever is swapped in.
pub struct Registry {
    current: watch::Sender<Arc<Catalog>>,
    /// Held from a change's checks until it is made.
    pub(super) changing: tokio::sync::Mutex<()>,
}

impl Registry {
    pub fn load(home: &Home) -> Self {
        let mut catalog = Catalog::built_in();
        for entry in std::fs::read_dir(home.installed_plugins()).into_iter().flatten().flatten() {
            if let Some(name) =
                entry.file_name().to_str().and_then(|name| name.strip_suffix(".json"))
            {
                catalog.add(name, Record::load(home, &entry.path()));
            }
        }
        Self { current: watch::Sender::new(Arc::new(catalog)), changing: Default::default() }
    }

    pub fn current(&self) -> Arc<Catalog> {
        self.current.borrow().clone()
    }

    pub fn changes(&self) -> watch::Receiver<Arc<Catalog>> {
        self.current.subscribe()
    }

    /// Puts a user's plugin, or nothing, under `name`, and gives the one that was there.
    pub(super) fn swap(&self, name: &str, plugin: Option<Arc<Plugin>>) -> Option<Arc<Plugin>> {
        let current = self.current();
        let (mut plugins, mut broken) = (current.plugins.clone(), current.broken.clone());
        broken.remove(name);
        let old = plugins.extract_if(.., |own, old| own == name && !old.is_built_in()).next();
        plugins.extend(plugin.map(|plugin| (name.to_owned(), plugin)));
        self.current.send_replace(Arc::new(Catalog { plugins, broken, listing: OnceLock::new() }));
        old.map(|(_, old)| old)
    }
}

#[derive(Default)]
pub struct Catalog {
    plugins: BTreeMap<String, Arc<Plugin>>,
    /// Why each of the others did not load. A broken plugin hides nothing else.
    pub broken: BTreeMap<String, Error>,
    listing: OnceLock<Result<Json>>,
}

impl Catalog {
    pub fn built_in() -> Self {
        let mut catalog = Self::default();
        for BuiltIn { manifest, actions, digest, component } in BUILT_IN {
            catalog.add(
                digest,
                Plugin::new(manifest, actions, (*digest).into(), Origin::Embedded(component)),
            );
        }
        catalog
    }

    pub fn add(&mut self, label: &str, plugin: Result<Plugin>) {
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
        let error = error
            .during(format_args!("the plugin `{label}` did not load"))
            .fix("Install it again, or remove it.");
        tracing::warn!("{}", error.message);
        self.broken.insert(label.into(), error);
    }

    pub fn all(&self) -> impl Iterator<Item = &Arc<Plugin>> {
        self.plugins.values()
    }

    pub fn get(&self, name: &str) -> Option<&Arc<Plugin>> {
        self.plugins.get(&canonical(name))
    }

    /// The plugin behind a tool's name, and the action if the name holds one.
    pub fn find(&self, tool: &str) -> Option<(&Arc<Plugin>, Option<&Action>)> {
        let tool = canonical(tool);
        self.plugins.get(&tool).map(|plugin| (plugin, None)).or_else(|| {
            splits(&tool).find_map(|(plugin, action)| {
                let plugin = self.plugins.get(plugin).filter(|plugin| !plugin.is_built_in())?;
                Some((plugin, Some(plugin.listed_actions().find(|own| own.name == action)?)))
            })
        })
    }

    /// As [`Catalog::find`], with an error that says what there is.
    pub fn resolve(&self, tool: &str) -> Result<(&Arc<Plugin>, Option<&Action>)> {
        self.find(tool).ok_or_else(|| {
            let mut owners = splits(tool).map(|(plugin, _)| plugin).chain([tool]);
            owners.find_map(|plugin| self.broken.get(&canonical(plugin))).cloned().unwrap_or_else(
                || {
                    let names: Vec<_> = self.all().flat_map(|plugin| plugin.tool_names()).collect();
                    ErrorKind::NotFound
                        .because(format_args!("there is no tool {tool:?}"))
                        .fix(format_args!("The tools are {}.", names.join(", ")))
                },
            )
        })
    }

    /// The tools as MCP lists them.
    pub fn listing(&self) -> Result<Json> {
        let list = || {
            let mut plugins: Vec<_> = self.all().collect();
            plugins.sort_by_key(|plugin| !plugin.is_built_in());
            to_json(
                &plugins.into_iter().flat_map(|plugin| listing::tools(plugin)).collect::<Vec<_>>(),
            )
        };
        self.listing.get_or_init(list).clone()
    }
}

/// Each way to read a tool's name as `<plugin>_<action>`.
fn splits(tool: &str) -> impl Iterator<Item = (&str, &str)> {
    tool.match_indices('_').map(|(at, _)| (&tool[..at], &tool[at + 1..]))
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_built_in_plugin_loads() {
        let catalog = super::Catalog::built_in();
        assert_eq!(catalog.plugins.len(), super::BUILT_IN.len(), "{:?}", catalog.broken);
    }
}
