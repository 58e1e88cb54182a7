//! End-to-end tests of the real binary. `tests/run` sets up the lab that they need.

#![allow(clippy::unwrap_used)]

mod harness;
mod cli;
mod containers;
mod daemon;
mod db;
mod framework;
mod logs;
mod env;
mod exec;
mod isolation;
mod mcp;
mod probe;
mod processes;
mod sandbox;
mod service;
mod site;
mod wire;
mod clients;
