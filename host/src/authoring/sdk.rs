//! The SDK and the contract, carried in the binary and laid beside a plugin's source, so that it
//! builds with no published package and always against the host that will run it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};

use super::source::walk;
use crate::error::{Context, ErrorKind, Result};

pub const FOLDER: &str = ".berth-sdk";

static SDK: Dir = include_dir!("$CARGO_MANIFEST_DIR/../sdk");
static WIT: Dir = include_dir!("$CARGO_MANIFEST_DIR/../wit");

/// Makes the plugin's copy exactly ours. One that already is stays untouched, so nothing rebuilds.
pub fn provide_sdk(plugin: &Path) -> Result<()> {
    let mut files = BTreeMap::from([
        ("Cargo.toml".into(), workspace()?.into_bytes()),
        (".gitignore".into(), b"*\n".to_vec()),
    ]);
    gather(&SDK, Path::new("sdk"), &mut files);
    gather(&WIT, Path::new("wit"), &mut files);

    let folder = plugin.join(FOLDER);
    let is_same = |name: &PathBuf| fs::read(folder.join(name)).ok().as_ref() == files.get(name);
    if !folder.is_symlink()
        && walk(&folder, &[])
            .is_ok_and(|found| found.keys().eq(files.keys()) && found.keys().all(is_same))
    {
        return Ok(());
    }
    let write = || {
        if folder.symlink_metadata().is_ok() {
            fs::remove_dir_all(&folder)?;
        }
        files.iter().try_for_each(|(name, contents)| {
            fs::create_dir_all(folder.join(name).with_file_name(""))?;
            fs::write(folder.join(name), contents)
        })
    };
    write().context(format_args!("writing {}", folder.display()))
}

fn gather(folder: &Dir, prefix: &Path, files: &mut BTreeMap<PathBuf, Vec<u8>>) {
    files.extend(folder.files().map(|file| (prefix.join(file.path()), file.contents().to_vec())));
    for inner in folder.dirs().filter(|inner| !inner.path().ends_with("__pycache__")) {
        gather(inner, prefix, files);
    }
}

/// The SDK's crates inherit their versions and dependencies from our workspace.
fn workspace() -> Result<String> {
    let ours: toml::Table = include_str!("../../../Cargo.toml")
        .parse()
        .map_err(|error| ErrorKind::Failed.because(error))?;
    let mut workspace = ours["workspace"].as_table().cloned().unwrap_or_default();
    workspace.remove("default-members");
    workspace.insert("members".into(), vec!["sdk", "sdk/macros"].into());
    Ok(toml::Table::from_iter([("workspace".into(), workspace.into())]).to_string())
}
