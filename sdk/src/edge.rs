//! The web server in front of every site.

pub use crate::bindings::berth::plugin::edge::{
    Files, Handler, Notice, Route, Scripts, port, set_routes,
};
