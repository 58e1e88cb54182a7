//! The command line. Its own commands are here; the tools' come from their descriptions.

mod build;
mod run;
mod tools;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use serde_json::{Value, json};

use self::run::Printer;
use crate::client::Client;
use crate::error::{Context, ErrorKind, Result};
use crate::home::Home;
use crate::plugin::{Catalog, Record, help};
use crate::protocol::{Request, Status};
use crate::runtime::cache;

/// A local development environment that coding assistants drive over MCP.
#[derive(Parser)]
#[command(name = "berth", version, disable_help_subcommand = true)]
struct Cli {
    /// Print the result as JSON.
    #[arg(long, global = true)]
    json: bool,
    /// Confirm downloads and other steps that ask first. This gives no consent.
    #[arg(long, short, global = true)]
    yes: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Serve MCP on standard input and output.
    Mcp,
    /// Show what waits for your consent, or give it.
    Allow { id: Option<String> },
    /// Withdraw a consent.
    Revoke { id: String },
    /// Control the background process. It starts by itself when it is needed.
    #[command(subcommand)]
    Daemon(DaemonCommand),
    /// Make, install and remove your own plugins.
    #[command(subcommand)]
    Plugin(PluginCommand),
    /// Print the reference of the built-in tools, in Markdown.
    Reference,
    #[command(name = cache::COMMAND, hide = true)]
    Compile { file: PathBuf },
}

#[derive(Subcommand)]
enum PluginCommand {
    /// Build a plugin's source into its plugin.wasm.
    Build {
        #[arg(default_value = ".")]
        folder: PathBuf,
        /// Build and install it again whenever a file changes.
        #[arg(long)]
        watch: bool,
    },
}

#[derive(Subcommand)]
enum DaemonCommand {
    /// Start it, if it is not running.
    Start,
    /// Stop it. Containers keep running.
    Stop,
    /// Say whether it is running; the exit code is 1 if not.
    Status,
    #[command(hide = true)]
    Run,
}

pub fn main() -> ExitCode {
    let arguments: Vec<OsString> = std::env::args_os().collect();
    let mut printer = Printer { json: false };
    execute(arguments, &mut printer).unwrap_or_else(|error| printer.failure(&error))
}

fn execute(arguments: Vec<OsString>, printer: &mut Printer) -> Result<ExitCode> {
    // The plugins' descriptions are read only for a command that is not one of ours.
    let Ok(cli) = Cli::try_parse_from(&arguments) else {
        return block_on(call_tool(arguments, printer));
    };
    printer.json = cli.json;

    let client = || Home::find().map(Client::new);
    let result = match cli.command {
        Command::Mcp => return block_on(crate::mcp::serve(client()?)).map(|()| ExitCode::SUCCESS),
        Command::Allow { id: None } => {
            json!({ "consents": block_on(client()?.request::<Value>(Request::Consents))? })
        }
        Command::Allow { id: Some(id) } => {
            block_on(client()?.request(Request::SetConsent { id, granted: true }))?
        }
        Command::Revoke { id } => {
            block_on(client()?.request(Request::SetConsent { id, granted: false }))?
        }
        Command::Daemon(DaemonCommand::Start) => {
            running(&block_on(client()?.request(Request::Status))?)
        }
        Command::Daemon(DaemonCommand::Stop) => {
            json!({ "running": false, "was_running": block_on(async { Ok(client()?.stop().await) })? })
        }
        Command::Daemon(DaemonCommand::Status) => {
            match block_on(async { Ok(client()?.status().await) })? {
                Some(status) => running(&status),
                None => return Err(ErrorKind::Unavailable.because("the daemon is not running")),
            }
        }
        Command::Daemon(DaemonCommand::Run) => {
            // Standard output is the line to the client that started us.
            return Ok(Home::find().and_then(crate::daemon::run).map_or_else(
                |error| {
                    run::print(&format!("{}. {}", error.message, error.fix.unwrap_or_default()));
                    ExitCode::FAILURE
                },
                |()| ExitCode::SUCCESS,
            ));
        }
        Command::Plugin(PluginCommand::Build { folder, watch: false }) => build::once(&folder)?,
        Command::Plugin(PluginCommand::Build { folder, watch: true }) => {
            build::watch(&folder, printer)?
        }
        Command::Reference => {
            run::print(help::reference().trim_end());
            return Ok(ExitCode::SUCCESS);
        }
        Command::Compile { file } => {
            return Ok(cache::compile(&file).map_or_else(
                |error| {
                    eprintln!("{error:#}");
                    ExitCode::FAILURE
                },
                |()| ExitCode::SUCCESS,
            ));
        }
    };
    Ok(printer.success(&result))
}

async fn call_tool(arguments: Vec<OsString>, printer: &mut Printer) -> Result<ExitCode> {
    let (client, mut catalog) = (Client::new(Home::find()?), Catalog::built_in());
    let mut words = arguments.iter().skip(1).filter_map(|word| word.to_str());
    printer.json = words.clone().any(|word| word == "--json");
    // Only the daemon knows users' plugins.
    if let Some(tool) =
        words.find(|word| !word.starts_with('-')).filter(|word| !is_command(&catalog, word))
    {
        for record in
            client.request::<Vec<Record>>(Request::Installed { tool: tool.into() }).await?
        {
            catalog.add(tool, record.into_plugin(client.home()));
        }
    }
    let (invocation, json) = tools::parse(Cli::command(), &catalog, arguments);
    printer.json = json;
    run::call(client, invocation, printer).await
}

/// Whether `berth <word>` means something without any user's plugin.
pub fn is_command(catalog: &Catalog, word: &str) -> bool {
    let mut built_in = catalog.all().filter(|plugin| plugin.is_built_in());
    Command::has_subcommand(word)
        || built_in.any(|plugin| {
            plugin.name() == word || plugin.manifest.shortcuts.iter().any(|name| name == word)
        })
}

fn running(status: &Status) -> Value {
    let version: Vec<_> = status.build.version.iter().map(ToString::to_string).collect();
    json!({ "running": true, "pid": status.pid, "version": version.join("."), "busy": status.busy })
}

/// A client needs one thread.
fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().build().context("starting")?;
    let result = runtime.block_on(work);
    // A read of the terminal may still be waiting.
    runtime.shutdown_background();
    result
}
