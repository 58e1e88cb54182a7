//! Builds the fixture plugin from source, and installs it under different names and grants.

#[allow(dead_code)]
#[path = "../../host/src/toolchain.rs"]
mod toolchain;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use crate::harness::{Berth, Engine, repository, stdout};

/// A core module, as cargo leaves it.
pub static MODULE: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("plugins");
    let mut cargo = toolchain::cargo("build", repository(), &target).unwrap();
    stdout(cargo.args(["--profile", "plugin", "--package", "berth-test-probe"]));
    fs::read(target.join(toolchain::TARGET).join("plugin/berth_test_probe.wasm")).unwrap()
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
    let folder = berth.project(&format!("plugins/{name}"), &[]);
    lay_out(&folder, name, rest);
    berth.ok(&folder, &["plugin", "install"]);
    folder
}

pub fn lay_out(folder: &Path, name: &str, rest: &str) {
    fs::create_dir_all(folder).unwrap();
    fs::write(
        folder.join("plugin.toml"),
        format!("name = '{name}'\ndescription = 'A fixture.'\n{rest}"),
    )
    .unwrap();
    fs::write(folder.join("plugin.wasm"), &*MODULE).unwrap();
}
