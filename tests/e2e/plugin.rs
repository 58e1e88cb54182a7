//! Writing a plugin in Rust, with only the binary and a toolchain.

mod examples;
mod guide;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use crate::harness::{Berth, Engine, assert_has, eventually, stdout};
use crate::wire::Wire;

const ALLOWED: &str = "allow = [\"native\", \"plugin\"]\n";

fn workshop(engine: Engine, config: &str) -> Berth {
    Berth::with_config(engine, config).with_toolchains()
}

/// A new plugin's folder, with this manifest and source.
fn scaffold(berth: &Berth, name: &str, manifest: &str, source: &str) -> PathBuf {
    let folder = berth.project(name, &[]);
    berth.ok(&folder, &["plugin", "new", name]);
    berth.project(name, &[("plugin.toml", manifest), ("src/lib.rs", source)])
}

#[track_caller]
fn install(berth: &Berth, folder: &Path) -> Value {
    berth.ok(folder, &["plugin", "install"])
}

#[track_caller]
fn call(berth: &Berth, folder: &Path, plugin: &str, arguments: &[&str]) -> Value {
    berth.ok(folder, &[&[plugin], arguments].concat())
}

fn cargo_test(berth: &Berth, folder: &Path) -> String {
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("plugin-tests");
    let mut cargo = berth.program(env!("CARGO"), folder);
    // Rustup's own `rustc` would obey a dependency's rust-toolchain.toml, and update the toolchain.
    for (variable, tool) in [("RUSTC", "rustc"), ("RUSTDOC", "rustdoc")] {
        cargo.env(variable, Path::new(env!("CARGO")).with_file_name(tool));
    }
    cargo.env("RUSTUP_AUTO_INSTALL", "0");
    stdout(cargo.args(["test", "--config", "profile.dev.debug=false", "--target-dir"]).arg(target))
}

/// Ends with the test, even one that fails.
struct Watcher(Child);

