//! The command line, and the parts of the manual that come from the binary.

use std::fs;

use serde_json::json;

use crate::harness::{Berth, Engine, repository, stdout};
use crate::probe;

#[test]
fn flags_and_positional_arguments_reach_the_action() {
    let (berth, project) = probe::with_grants(Engine::None, "");
    let echo = |arguments: &[&str]| berth.ok(&project, &[&["probe", "echo"], arguments].concat());
    assert_eq!(echo(&["--loud", "a", "--force", "-x"])["words"], json!(["a", "--force", "-x"]));
    assert_eq!(echo(&["--words", r#"["a b", "c"]"#])["words"], json!(["a b", "c"]));
    assert_eq!(echo(&["--words", "a", "--words", "--b"])["words"], json!(["a", "--b"]));
    assert_eq!(
        echo(&["--loud", "false", "--times", "2", "--text", "-a"]),
        json!({ "words": [], "text": "-a-a", "times": 2, "loud": false })
    );
}

#[test]
fn results_go_to_standard_output_and_failures_set_the_exit_code() {
    let (berth, project) = probe::with_grants(Engine::None, "");
    assert_eq!(stdout(berth.command(&project).args(["probe", "count"])), "calls: 1\n");
    assert!(stdout(berth.command(&project).args(["probe", "--help"])).contains("Count the calls"));

    let failed = berth.run(&project, &["probe", "ask"]);
    assert_eq!((failed.status.code(), &failed.stdout[..]), (Some(1), &b""[..]));
    let complaint = String::from_utf8(failed.stderr).unwrap();
    assert!(complaint.starts_with("error: not done yet: Probe it?\nfix: "), "{complaint}");
    for misuse in [&["probe", "cont"][..], &["probe", "count", "--nope"], &["nope"], &[]] {
        assert_eq!(berth.run(&project, misuse).status.code(), Some(2), "{misuse:?}");
    }
}

#[test]
fn the_tool_reference_is_current() {
    let berth = Berth::new(Engine::None);
    let generated = stdout(berth.command(repository()).arg("reference"));
    let committed = fs::read_to_string(repository().join("docs/tools.md")).unwrap();
    assert!(generated == committed, "run `cargo run -- reference > docs/tools.md`");
}

#[test]
fn the_host_names_no_framework() {
    let mut grep = std::process::Command::new("grep");
    grep.args(["-rilE", "laravel|symfony|wordpress|drupal|artisan|magento"])
        .arg(repository().join("host/src"));
    let found = grep.output().unwrap();
    assert_eq!(found.status.code(), Some(1), "{}", String::from_utf8_lossy(&found.stdout));
}
