//! Calls a plugin natively, the way that the host does, for `cargo test`.
//!
//! There is no host here: a test that reaches a capability panics.

use crate::bindings::exports::berth::plugin::guest::Guest;
use crate::private::Plugin;
use crate::{Result, Value};

/// Runs an action of the `Plugin` that [`crate::plugin!`] declared.
pub fn call<P: Plugin>(action: &str, arguments: &Value) -> Result<Value> {
    Ok(serde_json::from_str(&P::call(action.into(), arguments.to_string())?)?)
}

/// The plugin's actions, as it describes them to the host.
pub fn describe<P: Plugin>() -> Result<Value> {
    Ok(serde_json::from_str(&P::describe())?)
}
