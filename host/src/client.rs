//! The thin clients' side of the daemon's socket: starts it, reconnects, and never hangs on it.

mod connection;

use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use serde::de::DeserializeOwned;
use tokio::io::AsyncReadExt;
use tokio::net::UnixStream;
use tokio::sync::{Mutex, watch};
use tokio::time::{Instant, sleep};

use self::connection::Connection;
pub use self::connection::Exchange;
use crate::error::{Context, ErrorKind, Result};
use crate::home::Home;
use crate::protocol::{Build, Caller, Request, Status};
use crate::util::OnDrop;

/// How long it may take to get a daemon that answers, a wedged one's removal included.
const PATIENCE: Duration = Duration::from_secs(30);

pub struct Client {
    home: Home,
    connection: Mutex<Option<Arc<Connection>>>,
    tools_changed: watch::Sender<()>,
}

impl Client {
    pub fn new(home: Home) -> Self {
        Self { home, connection: Mutex::default(), tools_changed: watch::Sender::new(()) }
    }

    pub fn home(&self) -> &Home {
        &self.home
    }

    /// Is told whenever the list of tools may have changed.
    pub fn watch_tools(&self) -> watch::Receiver<()> {
        self.tools_changed.subscribe()
    }

    /// Sends a request, once: if the daemon dies before it answers, the exchange fails.
    pub async fn send(&self, request: Request) -> Result<Exchange> {
        Ok(self.connection().await?.send(request))
    }

    /// Sends a request that asks no questions, and decodes its answer.
    pub async fn request<T: DeserializeOwned>(&self, request: Request) -> Result<T> {
        self.send(request).await?.answer().await
    }

    /// The daemon's status, if one is running. None is started.
    pub async fn status(&self) -> Option<Status> {
        self.greet().await.map(|(_, status)| status)
    }

    /// Stops the daemon, and says whether there was one.
    pub async fn stop(&self) -> bool {
        let Some((connection, _)) = self.greet().await else { return false };
        let _exchange = connection.send(Request::Stop { when_idle: false });
        connection.closed().await;
        true
    }

    /// The connection to a daemon, which is started if need be.
    pub async fn connection(&self) -> Result<Arc<Connection>> {
        let mut slot = self.connection.lock().await;
        if let Some(connection) = slot.as_ref().filter(|connection| connection.is_open()) {
            return Ok(connection.clone());
        }
        // Whatever changed while there was no connection went unheard.
        let _announce = slot.take().map(|_| {
            let tools_changed = self.tools_changed.clone();
            OnDrop::new(move || tools_changed.send_replace(()))
        });
        let deadline = Instant::now() + PATIENCE;
        let mut started = false;
        while Instant::now() < deadline {
            match self.greet().await {
                Some((connection, status)) if started || status.build >= Build::this_binary() => {
                    return Ok(slot.insert(connection).clone());
                }
                // An older daemon gives way when it is idle, and serves us until then.
                Some((connection, _)) => {
                    let stopping =
                        connection.send(Request::Stop { when_idle: true }).answer().await;
                    if matches!(stopping, Ok(Status { busy: 1.., .. })) {
                        return Ok(slot.insert(connection).clone());
                    }
                    connection.closed().await;
                }
                None => {
                    // Another client's daemon has won the race, and is not listening yet.
                    if started {
                        sleep(Duration::from_millis(20)).await;
                    }
                    self.start().await?;
                    started = true;
                }
            }
        }
        Err(ErrorKind::Unavailable
            .because("Berth's daemon does not answer")
            .fix(format_args!("See {}.", self.home.log_file().display())))
    }

    async fn greet(&self) -> Option<(Arc<Connection>, Status)> {
        let connection = Connection::over(
            UnixStream::connect(self.home.socket()).await.ok()?,
            self.tools_changed.clone(),
        );
        let status = connection.send(Request::Hello(Caller::this_process())).answer().await.ok()?;
        Some((connection, status))
    }

    /// The daemon closes its standard output once it listens, or prints there why it cannot.
    async fn start(&self) -> Result<()> {
        let starting = "starting Berth's daemon";
        let mut daemon =
            tokio::process::Command::new(crate::platform::own_binary().context(starting)?)
                .arg0("berth")
                .args(["daemon", "run"])
                .stdin(Stdio::null())
                .stdout(Stdio::piped())
                .stderr(Stdio::null())
                .spawn()
                .context(starting)?;
        let mut complaint = String::new();
        if let Some(mut output) = daemon.stdout.take() {
            let read = tokio::time::timeout(PATIENCE, output.read_to_string(&mut complaint)).await;
            read.unwrap_or_else(|elapsed| Err(elapsed.into())).context(starting)?;
        }
        match complaint.trim() {
            "" => Ok(()),
            complaint => {
                Err(ErrorKind::Unavailable.because(format_args!("{starting}: {complaint}")))
            }
        }
    }
}
