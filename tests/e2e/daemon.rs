//! The daemon comes and goes without its clients having to care.

use std::fs;
use std::net::TcpListener;
use std::path::Path;

use rustix::process::Signal;
use serde_json::json;

use crate::harness::{Berth, Engine, assert_has, eventually, get, stdout};
use crate::probe;
use crate::processes::{is_alive, process_in, signal};
use crate::wire::Wire;

fn daemon(berth: &Berth, folder: &Path) -> i32 {
    berth.ok(folder, &["daemon", "start"])["pid"].as_i64().unwrap() as i32
}

#[test]
fn clients_that_start_together_share_one_daemon() {
    let berth = Berth::new(Engine::None);
    let folder = berth.project("project", &[]);
    berth.fails(&folder, &["daemon", "status"]);
    let daemons: Vec<_> = std::thread::scope(|scope| {
        let clients: Vec<_> = (0..8).map(|_| scope.spawn(|| daemon(&berth, &folder))).collect();
        clients.into_iter().map(|client| client.join().unwrap()).collect()
    });
    assert!(daemons.iter().all(|daemon| *daemon == daemons[0]), "{daemons:?}");
}

#[test]
fn a_killed_daemon_leaves_nothing_running_and_no_call_is_repeated() {
    let (berth, project) =
        probe::with_grants(Engine::None, "programs = ['sh']\nfiles.read = ['never']");
    let mut wire = Wire::connect(&berth, &project);
    berth.ok(&project, &["probe", "supervise", "sh", "-c", "echo $$ > kept; exec sleep 600"]);
    let job = berth.ok(&project, &["probe", "hold", "never", "--async"])["job"].to_string();
    let call = wire.start(
        "probe",
        json!({ "action": "run", "words": ["sh", "-c", "echo $$ >> ran; exec sleep 600"] }),
    );
    let processes = ["kept", "ran"].map(|file| process_in(&project.join(file)));

    signal(daemon(&berth, &project), Signal::KILL);
    assert_has(&wire.result(call)["structuredContent"]["error"], "may have had effect");
    eventually("its commands end", || !processes.into_iter().any(is_alive));
    assert_eq!(wire.call("probe", json!({ "action": "count" }))["isError"], false);
    assert_has(&berth.fails(&project, &["job", "get", &job])["error"], "interrupted");
    assert_eq!(fs::read_to_string(project.join("ran")).unwrap().lines().count(), 1);
}

#[test]
fn a_wedged_daemon_is_replaced() {
    let berth = Berth::new(Engine::None);
    let folder = berth.project("project", &[]);
    let wedged = daemon(&berth, &folder);
    signal(wedged, Signal::STOP);
    assert_ne!(daemon(&berth, &folder), wedged);
    assert!(!is_alive(wedged));
}

#[test]
fn only_a_newer_binary_replaces_the_daemon_once_its_jobs_are_done() {
    let (berth, project) = probe::with_grants(Engine::None, "files.read = ['go']");
    let old = daemon(&berth, &project);
    let job = berth.ok(&project, &["probe", "hold", "go", "--async"])["job"].to_string();
    let newer = berth.user_home().join("berth");
    stdout(std::process::Command::new("cp").arg(env!("CARGO_BIN_EXE_berth")).arg(&newer));
    let start_newer = || stdout(berth.program(&newer, &project).args(["daemon", "start"]));

    assert!(start_newer().contains(&format!("pid: {old}\n")));
    fs::write(project.join("go"), "").unwrap();
    eventually("the old daemon gives way", || !is_alive(old));
    let started = start_newer();
    assert!(started.contains(&format!("pid: {}\n", daemon(&berth, &project))));
    assert_eq!(berth.ok(&project, &["job", "get", &job])["status"], "done");
}

#[test]
fn a_supervised_command_comes_back() {
    let (berth, project) = probe::with_grants(Engine::None, "programs = ['sh']\nfiles.own = true");
    berth.ok(&project, &["probe", "supervise", "sh", "-c", "echo started; exit 3"]);
    eventually("it has run twice", || {
        let log = berth.run(&project, &["probe", "read", "data:logs/kept.log"]).stdout;
        String::from_utf8_lossy(&log).matches("exited with code 3").count() >= 2
    });
}

#[test]
fn the_port_never_moves_silently() {
    let (berth, project) = probe::with_grants(Engine::None, "edge = true");
    let serve = ["probe", "serve", "a.localhost", "hello"];
    let url = berth.ok(&project, &serve)["url"].as_str().unwrap().to_owned();
    let port: u16 = url.rsplit(':').next().unwrap().parse().unwrap();
    berth.ok(&project, &["daemon", "stop"]);

    let squatter = TcpListener::bind(("127.0.0.1", port)).unwrap();
    let error = berth.fails(&project, &serve);
    assert_has(&error["error"], &format!("port {port}"));
    assert_has(&error["fix"], "http_port");
    berth.ok(&project, &["daemon", "stop"]);

    drop(squatter);
    daemon(&berth, &project);
    assert_eq!(get(&url).body, "hello\n");
}

#[test]
fn a_mistake_in_the_settings_is_named_and_needs_no_restart() {
    let (berth, project) = probe::with_grants(Engine::None, "edge = true");
    let serve = ["probe", "serve", "a.localhost", "hello"];
    berth.configure("alow = ['plugin']");
    assert_has(&berth.fails(&project, &serve)["error"], "unknown field `alow`");
    berth.configure("allow = ['plugin']");
    berth.ok(&project, &serve);
}
