//! One error type from a capability to the client: the contract's own.

use std::fmt::Display;
use std::io;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub use crate::runtime::wit::types::{Error, ErrorKind};

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl ErrorKind {
    pub fn because(self, message: impl Display) -> Error {
        Error { kind: self, message: message.to_string(), fix: None, details: None }
    }
}

impl Error {
    #[must_use]
    pub fn fix(self, fix: impl Display) -> Self {
        Self { fix: Some(fix.to_string()), ..self }
    }

    /// Puts what was being done in front of the message.
    #[must_use]
    pub fn during(self, doing: impl Display) -> Self {
        Self { message: format!("{doing}: {}", self.message), ..self }
    }

    /// Attaches what a failed command printed.
    #[must_use]
    pub fn with_output(self, output: &str) -> Self {
        Self { details: Some(serde_json::json!({ "output": output }).to_string()), ..self }
    }

    /// The object that a client gets: the error's own members, then its details.
    pub fn to_json(&self) -> Value {
        let mut object = Map::new();
        object.insert("error".into(), self.message.as_str().into());
        if let Ok(kind) = KindFormat::serialize(&self.kind, serde_json::value::Serializer) {
            object.insert("kind".into(), kind);
        }
        if let Some(fix) = &self.fix {
            object.insert("fix".into(), fix.as_str().into());
        }
        if let Some(details) = &self.details {
            let details = serde_json::from_str(details)
                .unwrap_or_else(|_| Map::from_iter([("details".into(), details.as_str().into())]));
            for (key, value) in details {
                object.entry(key).or_insert(value);
            }
        }
        object.into()
    }
}

/// Says what was being done when an error from outside arose.
pub trait Context<T> {
    fn context(self, doing: impl Display) -> Result<T>;
}

impl<T> Context<T> for io::Result<T> {
    fn context(self, doing: impl Display) -> Result<T> {
        self.map_err(|error| {
            let kind = match error.kind() {
                io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => ErrorKind::NotFound,
                io::ErrorKind::PermissionDenied => ErrorKind::Denied,
                io::ErrorKind::AlreadyExists | io::ErrorKind::AddrInUse => ErrorKind::Conflict,
                io::ErrorKind::ConnectionRefused => ErrorKind::Unavailable,
                io::ErrorKind::InvalidInput => ErrorKind::Invalid,
                _ => ErrorKind::Failed,
            };
            kind.because(format_args!("{doing}: {error}"))
        })
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        ErrorKind::Invalid.because(format_args!("malformed JSON: {error}"))
    }
}

/// An error's message followed by those of its sources, for libraries that keep the cause there.
pub fn chain(error: &(dyn std::error::Error + 'static)) -> String {
    anyhow::Chain::new(error).map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

/// How an [`Error`] is sent to a client and stored with a job.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Error")]
pub struct ErrorFormat {
    #[serde(with = "KindFormat")]
    kind: ErrorKind,
    message: String,
    fix: Option<String>,
    details: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "ErrorKind", rename_all = "snake_case")]
enum KindFormat {
    Invalid,
    NotFound,
    Denied,
    Conflict,
    Unavailable,
    Timeout,
    Limit,
    NeedsConfirmation,
    NeedsConsent,
    Failed,
}
