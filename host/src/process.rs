//! Commands, wherever they run, as one kind of stream.

mod local;
mod supervisor;

use std::collections::VecDeque;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::StreamExt;
use futures_util::stream::BoxStream;
use serde::Serialize;

pub use self::supervisor::Supervisor;
use crate::engine::{Container, Engine};
use crate::error::{ErrorKind, Result};
use crate::protocol::Caller;
use crate::runtime::wit::process::Outcome;

#[derive(Clone, PartialEq, Serialize)]
pub struct Program {
    pub argv: Vec<String>,
    pub folder: Option<String>,
    pub environment: Vec<(String, String)>,
    #[serde(skip)]
    pub input: Bytes,
}

/// A program that has passed its checks, and where it runs.
pub enum Launch {
    Local(Program),
    Container { engine: Arc<Engine>, container: Container, program: Program },
}

pub enum Output {
    Data(Bytes),
    /// The last item.
    Exit(i32),
}

/// A command's output. Dropping it before the end kills the command's process group.
pub type Running = BoxStream<'static, Result<Output>>;

/// Takes a command's outputs from `source` with `next`, and drops it after the exit.
pub fn until_exit<S, F>(source: S, next: fn(S) -> F) -> Running
where
    S: Send + 'static,
    F: Future<Output = Result<(Output, S)>> + Send + 'static,
{
    let outputs = futures_util::stream::try_unfold(Some(source), move |source| async move {
        let Some(source) = source else { return Ok(None) };
        let (output, source) = next(source).await?;
        let rest = matches!(output, Output::Data(_)).then_some(source);
        Ok(Some((output, rest)))
    });
    outputs.boxed()
}

impl Launch {
    /// An error from here means that the command never ran.
    pub async fn start(&self) -> Result<Running> {
        match self {
            Self::Local(program) => local::start(program),
            Self::Container { engine, container, program } => engine.run(container, program).await,
        }
    }

    fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Local(one), Self::Local(other)) => one == other,
            (
                Self::Container { container: one, program, .. },
                Self::Container { container: other, program: same, .. },
            ) => one.full_name == other.full_name && program == same,
            _ => false,
        }
    }
}

/// Waits for a command, keeping the two ends of its output within `keep` bytes.
pub async fn collect(mut running: Running, timeout: Duration, keep: usize) -> Result<Outcome> {
    let (mut head, mut tail, mut omitted) = (Vec::new(), VecDeque::new(), 0);
    let read = async {
        loop {
            let bytes = match running.next().await {
                Some(Ok(Output::Data(bytes))) => bytes,
                Some(Ok(Output::Exit(code))) => return Ok(code),
                Some(Err(error)) => return Err(error),
                None => {
                    return Err(ErrorKind::Failed.because("the command was cut off before its end"));
                }
            };
            let (first, rest) = bytes.split_at(bytes.len().min(keep / 2 - head.len()));
            head.extend_from_slice(first);
            tail.extend(rest);
            omitted += tail.drain(..tail.len().saturating_sub(keep / 2)).len() as u64;
            // A command that never pauses must not hold off its own timeout.
            tokio::task::consume_budget().await;
        }
    };
    let exit = tokio::time::timeout(timeout, read).await.ok().transpose()?;
    let killed = 128 + rustix::process::Signal::KILL.as_raw();
    Ok(Outcome {
        exit_code: exit.unwrap_or(killed),
        timed_out: exit.is_none(),
        head,
        omitted,
        tail: tail.into(),
    })
}

/// Looks on the caller's `PATH`, and in the `sbin` beside each `bin` there, where servers are.
/// Relative entries are skipped: they would find a project's own files.
pub fn find_program(caller: &Caller, name: &str) -> Option<PathBuf> {
    let path =
        std::env::split_paths(caller.variable("PATH")?).filter(|folder| folder.is_absolute());
    let path: Vec<_> = path.collect();
    let servers = path
        .iter()
        .filter(|folder| folder.ends_with("bin"))
        .map(|folder| folder.with_file_name("sbin"));
    path.iter().cloned().chain(servers).map(|folder| folder.join(name)).find(|file| {
        file.metadata()
            .is_ok_and(|metadata| metadata.is_file() && metadata.permissions().mode() & 0o111 != 0)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn output_keeps_its_two_ends_however_it_is_split() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let whole: Vec<u8> = (0..random.usize(..100)).map(|_| random.u8(..)).collect();
            let keep = 2 * random.usize(..40);
            let chunks = whole
                .chunks(random.usize(1..30))
                .map(|chunk| Output::Data(Bytes::copy_from_slice(chunk)));
            let outputs: Vec<_> = chunks.chain([Output::Exit(3)]).map(Ok).collect();

            let outcome = collect(futures_util::stream::iter(outputs).boxed(), Duration::MAX, keep)
                .await
                .unwrap();
            assert_eq!(outcome.exit_code, 3);
            assert!(whole.starts_with(&outcome.head) && whole.ends_with(&outcome.tail));
            assert_eq!(outcome.head.len() + outcome.tail.len(), whole.len().min(keep));
            assert_eq!(outcome.omitted as usize, whole.len().saturating_sub(keep));
        }
    }
}
