//! The `exec` tool.

use std::fs;
use std::os::unix::net::UnixListener;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::harness::{Berth, Engine, assert_has, eventually, get, stdout};
use crate::site::{containers, up};

/// The command line that runs `code` in a site's PHP.
fn php(code: &str) -> [&str; 5] {
    ["exec", "php", "--", "-r", code]
}

fn commands_run_unattended(engine: Engine) {
    let mut berth = Berth::new(engine);
    berth.environment.push(("CLAUDECODE".into(), "1".into()));
    let tool = "#!/usr/bin/env php\n<?php echo implode('|', array_slice($argv, 1));";
    let root = berth.project(
        "shop",
        &[
            ("public/index.php", ""),
            ("artisan", "<?php echo 'old';"),
            ("vendor/bin/tool", tool),
            ("vendor/bin/script", "#!/bin/sh\necho \"$1\""),
        ],
    );
    berth.ok(&root, &["site", "link"]);
    let output =
        |arguments: &[&str]| berth.ok(&root, &[&["--yes"], arguments].concat())["output"].clone();

    // The site was never started, and its compiled code must not outlive an edit.
    stdout(Command::new("touch").args(["-d", "-60 seconds"]).arg(root.join("artisan")));
    assert_eq!(output(&["exec", "artisan"]), "old");
    fs::write(root.join("artisan"), "<?php echo 'new';").unwrap();
    assert_eq!(output(&["exec", "console"]), "new");

    let code = r#"echo "\e[31m", getenv('CLAUDECODE'), "\e[0m\t", fgets(STDIN), getcwd();"#;
    assert_eq!(output(&php(code)), format!("1\t{}", root.display()));
    let flood = output(&php("echo 'first', str_repeat('.', 1 << 20), 'last';"));
    let flood = flood.as_str().unwrap();
    assert!(flood.starts_with("first") && flood.ends_with("last") && flood.contains("left out"));

    let error = berth.fails(&root, &php("fwrite(STDERR, 'no'); exit(3);"));
    assert_eq!((&error["output"], &error["exit_code"]), (&json!("no"), &json!(3)));
    let slow = ["exec", "php", "--timeout-seconds", "1", "--", "-r", "sleep(600);"];
    assert_eq!(berth.fails(&root, &slow)["kind"], "timeout");

    assert_eq!(berth.ok(&root, &["exec", "vendor_bins"])["bins"], json!(["script", "tool"]));
    assert_eq!(output(&["exec", "vendor_run", "tool", "a b", "$HOME;"]), "a b|$HOME;");
    assert_eq!(output(&["exec", "vendor_run", "script", "$HOME"]), "$HOME\n");
    assert_has(
        &berth.fails(&root, &["exec", "vendor_run", "../../artisan"])["fix"],
        "script, tool",
    );
    assert_has(&output(&["exec", "composer", "about"]), "Composer");

    for id in containers(&berth) {
        stdout(engine.command().args(["kill", &id]));
    }
    assert_eq!(output(&["exec", "artisan"]), "new");
}

#[test]
fn commands_run_unattended_natively() {
    commands_run_unattended(Engine::None);
}

#[test]
fn commands_run_unattended_on_podman() {
    commands_run_unattended(Engine::Podman);
}

/// Notes what an install can see. It fails as a private package would, without a token.
const INSTALL_SCRIPT: &str = r#"<?php
$auth = (string) @file_get_contents(getenv('COMPOSER_HOME') . '/auth.json');
file_put_contents('seen.json', json_encode([
    'token' => str_contains($auth, 'made-up-token'),
    'agent' => (bool) @stream_socket_client('unix://' . getenv('SSH_AUTH_SOCK')),
    'ssh' => str_contains((string) shell_exec('ssh -G localhost'), 'port 22'),
]));
exit($auth === '' ? 1 : 0);
"#;

fn seen(root: &Path) -> Value {
    serde_json::from_slice(&fs::read(root.join("seen.json")).unwrap()).unwrap()
}

#[test]
fn installs_get_credentials_after_consent_and_fpm_never_does() {
    let mut berth = Berth::new(Engine::Podman);
    let home = berth.user_home();
    fs::create_dir_all(home.join(".config/composer")).unwrap();
    let auth = r#"{"bearer": {"packages.example": "made-up-token"}}"#;
    fs::write(home.join(".config/composer/auth.json"), auth).unwrap();
    let _agent = UnixListener::bind(home.join("agent")).unwrap();
    berth.environment.push(("SSH_AUTH_SOCK".into(), home.join("agent").display().to_string()));
    let composer = json!({
        "repositories": [{ "packagist.org": false }],
        "scripts": { "post-autoload-dump": "@php look.php" },
    });
    let package = json!({ "scripts": { "build": "node --version > built.txt" } });
    let root = berth.project(
        "shop",
        &[
            ("index.php", ""),
            ("look.php", INSTALL_SCRIPT),
            ("composer.json", &composer.to_string()),
            ("package.json", &package.to_string()),
            (".nvmrc", "lts/iron"),
        ],
    );

    let error = berth.fails(&root, &["up", "--yes"]);
    assert_has(&error["error"], "exec install");
    assert_has(&error["fix"], "without your credentials");
    assert_eq!(seen(&root), json!({ "token": false, "agent": false, "ssh": true }));

    berth.configure("allow = [\"credentials\"]");
    up(&berth, &root, &[]);
    assert_eq!(seen(&root), json!({ "token": true, "agent": true, "ssh": true }));
    assert!(fs::read_to_string(root.join("built.txt")).unwrap().starts_with("v20."));
    let again = berth.ok(&root, &["exec", "install"]);
    assert_eq!(again["summary"], "composer: up to date, npm: up to date");

    berth.fails(&root, &["exec", "php", "look.php"]);
    assert_eq!((&seen(&root)["token"], &seen(&root)["agent"]), (&json!(false), &json!(false)));
    berth.ok(&root, &["exec", "composer", "update"]);
    assert_eq!(seen(&root)["token"], true);
    eventually("only FPM's container is left", || containers(&berth).len() == 1);
}

#[test]
fn a_path_repository_outside_the_project_takes_a_person() {
    let berth = Berth::new(Engine::Podman);
    let library =
        json!({ "name": "a/kit", "version": "1.0", "autoload": { "files": ["kit.php"] } });
    berth.project(
        "kit",
        &[("composer.json", &library.to_string()), ("kit.php", "<?php echo 'kit';")],
    );
    let composer = json!({
        "repositories": [{ "type": "path", "url": "../kit" }, { "packagist.org": false }],
        "require": { "a/kit": "*" },
    });
    let index = "<?php require 'vendor/autoload.php';";
    let root =
        berth.project("shop", &[("composer.json", &composer.to_string()), ("index.php", index)]);

    let error = berth.fails(&root, &["up", "--yes"]);
    assert_has(&error["kind"], "consent");
    assert_has(&error["error"], "projects/kit");
    berth.configure("allow = [\"outside-project\"]");
    assert_eq!(get(&up(&berth, &root, &[])).body, "kit");
}
