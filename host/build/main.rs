//! Builds each folder in `plugins/` that has a `plugin.toml` into a component, and embeds it.

mod component;
#[path = "../src/toolchain.rs"]
mod toolchain;

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};

fn main() -> ExitCode {
    match embed_plugins() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error:#}");
            ExitCode::FAILURE
        }
    }
}

fn embed_plugins() -> Result<()> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let host = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);
    let workspace = host.parent().context("the host is outside its workspace")?;
    for input in ["plugins", "sdk", "wit", "Cargo.lock", "Cargo.toml"] {
        println!("cargo::rerun-if-changed={}", workspace.join(input).display());
    }
    println!("cargo::rerun-if-env-changed={}", toolchain::VARIABLE);

    let mut names = Vec::new();
    for entry in fs::read_dir(workspace.join("plugins"))? {
        let entry = entry?;
        if entry.path().join("plugin.toml").exists() {
            names.push(entry.file_name().to_string_lossy().into_owned());
        }
    }
    names.sort();

    let packages: Vec<_> = names.iter().map(|name| format!("berth-plugin-{name}")).collect();
    let modules = compile(workspace, &target_folder(&out), &packages)?;

    let mut table = String::from("&[\n");
    for (name, module) in names.iter().zip(modules) {
        let (wasm, actions) = component::package(&fs::read(&module)?)
            .with_context(|| format!("packaging the plugin `{name}`"))?;
        let digest = hex::encode(Sha256::digest(&wasm));
        let manifest =
            fs::read_to_string(workspace.join("plugins").join(name).join("plugin.toml"))?;
        let file = out.join(format!("{name}.wasm"));
        fs::write(&file, wasm)?;
        writeln!(
            table,
            "BuiltIn {{ manifest: {manifest:?}, actions: {actions:?}, digest: {digest:?}, \
             component: include_bytes!({file:?}) }},"
        )?;
    }
    Ok(fs::write(out.join("built_in.rs"), table + "]")?)
}

/// Builds workspace packages, and gives the path of each one's core module.
fn compile(workspace: &Path, target_folder: &Path, packages: &[String]) -> Result<Vec<PathBuf>> {
    let mut cargo = toolchain::cargo("build", workspace, target_folder)?;
    cargo
        .args(["--profile", "plugin"])
        .args(packages.iter().flat_map(|package| ["--package", package]));
    ensure!(cargo.status().context("running cargo")?.success(), "the plugins did not compile");
    let built = target_folder.join(toolchain::TARGET).join("plugin");
    Ok(packages.iter().map(|package| built.join(package.replace('-', "_") + ".wasm")).collect())
}

/// The outer cargo holds the lock on its own folder, so the nested one needs another. It sits at
/// the top of the target folder, where every profile and clippy share it.
fn target_folder(out: &Path) -> PathBuf {
    out.ancestors()
        .find(|folder| folder.join("CACHEDIR.TAG").exists())
        .unwrap_or(out)
        .join("plugins")
}
