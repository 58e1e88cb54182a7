//! The MCP server: what it lists, and how it treats calls.

use serde_json::{Value, json};

use crate::harness::{Berth, Engine, assert_has, eventually};
use crate::probe;
use crate::processes::{is_alive, process_in};
use crate::wire::Wire;

#[test]
fn schemas_are_what_every_client_accepts() {
    fn check(schema: &Value, at: &str) {
        let keywords = schema.as_object().expect(at);
        for keyword in keywords.keys() {
            assert!(
                [
                    "type",
                    "description",
                    "enum",
                    "items",
                    "properties",
                    "required",
                    "anyOf",
                    "minimum",
                    "maximum"
                ]
                .contains(&keyword.as_str()),
                "{at}: {keyword}"
            );
        }
        match schema["anyOf"].as_array() {
            Some(choices) => choices.iter().for_each(|choice| check(choice, at)),
            None => assert!(schema["type"].is_string(), "{at}: {schema}"),
        }
        assert!(schema["enum"].as_array().into_iter().flatten().all(Value::is_string), "{at}");
        if schema["type"] == "array" {
            check(&schema["items"], at);
        }
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            assert!(is_plain(name), "{at}: {name}");
            check(property, &format!("{at}.{name}"));
        }
    }
    fn is_plain(name: &str) -> bool {
        name.len() <= 50
            && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'))
    }

    let (berth, project) = probe::with_grants(Engine::None, "");
    let listed = Wire::connect(&berth, &project).request("tools/list", json!({}));
    let tools = listed["tools"].as_array().unwrap();
    assert!((9..=40).contains(&tools.len()));
    for tool in tools {
        let (name, schema) = (tool["name"].as_str().unwrap(), &tool["inputSchema"]);
        assert!(is_plain(name), "{name}");
        assert!(tool["description"].as_str().unwrap().len() < 2000, "{name}");
        assert!(schema.to_string().len() < 5000, "{name}");
        assert_eq!((&schema["type"], &schema["anyOf"]), (&json!("object"), &Value::Null));
        assert!(name.starts_with("probe_") || schema["required"] == json!(["action"]), "{name}");
        check(schema, name);
    }
}

