use berth_sdk::{ErrorKind, Project, Result, Value, action, data, json, testing};

#[data]
enum Unit {
    Seconds,
    WholeMinutes,
}

/// Add numbers up.
///
/// More detail.
#[action(read)]
fn sum(
    /// What to add.
    #[positional]
    numbers: Vec<i64>,
    unit: Option<Unit>,
    negate: bool,
) -> Result<Value> {
    let total: i64 = numbers.iter().sum();
    Ok(json!({ "total": if negate { -total } else { total }, "unit": unit }))
}

/// Move a project.
#[action(destructive, name = "move")]
fn relocate(project: &Project, r#type: String) -> Result<Value> {
    Ok(json!({ "from": project.root, "type": r#type }))
}

berth_sdk::plugin!(sum, relocate);

#[test]
fn an_action_runs_natively() {
    let arguments = json!({ "numbers": [1, 2], "unit": "whole_minutes" });
    let result = testing::call::<Plugin>("sum", &arguments).unwrap();
    assert_eq!(result, json!({ "total": 3, "unit": "whole_minutes" }));
    assert_eq!(sum(vec![4], None, true).unwrap()["total"], -4);
}

#[test]
fn wrong_arguments_are_invalid() {
    let error = testing::call::<Plugin>("sum", &json!({ "numbrs": [] })).unwrap_err();
    assert_eq!(error.kind, ErrorKind::Invalid);
    assert!(error.message.contains("numbrs"), "{error}");
}

#[test]
fn types_and_comments_become_the_description() {
    let actions = testing::describe::<Plugin>().unwrap();
    let (sum, relocate) = (&actions[0], &actions[1]);
    assert_eq!(sum["description"], "Add numbers up.\n\nMore detail.");
    assert_eq!(sum["positional"], json!(["numbers"]));
    assert_eq!(sum["input"]["properties"]["numbers"]["description"], "What to add.");
    assert_eq!(sum["input"].get("required"), None);
    assert_eq!(sum["project"], false);

    assert_eq!(relocate["name"], "move");
    assert_eq!(relocate["effect"], "destructive");
    assert_eq!(relocate["input"]["required"], json!(["type"]));
    assert_eq!(relocate["project"], true);
}

#[test]
fn hello_world_fits_in_fifteen_lines() {
    assert!(include_str!("../examples/hello.rs").lines().count() <= 15);
}
