//! Runs one call for a person: progress and questions on standard error, the result on standard
//! output.

use std::io::{IsTerminal, Write};
use std::process::ExitCode;
use std::time::Duration;

use console::style;
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::Value;

use crate::client::Client;
use crate::error::{Context, Error, Result};
use crate::protocol::{Invocation, Json, Progress, Reply, Request};
use crate::render::Renderer;

pub async fn call(client: Client, invocation: Invocation, printer: &Printer) -> Result<ExitCode> {
    let can_ask = std::io::stdin().is_terminal() && std::io::stderr().is_terminal();
    let mut exchange = client.send(Request::Call(Invocation { can_ask, ..invocation })).await?;
    let mut bar = None;
    loop {
        let reply = exchange.next().await;
        if let Reply::Progress(progress) = &reply {
            show(bar.get_or_insert_with(ProgressBar::new_spinner), progress);
        } else if let Some(bar) = bar.take() {
            bar.finish_and_clear();
        }
        match reply {
            Reply::Progress(_) | Reply::ToolsChanged => {}
            Reply::Question(question) => exchange.respond(ask(question.text).await?),
            Reply::Finished(outcome) => {
                return Ok(
                    printer.success(&serde_json::from_str(Result::<Json>::from(outcome)?.get())?)
                );
            }
        }
    }
}

/// It draws only on a terminal.
fn show(bar: &ProgressBar, Progress { message, steps }: &Progress) {
    let gauge = if steps.is_some() { "{bar:18.cyan/dim} " } else { "" };
    if let Ok(style) = ProgressStyle::with_template(
        &["{spinner:.cyan} {elapsed:>3.dim} ", gauge, "{wide_msg}"].concat(),
    ) {
        bar.set_style(style.progress_chars("━━─"));
    }
    if let Some((done, total)) = *steps {
        bar.set_length(total.into());
        bar.set_position(done.into());
    }
    bar.set_message(message.replace(char::is_control, " "));
    bar.enable_steady_tick(Duration::from_millis(100));
}

async fn ask(question: String) -> Result<bool> {
    // On another thread, so that the connection keeps answering the while.
    let asked = tokio::task::spawn_blocking(move || {
        let question =
            question.replace(|character: char| character.is_control() && character != '\n', "?");
        eprint!("{} [y/N] ", style(question).bold().for_stderr());
        let mut answer = String::new();
        std::io::stdin().read_line(&mut answer)?;
        Ok(matches!(answer.trim().to_ascii_lowercase().as_str(), "y" | "yes"))
    });
    asked
        .await
        .unwrap_or_else(|error| Err(std::io::Error::other(error)))
        .context("reading the answer")
}

pub struct Printer {
    pub json: bool,
}

impl Printer {
    pub fn success(&self, result: &Value) -> ExitCode {
        match command_output(result) {
            _ if self.json => print(&format!("{result:#}")),
            Some(output) if result.as_object().is_some_and(|members| members.len() == 2) => {
                print(output)
            }
            _ => print(&Renderer::for_terminal(result)),
        }
        ExitCode::SUCCESS
    }

    /// A command that failed passes its own exit code on.
    pub fn failure(&self, error: &Error) -> ExitCode {
        let mut object = error.to_json();
        let code = object["exit_code"]
            .as_u64()
            .and_then(|code| u8::try_from(code).ok())
            .filter(|code| *code != 0);
        if self.json {
            print(&format!("{object:#}"));
            return ExitCode::from(code.unwrap_or(1));
        }
        if let Some(details) = object.as_object_mut() {
            details.retain(|key, _| !matches!(key.as_str(), "error" | "kind" | "fix"));
            if !details.is_empty() {
                self.success(&object);
            }
        }
        eprintln!("{} {}", style("error:").red().bold().for_stderr(), error.message);
        if let Some(fix) = &error.fix {
            eprintln!("{} {fix}", style("fix:").yellow().bold().for_stderr());
        }
        ExitCode::from(code.unwrap_or(1))
    }
}

/// A result that is a command's output is printed as the command printed it.
fn command_output(result: &Value) -> Option<&str> {
    result.get("exit_code").and(result["output"].as_str())
}

pub fn print(text: &str) {
    let end = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
    // A reader that has gone, such as `head`, has all that it wanted.
    write!(std::io::stdout(), "{text}{end}").ok();
}
