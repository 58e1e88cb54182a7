//! Programs. A command is an argument vector and never meets a shell.

use std::time::Duration;

use crate::bindings::berth::plugin::process as host;
pub use crate::bindings::berth::plugin::process::{
    Command, Outcome, Target, find, stop, supervised,
};
use crate::context::milliseconds;
use crate::{Reader, Result};

/// How much output [`Command::run`] keeps: what fits in a tool's result.
const KEEP: u32 = 16 * 1024;

impl Command {
    /// A program and its arguments, to run on `target`.
    pub fn new(target: Target, argv: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            target,
            argv: argv.into_iter().map(Into::into).collect(),
            folder: None,
            environment: Vec::new(),
            input: Vec::new(),
        }
    }

    /// Sets the working folder, as the target sees it.
    #[must_use]
    pub fn folder(self, folder: impl Into<String>) -> Self {
        Self { folder: Some(folder.into()), ..self }
    }

    /// Adds an environment variable.
    #[must_use]
    pub fn env(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.environment.push((name.into(), value.into()));
        self
    }

    /// Sets the standard input.
    #[must_use]
    pub fn input(self, input: impl Into<Vec<u8>>) -> Self {
        Self { input: input.into(), ..self }
    }

    /// Runs it to its end, keeping the first and last 8 KiB of its output.
    pub fn run(&self, timeout: Duration) -> Result<Outcome> {
        self.run_keeping(timeout, KEEP)
    }

    /// Runs it to its end, keeping `keep` bytes of its output.
    pub fn run_keeping(&self, timeout: Duration, keep: u32) -> Result<Outcome> {
        host::run(self, milliseconds(timeout), keep)
    }

    /// Runs it and streams its output. A non-zero exit is the last item, as an error.
    pub fn spawn(&self) -> Result<Reader> {
        host::spawn(self).map(Reader)
    }

    /// Keeps it running under `name` until [`stop`] or the daemon's end. Its output goes to the
    /// plugin's data file `logs/<name>.log`.
    pub fn supervise(&self, name: &str) -> Result<()> {
        host::supervise(name, self)
    }
}

impl Outcome {
    /// Whether it ended by itself with exit code 0.
    pub fn success(&self) -> bool {
        self.exit_code == 0 && !self.timed_out
    }

    /// The output that was kept, with a line where some was left out.
    pub fn text(&self) -> String {
        let gap = match self.omitted {
            0 => String::new(),
            omitted => format!("\n[… {omitted} bytes left out …]\n"),
        };
        String::from_utf8_lossy(&[&self.head, gap.as_bytes(), &self.tail].concat()).into_owned()
    }
}
