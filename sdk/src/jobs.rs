//! Calls that carry on after their caller stopped waiting.

use std::time::Duration;

use crate::Result;
use crate::bindings::berth::plugin::jobs as host;
pub use crate::bindings::berth::plugin::jobs::{Job, Status, all, cancel};
use crate::context::milliseconds;

/// A job, as soon as it has finished or `timeout` has passed.
pub fn wait(id: u64, timeout: Duration) -> Result<Job> {
    host::wait(id, milliseconds(timeout))
}
