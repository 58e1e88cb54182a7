//! Plugins in Python and JavaScript, from the scaffold to a call.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::harness::{Berth, Engine, assert_has, eventually, lab, repository, stdout};
use crate::wire::Wire;

const GRANTS: &str = r#"
files.read = ["notes.txt", "absent.txt", "*.sqlite"]
files.own = true
programs = ["echo"]
database = "read"
tools = ["env.database"]
"#;

#[test]
fn a_python_plugin_goes_from_its_scaffold_to_a_call() {
    from_scaffold_to_call("python", "py", &["python3", "-m", "unittest"], "import probe\n");
}

#[test]
fn a_javascript_plugin_goes_from_its_scaffold_to_a_call() {
    from_scaffold_to_call("javascript", "js", &["node", "--test"], "export * from './probe.js';\n");
}

/// The probe's actions join the scaffold's, since a second Python plugin would be slow to compile.
fn from_scaffold_to_call(language: &str, extension: &str, test: &[&str], import_probe: &str) {
    let berth = Berth::new(Engine::None).with_toolchains();
    berth.configure("allow = [\"plugin\"]\n[plugins.demo]\ncolour = \"red\"\n");
    let site = site_with_a_database(&berth);
    let mut wire = Wire::connect(&berth, &site);

    let folder = berth.project("my plugins", &[]).join("demo");
    let path = folder.to_str().unwrap();
    berth.ok(&site, &["plugin", "new", "demo", "--language", language, "--path", path]);
    assert_tests_pass(&berth, &folder, test, 2);

    let probe = format!("probe.{extension}");
    fs::copy(repository().join("tests/languages").join(&probe), folder.join(probe)).unwrap();
    append(&folder.join("plugin").with_extension(extension), import_probe);
    append(&folder.join("plugin.toml"), GRANTS);
    stdout(berth.command(&site).args(["plugin", "build", path]));
    berth.ok(&site, &["plugin", "install", path]);

    let greeting = call(&mut wire, "demo_hello", json!({ "name": "Zoë" }));
    assert_eq!(greeting, json!({ "greeting": "Hello, Zoë!" }));
    assert_eq!(berth.ok(&site, &["demo", "hello", "Ada"])["greeting"], "Hello, Ada!");
    check_arguments(&mut wire);
    check_capabilities(&berth, &site);
    check_failures(&berth, &site, extension);
}

fn check_arguments(wire: &mut Wire) {
    let listing = wire.request("tools/list", json!({}));
    let echo = listing["tools"].as_array().unwrap().iter().find(|tool| tool["name"] == "demo_echo");
    let schema = &echo.unwrap()["inputSchema"];
    assert_eq!(schema["required"], json!(["words"]));
    for (name, expected) in [
        ("words", json!({ "type": "array", "items": { "type": "string" } })),
        ("times", json!({ "type": "integer", "description": "How often. Default: 2." })),
        ("mood", json!({ "type": "string", "enum": ["calm", "loud"] })),
    ] {
        assert_eq!(schema["properties"][name], expected);
    }
    assert_eq!(
        call(wire, "demo_echo", json!({ "words": ["a"] })),
        json!({ "words": ["a", "a"], "mood": null })
    );
    assert_eq!(
        call(wire, "demo_echo", json!({ "words": ["a"], "times": 1, "mood": "calm" })),
        json!({ "words": ["a"], "mood": "calm" })
    );
}

fn check_capabilities(berth: &Berth, site: &Path) {
    for calls in 1..=2 {
        let expected = json!({
            "state": { "calls": calls },
            "text": ["café\r\n", null],
            "streamed": "ept",
            "refusal": "denied",
            "output": "ran\n",
            "dialect": "sqlite",
            "settings": { "colour": "red" },
            "query": {
                "columns": ["n", "?", "?", "?"],
                "rows": [[42, "é", null, "0x00ff"]],
                "truncated": false,
                "affected": 0,
            },
        });
        assert_eq!(berth.ok(site, &["demo", "use_capabilities"]), expected);
    }
    assert!(fs::read_to_string(berth.home().join("daemon.log")).unwrap().contains("logged 1"));
    eventually("the timer's event is handled", || {
        berth.ok(site, &["demo", "ticked"])["payload"] == json!({ "from": "timer" })
    });
    let random = || berth.ok(site, &["demo", "ticked"])["random"].as_f64().unwrap();
    assert_ne!(random(), random(), "the generator's seed is part of the component");
}

