//! The user's `config.toml`. It is read whenever it is needed, so an edit takes no restart.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::error::{Context, ErrorKind, Result};
use crate::home::Home;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// Kinds of consent that are given without asking.
    pub allow: Vec<String>,
    /// `docker`, `podman`, `none`, or the address of an engine's socket.
    pub engine: Option<String>,
    /// The network that image builds use, in place of the engine's default.
    pub build_network: Option<String>,
    /// Reach containers' sockets through the runner, as on macOS. Read when the daemon starts.
    pub tunnel_sockets: bool,
    /// The edge's port; 0 for any that is free.
    pub http_port: Option<u16>,
    /// A plugin call's CPU budget.
    pub cpu_seconds: Option<u64>,
    /// Values that plugins may be granted by name.
    pub secrets: BTreeMap<String, String>,
    /// Each plugin's own settings.
    pub plugins: BTreeMap<String, toml::Table>,
}

impl Config {
    pub fn load(home: &Home) -> Result<Self> {
        let file = home.config_file();
        match std::fs::read_to_string(&file).context(format_args!("reading {}", file.display())) {
            Ok(text) => toml::from_str(&text).map_err(|error| {
                // The error's own text quotes the line, which may hold a secret.
                let before =
                    error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
                let line = before.matches('\n').count() + 1;
                ErrorKind::Invalid
                    .because(format_args!("{}, line {line}: {}", file.display(), error.message()))
                    .fix("Correct that line; no restart is needed.")
            }),
            Err(error) if error.kind == ErrorKind::NotFound => Ok(Self::default()),
            Err(error) => Err(error),
        }
    }
}
