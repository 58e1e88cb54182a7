//! Finds the engine's socket, the way that the engines' own command lines do.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::process::find_program;
use crate::protocol::Caller;
use crate::{platform, util};

const DOCKER_SOCKET: &str = "/var/run/docker.sock";

#[derive(Debug, PartialEq)]
pub enum Discovery {
    /// To be tried in order. If none answers, the engine is installed but stopped.
    Addresses(Vec<String>),
    PodmanWithoutService(PathBuf),
    Absent,
}

pub fn discover(setting: Option<&str>, caller: &Caller) -> Discovery {
    let temporary = Path::new(caller.variable("TMPDIR").unwrap_or("/tmp"));
    let podman = platform::podman_sockets(caller.variable("XDG_RUNTIME_DIR"), temporary);
    choose(setting, caller, Path::new(DOCKER_SOCKET), &podman)
}

fn choose(
    setting: Option<&str>,
    caller: &Caller,
    docker_socket: &Path,
    podman_sockets: &[PathBuf],
) -> Discovery {
    let (docker, podman) = match setting {
        None => (true, true),
        Some("docker") => (true, false),
        Some("podman") => (false, true),
        Some("none") => return Discovery::Absent,
        Some(address) => return Discovery::Addresses(vec![address.into()]),
    };
    let variable = |name| caller.variable(name).map(str::to_owned);
    let named = [
        variable("DOCKER_HOST").filter(|_| docker),
        variable("CONTAINER_HOST").filter(|_| podman),
        docker_context(caller).filter(|_| docker),
    ];
    if let Some(address) = named.into_iter().flatten().next() {
        return Discovery::Addresses(vec![address]);
    }

    let address = |socket: &Path| format!("unix://{}", socket.display());
    let sockets = [docker_socket]
        .into_iter()
        .filter(|_| docker)
        .chain(podman_sockets.iter().filter(|_| podman).map(PathBuf::as_path));
    let listening: Vec<_> = sockets.filter(|socket| socket.exists()).map(address).collect();
    match (find_program(caller, "podman").filter(|_| podman), podman_sockets.first()) {
        _ if !listening.is_empty() => Discovery::Addresses(listening),
        (Some(program), _) if platform::SHARES_SOCKETS => Discovery::PodmanWithoutService(program),
        // Its virtual machine is stopped.
        (Some(_), Some(socket)) => Discovery::Addresses(vec![address(socket)]),
        // The `docker` command alone is only a client, and may have no engine.
        _ if docker && (setting.is_some() || find_program(caller, "dockerd").is_some()) => {
            Discovery::Addresses(vec![address(docker_socket)])
        }
        _ => Discovery::Absent,
    }
}

/// The endpoint of the current Docker context, as Docker Desktop, Colima and rootless Docker set it.
fn docker_context(caller: &Caller) -> Option<String> {
    let home = || Some(Path::new(caller.variable("HOME")?).join(".docker"));
    let folder = caller.variable("DOCKER_CONFIG").map(PathBuf::from).or_else(home)?;
    let read =
        |file: &str| serde_json::from_slice::<Value>(&std::fs::read(folder.join(file)).ok()?).ok();
    let current = || Some(read("config.json")?["currentContext"].as_str()?.to_owned());
    let context = caller.variable("DOCKER_CONTEXT").map(Into::into).or_else(current)?;
    let meta = read(&format!("contexts/meta/{}/meta.json", util::digest(context)))?;
    Some(meta["Endpoints"]["docker"]["Host"].as_str()?.into())
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    struct Machine(tempfile::TempDir);

    impl Machine {
        fn with(files: &[(&str, &str)]) -> Self {
            let folder = tempfile::tempdir().unwrap();
            for (name, contents) in files {
                let file = folder.path().join(name);
                fs::create_dir_all(file.parent().unwrap()).unwrap();
                fs::write(&file, contents).unwrap();
                fs::set_permissions(&file, fs::Permissions::from_mode(0o755)).unwrap();
            }
            Self(folder)
        }

        fn choose(&self, setting: Option<&str>, variables: &[(&str, &str)]) -> Discovery {
            let root = self.0.path();
            let mut caller = Caller::default();
            caller.environment.insert("HOME".into(), root.to_str().unwrap().into());
            caller.environment.insert("PATH".into(), root.join("bin").to_str().unwrap().into());
            caller.environment.extend(
                variables.iter().map(|(name, value)| (name.to_string(), value.to_string())),
            );
            choose(setting, &caller, &root.join("docker.sock"), &[root.join("podman.sock")])
        }

        fn socket(&self, name: &str) -> Discovery {
            at(&format!("unix://{}", self.0.path().join(name).display()))
        }
    }

    fn at(address: &str) -> Discovery {
        Discovery::Addresses(vec![address.into()])
    }

    #[test]
    fn the_setting_beats_the_variable_which_beats_the_context() {
        let meta = format!(".docker/contexts/meta/{}/meta.json", util::digest("desktop"));
        let machine = Machine::with(&[
            (".docker/config.json", r#"{"currentContext": "desktop"}"#),
            (&meta, r#"{"Endpoints": {"docker": {"Host": "unix://context"}}}"#),
            ("docker.sock", ""),
        ]);
        let variable = [("DOCKER_HOST", "unix://variable")];
        assert_eq!(machine.choose(Some("unix://setting"), &variable), at("unix://setting"));
        assert_eq!(machine.choose(Some("none"), &variable), Discovery::Absent);
        assert_eq!(machine.choose(None, &variable), at("unix://variable"));
        assert_eq!(machine.choose(None, &[]), at("unix://context"));
        assert_eq!(
            machine.choose(None, &[("DOCKER_CONTEXT", "default")]),
            machine.socket("docker.sock")
        );
    }

    #[test]
    fn a_stopped_engine_is_not_an_absent_one() {
        assert_eq!(Machine::with(&[("bin/docker", "")]).choose(None, &[]), Discovery::Absent);
        let stopped = Machine::with(&[("sbin/dockerd", "")]);
        assert_eq!(stopped.choose(None, &[]), stopped.socket("docker.sock"));
        assert_ne!(Machine::with(&[("bin/podman", "")]).choose(None, &[]), Discovery::Absent);
    }

    #[test]
    fn the_setting_picks_between_two_engines() {
        let machine = Machine::with(&[("docker.sock", ""), ("podman.sock", "")]);
        assert_eq!(machine.choose(Some("podman"), &[]), machine.socket("podman.sock"));
        assert_eq!(machine.choose(Some("docker"), &[]), machine.socket("docker.sock"));
    }
}