fn check_failures(berth: &Berth, site: &Path, extension: &str) {
    let fail = |how| berth.fails(site, &["demo", "fail", "--how", how]);
    assert_eq!(
        fail("error"),
        json!({ "error": "not yet", "kind": "conflict", "fix": "Wait.", "left": 3 })
    );
    let from_host = fail("host");
    assert_has(&from_host["error"], "no such table: absent");
    assert_eq!(from_host["trace"], Value::Null);
    let bug = fail("bug");
    assert_has(&bug["error"], "Error: a slip");
    assert_has(&bug["trace"], &format!(".{extension}:"));
    assert_has(&fail("result")["error"], "`fail` must return");

    fs::write(site.join("notes.txt"), b"caf\xe9").unwrap();
    assert_has(&berth.fails(site, &["demo", "use_capabilities"])["error"], "is not UTF-8");
}

#[test]
fn the_licences_example_reads_lock_files() {
    let berth = Berth::new(Engine::None).with_toolchains();
    berth.configure("allow = [\"plugin\"]\n");
    let folder = berth.project("licences", &[]);
    for file in ["plugin.toml", "package.json", "plugin.js", "plugin.test.js", "SKILL.md"] {
        let example = repository().join("examples/plugins/licences");
        fs::copy(example.join(file), folder.join(file)).unwrap();
    }
    berth.ok(&folder, &["plugin", "install", folder.to_str().unwrap()]);
    assert_tests_pass(&berth, &folder, &["node", "--test"], 3);

    // A lock file that npm wrote: the lab's own.
    let npm = fs::read_to_string(lab().join("node/package-lock.json")).unwrap();
    let composer =
        r#"{ "packages": [{ "name": "a/b", "version": "1.0", "license": ["EUPL-1.2"] }] }"#;
    let site = berth.project("shop", &[("package-lock.json", &npm), ("composer.lock", composer)]);
    let summary = berth.ok(&site, &["licences", "summary"]);
    assert_eq!(
        summary["licences"][0],
        json!({ "licence": "EUPL-1.2", "packages": 1, "example": "a/b" })
    );
    assert_has(&berth.ok(&site, &["licences", "find", "apache"]), "@bytecodealliance/jco");

    fs::write(site.join("composer.lock"), "<<<<<<< HEAD").unwrap();
    assert_has(&berth.fails(&site, &["licences", "summary"])["error"], "composer.lock is not JSON");
}

#[test]
fn a_missing_compiler_gets_the_command_that_installs_it() {
    let berth = Berth::new(Engine::None).with_toolchains();
    for (source, command) in [("plugin.py", "pip install"), ("plugin.js", "npm install")] {
        let manifest = "name = \"demo\"\ndescription = \"A demo.\"\n";
        let folder = berth.project(source, &[("plugin.toml", manifest), (source, "")]);
        let mut build = berth.command(&folder);
        let output = build.env("PATH", &folder).args(["plugin", "build", "."]).output().unwrap();
        assert!(!output.status.success());
        assert_has(&String::from_utf8_lossy(&output.stderr).into(), command);
    }
}

fn site_with_a_database(berth: &Berth) -> PathBuf {
    let files = [
        ("artisan", ""),
        ("composer.json", r#"{ "require": { "laravel/framework": "*" } }"#),
        (".env", "DB_CONNECTION=sqlite\nDB_DATABASE=app.sqlite\n"),
        ("app.sqlite", ""),
        ("notes.txt", "\u{feff}café\r\n"),
        ("private.txt", "not granted"),
    ];
    berth.project("shop", &files)
}

#[track_caller]
fn assert_tests_pass(berth: &Berth, folder: &Path, command: &[&str], count: usize) {
    let output = berth.program(command[0], folder).args(&command[1..]).output().unwrap();
    let report = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    let counted = [format!("Ran {count} tests"), format!("pass {count}")];
    assert!(
        output.status.success() && counted.iter().any(|text| report.contains(text)),
        "{report}"
    );
}

fn append(file: &Path, text: &str) {
    fs::write(file, fs::read_to_string(file).unwrap() + text).unwrap();
}

#[track_caller]
fn call(wire: &mut Wire, tool: &str, arguments: Value) -> Value {
    let mut result = wire.call(tool, arguments);
    assert_ne!(result["isError"], true, "{result}");
    result["structuredContent"].take()
}
