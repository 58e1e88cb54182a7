//! Berth as a third-party MCP client drives it: the official Python SDK, on both kinds of revision.

use std::path::Path;

use crate::harness::{Berth, Engine, lab, repository, stdout};
use crate::probe;

fn run(berth: &Berth, folder: &Path, script: &str, arguments: &[&str]) {
    let mut python = berth.program(lab().join("python/bin/python"), folder);
    python.arg("-B").arg(repository().join("tests/clients").join(script));
    stdout(python.arg(env!("CARGO_BIN_EXE_berth")).args(arguments));
}

fn main_job(engine: Engine, arguments: [&str; 3]) {
    let berth = Berth::new(engine);
    run(&berth, &berth.app("laravel", "shop"), "main_job.py", &arguments);
}

#[test]
fn laravel_on_podman_with_mariadb() {
    main_job(Engine::Podman, ["auto", "mariadb", "mysql"]);
}

#[test]
fn laravel_on_docker_with_postgres() {
    main_job(Engine::Docker, ["legacy", "postgres", "pgsql"]);
}

#[test]
fn laravel_on_native_with_sqlite() {
    main_job(Engine::None, ["auto", "sqlite", "sqlite"]);
}

#[test]
fn a_new_tool_is_announced_on_every_revision() {
    for mode in ["auto", "legacy"] {
        let berth = Berth::new(Engine::None);
        let folder = berth.project("plugin", &[]);
        probe::lay_out(&folder, "fresh", "");
        run(&berth, &folder, "new_tool.py", &[mode]);
    }
}

#[test]
fn questions_and_roots_work_on_every_revision() {
    for mode in ["auto", "legacy"] {
        let (berth, elsewhere) = probe::with_grants(Engine::None, "");
        let root = berth.project("Client Work", &[]);
        run(&berth, &elsewhere, "questions.py", &[mode, root.to_str().unwrap()]);
    }
}
