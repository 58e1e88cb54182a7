//! HTTP requests, to the project's own site or to granted hosts.

use crate::bindings::berth::plugin::http as host;
pub use crate::bindings::berth::plugin::http::Request;
use crate::{Reader, Result};

/// A response of any status. Redirects are not followed.
#[derive(Debug)]
pub struct Response {
    /// Its status.
    pub status: u16,
    /// Its headers, with names in lower case.
    pub headers: Vec<(String, String)>,
    /// Its body.
    pub body: Reader,
}

impl Request {
    /// A `GET` that may take 30 seconds.
    pub fn get(url: impl Into<String>) -> Self {
        Self {
            method: "GET".into(),
            url: url.into(),
            headers: Vec::new(),
            body: Vec::new(),
            timeout_ms: 30_000,
        }
    }

    /// Sends it.
    pub fn send(&self) -> Result<Response> {
        let host::Response { status, headers, body } = host::send(self)?;
        Ok(Response { status, headers, body: Reader(body) })
    }
}

impl Response {
    /// The first header with this lower-case name.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }
}
