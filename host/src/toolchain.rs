//! Finds a cargo that can build for Wasm. The build script uses this too, for the built-in plugins.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, bail};

/// Names a folder whose `bin/` holds a cargo and a rustc that have the Wasm target.
pub const VARIABLE: &str = "BERTH_WASM_TOOLCHAIN";

pub const TARGET: &str = "wasm32-unknown-unknown";

/// `cargo <verb>` for the Wasm target, in `workspace`.
pub fn cargo(verb: &str, workspace: &Path, target_folder: &Path) -> Result<Command> {
    let (cargo, rustc) = find()?;
    let mut command = Command::new(&cargo);
    // What an outer build was told is meant for the native target.
    for (name, _) in env::vars_os() {
        let text = name.to_string_lossy();
        if ["CARGO_BUILD_", "CARGO_PROFILE_", "CLIPPY_", "RUSTC_WORKSPACE_WRAPPER", "RUSTFLAGS"]
            .iter()
            .any(|prefix| text.starts_with(prefix))
        {
            command.env_remove(&name);
        }
    }
    // A toolchain that is not rustup's keeps its linker beside it.
    if let Some(folder) = cargo.parent().filter(|folder| folder.is_absolute()) {
        let path = env::var_os("PATH").unwrap_or_default();
        command.env(
            "PATH",
            env::join_paths([folder.into()].into_iter().chain(env::split_paths(&path)))?,
        );
    }
    command.current_dir(workspace).env("RUSTC", rustc).env("CARGO_ENCODED_RUSTFLAGS", "");
    command.args([verb, "--target", TARGET, "--target-dir"]).arg(target_folder);
    Ok(command)
}

/// The toolchain that is named, else the usual one, else the one that
/// `scripts/wasm-toolchain` installs where rustup cannot add a target.
fn find() -> Result<(PathBuf, PathBuf)> {
    let within = |folder: PathBuf| (folder.join("bin/cargo"), folder.join("bin/rustc"));
    let tool =
        |variable, name: &str| env::var_os(variable).map_or_else(|| name.into(), PathBuf::from);
    let candidates = [
        env::var_os(VARIABLE).map(|folder| within(folder.into())),
        Some((tool("CARGO", "cargo"), tool("RUSTC", "rustc"))),
        env::home_dir().map(|home| within(home.join(".cache/berth/wasm-toolchain"))),
    ];
    match candidates.into_iter().flatten().find(|(_, rustc)| has_target(rustc)) {
        Some(toolchain) => Ok(toolchain),
        None => bail!(
            "Berth's plugins need Rust's {TARGET} target, which is not installed. Run\n\n    \
             rustup target add {TARGET}\n\nor, without rustup, scripts/wasm-toolchain."
        ),
    }
}

fn has_target(rustc: &Path) -> bool {
    Command::new(rustc)
        .args(["--print", "target-libdir", "--target", TARGET])
        .output()
        .is_ok_and(|output| Path::new(String::from_utf8_lossy(&output.stdout).trim()).is_dir())
}
