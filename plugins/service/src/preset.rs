//! The services that can be started, each described by a file in `presets/`.

use std::collections::BTreeMap;

use berth_common::connection::{Family, service_host};
use berth_sdk::container::{Mount, Port, Scope, Spec};
use berth_sdk::{Error, Result, context};
use serde::Deserialize;

/// How to run one service's image.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Preset {
    /// The file's name.
    pub name: String,
    pub description: String,
    pub family: Family,
    pub image: String,
    /// The port inside the container.
    pub port: u16,
    /// Where the search for a free port on loopback starts. It is not the usual port, which a
    /// server of the user's own may want back.
    host_port: u16,
    data_dir: String,
    /// The account that has the password in `environment`.
    pub admin: String,
    /// `{{password}}` in a value stands for the admin's password.
    environment: BTreeMap<String, String>,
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

impl Preset {
    /// Every preset, with the images that the user chose.
    pub fn all() -> Result<Vec<Self>> {
        let mut presets = Self::built_in()?;
        for (name, image) in context::settings::<Settings>()?.images {
            let index = position(&presets, &name).map_err(|error| {
                error.context(format!("[plugins.service] in {}", context::host().config_file))
            })?;
            presets[index].image = image;
        }
        Ok(presets)
    }

    pub fn named(name: &str) -> Result<Self> {
        let mut presets = Self::all()?;
        Ok(presets.swap_remove(position(&presets, name)?))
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
                .map(|(name, value)| (name.clone(), value.replace("{{password}}", password)))
                .collect(),
            mounts: vec![Mount::volume(&self.name, &self.data_dir)],
            ports: vec![Port { container: self.port, host: self.host_port }],
            hostname: Some(self.hostname()),
            ..Spec::new(&self.name, &self.image, Scope::Shared)
        }
    }
}

fn position(presets: &[Preset], name: &str) -> Result<usize> {
    presets.iter().position(|preset| preset.name == name).ok_or_else(|| {
        let names: Vec<&str> = presets.iter().map(|preset| preset.name.as_str()).collect();
        Error::not_found(format!("there is no service called `{name}`"))
            .fix(format!("Use one of: {}.", names.join(", ")))
    })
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
