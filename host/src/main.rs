//! The `berth` binary: the daemon, and the thin clients that reach it.

mod authoring;
mod call;
mod capability;
mod cli;
mod client;
mod config;
mod daemon;
mod edge;
mod engine;
mod error;
mod home;
mod mcp;
mod platform;
mod plugin;
mod process;
mod protocol;
mod render;
mod runtime;
mod sql;
mod state;
mod toolchain;
mod util;
mod web;

fn main() -> std::process::ExitCode {
    cli::main()
}
