//! Loopback ports. One that has been given out stays its owner's, so that URLs and apps' settings
//! keep working.

use std::net::{Ipv4Addr, TcpListener};

use crate::error::{Context, ErrorKind, Result};
use crate::state::State;

/// The port that `owner` was given for its `inner` one.
pub fn assigned(state: &State, owner: &str, inner: u16) -> Result<Option<u16>> {
    state.value("SELECT port FROM ports WHERE owner = ? AND inner_port = ?", (owner, inner))
}

/// Gives `owner` the first of `wishes` that is free and nobody else's, and returns it bound.
/// A wish of 0 is any port.
pub fn assign(
    state: &State,
    owner: &str,
    inner: u16,
    hostname: Option<&str>,
    wishes: impl IntoIterator<Item = u16>,
) -> Result<TcpListener> {
    for wish in wishes {
        let Ok(listener) = TcpListener::bind((Ipv4Addr::LOCALHOST, wish)) else { continue };
        let port = listener.local_addr().context("choosing a port")?.port();
        let sql = "INSERT INTO ports VALUES (?, ?, ?, ?)
                   ON CONFLICT (owner, inner_port) DO UPDATE SET port = excluded.port
                   ON CONFLICT DO NOTHING";
        if state.execute(sql, (port, owner, inner, hostname))? == 1 {
            return Ok(listener);
        }
    }
    Err(ErrorKind::Conflict.because(format_args!("no port is free for {owner}")))
}

/// The container and the loopback port that an app means by `host` and `port`, if they are ours.
pub fn container_behind(state: &State, host: &str, port: u16) -> Result<Option<(String, u16)>> {
    let loopback = matches!(host, "127.0.0.1" | "localhost");
    let sql =
        "SELECT owner, port FROM ports WHERE iif(?, port = ?2, hostname = ?3 AND inner_port = ?2)";
    Ok(state.rows(sql, (loopback, port, host))?.pop())
}
