//! One connection to the daemon, carrying many exchanges at once.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use futures_util::StreamExt;
use parking_lot::Mutex;
use rustix::process::{Pid, Signal, kill_process};
use serde::de::DeserializeOwned;
use tokio::net::UnixStream;
use tokio::net::unix::OwnedReadHalf;
use tokio::sync::{mpsc, watch};
use tokio_util::codec::FramedRead;
use tokio_util::sync::CancellationToken;

use crate::error::{ErrorKind, Result};
use crate::protocol::{self, Frame, Json, NO_EXCHANGE, Outcome, Reply, Request};

/// A daemon that lets this many pings in a row go unanswered is wedged. They are counted rather
/// than timed, so that a laptop's sleep costs one at most.
const MISSED_PINGS: u32 = 4;
const PING_INTERVAL: Duration = Duration::from_secs(2);

pub struct Connection {
    requests: mpsc::UnboundedSender<Frame<Request>>,
    exchanges: Mutex<HashMap<u64, mpsc::UnboundedSender<Reply>>>,
    next_id: AtomicU64,
    closed: CancellationToken,
    tools_changed: watch::Sender<()>,
}

impl Connection {
    pub fn over(socket: UnixStream, tools_changed: watch::Sender<()>) -> Arc<Self> {
        let daemon = socket.peer_cred().ok().and_then(|peer| Pid::from_raw(peer.pid()?));
        let (reader, writer) = socket.into_split();
        let (requests, frames) = mpsc::unbounded_channel();
        let connection = Arc::new(Self {
            requests,
            exchanges: Mutex::default(),
            next_id: AtomicU64::new(NO_EXCHANGE + 1),
            closed: CancellationToken::new(),
            tools_changed,
        });
        tokio::spawn(protocol::write_frames(frames, writer));
        tokio::spawn(connection.clone().read_replies(reader, daemon));
        connection
    }

    pub fn send(self: &Arc<Self>, request: Request) -> Exchange {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        let (sender, replies) = mpsc::unbounded_channel();
        let mut exchanges = self.exchanges.lock();
        if self.is_open() && self.requests.send(Frame(id, request)).is_ok() {
            exchanges.insert(id, sender);
        }
        Exchange { id, replies, connection: self.clone() }
    }

    pub fn is_open(&self) -> bool {
        !self.closed.is_cancelled()
    }

    pub async fn closed(&self) {
        self.closed.cancelled().await;
    }

    /// If this is lost, so is the connection, and the exchange learns that from its reader.
    fn notify(&self, id: u64, request: Request) {
        self.requests.send(Frame(id, request)).ok();
    }

    async fn read_replies(self: Arc<Self>, reader: OwnedReadHalf, daemon: Option<Pid>) {
        let mut lines = FramedRead::new(reader, protocol::lines());
        let mut missed = 0;
        loop {
            match tokio::time::timeout(PING_INTERVAL, lines.next()).await {
                Ok(Some(Ok(line))) => {
                    missed = 0;
                    let Ok(Frame(id, reply)) = serde_json::from_str(&line) else { break };
                    if let Reply::ToolsChanged = reply {
                        self.tools_changed.send_replace(());
                    }
                    let mut exchanges = self.exchanges.lock();
                    let finished = matches!(reply, Reply::Finished(_));
                    if exchanges
                        .get(&id)
                        .is_some_and(|exchange| exchange.send(reply).is_err() || finished)
                    {
                        exchanges.remove(&id);
                    }
                }
                Ok(_) => break,
                Err(_) if self.exchanges.lock().is_empty() => {}
                Err(_) if missed < MISSED_PINGS => {
                    missed += 1;
                    self.notify(NO_EXCHANGE, Request::Status);
                }
                Err(_) => {
                    if let Some(Err(error)) =
                        daemon.map(|daemon| kill_process(daemon, Signal::KILL))
                    {
                        eprintln!("berth: the daemon is wedged and could not be ended: {error}");
                    }
                    break;
                }
            }
        }
        self.closed.cancel();
        self.exchanges.lock().clear();
    }
}

/// A request and the replies to it. Dropping it before the last one cancels the call.
pub struct Exchange {
    id: u64,
    replies: mpsc::UnboundedReceiver<Reply>,
    connection: Arc<Connection>,
}

impl Exchange {
    pub async fn next(&mut self) -> Reply {
        self.replies.recv().await.unwrap_or_else(|| {
            Reply::Finished(Outcome::Failed(
                ErrorKind::Unavailable
                    .because(
                        "Berth's daemon ended before it answered; the call may have had effect",
                    )
                    .fix("Check the state, then repeat the call: the daemon restarts by itself."),
            ))
        })
    }

    /// Answers the latest [`Reply::Question`].
    pub fn respond(&self, yes: bool) {
        self.connection.notify(self.id, Request::Answer(yes));
    }

    /// Waits for the end, and decodes the result.
    pub async fn answer<T: DeserializeOwned>(mut self) -> Result<T> {
        loop {
            if let Reply::Finished(outcome) = self.next().await {
                return Ok(serde_json::from_str(Result::<Json>::from(outcome)?.get())?);
            }
        }
    }
}

impl Drop for Exchange {
    fn drop(&mut self) {
        if self.connection.exchanges.lock().remove(&self.id).is_some() {
            self.connection.notify(self.id, Request::Cancel);
        }
    }
}
