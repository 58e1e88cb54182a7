//! The services that can be started, each described by a file in `presets/` or by a user's plugin.

use std::collections::BTreeMap;

use berth_common::connection::{Family, service_host};
use berth_common::contribution;
use berth_sdk::container::{Mount, Port, Scope, Spec};
use berth_sdk::{Error, Result, Value, context};
use serde::Deserialize;

const PASSWORD: &str = "{{password}}";

/// How to run one service's image.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Preset {
    /// Lower-case letters, digits and `-`. A built-in preset has its file's name.
    pub name: String,
    pub description: String,
    pub family: Family,
    pub image: String,
    /// The port inside the container.
    pub port: u16,
    /// Where the search for a free port on loopback starts. It is not the usual port, which a
    /// server of the user's own may want back.
    host_port: u16,
    /// The folder that is kept in a volume.
    data_dir: String,
    /// The account that has the password in `environment`.
    pub admin: String,
    /// `{{password}}` in a value stands for the admin's password.
    environment: BTreeMap<String, String>,
    /// Replaces the image's command.
    #[serde(default)]
    command: Vec<String>,
    /// Seconds that the server gets to save its data before it is killed.
    pub stop_timeout: u32,
}

/// `[plugins.service]` in the user's `config.toml`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    images: BTreeMap<String, String>,
}

/// Every preset, the built-in ones first, with the images that the user chose.
pub(crate) struct Catalog {
    pub presets: Vec<Preset>,
    /// What went wrong with plugins' contributions.
    pub problems: Vec<String>,
}

impl Catalog {
    pub fn load() -> Result<Self> {
        let mut presets = Preset::built_in()?;
        let problems = contribution::gather("presets", |_, entry| add(&mut presets, entry));
        let mut catalog = Self { presets, problems };
        for (name, image) in context::settings::<Settings>()?.images {
            match catalog.position(&name) {
                Ok(index) => catalog.presets[index].image = image,
                // It may be the name of a preset that failed to load.
                Err(_) if !catalog.problems.is_empty() => {}
                Err(error) => {
                    let file = context::host().config_file;
                    return Err(error.context(format!("[plugins.service] in {file}")));
                }
            }
        }
        Ok(catalog)
    }

    fn position(&self, name: &str) -> Result<usize> {
        let names = || self.presets.iter().map(|preset| preset.name.as_str());
        let position = names().position(|known| known == name);
        position.ok_or_else(|| contribution::unknown("service", name, names(), &self.problems))
    }
}

impl Preset {
    pub fn named(name: &str) -> Result<Self> {
        let mut catalog = Catalog::load()?;
        let index = catalog.position(name)?;
        Ok(catalog.presets.swap_remove(index))
    }

    fn built_in() -> Result<Vec<Self>> {
        Ok(serde_json::from_str(include_str!(concat!(env!("OUT_DIR"), "/presets.json")))?)
    }

    pub fn hostname(&self) -> String {
        service_host(&self.name)
    }

    pub fn spec(&self, password: &str) -> Spec {
        let environment = self.environment.iter();
        Spec {
            command: self.command.clone(),
            environment: environment
                .map(|(name, value)| (name.clone(), value.replace(PASSWORD, password)))
                .collect(),
            mounts: vec![Mount::volume(&self.name, &self.data_dir)],
            ports: vec![Port { container: self.port, host: self.host_port }],
            hostname: Some(self.hostname()),
            ..Spec::new(&self.name, &self.image, Scope::Shared)
        }
    }
}

fn add(presets: &mut Vec<Preset>, entry: Value) -> Result<()> {
    let preset: Preset = serde_json::from_value(entry)?;
    // `db set` takes `sqlite` in place of a service.
    if preset.name == "sqlite" || presets.iter().any(|known| known.name == preset.name) {
        return Err(Error::conflict("there is a service of that name already"));
    }
    if !preset.environment.values().any(|value| value.contains(PASSWORD)) {
        return Err(Error::invalid(format!("no value in `environment` holds {PASSWORD}")));
    }
    presets.push(preset);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_preset_is_valid_and_keeps_its_password_out_of_the_arguments() {
        let presets = Preset::built_in().unwrap();
        assert!(presets.len() >= 4);
        for preset in presets {
            let spec = preset.spec("hunter2");
            assert!(spec.environment.iter().any(|(_, value)| value == "hunter2"), "{preset:?}");
            assert!(!spec.command.concat().contains("hunter2"), "{preset:?}");
            // Podman has no default registry, and a moving tag would outgrow the data's format.
            assert!(preset.image.contains('/') && preset.image.contains(':'), "{preset:?}");
        }
    }
}
