//! Builds `plugin.js` with jco.

use std::path::Path;
use std::process::Command;

use crate::error::Result;

/// The version that the SDK is tested with.
const INSTALL: &str = "npm install --global @bytecodealliance/jco@1.42.0";

pub fn build(folder: &Path, output: &Path) -> Result<()> {
    let mut tool = Command::new("jco");
    tool.current_dir(folder)
        .args(["componentize", ".berth-sdk/sdk/javascript/component.js"])
        .args(["--wit", ".berth-sdk/wit", "--world-name", "plugin"])
        .args(["--bundle", "--bundle-config", ".berth-sdk/sdk/javascript/bundle.js"])
        // A sixth of the default engine's size, so that much less to compile, and it imports no
        // wasi:http. Its async support would need WASI 0.3.
        .args(["--backend", "quickjs", "--backend-qjs-disable-async"])
        .arg("--out")
        .arg(output);
    super::run(&mut tool, INSTALL)
}
