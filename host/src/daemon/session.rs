//! Serves one client's connection.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use serde_json::value::RawValue;
use tokio::net::UnixStream;
use tokio::sync::mpsc;
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::{Instant, sleep};
use tokio_util::codec::FramedRead;

use super::{Daemon, requests};
use crate::call::{self, Conversation, Remark};
use crate::error::Result;
use crate::protocol::{self, Caller, Frame, Invocation, Json, Reply, Request, to_json};

/// Clients give up on a call after a minute, so by then it must have become a job.
const LONGEST_WAIT: Duration = Duration::from_secs(45);

#[derive(Clone)]
struct Replies {
    id: u64,
    frames: mpsc::UnboundedSender<Frame<Reply>>,
}

impl Replies {
    /// A client that has gone needs no reply, and its session is ending.
    fn send(&self, reply: Reply) {
        self.frames.send(Frame(self.id, reply)).ok();
    }

    fn later(self, daemon: &Daemon, work: impl Future<Output = Result<Json>> + Send + 'static) {
        daemon.work.spawn(async move { self.finish(work.await) });
    }

    fn finish(&self, result: Result<Json>) {
        self.send(Reply::Finished(result.into()));
    }
}

pub async fn serve(daemon: &'static Daemon, socket: UnixStream) {
    let (reader, writer) = socket.into_split();
    let (frames, outbox) = mpsc::unbounded_channel();
    tokio::spawn(protocol::write_frames(outbox, writer));

    let mut lines = FramedRead::new(reader, protocol::lines());
    let mut caller = Arc::new(Caller::default());
    let mut catalogs = daemon.plugins.changes();
    // Dropping these, when the client goes, cancels its calls.
    let mut tasks = JoinSet::new();
    let mut calls = HashMap::<u64, (AbortHandle, mpsc::UnboundedSender<bool>)>::new();
    loop {
        let line = tokio::select! {
            line = lines.next() => line,
            Ok(()) = catalogs.changed() => {
                Replies { id: protocol::NO_EXCHANGE, frames: frames.clone() }.send(Reply::ToolsChanged);
                continue;
            }
            Some(ended) = tasks.join_next() => {
                // A cancelled call was removed when it was cancelled.
                ended.ok().and_then(|id| calls.remove(&id));
                continue;
            }
        };
        let Some(Ok(line)) = line else { return };
        // In two steps, so that a request that nests too deep costs only its own exchange.
        let Ok(Frame(id, request)) = serde_json::from_str::<Frame<&RawValue>>(&line) else {
            return tracing::warn!("a client sent a malformed frame");
        };
        let replies = Replies { id, frames: frames.clone() };
        let request = match serde_json::from_str(request.get()) {
            Ok(request) => request,
            Err(error) => {
                replies.finish(Err(error.into()));
                continue;
            }
        };
        match request {
            Request::Hello(client) => {
                caller = Arc::new(client);
                replies.finish(to_json(&daemon.status()));
            }
            Request::Status => replies.finish(to_json(&daemon.status())),
            Request::Tools => {
                replies.finish(daemon.plugins.current().listing());
                // If that loads any, the client hears that the list has changed.
                let caller = caller.clone();
                tokio::spawn(
                    async move { requests::look_for_carried_plugins(daemon, &caller).await },
                );
            }
            Request::Installed { tool } => {
                let caller = caller.clone();
                replies.later(
                    daemon,
                    async move { requests::installed(daemon, &caller, &tool).await },
                );
            }
            Request::Install { folder } => {
                replies.later(daemon, async move { requests::install(daemon, &folder).await })
            }
            Request::Call(invocation) => {
                let (answer, answers) = mpsc::unbounded_channel();
                let caller = caller.clone();
                let task = tasks.spawn(daemon.work.track_future(async move {
                    replies.finish(attend(daemon, caller, invocation, &replies, answers).await);
                    id
                }));
                calls.insert(id, (task, answer));
            }
            Request::Answer(yes) => {
                // The call may have given up on its question.
                calls.get(&id).and_then(|(_, answer)| answer.send(yes).ok());
            }
            Request::Cancel => calls.remove(&id).into_iter().for_each(|(task, _)| task.abort()),
            Request::Consents => {
                let caller = caller.clone();
                replies.later(daemon, async move { requests::consents(daemon, &caller).await });
            }
            Request::SetConsent { id, granted } => replies
                .later(daemon, async move { requests::set_consent(daemon, &id, granted).await }),
            Request::Stop { when_idle } => {
                replies.finish(to_json(&daemon.status()));
                tokio::spawn(async move {
                    if when_idle {
                        daemon.work.close();
                        daemon.work.wait().await;
                    }
                    daemon.stopping.cancel();
                });
            }
        }
    }
}

/// Runs a call, passing its progress and questions to the client, until it ends or becomes a job.
async fn attend(
    daemon: &'static Daemon,
    caller: Arc<Caller>,
    invocation: Invocation,
    replies: &Replies,
    mut answers: mpsc::UnboundedReceiver<bool>,
) -> Result<Json> {
    let patient = invocation.from_shell;
    let conversation = Conversation::new(invocation.can_ask);
    let mut listener = conversation.listen();
    let mut running = call::start(daemon, caller, conversation, invocation)?;
    let mut deadline = std::pin::pin!(sleep(LONGEST_WAIT));
    while !running.detach {
        tokio::select! {
            biased;
            result = &mut running.result => return result,
            remark = listener.next() => match remark {
                Remark::Progress(progress) => replies.send(Reply::Progress(progress)),
                Remark::Question(question, answer) => {
                    replies.send(Reply::Question(question));
                    answer.give(answers.recv().await.unwrap_or(false));
                    // The time that a person takes is not the call's.
                    deadline.as_mut().reset(Instant::now() + LONGEST_WAIT);
                }
            },
            () = &mut deadline, if !patient => break,
        }
    }
    daemon.jobs.adopt(daemon, running)
}
