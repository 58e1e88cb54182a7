//! The call that is running, and whoever made it.

use std::time::Duration;

use serde::de::DeserializeOwned;

use crate::bindings::berth::plugin::context as host;
pub use crate::bindings::berth::plugin::context::{
    About, Level, advance, confirm, host, lock, log, now, progress, random, secret, variable,
};
use crate::{Error, Result};

/// The plugin's table in the user's `config.toml`, `[plugins.<name>]`.
pub fn settings<T: DeserializeOwned>() -> Result<T> {
    serde_json::from_str(&host::settings()?).map_err(|error| {
        Error::invalid(format!("this plugin's settings are wrong: {error}"))
            .fix(format!("Correct its table under [plugins] in {}.", host().config_file))
    })
}

/// Succeeds if a person has allowed `subject`, or answers yes to `question` now.
///
/// `kind` is the class of request, as the `allow` list in `config.toml` names it. The consent is
/// tied to the text of `subject`: any change asks again.
pub fn consent(kind: &str, subject: &str, question: &str) -> Result<()> {
    host::consent(&host::ConsentRequest {
        kind: kind.into(),
        subject: subject.into(),
        question: question.into(),
    })
}

/// Waits, using none of the CPU budget. At most a minute at a time.
pub fn sleep(duration: Duration) {
    host::sleep(milliseconds(duration));
}

pub(crate) fn milliseconds(duration: Duration) -> u32 {
    u32::try_from(duration.as_millis()).unwrap_or(u32::MAX)
}
