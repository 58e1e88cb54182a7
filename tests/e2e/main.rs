//! End-to-end tests of the real binary. `tests/run` sets up the lab that they need.

#![allow(clippy::unwrap_used)]

mod harness;
