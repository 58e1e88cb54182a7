//! Machine code, cached by component and engine configuration.
//!
//! A child process compiles, so that the compiler's memory never becomes the daemon's.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::io::AsyncWriteExt;
use wasmtime::component::Component;
use wasmtime::error::Context;
use wasmtime::{Engine, Result, ensure};

use crate::plugin::Plugin;

/// The hidden command that runs [`compile`].
pub const COMMAND: &str = "compile-component";

pub struct Cache {
    folder: PathBuf,
    /// Lets a call wait for a compilation that is already under way.
    compiling: Mutex<HashMap<String, Arc<tokio::sync::Mutex<()>>>>,
}

impl Cache {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, compiling: Mutex::default() }
    }

    pub async fn load(&self, engine: &Engine, plugin: &Plugin) -> Result<Component> {
        let file = self.fill(engine, plugin).await?;
        match deserialize(engine, &file) {
            Ok(component) => Ok(component),
            Err(error) => {
                tracing::warn!("compiling `{}` again: {error:#}", plugin.name());
                if file.exists() {
                    std::fs::remove_file(&file)?;
                }
                deserialize(engine, &self.fill(engine, plugin).await?)
            }
        }
    }

    pub fn file(&self, engine: &Engine, digest: &str) -> PathBuf {
        let mut hasher = DefaultHasher::new();
        engine.precompile_compatibility_hash().hash(&mut hasher);
        self.folder.join(format!("{digest}-{:016x}", hasher.finish()))
    }

    /// Compiles a plugin unless that has been done, and gives the file.
    pub async fn fill(&self, engine: &Engine, plugin: &Plugin) -> Result<PathBuf> {
        let file = self.file(engine, &plugin.digest);
        let turn = self.compiling.lock().entry(plugin.digest.clone()).or_default().clone();
        let _turn = turn.lock().await;
        if file.exists() {
            return Ok(file);
        }
        let component = plugin.component().map_err(|error| wasmtime::Error::msg(error.message))?;
        let mut compiler = tokio::process::Command::new(crate::platform::own_binary()?)
            .arg0("berth")
            .arg(COMMAND)
            .arg(&file)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()?;
        compiler.stdin.take().context("the compiler has no input")?.write_all(&component).await?;
        let output = compiler.wait_with_output().await?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
        Ok(file)
    }
}

#[allow(unsafe_code)]
fn deserialize(engine: &Engine, file: &Path) -> Result<Component> {
    // SAFETY: only `compile` writes to the cache, whole files that are never changed afterwards.
    // The folder is private to the user, and no grant or mount reaches it.
    unsafe { Component::deserialize_file(engine, file) }
}

/// Compiles the component on standard input into `file`.
pub fn compile(file: &Path) -> Result<()> {
    let mut component = Vec::new();
    std::io::stdin().read_to_end(&mut component)?;
    let code = super::engine().precompile_component(&component)?;
    Ok(crate::util::write_atomically(file, &code)?)
}
