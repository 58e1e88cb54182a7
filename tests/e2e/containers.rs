//! The container capability, on real engines.

use std::fs;
use std::net::TcpListener;
use std::process::{Command, Stdio};

use serde_json::json;

use crate::harness::{Berth, Engine, assert_has, curl, eventually, stdout};
use crate::probe;
use crate::wire::Wire;

const DEBIAN: &str = "docker.io/library/debian:trixie-slim";

/// Commands behave alike through the resident runner and through the engine's own exec.
fn commands_run_in_containers(engine: Engine) {
    let (berth, _) =
        probe::with_grants(engine, "containers = true\nrun-in = ['site']\nfiles.write = ['**']");
    let project = berth.project("project", &[("index.php", ""), (".git/config", "")]);
    berth.ok(&project, &["up", "--yes"]);
    berth.ok(&project, &["probe", "contain", "plain", "--image", DEBIAN, "--mount", "."]);
    let mut wire = Wire::connect(&berth, &project);

    for (within, root) in [("site/project", project.to_str().unwrap()), ("plain", "/mounted")] {
        let call = |script: &str| json!({ "action": "run", "within": within, "words": ["sh", "-c", script, root] });
        let mut run = |script: &str, more: serde_json::Value| {
            let mut call = call(script);
            call.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
            wire.call("probe", call)["structuredContent"].take()
        };
        let ended = run("echo out; echo error >&2; exit 7", json!({}));
        assert_eq!(
            (&ended["text"], &ended["code"]),
            (&json!("out\nerror\n"), &json!(7)),
            "{within}: {ended}"
        );
        assert_eq!(
            run("wc -c", json!({ "text": "0123456789", "times": 300_000 }))["text"],
            "3000000\n",
            "{within}"
        );
        assert_eq!(
            run("head -c 20000000 /dev/zero", json!({}))["omitted"],
            20_000_000 - (16 << 10),
            "{within}"
        );
        assert_eq!(run("yes", json!({ "seconds": 1 }))["timed_out"], true, "{within}");
        assert_has(&run("touch \"$0/.git/config\"", json!({}))["text"], "Read-only");

        let started = project.join("started");
        let cancelled = wire.start("probe", call("sleep 601 & touch \"$0/started\"; wait"));
        eventually("the command starts", || fs::remove_file(&started).is_ok());
        wire.notify("notifications/cancelled", json!({ "requestId": cancelled }));
        eventually("the command's child is killed", || {
            let listed = wire.call("probe", call("cat /proc/[0-9]*/cmdline | tr -d '\\0'"));
            !listed["structuredContent"]["text"].as_str().unwrap().contains("sleep601")
        });
    }

    let neighbour = berth.project("neighbour", &[]);
    for within in ["site/project", "plain"] {
        assert_has(
            &berth.fails(&neighbour, &["probe", "run", "--within", within, "true"])["error"],
            "belongs to the project",
        );
    }
    let outside =
        ["probe", "contain", "greedy", "--image", DEBIAN, "--mount", "host:~/projects/neighbour"];
    assert_eq!(berth.fails(&project, &outside)["kind"], "needs_consent");

    // Containers outlive the daemon, which finds them again.
    berth.ok(&project, &["daemon", "stop"]);
    assert_eq!(
        berth.ok(&project, &["probe", "run", "--within", "site/project", "echo", "again"])["text"],
        "again\n"
    );
}

#[test]
fn commands_run_in_containers_on_podman() {
    commands_run_in_containers(Engine::Podman);
}

#[test]
fn commands_run_in_containers_on_docker() {
    commands_run_in_containers(Engine::Docker);
}

