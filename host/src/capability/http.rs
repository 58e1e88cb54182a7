use std::net::Ipv4Addr;

use futures_util::TryStreamExt;
use reqwest::{Method, Url, header};

use crate::error::{ErrorKind, Result};
use crate::runtime::wit::http::{Request, Response};
use crate::runtime::{Instance, wit};
use crate::util::milliseconds;

impl wit::http::Host for Instance {
    async fn send(&mut self, request: Request) -> Result<Response> {
        let call = &self.call;
        let invalid = |error: &dyn std::fmt::Display| {
            ErrorKind::Invalid.because(format_args!("{}: {error}", request.url))
        };
        let mut url = Url::parse(&request.url).map_err(|error| invalid(&error))?;
        let method = Method::try_from(request.method.as_str()).map_err(|error| invalid(&error))?;
        let host = url.host_str().unwrap_or_default().to_owned();
        let mut headers = request.headers;
        // Another `Host` would reach another site behind the same address.
        headers.retain(|(name, _)| !name.eq_ignore_ascii_case("host"));

        let edge = &call.daemon.edge;
        let is_own = call.grants().http.lists("project")
            && match edge.routes.get(&host) {
                Some(route) => {
                    route.root == call.project().await?.root
                        && url.port_or_known_default() == Some(edge.listen(call.daemon)?)
                }
                None => false,
            };
        let client = if is_own {
            // Not every resolver knows that `.localhost` is this machine.
            headers.push((header::HOST.to_string(), url.authority().into()));
            url.set_ip_host(Ipv4Addr::LOCALHOST.into()).map_err(|()| invalid(&"it has no host"))?;
            crate::web::loopback()?
        } else {
            call.require(host != "project" && call.grants().http.matches(&host), || {
                (format!("send requests to {host}"), format!("http = [\"{host}\"]"))
            })?;
            crate::web::client()?
        };

        let mut outgoing = client.request(method, url).timeout(milliseconds(request.timeout_ms));
        for (name, value) in headers {
            outgoing = outgoing.header(name, value);
        }
        if !request.body.is_empty() {
            outgoing = outgoing.body(request.body);
        }
        let response = outgoing.send().await?;
        let text =
            |value: &header::HeaderValue| String::from_utf8_lossy(value.as_bytes()).into_owned();
        Ok(Response {
            status: response.status().as_u16(),
            headers: response
                .headers()
                .iter()
                .map(|(name, value)| (name.to_string(), text(value)))
                .collect(),
            body: self.reader(response.bytes_stream().map_err(Into::into))?,
        })
    }
}
