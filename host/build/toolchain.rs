//! Runs a nested cargo for the Wasm target.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

/// Names a folder whose `bin/` holds a cargo and a rustc that have the Wasm target.
pub const VARIABLE: &str = "BERTH_WASM_TOOLCHAIN";

const TARGET: &str = "wasm32-unknown-unknown";

/// Builds workspace packages, and gives the path of each one's core module.
pub fn build(workspace: &Path, target_folder: &Path, packages: &[String]) -> Result<Vec<PathBuf>> {
    let (cargo, rustc) = find()?;
    let mut command = Command::new(&cargo);
    // What the outer build was told is meant for the native target.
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
    if let Some(folder) = cargo.parent() {
        let path = env::var_os("PATH").unwrap_or_default();
        command.env(
            "PATH",
            env::join_paths([folder.into()].into_iter().chain(env::split_paths(&path)))?,
        );
    }
    let status = command
        .current_dir(workspace)
        .env("RUSTC", rustc)
        .env("CARGO_ENCODED_RUSTFLAGS", "")
        .args(["build", "--profile", "plugin", "--target", TARGET, "--target-dir"])
        .arg(target_folder)
        .args(packages.iter().flat_map(|package| ["--package", package]))
        .status()
        .with_context(|| format!("running {}", cargo.display()))?;
    ensure!(status.success(), "the plugins did not compile");

    let built = target_folder.join(TARGET).join("plugin");
    Ok(packages.iter().map(|package| built.join(package.replace('-', "_") + ".wasm")).collect())
}

/// The toolchain that is named, else the one that is building us, else the one that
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
