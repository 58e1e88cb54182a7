//! `berth plugin build`, once or on every change.

use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};

use super::block_on;
use super::run::Printer;
use crate::authoring::{self, Source};
use crate::client::Client;
use crate::error::{Context, Result};
use crate::home::Home;
use crate::plugin::install::COMPONENT;
use crate::protocol::Request;

/// A plugin has few files, so looking is cheaper than the machinery of being told.
const LOOK_EVERY: Duration = Duration::from_millis(150);

pub fn once(folder: &Path) -> Result<Value> {
    let folder = folder.canonicalize().context(folder.display())?;
    authoring::build(&Home::find()?, &folder)?;
    Ok(json!({ "built": folder.join(COMPONENT) }))
}

/// Runs until it is interrupted. A failed build or install leaves the last good version working.
pub fn watch(folder: &Path, printer: &Printer) -> Result<Value> {
    let folder = folder.canonicalize().context(folder.display())?;
    loop {
        let Some(built) = Source::find(&folder)? else { return once(&folder) };
        let installed = once(&folder).and_then(|_| {
            block_on(
                Client::new(Home::find()?).request(Request::Install { folder: folder.clone() }),
            )
        });
        installed.map_or_else(|error| printer.failure(&error), |result| printer.success(&result));
        // An editor that saves by renaming leaves a moment with no source.
        while Source::find(&folder)?.is_none_or(|source| source.is_same(&built)) {
            std::thread::sleep(LOOK_EVERY);
        }
    }
}
