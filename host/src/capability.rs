//! The host's side of each WIT interface: one module each, which checks the plugin's grants and
//! then hands over to the mechanism.

mod container;
mod context;
mod db;
mod edge;
mod fs;
mod http;
mod jobs;
mod place;
mod plugins;
mod process;
mod projects;
mod reader;
mod store;
mod tools;

use wasmtime::component::ResourceTableError;

pub use self::place::resolve_links;
pub use self::reader::Reader;
use crate::error::{Error, ErrorKind};

impl From<ResourceTableError> for Error {
    fn from(error: ResourceTableError) -> Self {
        ErrorKind::Limit.because(format_args!("too many open streams and connections: {error}"))
    }
}
