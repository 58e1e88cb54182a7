//! What the thin clients and the daemon say on their socket: one JSON value a line.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use tokio::io::{AsyncWrite, AsyncWriteExt};
use tokio::sync::mpsc;
use tokio_util::codec::LinesCodec;

use crate::error::{Error, ErrorFormat, Result};

pub const LARGEST_REQUEST: usize = 16 << 20;

/// The id of frames that answer nothing, and of requests whose answers nobody waits for.
pub const NO_EXCHANGE: u64 = 0;

/// A JSON object that nobody on the way needs to parse.
pub type Json = Box<RawValue>;

/// A message, and the exchange that it belongs to.
#[derive(Serialize, Deserialize)]
pub struct Frame<T>(pub u64, pub T);

#[derive(Serialize, Deserialize)]
pub enum Request {
    /// The first on a connection. Its answer is a [`Status`].
    Hello(Caller),
    Status,
    /// The tools, as MCP lists them.
    Tools,
    /// What the command line needs to know of users' plugins to parse a call of `tool`.
    Installed {
        tool: String,
    },
    /// Installs a plugin that `berth plugin build --watch` has built.
    Install {
        folder: PathBuf,
    },
    Call(Invocation),
    /// Answers the exchange's [`Reply::Question`].
    Answer(bool),
    Cancel,
    Consents,
    SetConsent {
        id: String,
        granted: bool,
    },
    /// With `when_idle`, the daemon first finishes its calls and jobs.
    Stop {
        when_idle: bool,
    },
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    Progress(Progress),
    Question(Question),
    Finished(Outcome),
    ToolsChanged,
}

#[derive(Serialize, Deserialize)]
pub enum Outcome {
    Done(Json),
    Failed(#[serde(with = "ErrorFormat")] Error),
}

impl From<Result<Json>> for Outcome {
    fn from(result: Result<Json>) -> Self {
        result.map_or_else(Self::Failed, Self::Done)
    }
}

impl From<Outcome> for Result<Json> {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Done(json) => Ok(json),
            Outcome::Failed(error) => Err(error),
        }
    }
}

/// Where a client runs. The daemon has its own folder and environment, which mean nothing.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Caller {
    pub folder: PathBuf,
    pub environment: BTreeMap<String, String>,
}

impl Caller {
    pub fn this_process() -> Self {
        let text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        };
        Self {
            folder: std::env::current_dir().unwrap_or_default(),
            environment: std::env::vars_os().filter_map(text).collect(),
        }
    }

    /// Where its project is looked for.
    pub fn place(&self) -> PathBuf {
        self.folder.join(self.variable("BERTH_SITE_PATH").unwrap_or_default())
    }

    /// A variable that is set and not empty.
    pub fn variable(&self, name: &str) -> Option<&str> {
        self.environment.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }
}

#[derive(Serialize, Deserialize)]
pub struct Invocation {
    pub tool: String,
    pub arguments: Map<String, Value>,
    /// The MCP client's first root.
    pub root: Option<PathBuf>,
    /// Whether the client can put a [`Question`] to a person.
    pub can_ask: bool,
    /// The client is the command line. It waits however long the call takes.
    pub from_shell: bool,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Progress {
    pub message: String,
    /// How many are done, and of how many.
    pub steps: Option<(u32, u32)>,
}

/// Something to which a person says yes or no.
#[derive(Clone, Serialize, Deserialize)]
pub struct Question {
    pub text: String,
}

#[derive(Serialize, Deserialize)]
pub struct Status {
    pub pid: u32,
    pub build: Build,
    /// Calls, jobs and events that are running.
    pub busy: usize,
}

/// Orders binaries: by version, then by when each was built or installed.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Build {
    pub version: Vec<u32>,
    pub modified: u64,
}

impl Build {
    pub fn this_binary() -> Self {
        let modified =
            crate::platform::own_binary().and_then(|binary| binary.metadata()?.modified());
        Self {
            version: env!("CARGO_PKG_VERSION")
                .split(['.', '-'])
                .map_while(|part| part.parse().ok())
                .collect(),
            modified: modified.map_or(0, crate::util::timestamp),
        }
    }
}

/// Splits a stream into frames, with room for the largest request and its envelope.
pub fn lines() -> LinesCodec {
    LinesCodec::new_with_max_length(4 * LARGEST_REQUEST)
}

pub fn to_json(value: &impl Serialize) -> Result<Json> {
    Ok(serde_json::value::to_raw_value(value)?)
}

/// Writes each frame that is sent until either end closes.
pub async fn write_frames<T: Serialize>(
    mut frames: mpsc::UnboundedReceiver<Frame<T>>,
    mut socket: impl AsyncWrite + Unpin,
) -> std::io::Result<()> {
    while let Some(frame) = frames.recv().await {
        let mut line = serde_json::to_vec(&frame)?;
        // Only a plugin's own JSON can hold one, between tokens.
        line.iter_mut().filter(|byte| **byte == b'\n').for_each(|byte| *byte = b' ');
        line.push(b'\n');
        socket.write_all(&line).await?;
    }
    Ok(())
}
