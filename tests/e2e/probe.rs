//! Builds the fixture plugin from source, the way that the built-in ones are built, and installs it.

#[path = "../../host/build/component.rs"]
mod component;
#[path = "../../host/build/toolchain.rs"]
mod toolchain;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use crate::harness::{Berth, Engine, repository};

static PACKAGED: LazyLock<(Vec<u8>, String)> = LazyLock::new(|| {
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("plugins");
    let modules = toolchain::build(repository(), &target, &["berth-test-probe".into()]).unwrap();
    component::package(&fs::read(&modules[0]).unwrap()).unwrap()
});

/// A home with the fixture installed as `probe`, its `grants` allowed, and an empty project.
pub fn with_grants(engine: Engine, grants: &str) -> (Berth, PathBuf) {
    let berth = Berth::with_config(engine, "allow = ['plugin']");
    install(&berth, "probe", &format!("[grants]\n{grants}"));
    let project = berth.project("project", &[]);
    (berth, project)
}

/// Installs the fixture, with `rest` at the end of its manifest, and gives its folder.
pub fn install(berth: &Berth, name: &str, rest: &str) -> PathBuf {
    let folder = berth.home().join("plugins").join(name);
    fs::create_dir_all(&folder).unwrap();
    fs::write(
        folder.join("plugin.toml"),
        format!("name = '{name}'\ndescription = 'A fixture.'\n{rest}"),
    )
    .unwrap();
    fs::write(folder.join("plugin.wasm"), &PACKAGED.0).unwrap();
    fs::write(folder.join("actions.json"), &PACKAGED.1).unwrap();
    folder
}
