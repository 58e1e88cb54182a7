//! Calls that carry on after their caller stopped waiting.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::Daemon;
use crate::call::{Conversation, Remark, Running};
use crate::error::{ErrorKind, Result};
use crate::protocol::{Json, Outcome, to_json};
use crate::runtime::wit::jobs::{Job, Status};
use crate::util::now;

const KEPT: i64 = 100;

#[derive(Default)]
pub struct Jobs {
    running: Mutex<HashMap<i64, Handle>>,
}

#[derive(Clone)]
struct Handle {
    conversation: Arc<Conversation>,
    cancel: CancellationToken,
    ended: CancellationToken,
}

impl Jobs {
    /// Carries a call on as a job. The result is what its caller gets in place of the call's own.
    pub fn adopt(&'static self, daemon: &'static Daemon, running: Running) -> Result<Json> {
        let Running { title, conversation, result, .. } = running;
        let mut handles = self.running.lock();
        let id: i64 = daemon.state.lock().query_row(
            "INSERT INTO jobs (title, started) VALUES (?, ?) RETURNING id",
            (&title, now().cast_signed()),
            |row| row.get(0),
        )?;
        daemon
            .state
            .execute("DELETE FROM jobs WHERE id <= ? AND outcome IS NOT NULL", [id - KEPT])?;

        let progress = conversation.latest();
        let handle = Handle {
            conversation,
            cancel: CancellationToken::new(),
            ended: CancellationToken::new(),
        };
        handles.insert(id, handle.clone());
        daemon.work.spawn(async move {
            let result = handle.cancel.run_until_cancelled(result).await;
            let outcome = Outcome::from(
                result.unwrap_or_else(|| Err(ErrorKind::Failed.because("it was cancelled"))),
            );
            let saved = to_json(&outcome).and_then(|outcome| {
                daemon
                    .state
                    .execute("UPDATE jobs SET outcome = ? WHERE id = ?", (outcome.get(), id))
            });
            if let Err(error) = saved {
                tracing::error!("saving the outcome of job {id}: {}", error.message);
            }
            self.running.lock().remove(&id);
            handle.ended.cancel();
        });
        to_json(&json!({
            "job": id,
            "status": "running",
            "progress": progress,
            "next": format!("`{title}` is not finished. It carries on as job {id}: wait for that to get its result."),
        }))
    }

    pub fn all(&self, daemon: &Daemon) -> Result<Vec<Job>> {
        self.select(daemon, None)
    }

    /// Waits for a job. Its progress and questions go to `waiter` meanwhile.
    pub async fn wait(
        &self,
        daemon: &Daemon,
        id: u64,
        limit: Duration,
        waiter: &Conversation,
    ) -> Result<Job> {
        if let Some(handle) = self.handle(id).filter(|_| !limit.is_zero()) {
            let mut listener = handle.conversation.listen();
            let mut deadline = std::pin::pin!(tokio::time::sleep(limit));
            loop {
                tokio::select! {
                    () = handle.ended.cancelled() => break,
                    () = &mut deadline => break,
                    remark = listener.next() => match remark {
                        Remark::Progress(progress) => waiter.progress(progress.message),
                        Remark::Question(question, answer) => {
                            if let Some(yes) = waiter.ask(question.text).await {
                                answer.give(yes);
                            }
                        }
                    },
                }
            }
        }
        self.get(daemon, id)
    }

    pub async fn cancel(&self, daemon: &Daemon, id: u64) -> Result<Job> {
        if let Some(handle) = self.handle(id) {
            handle.cancel.cancel();
            handle.ended.cancelled().await;
        }
        self.get(daemon, id)
    }

    fn handle(&self, id: u64) -> Option<Handle> {
        self.running.lock().get(&id.cast_signed()).cloned()
    }

    fn get(&self, daemon: &Daemon, id: u64) -> Result<Job> {
        let job = self.select(daemon, Some(id.cast_signed()))?.pop();
        job.ok_or_else(|| ErrorKind::NotFound.because(format_args!("there is no job {id}")))
    }

    fn select(&self, daemon: &Daemon, id: Option<i64>) -> Result<Vec<Job>> {
        let running = self.running.lock();
        let rows: Vec<(i64, String, i64, Option<String>)> = daemon.state.rows(
            "SELECT id, title, started, outcome FROM jobs WHERE id = coalesce(?, id) ORDER BY id DESC LIMIT ?",
            (id, KEPT),
        )?;
        let mut jobs = Vec::new();
        for (id, title, started, outcome) in rows {
            let status =
                match (outcome.as_deref().map(serde_json::from_str).transpose()?, running.get(&id))
                {
                    (Some(Outcome::Done(result)), _) => Status::Done(result.get().into()),
                    (Some(Outcome::Failed(error)), _) => Status::Failed(error),
                    (None, Some(handle)) => Status::Running(handle.conversation.latest()),
                    (None, None) => Status::Failed(
                        ErrorKind::Failed
                            .because("it was interrupted: the daemon ended while it ran")
                            .fix("Check the state, then repeat the call."),
                    ),
                };
            jobs.push(Job {
                id: id.cast_unsigned(),
                title,
                started: started.cast_unsigned(),
                status,
            });
        }
        Ok(jobs)
    }
}