impl Drop for Watcher {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

#[test]
fn a_scaffold_is_tested_built_installed_watched_and_removed() {
    let berth = workshop(Engine::None, "");
    let parent = berth.project("work", &[(".notes", "mine"), ("taken", "a file")]);
    let made = berth.ok(&parent, &["plugin", "new", "kind-words"]);
    let folder = parent.join("kind-words");
    assert_eq!(made["path"], folder.to_str().unwrap());
    let source = fs::read_to_string(folder.join("src/lib.rs")).unwrap();
    assert_eq!(made["src/lib.rs"], source);
    for (name, cause) in
        [("kind-words", "exists"), ("taken", "exists"), ("site", "own tools"), ("../up", "name")]
    {
        assert_has(&berth.fails(&parent, &["plugin", "new", name])["error"], cause);
    }
    assert_eq!(fs::read_dir(&parent).unwrap().count(), 3);

    assert_has(&cargo_test(&berth, &folder).into(), "1 passed");
    stdout(berth.command(&parent).args(["plugin", "build", "kind-words"]));
    berth.ok(&parent, &["plugin", "install", "--path", "kind-words"]);
    let mut client = Wire::connect(&berth, &parent);
    let mut greeting = || {
        client.call("kind_words_hello", json!({ "name": "Ada" }))["structuredContent"]["greeting"]
            .take()
    };
    assert_eq!(greeting(), "Hello, Ada!");
    assert_eq!(berth.ok(&parent, &["plugin", "list"])["plugins"][0]["name"], "kind_words");
    let info = berth.ok(&parent, &["plugin", "info", "kind-words"]);
    assert_eq!(info["tools"], json!(["kind_words_hello"]));
    assert_eq!(info["source"], made["path"]);
    assert_has(&info["skill"], "Call `kind_words_hello`");

    let mut watch = berth.command(&folder);
    watch.args(["plugin", "build", ".", "--watch"]).stdout(Stdio::null()).stderr(Stdio::null());
    let watcher = Watcher(watch.spawn().unwrap());
    // The first edit may come before the watcher's first build. The second cannot.
    for word in ["Ahoy", "Welcome"] {
        fs::write(folder.join("src/lib.rs"), source.replace("Hello", word)).unwrap();
        eventually("the edit is live", || greeting() == format!("{word}, Ada!"));
    }
    drop(watcher);

    fs::remove_dir_all(&folder).unwrap();
    assert_has(&berth.fails(&parent, &["plugin", "remove", "kind_words"])["kind"], "confirmation");
    assert_eq!(greeting(), "Welcome, Ada!");
    berth.ok(&parent, &["plugin", "remove", "kind_words", "--yes"]);
    assert_eq!(berth.ok(&parent, &["plugin", "list"])["plugins"], json!([]));
    assert_has(&berth.fails(&parent, &["plugin", "info", "kind_words"])["error"], "kind_words");
}

#[test]
fn a_client_with_no_shell_finishes_the_job_once_a_person_allows_the_build() {
    let berth = workshop(Engine::None, "");
    let elsewhere = berth.project("shop", &[("index.php", "<?php")]);
    let mut client = Wire::connect(&berth, &elsewhere);
    let mut call = |tool, arguments| client.call(tool, arguments)["structuredContent"].take();
    let installing = |path, files| json!({ "action": "install", "path": path, "files": files });

    let path = "~/plugins/sailor";
    let made = call("plugin", json!({ "action": "new", "name": "sailor", "path": path }));
    let folder = berth.user_home().join("plugins/sailor");
    assert_eq!(made["path"], folder.to_str().unwrap());
    let source = made["src/lib.rs"].as_str().unwrap();

    assert_has(
        &call("plugin", installing(".", json!({ "index.php": "" })))["error"],
        "plugin.toml",
    );
    assert_eq!(fs::read_to_string(elsewhere.join("index.php")).unwrap(), "<?php");
    for (file, text) in [("../outside", json!("")), ("number", json!(1)), ("src", json!(""))] {
        let refusal = call("plugin", installing(path, json!({ "src/lib.rs": "", file: text })));
        assert_has(&refusal["error"], file);
        assert_eq!(fs::read_to_string(folder.join("src/lib.rs")).unwrap(), source);
    }

    let edit = installing(path, json!({ "src/lib.rs": source.replace("Hello", "Ahoy") }));
    let waiting = call("plugin", edit.clone());
    assert_has(&waiting["kind"], "consent");
    assert!(!folder.join("plugin.wasm").exists());
    let copies = Path::new(waiting["copies_of_replaced_files"].as_str().unwrap());
    assert_eq!(fs::read_to_string(copies.join("src/lib.rs")).unwrap(), source);

    berth.configure("allow = [\"build\"]");
    let mut install = |arguments| {
        let mut result = call("plugin", arguments);
        // With nothing cached, a build outlasts a call.
        while let Some(id) =
            result.get("job").or(result.get("id")).filter(|_| result["status"] == "running")
        {
            result = call("job", json!({ "action": "wait", "id": id }));
        }
        result
    };
    assert_has(&install(edit), "sailor_hello");
    let broken =
        install(installing(path, json!({ "src/lib.rs": source.replace("Ok(json", "Okay(json") })));
    assert_has(&broken, "Okay");
    assert_eq!(call("sailor_hello", json!({ "name": "Bo" }))["greeting"], "Ahoy, Bo!");
}

#[test]
fn faulty_contributions_and_hooks_break_nothing() {
    let berth = workshop(Engine::Podman, ALLOWED);
    let manifest = r#"
        name = "unruly"
        description = "Misbehaves."
        events = ["site.linked", "site.unlinked", "site.started", "site.stopped",
                  "service.started", "service.stopped"]
        [provides]
        "framework.definitions" = "definitions"
        "framework.detect" = "detect"
        "service.presets" = "presets"
    "#;
    install(&berth, &scaffold(&berth, "unruly", manifest, include_str!("plugin/unruly.rs")));

    let site = berth.project("shop", &[("index.php", "<?php"), ("sound.ini", "")]);
    let linked = berth.ok(&site, &["site", "link", "--runtime", "native"]);
    assert_eq!(linked["framework"], "sound");
    for cause in ["`laravel`: there is", "publicdir", "../neighbour", "detected `wordpress`"] {
        assert_has(&linked["notes"], cause);
    }
    let laravel = berth.ok(&site, &["framework", "get", "laravel"]);
    assert_eq!(laravel["definition"]["public_dir"], "public");
    assert_has(&berth.fails(&site, &["framework", "get", "typo"])["problems"], "publicdir");
    assert_has(&berth.ok(&site, &["service", "preset_list"])["problems"], "no presets today");

    let hangs = berth.project("hangs", &[("index.html", "")]);
    let hanging = berth.ok(&hangs, &["site", "link"]);
    let seen = || call(&berth, &site, "unruly", &["seen"]);
    eventually("the hook hangs", || seen()["site.linked"][1]["name"] == "hangs");

    // Only a change is an event.
    let twice = |arguments: &[&str]| [(); 2].map(|()| berth.ok(&site, arguments));
    let [redis, _] = twice(&["service", "start", "redis"]);
    twice(&["service", "stop", "redis"]);
    for action in ["link", "start", "stop"] {
        twice(&["site", action]);
    }
    berth.ok(&site, &["site", "unlink"]);
    eventually("every hook has run", || seen().as_object().unwrap().len() == 6);
    let shop = json!({ "name": "shop", "url": linked["url"] });
    let expected = json!({
        "service.started": [{ "name": "redis", "host": "berth-redis", "port": redis["port"] }],
        "service.stopped": [{ "name": "redis" }],
        "site.linked": [shop, { "name": "hangs", "url": hanging["url"] }],
        "site.started": [shop],
        "site.stopped": [shop],
        "site.unlinked": [shop],
    });
    assert_eq!(seen(), expected);
}
