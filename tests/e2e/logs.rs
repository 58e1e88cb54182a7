//! Logs as real apps write them, and as they get out of hand.

use std::fs::{self, File};
use std::time::SystemTime;

use serde_json::json;

use crate::harness::{Berth, Engine, assert_has, get};

#[test]
fn a_real_apps_exception_is_found_in_whichever_log_it_went_to() {
    let berth = Berth::new(Engine::None);
    let root = berth.app("laravel", "notes");
    let url = berth.ok(&root, &["up"])["url"].as_str().unwrap().to_owned();
    let old = root.join("storage/logs/laravel.log");
    fs::write(&old, "[2020-01-02 10:00:00] local.ERROR: long ago\n").unwrap();
    File::open(&old).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();

    for (channel, file) in [("daily", "laravel-2"), ("json", "json.log")] {
        berth.ok(&root, &["env", "set", "--key", "LOG_STACK", "--value", channel]);
        assert_eq!(get(&format!("{url}/boom")).status, 500);
        let fetched = berth.ok(&root, &["logs", "fetch"]);
        assert_has(&fetched["source"], &format!("app:storage/logs/{file}"));
        let entry = &fetched["entries"][0];
        assert_eq!((&fetched["count"], &entry["level"]), (&json!(1), &json!("error")), "{fetched}");
        assert_has(&entry["text"], "planted failure");
        assert_has(&entry["text"], "routes/web.php");
    }
    let named = berth.ok(&root, &["logs", "fetch", "laravel.log"]);
    assert_eq!(named["entries"][0]["text"], "long ago");
    assert_has(&named["note"], "UTC");
    assert_eq!(berth.ok(&root, &["logs", "sources"])["sources"].as_array().unwrap().len(), 4);
    assert_has(&berth.fails(&root, &["logs", "fetch", "app:.env"])["fix"], "json.log");

    // An error before the framework has started reaches only the server's output.
    fs::write(root.join("public/early.php"), "<?php missing();").unwrap();
    get(&format!("{url}/early.php"));
    let fetched = berth.ok(&root, &["logs", "fetch", "fpm", "--level", "error"]);
    assert_eq!(fetched["count"], 1, "{fetched}");
    assert_has(&fetched["entries"][0]["text"], "undefined function missing()");
    assert_has(&fetched["entries"][0]["text"], "\n#0 {main}");
}

#[test]
fn huge_logs_give_small_answers() {
    let berth = Berth::new(Engine::None);
    let header = "[2030-01-02 10:00:00] local.ERROR:";
    let huge = format!("{header} first\n{header} {}\n{header} half writ", "x".repeat(50_000_000));
    let record = r#"{"message":"m","level":400,"level_name":"ERROR","datetime":"2030-01-02T10:00:00+00:00"}"#;
    let many = format!("{record}\n").repeat(5000);
    let files = [("index.php", ""), ("logs/huge.log", &huge), ("logs/many.log", &many)];
    let root = berth.project("noisy", &files);

    let fetched = berth.ok(&root, &["logs", "fetch", "huge.log"]);
    assert!(fetched.to_string().len() < 24_000);
    assert_eq!((&fetched["count"], &fetched["truncated"]), (&json!(3), &json!(true)));
    assert_eq!(fetched["entries"][0]["text"], "first");
    assert_has(&fetched["entries"][1]["text"], "x [… 49983616 bytes left out]");
    assert_eq!(fetched["entries"][2]["text"], "half writ");

    let entry = json!({ "time": "2030-01-02T10:00:00+00:00", "level": "error", "channel": null, "text": "m" });
    let last_two = berth.ok(&root, &["logs", "fetch", "many.log", "--lines", "2"]);
    assert_eq!(last_two["entries"], json!([entry, entry]));
    let all = berth.ok(&root, &["logs", "fetch", "many.log", "--lines", "5000"]);
    assert!(all.to_string().len() < 24_000);
    assert_has(&all["note"], "did not fit");
}