#[test]
fn arguments_are_converted_and_mistakes_show_the_right_call() {
    let (berth, project) = probe::with_grants(Engine::None, "");
    let mut wire = Wire::connect(&berth, &project);
    let result = wire.call("probe", json!({ "action": "echo", "times": "5", "loud": "false", "words": r#"["a","b"]"#, "text": null }));
    assert_eq!(
        result["structuredContent"],
        json!({ "words": ["a", "b"], "text": null, "times": 5, "loud": false })
    );
    assert_has(&result["content"][0]["text"], "words: a, b");

    for (tool, arguments, cause, fix) in [
        (
            "probe",
            json!({ "action": "echo", "times": "many" }),
            "`times` must be an integer",
            "times?: integer",
        ),
        (
            "probe",
            json!({ "action": "echo", "lound": true }),
            "no argument `lound`",
            "loud?: boolean",
        ),
        ("probe", json!({ "action": "read" }), "`file` is missing", "file: string"),
        ("probe", json!({ "action": "eco" }), "no action \"eco\"", "echo, count"),
        ("probe", json!({}), "needs an `action`", "echo, count"),
        ("prob", json!({}), "no tool \"prob\"", "probe_echo"),
    ] {
        let result = wire.call(tool, arguments);
        assert_eq!(result["isError"], true);
        assert_has(&result["structuredContent"]["error"], cause);
        assert_has(&result["structuredContent"]["fix"], fix);
        assert_has(&result["content"][0]["text"], cause);
    }
    let help = wire.call("probe", json!({ "action": "help", "topic": "read" }));
    assert_eq!(help["structuredContent"]["example"], r#"{"action":"read","file":"<file>"}"#);
}

#[test]
fn nothing_floods_or_corrupts_the_stream() {
    let (berth, project) = probe::with_grants(Engine::None, "programs = ['sh']");
    let mut wire = Wire::connect(&berth, &project);
    let large =
        wire.call("probe", json!({ "action": "echo", "text": "0123456789", "times": 100_000 }));
    assert!(large["structuredContent"].to_string().len() <= 24_000);
    assert_has(&large["structuredContent"]["cut"], "Ask for less");

    // A child that prints and reads, with the next request already on its way.
    let noisy = wire.start(
        "probe",
        json!({ "action": "run", "words": ["sh", "-c", "echo out; echo error >&2; cat"] }),
    );
    wire.notify("notifications/roots/list_changed", json!({}));
    assert_eq!(wire.result(noisy)["structuredContent"]["text"], "out\nerror\n");

    // Around the limit of 128, whichever of the client and the daemon meets it first.
    for depth in 120..130 {
        let words = format!("{}{}", "[".repeat(depth), "]".repeat(depth));
        wire.write(&format!(r#"{{"jsonrpc":"2.0","id":"deep","method":"tools/call","params":{{"name":"probe_echo","arguments":{{"words":{words}}}}}}}"#));
        assert_eq!(wire.call("probe_count", json!({}))["structuredContent"]["calls"], 1);
    }
    wire.write("not JSON");
    wire.write(&format!(
        r#"{{"jsonrpc":"2.0","id":"big","method":"tools/call","params":{{"name":"{}"}}}}"#,
        "x".repeat(17 << 20)
    ));
    assert_eq!(wire.call("probe", json!({ "action": "count" }))["structuredContent"]["calls"], 1);
}

#[test]
fn calls_run_at_once_and_a_waiter_is_told_who_holds_its_lock() {
    let (berth, project) = probe::with_grants(Engine::None, "files.write = ['go']");
    let mut wire = Wire::connect(&berth, &project);
    let first = wire.start("probe", json!({ "action": "hold", "file": "go" }));
    wire.until(|message| message["params"]["message"] == "holding");
    let second = wire.start("probe", json!({ "action": "hold", "file": "go" }));
    let waiting = wire.until(|message| message["params"]["progressToken"] == second);
    assert_eq!(
        waiting["params"]["message"],
        "Waiting for `probe hold`, which holds the door of `probe`"
    );

    wire.start("probe", json!({ "action": "write", "file": "go", "text": "" }));
    for _ in [first, second] {
        wire.until(|message| message["result"]["structuredContent"]["released"] == true);
    }
}

#[test]
fn cancelling_or_leaving_kills_the_command_and_what_it_started() {
    let (berth, project) = probe::with_grants(Engine::None, "programs = ['sh']");
    let mut wire = Wire::connect(&berth, &project);
    let sleeper = |file: &str| json!({ "action": "run", "words": ["sh", "-c", format!("sleep 600 & echo $! > {file}; wait")] });

    let call = wire.start("probe", sleeper("cancelled"));
    let process = process_in(&project.join("cancelled"));
    wire.notify("notifications/cancelled", json!({ "requestId": call }));
    eventually("the cancelled command ends", || !is_alive(process));

    wire.start("probe", sleeper("left"));
    let process = process_in(&project.join("left"));
    drop(wire);
    eventually("the abandoned command ends", || !is_alive(process));
}

#[test]
fn a_slow_call_carries_on_as_a_job() {
    let (berth, project) = probe::with_grants(Engine::None, "files.write = ['go']");
    let mut wire = Wire::connect(&berth, &project);
    let handed_over =
        wire.call("probe", json!({ "action": "hold", "file": "go" }))["structuredContent"].take();
    assert_eq!(
        (&handed_over["status"], &handed_over["progress"]),
        (&json!("running"), &json!("holding"))
    );
    drop(wire);

    berth.ok(&project, &["probe", "write", "go", ""]);
    let job = Wire::connect(&berth, &project)
        .call("job", json!({ "action": "wait", "id": handed_over["job"] }));
    assert_eq!(job["structuredContent"]["result"], json!({ "released": true }));
}

#[test]
fn the_project_is_found_from_the_clients_folder_upwards() {
    let (mut berth, elsewhere) = probe::with_grants(Engine::None, "");
    let site = berth.project("site", &[("index.html", ""), ("deep/er/file", "")]);
    berth.ok(&site, &["site", "link"]);
    let root = |berth: &Berth, folder, arguments| {
        Wire::connect(berth, folder).call("probe", arguments)["structuredContent"]["root"].take()
    };
    let deep = site.join("deep/er");
    assert_eq!(root(&berth, &deep, json!({ "action": "project" })), json!(site));
    assert_eq!(root(&berth, &elsewhere, json!({ "action": "project" })), json!(elsewhere));
    assert_eq!(
        root(&berth, &elsewhere, json!({ "action": "project", "site": "site.localhost" })),
        json!(site)
    );
    berth.environment.push(("BERTH_SITE_PATH".into(), deep.to_str().unwrap().into()));
    assert_eq!(root(&berth, &elsewhere, json!({ "action": "project" })), json!(site));
}
