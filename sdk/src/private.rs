//! What the macros expand to. Not part of the SDK's interface.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Serialize;
use serde::de::DeserializeOwned;
pub use {schemars, serde};

use crate::bindings::exports::berth::plugin::guest;
use crate::{Error, Event, Result, Value, context, json};

pub mod bindings {
    pub use crate::bindings::*;
}

/// Implemented by the struct that holds an action's arguments.
pub trait Action: DeserializeOwned + JsonSchema {
    const NAME: &str;
    const DESCRIPTION: &str;
    const EFFECT: &str;
    const POSITIONAL: &[&str];
    const PROJECT: bool;

    fn run(arguments: Self) -> Result<String>;
}

/// An [`Action`] with its type erased.
pub struct Entry {
    name: &'static str,
    describe: fn() -> Value,
    call: fn(&str) -> Result<String>,
}

impl Entry {
    pub const fn of<A: Action>() -> Self {
        Self { name: A::NAME, describe: describe::<A>, call: call::<A> }
    }
}

pub trait Plugin {
    const ACTIONS: &[Entry];
    const ON_EVENT: fn(Event) -> Result<()>;
}

impl<P: Plugin> guest::Guest for P {
    fn describe() -> String {
        P::ACTIONS.iter().map(|entry| (entry.describe)()).collect::<Value>().to_string()
    }

    fn call(action: String, arguments: String) -> Result<String> {
        report_panics();
        match P::ACTIONS.iter().find(|entry| entry.name == action) {
            Some(entry) => (entry.call)(&arguments),
            None => Err(Error::invalid(format!("there is no action `{action}`"))),
        }
    }

    fn handle(event: guest::Event) -> Result<()> {
        report_panics();
        P::ON_EVENT(Event { name: event.name, payload: serde_json::from_str(&event.payload)? })
    }
}

/// A panic is only a trap to the host, which shows the last error that was logged beside it.
fn report_panics() {
    if cfg!(target_arch = "wasm32") {
        std::panic::set_hook(Box::new(|panic| {
            context::log(context::Level::Error, &panic.to_string())
        }));
    }
}

fn describe<A: Action>() -> Value {
    let settings =
        SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
    json!({
        "name": A::NAME,
        "description": A::DESCRIPTION,
        "effect": A::EFFECT,
        "input": settings.into_generator().into_root_schema_for::<A>(),
        "positional": A::POSITIONAL,
        "project": A::PROJECT,
    })
}

fn call<A: Action>(arguments: &str) -> Result<String> {
    let arguments = serde_json::from_str(arguments)
        .map_err(|error| Error::invalid(format!("wrong arguments for `{}`: {error}", A::NAME)))?;
    A::run(arguments)
}

pub fn encode(value: &impl Serialize) -> Result<String> {
    Ok(serde_json::to_string(value)?)
}
