use serde::Serialize;

pub use crate::bindings::berth::plugin::types::{Error, ErrorKind};

/// The result of an action or a capability.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// An error of any kind. The message states the cause; [`Error::fix`] adds the remedy.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), fix: None, details: None }
    }

    /// An argument or a file is wrong.
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    /// The thing named does not exist.
    pub fn not_found(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::NotFound, message)
    }

    /// Something else is in the way, or the state does not allow it.
    pub fn conflict(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Conflict, message)
    }

    /// An engine, server or program is missing or stopped.
    pub fn unavailable(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Unavailable, message)
    }

    /// It ran and failed.
    pub fn failed(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Failed, message)
    }

    /// Says what to do next.
    #[must_use]
    pub fn fix(self, fix: impl Into<String>) -> Self {
        Self { fix: Some(fix.into()), ..self }
    }

    /// Puts what was being done in front of the message.
    #[must_use]
    pub fn context(self, context: impl std::fmt::Display) -> Self {
        Self { message: format!("{context}: {}", self.message), ..self }
    }

    /// Attaches an object whose members join the failed result.
    #[must_use]
    pub fn details(self, details: &impl Serialize) -> Self {
        match serde_json::to_string(details) {
            Ok(details) => Self { details: Some(details), ..self },
            Err(error) => self.context(format_args!("(details lost: {error})")),
        }
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::failed(format!("unexpected JSON: {error}"))
    }
}
