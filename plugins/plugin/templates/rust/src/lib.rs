use berth_sdk::{Result, Value, action, json};

/// Greet someone by name.
#[action(read)]
fn hello(
    /// Who to greet.
    #[positional]
    name: String,
) -> Result<Value> {
    Ok(json!({ "greeting": format!("Hello, {name}!") }))
}

berth_sdk::plugin!(hello);

#[cfg(test)]
mod tests {
    use berth_sdk::{Result, json, testing};

    #[test]
    fn greets_by_name() -> Result<()> {
        let result = testing::call::<super::Plugin>("hello", &json!({ "name": "Ada" }))?;
        assert_eq!(result, json!({ "greeting": "Hello, Ada!" }));
        Ok(())
    }
}
