//! Users' plugins: listing, installing and removing them.

use crate::bindings::berth::plugin::plugins as host;
pub use crate::bindings::berth::plugin::plugins::{Info, State, all, remove};
use crate::{Place, Result};

/// Installs or upgrades the plugin in `folder`, building it first if its source has changed.
pub fn install(folder: impl Into<Place>) -> Result<Info> {
    host::install(&folder.into())
}

/// Writes the SDK into `.berth-sdk` in `folder`.
pub fn provide_sdk(folder: impl Into<Place>) -> Result<()> {
    host::provide_sdk(&folder.into())
}
