//! Addresses of servers, as PHP apps write them.
//!
//! These are read as PHP's `parse_url` reads them. A standard parser refuses some that apps take,
//! such as `pdo_mysql://root@/shop`.

use berth_sdk::{Error, Result};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// The parts of a URL, decoded. Those that it lacks are empty.
pub struct Url {
    pub scheme: String,
    pub user: String,
    pub password: String,
    /// With its port.
    pub host: String,
    /// Without the `/` that ends the host.
    pub path: String,
    query: String,
}

impl Url {
    pub fn parse(text: &str) -> Option<Self> {
        let (scheme, rest) = text.split_once("://")?;
        let (rest, query) = cut(cut(rest, '#').0, '?');
        let (authority, path) = cut(rest, '/');
        let (account, host) = authority.rsplit_once('@').unwrap_or(("", authority));
        let (user, password) = cut(account, ':');
        Some(Self {
            scheme: scheme.into(),
            user: decode(user),
            password: decode(password),
            host: decode(host),
            path: decode(path),
            query: query.into(),
        })
    }

    pub fn parameter(&self, name: &str) -> Option<String> {
        let mut pairs = self.query.rsplit('&').map(|pair| cut(pair, '='));
        let (_, value) = pairs.find(|(key, value)| *key == name && !value.is_empty())?;
        Some(decode(&value.replace('+', " ")))
    }
}

fn cut(text: &str, separator: char) -> (&str, &str) {
    text.split_once(separator).unwrap_or((text, ""))
}

pub fn encode(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

/// Splits `host`, `host:port` or `[::1]:port`. For `host:/socket`, the host is the socket.
pub fn host_and_port(text: &str) -> Result<(&str, Option<u16>)> {
    if let Some(colon) = text.find(":/") {
        return Ok((&text[colon + 1..], None));
    }
    let (host, port) = match text.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        Some((address, rest)) => (address, rest.trim_start_matches(':')),
        None if text.starts_with('/') || text.matches(':').count() > 1 => (text, ""),
        None => cut(text, ':'),
    };
    Ok((host, (!port.is_empty()).then(|| self::port(port)).transpose()?))
}

/// The text is not quoted in the error: in a URL with an unencoded `/`, it is part of the password.
pub fn port(text: &str) -> Result<u16> {
    text.trim().parse().map_err(|_| {
        Error::invalid("the port is not a number up to 65535")
            .fix("Correct the port. In a URL, percent-encode any `/`, `?` or `#` in the password.")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_key_may_hold_a_port_or_a_socket() {
        for (text, host, port) in [
            ("db", "db", None),
            ("db:3307", "db", Some(3307)),
            ("[::1]:3307", "::1", Some(3307)),
            ("::1", "::1", None),
            ("localhost:/run/a b/mysql.sock", "/run/a b/mysql.sock", None),
            ("localhost:3306:/run/mysql.sock", "/run/mysql.sock", None),
            ("/cloudsql/a:b:c", "/cloudsql/a:b:c", None),
        ] {
            assert_eq!(host_and_port(text).unwrap(), (host, port));
        }
        assert!(!host_and_port("root:secret").unwrap_err().message.contains("secret"));
    }

    #[test]
    fn any_account_survives_a_url() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let [user, password, path] = [(); 3].map(|()| crate::samples::awkward(&mut random));
            let [a, b, c] = [&user, &password, &path].map(|part| encode(part));
            let url = Url::parse(&format!("pdo_mysql://{a}:{b}@db:1/{c}?x=1&v={b}")).unwrap();
            assert_eq!(url.parameter("v").unwrap_or_default(), password);
            assert_eq!([url.user, url.password, url.path], [user, password, path]);
            assert_eq!(url.host, "db:1");
        }
    }
}
