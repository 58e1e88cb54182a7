use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::Stdio;

use serde_json::Value;

use crate::error::{Context, ErrorKind, Result};
use crate::home::private_folder;
use crate::toolchain;

/// All plugins share the target folder `cache`, so that only the first compiles the SDK's dependencies.
pub fn build(folder: &Path, cache: &Path, output: &Path) -> Result<()> {
    let cargo = |verb| {
        let mut cargo = toolchain::cargo(verb, folder, cache)
            .map_err(|error| ErrorKind::Unavailable.because(format_args!("{error:#}")))?;
        cargo.arg("--release").stdin(Stdio::null()).stderr(Stdio::inherit());
        // Incremental, so that an edit is callable in a second or two.
        for (key, value) in [
            ("INCREMENTAL", "true"),
            ("OPT_LEVEL", "s"),
            ("PANIC", "abort"),
            ("STRIP", "debuginfo"),
        ] {
            cargo.env(format!("CARGO_PROFILE_RELEASE_{key}"), value);
        }
        Result::<_>::Ok(cargo)
    };
    let marker = private_folder(cache)?.join("last-built");
    let turn = File::create(cache.join("lock")).context("locking the build cache")?;
    turn.lock().context("locking the build cache")?;

    // Cargo tells packages apart by their paths within the workspace, and trusts files' times, so it
    // would take another folder's package of the same name for this one.
    if fs::read(&marker).ok().as_deref() != Some(folder.as_os_str().as_bytes()) {
        super::run(cargo("clean")?.args(["--workspace", "--quiet"]), "https://rustup.rs")?;
        fs::write(&marker, folder.as_os_str().as_bytes()).context(marker.display())?;
    }

    let built = cargo("build")?
        .arg("--message-format=json-render-diagnostics")
        .output()
        .context("running cargo")?;
    if !built.status.success() {
        return Err(ErrorKind::Failed.because("it does not compile"));
    }
    let messages = serde_json::Deserializer::from_slice(&built.stdout)
        .into_iter::<Value>()
        .map_while(Result::ok);
    let files = messages.filter_map(|mut message| {
        serde_json::from_value::<Vec<String>>(message["filenames"].take()).ok()
    });
    let module =
        files.flatten().filter(|file| file.ends_with(".wasm")).last().ok_or_else(|| {
            ErrorKind::Invalid
                .because("cargo built no Wasm module")
                .fix("Its Cargo.toml needs `crate-type = [\"cdylib\"]` under [lib].")
        })?;
    fs::copy(&module, output).map(drop).context(module)
}
