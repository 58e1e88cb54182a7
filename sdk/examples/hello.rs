use berth_sdk::{Result, Value, action, json};

/// Greet someone by name.
#[action(read)]
fn hello(
    /// Who to greet.
    name: String,
) -> Result<Value> {
    Ok(json!({ "greeting": format!("Hello, {name}!") }))
}

berth_sdk::plugin!(hello);
