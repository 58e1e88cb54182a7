//! Builds `plugin.py` with componentize-py.

use std::path::Path;
use std::process::Command;

use crate::error::Result;

/// The version that the SDK is tested with.
const INSTALL: &str = "pip install componentize-py==0.25.1";

pub fn build(folder: &Path, output: &Path) -> Result<()> {
    let mut tool = Command::new("componentize-py");
    tool.current_dir(folder)
        // Its own backtrace would bury the plugin's traceback.
        .env("RUST_BACKTRACE", "0")
        .args(["--quiet", "--wit-path", ".berth-sdk/wit", "--world", "plugin"])
        .args(["componentize", "berth_component"])
        .args(["--python-path", ".berth-sdk/sdk/python", "--python-path", "."])
        .arg("--output")
        .arg(output);
    super::run(&mut tool, INSTALL)
}
