//! The guide's Rust examples, built as one plugin and put to work.

use std::fs;

use serde_json::json;

use super::{ALLOWED, call, install, scaffold, workshop};
use crate::harness::{Berth, Engine, assert_has, eventually, get, stdout};

const EXPORT: &str = "berth_sdk::plugin!(";

fn page(berth: &Berth, topic: &str) -> String {
    berth.ok(&berth.home(), &["plugin", "guide", topic])["guide"].as_str().unwrap().into()
}

fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    let fenced = page.split("\n```").skip(1).step_by(2);
    fenced.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

/// Each example as a module, and one export of all their actions.
fn source(berth: &Berth) -> String {
    let refusal = berth.fails(&berth.home(), &["plugin", "guide", "absent"]);
    let (_, topics) = refusal["fix"].as_str().unwrap().split_once(": ").unwrap();
    let (mut source, mut actions) = (String::from("#![deny(warnings)]\n"), Vec::new());
    for topic in topics.trim_end_matches('.').split(", ") {
        for example in blocks(&page(berth, topic), "rust") {
            let (items, rest) = example.split_once(EXPORT).unwrap();
            let (exported, tests) = rest.split_once(");").unwrap();
            let names = exported.split(';').next().unwrap().split(", ");
            actions.extend(names.map(|name| format!("{topic}::{name}")));
            let items = items.replace("\nfn ", "\npub fn ").replace("\nenum ", "\npub enum ");
            let tests = tests.replace("super::Plugin", "crate::Plugin");
            source += &format!("mod {topic} {{\n{items}{tests}\n}}\n");
        }
    }
    format!("{source}{EXPORT}{}; on_event = hooks::handle);\n", actions.join(", "))
}

#[test]
fn the_guides_examples_work() {
    let berth = workshop(Engine::Podman, ALLOWED);
    let manifest = page(&berth, "grants");
    let folder = scaffold(&berth, "notes", blocks(&manifest, "toml")[0], &source(&berth));
    assert_has(&super::cargo_test(&berth, &folder).into(), "2 passed");
    assert_has(&install(&berth, &folder)["grants"], "read your secrets notes_token");

    // Plain PHP would have `public` as its document root.
    let files = [
        ("acme.ini", "[acme]\r\n"),
        ("front/index.php", "<?php echo 'Acme';"),
        ("public/index.php", "<?php echo 'plain';"),
        ("app/Note.php", "<?php\n// TODO: sort\n"),
    ];
    let site = berth.project("shop", &files);
    assert_has(&berth.ok(&site, &["framework", "list"])["frameworks"], "Acme");
    let up = berth.ok(&site, &["up", "--runtime", "native", "--database", "mariadb-ansi"]);
    assert_eq!(up["framework"], "acme");
    assert_eq!(get(up["url"].as_str().unwrap()).body, "Acme");

    assert_has(&berth.ok(&site, &["service", "preset_list"])["presets"], "ANSI mode");
    assert_has(&berth.ok(&site, &["db", "query", "SELECT @@GLOBAL.sql_mode"])["rows"], "ANSI");
    for sql in [
        "CREATE TABLE notes (id int, title text)",
        "INSERT INTO notes VALUES (1, 'Milk'), (2, 'Mint'), (3, 'Tea')",
    ] {
        berth.ok(&site, &["db", "query", sql, "--write"]);
    }
    stdout(berth.program("git", &site).arg("init"));

    let notes = |arguments: &[&str]| call(&berth, &site, "notes", arguments);
    assert_eq!(notes(&["titles", "Mi"])["rows"], json!([["Mint"], ["Milk"]]));
    assert_eq!(notes(&["note", "--id", "3"])["rows"], json!([[3, "Tea"]]));
    assert_eq!(notes(&["count"])["calls"], 1);
    assert_eq!(notes(&["reset", "--yes"])["calls"], 0);
    assert_eq!(notes(&["todos"])["todos"], json!(["app/Note.php:2"]));
    assert_eq!(fs::read_to_string(site.join("reports/todos.txt")).unwrap(), "app/Note.php:2");
    assert_eq!(notes(&["php_version"])["php"], up["php_version"]);
    assert_eq!(notes(&["ping"])["bytes"], 4);
    assert_has(&notes(&["changes"])["changes"], "acme.ini");
    assert_eq!(notes(&["inventory"])["sites"], json!([{ "name": "shop", "framework": "acme" }]));
    assert_eq!(get(notes(&["announce", "--text", "Shut"])["url"].as_str().unwrap()).body, "Shut\n");
    let system = notes(&["system", "--image", "docker.io/library/debian:trixie-slim"]);
    assert_has(&system["system"], "trixie");
    eventually("the hook has run", || notes(&["history"])["linked"][0]["site"] == "shop");

    berth.ok(&site, &["plugin", "remove", "notes"]);
    assert_eq!(berth.fails(&site, &["service", "start", "mariadb-ansi"])["kind"], "not_found");
    berth.ok(&site, &["service", "stop", "mariadb-ansi"]);
    assert_eq!(berth.ok(&site, &["framework", "get"])["definition"]["name"], "php");
}
