//! Write a Berth plugin in Rust.
//!
//! A plugin is a group of actions, and an action is a function. Its parameters and doc comments
//! give the MCP schema, the argument checks, `help`, the CLI's flags and the reference page.
//!
//! ```
#![doc = include_str!("../examples/hello.rs")]
//! # fn main() {}
//! ```
//!
//! Each module below is one capability of the host. What a plugin may do with it is set by the
//! grants in its `plugin.toml`. Actions stay ordinary functions, so `cargo test` can call them
//! natively, directly or through [`testing`]; only the capabilities need the host.

mod bindings {
    #![allow(unsafe_code, missing_docs, clippy::too_many_arguments)]
    wit_bindgen::generate!({
        path: "../wit",
        world: "plugin",
        pub_export_macro: true,
        default_bindings_module: "berth_sdk::private::bindings",
    });
}

pub mod container;
pub mod context;
pub mod db;
pub mod edge;
mod error;
mod event;
pub mod fs;
pub mod http;
pub mod jobs;
pub mod plugins;
#[doc(hidden)]
pub mod private;
pub mod process;
pub mod projects;
mod reader;
pub mod store;
pub mod testing;
pub mod tools;

pub use error::{Error, ErrorKind, Result};
pub use event::Event;
pub use fs::Place;
pub use projects::{Project, Subject};
pub use reader::Reader;
pub use serde_json::{Value, json};

/// Makes a function an action: `#[action(read)]`, `#[action(write)]` or `#[action(destructive)]`.
///
/// - The function's name is the action's, unless `name = "…"` follows the effect.
/// - Its doc comment is the description, and the first paragraph of that is the summary.
/// - Each parameter is an argument, described by its own doc comment. An `Option`, a `bool` or a
///   `Vec` may be left out. `#[positional]` lets the command line give it without a flag, and
///   `#[serde(…)]` works as it does on a field.
/// - A parameter that is a reference, such as `&Project`, is the [`Subject`] of the call. Having
///   one gives the action the `site` and `path` arguments.
/// - It returns a [`Result`] of anything that serializes to a JSON object.
///
/// A `read` action is given up after 20 seconds; any other becomes a job after 45.
pub use berth_sdk_macros::action;

/// Lets a struct or an enum be an action's argument or result, with `snake_case` names.
pub use berth_sdk_macros::data;

/// Exports a plugin's actions, and optionally its handler for [`Event`]s.
///
/// ```text
/// berth_sdk::plugin!(list, link::link; on_event = handle);
/// ```
#[macro_export]
macro_rules! plugin {
    ($($action:ty),+ $(,)?) => {
        $crate::plugin!($($action),+; on_event = |_| Ok(()));
    };
    ($($action:ty),+ $(,)?; on_event = $handler:expr $(,)?) => {
        /// This plugin, for `berth_sdk::testing`.
        pub struct Plugin;

        impl $crate::private::Plugin for Plugin {
            const ACTIONS: &[$crate::private::Entry] =
                &[$($crate::private::Entry::of::<$action>()),+];
            const ON_EVENT: fn($crate::Event) -> $crate::Result<()> = $handler;
        }

        #[cfg(target_arch = "wasm32")]
        #[allow(unsafe_code)]
        const _: () = {
            $crate::private::bindings::export!(Plugin);
        };
    };
}