#[test]
fn fastcgi_can_go_through_the_runner() {
    let berth = Berth::with_config(Engine::Podman, "tunnel_sockets = true");
    let script = "<?php echo str_repeat(md5(file_get_contents('php://input')), 50000);";
    let project =
        berth.project("tunnel", &[("index.php", script), ("body", &"x".repeat(2_000_000))]);
    let url = berth.ok(&project, &["up", "--yes"])["url"].as_str().unwrap().to_owned();
    // The daemon's own way to the socket is closed, so only the tunnel is left.
    let sockets = berth.home().join("run/site");
    fs::rename(&sockets, berth.home().join("run/moved")).unwrap();

    let body = project.join("body");
    let page = curl(
        &url,
        &["-H", "Content-Type: text/plain", "--data-binary", &format!("@{}", body.display())],
    );
    assert!(
        page.body == stdout(Command::new("md5sum").arg(&body))[..32].repeat(50_000),
        "{} {:.300}",
        page.status,
        page.body
    );
}

#[test]
fn a_taken_port_is_passed_over() {
    let (berth, project) = probe::with_grants(Engine::Docker, "containers = true");
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let wish = taken.local_addr().unwrap().port();
    let contain = ["probe", "contain", "web", "--image", DEBIAN, "--port", &wish.to_string()];
    let given = berth.ok(&project, &contain)["port"].as_u64().unwrap();
    assert!(given > wish.into());
    drop(taken);
    assert_eq!(berth.ok(&project, &contain)["port"], given);
}

#[test]
fn a_download_states_its_size_and_waits_for_confirmation() {
    let (mut berth, project) = probe::with_grants(Engine::Docker, "containers = true");
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let settings =
        format!("version: 0.1\nstorage: {{inmemory: {{}}}}\nhttp: {{addr: '{address}'}}\n");
    let noise: String = std::iter::repeat_with(fastrand::alphanumeric).take(400_000).collect();
    let folder = berth.project("registry", &[("config.yml", &settings), ("noise", &noise)]);
    let mut registry = Command::new("docker-registry");
    registry
        .args(["serve", "config.yml"])
        .current_dir(&folder)
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    let _registry = crate::processes::Started(registry.spawn().unwrap());
    eventually("the registry listens", || std::net::TcpStream::connect(address).is_ok());

    let image = format!("{address}/noise:1");
    let docker =
        |arguments: &[&str]| stdout(Engine::Docker.command().current_dir(&folder).args(arguments));
    stdout(Command::new("tar").args(["cf", "noise.tar", "noise"]).current_dir(&folder));
    docker(&["import", "noise.tar", &image]);
    docker(&["push", &image]);
    docker(&["rmi", &image]);

    let pull = ["probe", "pull", "--image", &image];
    assert_has(&berth.fails(&project, &pull)["error"], "BERTH_OFFLINE");
    berth.environment.push(("BERTH_OFFLINE".into(), "0".into()));
    let preview = berth.fails(&project, &pull);
    assert_eq!(preview["kind"], "needs_confirmation");
    let accept = ["-H", "Accept: application/vnd.docker.distribution.manifest.v2+json"];
    let manifest: serde_json::Value = serde_json::from_str(
        &curl(&format!("http://{address}/v2/noise/manifests/1"), &accept).body,
    )
    .unwrap();
    let size = manifest["layers"][0]["size"].as_f64().unwrap()
        + manifest["config"]["size"].as_f64().unwrap();
    assert_has(&preview["error"], &format!("({:.2} kB)", size / 1000.0));
    assert_eq!(docker(&["images", "-q", &image]), "");

    assert_eq!(berth.ok(&project, &[&pull[..], &["--yes"]].concat())["here"], true);
    docker(&["rmi", &image]);
    let missing = berth
        .fails(&project, &["probe", "pull", "--yes", "--image", &format!("{address}/noise:2")]);
    assert_has(&missing["error"], "has no image");
}

#[test]
fn a_stopped_engine_is_named_with_the_fix() {
    let (berth, project) = probe::with_grants(Engine::None, "containers = true");
    let pull = ["probe", "pull", "--image", DEBIAN];
    assert_has(&berth.fails(&project, &pull)["fix"], "Install Docker or Podman");
    let socket = berth.user_home().join("stopped.sock");
    fs::write(
        berth.home().join("config.toml"),
        format!("allow = ['plugin']\nengine = 'unix://{}'", socket.display()),
    )
    .unwrap();
    let error = berth.fails(&project, &pull);
    assert_has(&error["error"], "stopped.sock");
    assert_has(&error["fix"], "Start Docker or Podman");
}
