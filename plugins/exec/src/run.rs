//! Runs one command where the site's PHP runs, and shapes what came of it.

use std::time::Duration;

use berth_common::Site;
use berth_common::site::Runtime;
use berth_sdk::process::{Command, Outcome, Target};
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
    pub output: String,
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
    arguments: Vec<String>,
    timeout_seconds: Option<u32>,
) -> Result<Output> {
    let timeout = timeout(timeout_seconds)?;
    let target = match runtime(site)? {
        Runtime::Fpm => Target::Container(site_container(site)),
        Runtime::Native => Target::Local,
    };
    let command =
        command(target, program.iter().map(|word| word.as_ref().into()).chain(arguments))?;
    // Asking the engine first would cost every call a round trip.
    match command.run(timeout) {
        Err(error)
            if site.runtime == Some(Runtime::Fpm)
                && matches!(error.kind, ErrorKind::Unavailable | ErrorKind::NotFound) =>
        {
            wake()?;
            let note = site.stopped.then_some("The site was stopped, and was started for this.");
            Ok(Output { note, ..finish(&command, &command.run(timeout)?, timeout)? })
        }
        outcome => finish(&command, &outcome?, timeout),
    }
}

pub fn timeout(seconds: Option<u32>) -> Result<Duration> {
    match seconds.unwrap_or(DEFAULT_TIMEOUT_SECONDS) {
        0 => Err(Error::invalid("`timeout_seconds` is 0").fix("Give 1 or more, or leave it out.")),
        seconds => Ok(Duration::from_secs(seconds.into())),
    }
}

pub fn command(target: Target, argv: impl Iterator<Item = String>) -> Result<Command> {
    let mut command = Command::new(target, argv);
    command.environment = forwarded(&MARKERS)?;
    if command.environment.is_empty() {
        command = command.env("AI_AGENT", "berth");
    }
    Ok(UNATTENDED.into_iter().fold(command, |command, (name, value)| command.env(name, value)))
}

/// Those of `names` that the caller has set, with their values.
pub fn forwarded(names: &[&str]) -> Result<Vec<(String, String)>> {
    let pair = |&name: &&str| Ok(context::variable(name)?.map(|value| (name.into(), value)));
    names.iter().map(pair).filter_map(Result::transpose).collect()
}

/// Anything but exit code 0 is a failure that carries the output.
pub fn finish(command: &Command, outcome: &Outcome, timeout: Duration) -> Result<Output> {
    let output = Output {
        output: anstream::adapter::strip_str(&outcome.text()).to_string(),
        exit_code: outcome.exit_code,
        note: (outcome.omitted > 0).then_some("To see what was left out, narrow the command."),
    };
    if outcome.success() {
        return Ok(output);
    }
    // Later arguments may be long, or secret.
    let words = command.argv.iter().take(3).take_while(|word| !word.starts_with('-'));
    let title = words.cloned().collect::<Vec<_>>().join(" ");
    let error = if outcome.timed_out {
        Error::new(ErrorKind::Timeout, format!("`{title}` was stopped after {timeout:?}"))
            .fix("Raise `timeout_seconds`, if the command does end by itself.")
    } else {
        Error::failed(format!("`{title}` exited with code {}", outcome.exit_code))
            .fix("Correct what its output names, then run it again.")
    };
    Err(error.details(&output))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_has_plain_output_and_no_options() {
        let command = Command::new(Target::Local, ["php", "artisan", "--password=hunter2"]);
        let head = b"\x1b[31;1mno\x1b[0m\t\x1b]8;;file:///a\x1b\\way\x1b]8;;\x1b\\\n".into();
        let outcome =
            Outcome { exit_code: 3, timed_out: false, head, omitted: 0, tail: Vec::new() };
        let error = finish(&command, &outcome, Duration::ZERO).unwrap_err();
        assert_eq!(error.message, "`php artisan` exited with code 3");
        assert_eq!(error.details.unwrap(), r#"{"output":"no\tway\n","exit_code":3}"#);
    }
}
