//! Installing plugins: validate, then swap.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::harness::{Berth, Engine, assert_has, eventually};
use crate::probe;
use crate::wire::Wire;

/// `bytes` with every `old` replaced by a `new` of the same length.
fn patched(bytes: &[u8], old: &str, new: &str) -> Vec<u8> {
    let mut patched = bytes.to_vec();
    let places =
        bytes.windows(old.len()).enumerate().filter(|(_, window)| *window == old.as_bytes());
    places.for_each(|(at, _)| patched[at..at + old.len()].copy_from_slice(new.as_bytes()));
    assert!(patched != bytes, "{old} is not there");
    patched
}

/// Installing removes the machine code of what it displaces, which other tests are using.
fn with_own_cache() -> Berth {
    let berth = Berth::new(Engine::None);
    let cache = berth.home().join("cache/code");
    let shared = cache.read_link().unwrap();
    fs::remove_file(&cache).unwrap();
    fs::create_dir(&cache).unwrap();
    for entry in fs::read_dir(shared).unwrap().map(Result::unwrap) {
        // What another test has just removed is compiled again.
        fs::hard_link(entry.path(), cache.join(entry.file_name())).ok();
    }
    berth
}

fn stored(berth: &Berth) -> Vec<PathBuf> {
    let mut files: Vec<_> = fs::read_dir(berth.home().join("plugins"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    files.sort();
    files
}

fn info(berth: &Berth, folder: &Path, name: &str) -> Value {
    let listed = berth.ok(folder, &["plugin", "list"]);
    listed["plugins"]
        .as_array()
        .unwrap()
        .iter()
        .find(|plugin| plugin["name"] == name)
        .cloned()
        .unwrap_or_default()
}

#[test]
fn a_bad_upgrade_names_its_cause_and_leaves_the_old_version_working() {
    let berth = Berth::new(Engine::None);
    let folder = probe::install(&berth, "probe", "");
    probe::install(&berth, "big_probe", "");
    let before = stored(&berth);
    let component =
        fs::read(before.iter().find(|file| file.extension().unwrap() == "wasm").unwrap()).unwrap();
    let refused = |name: &str, cause: &str| {
        let error = berth.fails(&folder, &["plugin", "install"]);
        assert_has(&error["error"], name);
        assert_has(&error["error"], cause);
        assert_eq!(stored(&berth), before, "{cause}");
        assert_eq!(berth.ok(&folder, &["probe", "count"])["calls"], 1);
    };

    for (wasm, cause) in [
        (b"\0asm\x01\0\0\0".to_vec(), "is a core module: it is not a Berth plugin"),
        (b"\0asm\x0d\0\x01\0".to_vec(), "it is not a Berth plugin"),
        (b"#!/bin/sh".to_vec(), "not WebAssembly"),
        (component[..component.len() / 2].to_vec(), "cut off"),
        (patched(&component, "@0.1.0", "@0.9.0"), "built for version 0.9.0"),
        (patched(&component, "berth:plugin/http", "berth:plugin/mail"), "berth:plugin/mail"),
        (patched(&component, "boolean", "boolian"), "boolian"),
    ] {
        fs::write(folder.join("plugin.wasm"), wasm).unwrap();
        refused("`probe`", cause);
    }
    fs::remove_file(folder.join("plugin.wasm")).unwrap();
    refused("`probe`", "there is no component");

    for (name, rest, cause) in [
        ("site", "", "taken by a built-in tool"),
        ("up", "", "taken by one of Berth's commands"),
        ("daemon", "", "taken by one of Berth's commands"),
        ("probe_count", "", "taken by the installed plugin `probe`"),
        ("a_name_that_leaves_no_room_for_its_tools", "", "clients take 49"),
        ("probe", "[provides]\n'framework.detect' = 'detect'", "no action \"detect\""),
        ("probe", "[grants]\ncontainer = true", "unknown field `container`"),
        ("../probe", "", "must be at most 40 lower-case letters"),
    ] {
        probe::lay_out(&folder, name, rest);
        refused(name, cause);
    }
}

#[test]
fn a_running_call_finishes_on_the_old_code() {
    let berth = with_own_cache();
    berth.configure("allow = ['plugin']");
    let folder = probe::install(&berth, "probe", "[grants]\nfiles.read = ['go']");
    let old = stored(&berth);
    let mut wire = Wire::connect(&berth, &folder);
    let running = wire.start("probe_hold", json!({ "file": "go" }));
    wire.until(|message| message["params"]["message"] == "holding");

    fs::write(folder.join("plugin.wasm"), patched(&probe::MODULE, "Probe it?", "Probe v2?"))
        .unwrap();
    berth.ok(&folder, &["plugin", "install"]);
    assert_has(&berth.fails(&folder, &["probe_ask"])["error"], "Probe v2?");
    fs::write(folder.join("go"), "").unwrap();
    assert_eq!(wire.result(running)["structuredContent"]["released"], true);
    eventually("the old component is removed", || {
        stored(&berth).len() == 2 && stored(&berth) != old
    });

    berth.ok(&folder, &["daemon", "stop"]);
    assert_has(&berth.fails(&folder, &["probe", "ask"])["error"], "Probe v2?");
}

#[test]
fn a_plugin_that_no_longer_loads_is_listed_with_its_reason() {
    let berth = Berth::new(Engine::None);
    let folder = probe::install(&berth, "my-probe", "");
    probe::install(&berth, "damaged", "");
    berth.ok(&folder, &["daemon", "stop"]);
    fs::write(berth.home().join("plugins/damaged.json"), "{").unwrap();

    assert_has(&info(&berth, &folder, "damaged"), "malformed JSON");
    assert_has(&berth.fails(&folder, &["damaged", "count"])["error"], "`damaged` did not load");
    for name in ["my-probe", "my_probe"] {
        assert_eq!(berth.ok(&folder, &[name, "count"])["calls"], 1);
    }
    berth.ok(&folder, &["plugin", "remove", "damaged", "--yes"]);
    assert_eq!(info(&berth, &folder, "damaged"), Value::Null);
}

#[test]
fn a_projects_plugin_loads_once_a_person_allows_it() {
    let berth = with_own_cache();
    let (project, other) = (berth.project("carrier", &[]), berth.project("other", &[]));
    let folder = project.join(".berth/plugins/carried");
    probe::lay_out(&folder, "carried", "");
    let mut wire = Wire::connect(&berth, &project);
    assert!(!wire.request("tools/list", json!({})).to_string().contains("carried_count"));
    assert_eq!(wire.call("carried_count", json!({ "confirm": true }))["isError"], true);
    assert_has(&info(&berth, &project, "carried"), "berth allow");
    assert!(!berth.home().join("plugins").exists());

    let waiting = berth.ok(&other, &["allow"])["consents"][0].take();
    assert_has(&waiting["question"], "It comes with");
    let id = waiting["id"].as_str().unwrap();
    berth.ok(&other, &["allow", id]);
    wire.until(|message| message["method"] == "notifications/tools/list_changed");
    assert_eq!(wire.call("carried_count", json!({}))["structuredContent"]["calls"], 1);
    assert_has(&berth.fails(&other, &["carried", "count"])["error"], "works only on");

    // What a pull brings is not what was allowed.
    fs::write(folder.join("plugin.wasm"), patched(&probe::MODULE, "Probe it?", "Probe v3?"))
        .unwrap();
    assert_eq!(berth.ok(&project, &["allow"])["consents"][0]["status"], "waiting");
    assert_has(&berth.fails(&project, &["carried", "ask"])["error"], "Probe it?");
    berth.ok(&project, &["revoke", id]);
    assert_eq!(berth.fails(&project, &["carried", "count"])["kind"], "needs_consent");

    fs::remove_dir_all(folder).unwrap();
    assert_eq!(info(&berth, &project, "carried"), Value::Null);
}
