//! End-to-end tests of the real binary. `tests/run` sets up the lab that they need.

#![allow(clippy::unwrap_used)]

mod cli;
mod clients;
mod containers;
mod daemon;
mod db;
mod edge;
mod env;
mod exec;
mod framework;
mod harness;
mod install;
mod isolation;
mod languages;
mod logs;
mod mcp;
mod plugin;
mod probe;
mod processes;
mod sandbox;
mod service;
mod site;
mod wire;
