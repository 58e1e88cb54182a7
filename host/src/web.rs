//! The HTTP client. It follows no redirect by itself.

use std::sync::OnceLock;

use reqwest::{Client, ClientBuilder, redirect};

use crate::error::{Error, ErrorKind, Result, chain};

pub fn client() -> Result<Client> {
    static CLIENT: OnceLock<Result<Client>> = OnceLock::new();
    CLIENT.get_or_init(|| Ok(builder().build()?)).clone()
}

/// For our own edge: no proxy, and no trust store to load and keep in memory.
pub fn loopback() -> Result<Client> {
    static CLIENT: OnceLock<Result<Client>> = OnceLock::new();
    CLIENT.get_or_init(|| Ok(builder().no_proxy().tls_certs_only([]).build()?)).clone()
}

pub fn builder() -> ClientBuilder {
    // This fails only because it has been done before. Unlike the default provider, ring needs no CMake.
    #[allow(deprecated)]
    rustls::crypto::ring::default_provider().install_default().ok();
    Client::builder()
        .redirect(redirect::Policy::none())
        .user_agent(concat!("berth/", env!("CARGO_PKG_VERSION")))
}

impl From<reqwest::Error> for Error {
    fn from(error: reqwest::Error) -> Self {
        let kind = match &error {
            error if error.is_timeout() => ErrorKind::Timeout,
            error if error.is_connect() => ErrorKind::Unavailable,
            error if error.is_builder() => ErrorKind::Invalid,
            _ => ErrorKind::Failed,
        };
        // A URL may hold a token.
        kind.because(chain(&error.without_url()))
    }
}
