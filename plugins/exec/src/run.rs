//! Runs one command where the site's PHP runs, and shapes what came of it.

use std::time::Duration;

use berth_common::Site;
use berth_common::site::Runtime;
use berth_sdk::process::{Command, Target};
use berth_sdk::{Error, ErrorKind, Result, Value, context, json, tools};
use serde::Serialize;

const DEFAULT_TIMEOUT_SECONDS: u32 = 600;

/// Nobody is there to answer a question or see a colour. Given a size, consoles also skip running
/// `stty` to find one.
const UNATTENDED: [(&str, &str); 6] = [
    ("NO_COLOR", "1"),
    ("COLUMNS", "120"),
    ("LINES", "50"),
    ("COMPOSER_NO_INTERACTION", "1"),
    ("COMPOSER_ALLOW_SUPERUSER", "1"),
    ("GIT_TERMINAL_PROMPT", "0"),
];

/// The variables by which test runners and consoles tell that an assistant reads their output.
const MARKERS: [&str; 10] = [
    "AI_AGENT",
    "AMP_CURRENT_THREAD_ID",
    "AUGMENT_AGENT",
    "CLAUDECODE",
    "CODEX_SANDBOX",
    "CODEX_THREAD_ID",
    "COPILOT_CLI",
    "CURSOR_AGENT",
    "GEMINI_CLI",
    "OPENCODE",
];

#[derive(Debug, Serialize)]
pub struct Output {
    output: String,
    exit_code: i32,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<&'static str>,
}

pub fn runtime(site: &Site) -> Result<Runtime> {
    site.runtime.ok_or_else(|| {
        Error::invalid(format!("{} is a static site, so it runs no commands", site.name))
            .fix("If it has PHP now, run `site link` with `type: php`.")
    })
}

/// The name by which this plugin reaches the site's own container.
pub fn site_container(site: &Site) -> String {
    format!("site/{}", site.name)
}

pub fn wake() -> Result<()> {
    tools::call::<Value>("site", "start", json!({})).map(drop)
}

/// Runs `program` beside the site's PHP, which is woken if it is down.
pub fn in_site(
    site: &Site,
    program: &[impl AsRef<str>],
    arguments: &[String],
    timeout_seconds: Option<u32>,
) -> Result<Output> {
    let target = match runtime(site)? {
        Runtime::Fpm => Target::Container(site_container(site)),
        Runtime::Native => Target::Local,
    };
    let task = Task::new(target, program, arguments, timeout(timeout_seconds)?)?;
    // Asking the engine first would cost every call a round trip.
    match task.run() {
        Err(error)
            if site.runtime == Some(Runtime::Fpm)
                && matches!(error.kind, ErrorKind::Unavailable | ErrorKind::NotFound) =>
        {
            wake()?;
            let output = task.run()?;
            let note = site.stopped.then_some("The site was stopped, and was started for this.");
            Ok(Output { note: note.or(output.note), ..output })
        }
        result => result,
    }
}

pub fn timeout(seconds: Option<u32>) -> Result<Duration> {
    match seconds.unwrap_or(DEFAULT_TIMEOUT_SECONDS) {
        0 => Err(Error::invalid("`timeout_seconds` is 0").fix("Give 1 or more, or leave it out.")),
        seconds => Ok(Duration::from_secs(seconds.into())),
    }
}

/// Those of `names` that the caller has set, with their values.
pub fn forwarded(names: &[&str]) -> Result<Vec<(String, String)>> {
    let pair = |&name: &&str| Ok(context::variable(name)?.map(|value| (name.into(), value)));
    names.iter().map(pair).filter_map(Result::transpose).collect()
}

/// A command that runs unattended.
pub struct Task {
    pub command: Command,
    /// What messages call it, as in `artisan migrate`. Other arguments may be long, or secret.
    title: String,
    timeout: Duration,
}

impl Task {
    pub fn new(
        target: Target,
        program: &[impl AsRef<str>],
        arguments: &[impl AsRef<str>],
        timeout: Duration,
    ) -> Result<Self> {
        let program = program.iter().map(AsRef::as_ref);
        let arguments = arguments.iter().map(AsRef::as_ref);
        let verb = arguments.clone().next().filter(|word| !word.starts_with('-'));
        let title = Vec::from_iter(program.clone().next_back().into_iter().chain(verb)).join(" ");

        let mut command = Command::new(target, program.chain(arguments));
        command.environment = forwarded(&MARKERS)?;
        if command.environment.is_empty() {
            command = command.env("AI_AGENT", "berth");
        }
        command.environment.extend(UNATTENDED.map(|(name, value)| (name.into(), value.into())));
        Ok(Self { command, title, timeout })
    }

    /// Anything but exit code 0 is a failure that carries the output.
    pub fn run(&self) -> Result<Output> {
        let Self { command, title, timeout } = self;
        let outcome = command.run(*timeout)?;
        let output = Output {
            output: anstream::adapter::strip_str(&outcome.text()).to_string(),
            exit_code: outcome.exit_code,
            note: (outcome.omitted > 0).then_some("To see what was left out, narrow the command."),
        };
        if outcome.success() {
            return Ok(output);
        }
        let error = if outcome.timed_out {
            Error::new(ErrorKind::Timeout, format!("`{title}` was stopped after {timeout:?}"))
                .fix("Raise `timeout_seconds`, if the command does end by itself.")
        } else {
            Error::failed(format!("`{title}` exited with code {}", outcome.exit_code))
                .fix("Correct what its output names, then run it again.")
        };
        Err(error.details(&output))
    }
}
