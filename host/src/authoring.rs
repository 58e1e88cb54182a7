//! `berth plugin build`: from a plugin's source to its `plugin.wasm`, with nothing but this binary
//! and the language's toolchain.

mod javascript;
mod python;
mod rust;
mod sdk;
mod source;

use std::path::Path;
use std::process::{Command, Stdio};

pub use self::sdk::provide_sdk;
use self::source::Language;
pub use self::source::Source;
use crate::error::{Context, ErrorKind, Result};
use crate::home::Home;
use crate::plugin::component;
use crate::plugin::install::{COMPONENT, read_manifest};
use crate::util::write_atomically;

/// Builds the plugin in `folder`. A failed build leaves the last `plugin.wasm` as it was.
pub fn build(home: &Home, folder: &Path) -> Result<()> {
    read_manifest(folder)?;
    let language = Language::of(folder).ok_or_else(|| {
        ErrorKind::NotFound
            .because(format_args!(
                "{} has no Cargo.toml, plugin.py or plugin.js to build",
                folder.display()
            ))
            .fix("Start from `berth plugin new`.")
    })?;
    provide_sdk(folder)?;
    let scratch = tempfile::tempdir().context("creating a temporary folder")?;
    let output = scratch.path().join(COMPONENT);
    match language {
        Language::Rust => rust::build(folder, &home.build_cache(), &output),
        Language::Python => python::build(folder, &output),
        Language::JavaScript => javascript::build(folder, &output),
    }?;
    let component = component::accept(std::fs::read(&output).context("reading what was built")?)?;
    write_atomically(&folder.join(COMPONENT), &component).context(COMPONENT)
}

/// Runs a build tool, whose messages go to standard error. `install` says how to get it.
fn run(tool: &mut Command, install: &str) -> Result<()> {
    let name = tool.get_program().to_string_lossy().into_owned();
    match tool
        .stdin(Stdio::null())
        .stdout(std::io::stderr())
        .status()
        .context(format_args!("running {name}"))
    {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(ErrorKind::Failed.because(format_args!("{name} failed ({status})"))),
        Err(error) => Err(error.fix(format_args!("Install it: {install}"))),
    }
}
