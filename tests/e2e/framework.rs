//! Detection, and a real app's set-up.

use std::fs;
use std::io::ErrorKind;
use std::net::TcpListener;

use serde_json::{Value, json};

use crate::harness::{Berth, Engine, assert_has, get};

#[test]
fn the_project_file_beats_detection_and_bad_files_are_named() {
    let berth = Berth::new(Engine::None);
    let manifest = "\u{feff}{\r\n\"require\": {\"statamic/cms\": \"^6\"}\r\n}\r\n";
    let root = berth.project("shop", &[("artisan", ""), ("composer.json", manifest)]);
    let definition = |root| berth.ok(root, &["framework", "get"])["definition"].take();
    let refusal = || berth.fails(&root, &["framework", "get"]);

    assert_eq!(berth.ok(&root, &["framework", "list"])["frameworks"].as_array().unwrap().len(), 10);
    let detected = definition(&root);
    assert_eq!((&detected["name"], &detected["console"]), (&json!("statamic"), &json!("artisan")));

    fs::write(root.join("composer.json"), "{\n\"require\": {,}\n}").unwrap();
    assert_has(&refusal()["fix"], "line 2 of composer.json");
    fs::write(root.join(".berth.yaml"), "framework: symfony\n").unwrap();
    assert_eq!(definition(&root)["name"], "symfony");
    fs::write(root.join(".berth.yaml"), "framework: rails\n").unwrap();
    assert_has(&refusal()["error"], ".berth.yaml: there is no framework called `rails`");

    let plain = berth.project("plain", &[("web/index.php", "")]);
    assert_eq!(definition(&plain)["public_dir"], "web");
    let pages = berth.project("pages", &[("index.html", ""), ("docs/example.php", "")]);
    assert_eq!(definition(&pages), Value::Null);
}

#[test]
fn setup_repeats_carries_on_after_a_failure_and_spares_other_servers() {
    let berth = Berth::new(Engine::None);
    let root = berth.app("laravel", "notes");
    let url = berth.ok(&root, &["up"])["url"].as_str().unwrap().to_owned();
    let setup = ["framework", "setup"];

    fs::write(root.join("storage/app/public/a.txt"), "linked").unwrap();
    assert_eq!(get(&format!("{url}/storage/a.txt")).body, "linked");
    assert_eq!(berth.ok(&root, &setup)["summary"], "1 ran, 2 skipped, 0 failed");
    assert_eq!(get(&format!("{url}/notes")).body, "driver: sqlite\nfirst note\n");

    // With no document root the link cannot be made, and the migration after it must still run.
    fs::remove_dir_all(root.join("public")).unwrap();
    let migration = "2025_02_01_000000_create_tags.php";
    let [later, due] = ["later", "migrations"].map(|folder| root.join("database").join(folder));
    fs::rename(later.join(migration), due.join(migration)).unwrap();
    let failure = berth.fails(&root, &setup);
    assert_eq!(failure["summary"], "1 ran, 1 skipped, 1 failed");
    assert_has(&failure["error"], "Link the public storage folder");
    assert_has(&failure["output"], "symlink");
    assert_has(&berth.ok(&root, &["db", "tables"]), "tags");
    fs::create_dir(root.join("public")).unwrap();

    // A tunnel to production looks like this.
    let tunnel = TcpListener::bind("127.0.0.1:0").unwrap();
    tunnel.set_nonblocking(true).unwrap();
    let port = tunnel.local_addr().unwrap().port();
    let settings =
        format!("DB_CONNECTION=mysql\nDB_HOST=127.0.0.1\nDB_PORT={port}\nDB_DATABASE=live\n");
    fs::write(root.join(".env"), settings).unwrap();
    let report = berth.ok(&root, &setup);
    assert_eq!(report["summary"], "1 ran, 2 skipped, 0 failed");
    assert_has(&report["notes"], &format!("does not manage the database at 127.0.0.1:{port}"));
    assert_eq!(tunnel.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}
