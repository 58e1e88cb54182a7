//! The web server in front of every site. It listens on loopback only.

mod fastcgi;
mod files;
mod lookup;
mod routes;
mod scripts;

use std::convert::Infallible;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener};
use std::time::Duration;

use bytes::Bytes;
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::http::uri::Authority;
use hyper::{StatusCode, header};
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;

use self::lookup::Found;
use self::routes::Routes;
pub use self::routes::{Files, Handler, Scripts};
use crate::config::Config;
use crate::daemon::{Daemon, ports};
use crate::error::{Context, ErrorKind, Result};
use crate::home::Home;
use crate::platform;
use crate::state::State;

/// The edge's name in the table of ports.
const OWNER: &str = "edge";
const HTTP: u16 = 80;
/// Where the search for a port starts when 80 is not to be had.
const HIGH_PORTS: u16 = 8420;

type Request = hyper::Request<Incoming>;
type Response = hyper::Response<UnsyncBoxBody<Bytes, std::io::Error>>;

/// The two ends of a connection.
#[derive(Clone, Copy)]
struct Addresses {
    client: SocketAddr,
    server: SocketAddr,
}

pub struct Edge {
    pub routes: Routes,
    port: Mutex<Option<u16>>,
    /// Whether containers' sockets are reached through their runners.
    tunnels: bool,
}

impl Edge {
    pub fn load(home: &Home, state: &State) -> Result<Self> {
        // A malformed file is reported by the calls that need it, and must not stop the daemon.
        let tunnels = !platform::SHARES_SOCKETS
            || Config::load(home).is_ok_and(|config| config.tunnel_sockets);
        Ok(Self { routes: Routes::load(state)?, port: Mutex::default(), tunnels })
    }

    /// Listens again after a restart, if there is anything to serve.
    pub fn resume(&self, daemon: &'static Daemon) {
        if !self.routes.is_empty()
            && let Err(error) = self.listen(daemon)
        {
            tracing::error!("{}", error.message);
        }
    }

    /// Listens if it does not yet, and gives the port.
    pub fn listen(&self, daemon: &'static Daemon) -> Result<u16> {
        let mut current = self.port.lock();
        let setting = daemon.config()?.http_port;
        let fixed = setting.filter(|port| *port != 0);
        if let Some(port) = current.filter(|port| fixed.is_none_or(|fixed| fixed == *port)) {
            return Ok(port);
        }
        let assign = |wishes: &mut dyn Iterator<Item = u16>| {
            ports::assign(&daemon.state, OWNER, HTTP, None, wishes)
        };
        let listener = match fixed.or(ports::assigned(&daemon.state, OWNER, HTTP)?) {
            Some(port) => assign(&mut [port].into_iter()).map_err(|_| {
                ErrorKind::Conflict
                    .because(format_args!("port {port}, where the sites are served, is taken or not allowed"))
                    .fix(format_args!(
                        "Stop the program that listens there. Or set another `http_port` in {}, and bring each site up again.",
                        daemon.home.config_file().display()
                    ))
            })?,
            None if setting == Some(0) => assign(&mut std::iter::repeat_n(0, 100))?,
            None => assign(&mut [HTTP].into_iter().chain(HIGH_PORTS..=u16::MAX).filter(|port| is_free_on_ipv6(*port)))?,
        };
        let port = listener.local_addr().context("listening")?.port();
        serve(daemon, listener).context("listening")?;
        // Clients try ::1 first for `.localhost`, and fall back where it is missing.
        if let Err(error) = TcpListener::bind((Ipv6Addr::LOCALHOST, port))
            .and_then(|listener| serve(daemon, listener))
        {
            tracing::info!("serving on {} only: {error}", Ipv4Addr::LOCALHOST);
        }
        *current = Some(port);
        Ok(port)
    }
}

fn is_free_on_ipv6(port: u16) -> bool {
    !TcpListener::bind((Ipv6Addr::LOCALHOST, port))
        .is_err_and(|error| error.kind() == std::io::ErrorKind::AddrInUse)
}

fn serve(daemon: &'static Daemon, listener: TcpListener) -> std::io::Result<()> {
    let server = listener.local_addr()?;
    listener.set_nonblocking(true)?;
    let listener = tokio::net::TcpListener::from_std(listener)?;
    tokio::spawn(async move {
        loop {
            match listener
                .accept()
                .await
                .and_then(|(socket, client)| socket.set_nodelay(true).map(|()| (socket, client)))
            {
                Ok((socket, client)) => {
                    let service = hyper::service::service_fn(move |request| async move {
                        Ok::<_, Infallible>(
                            answer(daemon, request, Addresses { client, server }).await,
                        )
                    });
                    // A connection's error is its client's own: it hung up, or does not speak HTTP.
                    tokio::spawn(
                        hyper::server::conn::http1::Builder::new()
                            .serve_connection(TokioIo::new(socket), service),
                    );
                }
                Err(error) => {
                    tracing::warn!("accepting a request: {error}");
                    tokio::time::sleep(Duration::from_millis(100)).await;
                }
            }
        }
    });
    Ok(())
}

async fn answer(daemon: &'static Daemon, request: Request, addresses: Addresses) -> Response {
    let authority = request
        .headers()
        .get(header::HOST)
        .and_then(|host| Authority::try_from(host.as_bytes()).ok());
    let host = authority
        .map(|authority| authority.host().trim_end_matches('.').to_ascii_lowercase())
        .unwrap_or_default();
    let Some(route) = daemon.edge.routes.get(&host) else {
        return notice(StatusCode::NOT_FOUND, format!("Berth has no site at {host}."));
    };
    let files = match &route.handler {
        Handler::Files(files) => files,
        Handler::Notice { status, text } => {
            return notice(
                StatusCode::from_u16(*status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR),
                text.clone(),
            );
        }
    };
    let answered = match lookup::find(&route, files, request.uri().path()) {
        Found::File(file) => files::send(&route.root, &file, &request).context("reading the file"),
        Found::Script(scripts, script) => {
            scripts::run(daemon, &route, scripts, script, &host, addresses, request).await
        }
        Found::Folder => Ok(redirect_to_folder(&request)),
        Found::Nothing => Ok(notice(StatusCode::NOT_FOUND, "Not found.".into())),
    };
    answered.unwrap_or_else(|error| {
        let status = match error.kind {
            ErrorKind::Timeout => StatusCode::GATEWAY_TIMEOUT,
            _ => StatusCode::BAD_GATEWAY,
        };
        notice(
            status,
            format!(
                "Berth could not serve {host}: {}\n{}",
                error.message,
                error.fix.unwrap_or_default()
            ),
        )
    })
}

/// Relative links in a folder's index work only under a URL that ends with a slash.
fn redirect_to_folder(request: &Request) -> Response {
    // With two slashes in front, it would name another host.
    let path = request.uri().path().trim_start_matches(['/', '\\']);
    let query = request.uri().query().map(|query| format!("?{query}")).unwrap_or_default();
    let mut response = notice(StatusCode::TEMPORARY_REDIRECT, String::new());
    response
        .headers_mut()
        .extend(format!("/{path}/{query}").try_into().map(|location| (header::LOCATION, location)));
    response
}

fn notice(status: StatusCode, text: String) -> Response {
    let mut response = whole(status, (text + "\n").into());
    response.headers_mut().insert(
        header::CONTENT_TYPE,
        header::HeaderValue::from_static("text/plain; charset=utf-8"),
    );
    response
}

fn whole(status: StatusCode, body: Bytes) -> Response {
    let mut response =
        Response::new(Full::new(body).map_err(|never| match never {}).boxed_unsync());
    *response.status_mut() = status;
    response
}

fn streamed(
    chunks: impl futures_util::Stream<Item = std::io::Result<Bytes>> + Send + 'static,
) -> Response {
    let frames = futures_util::TryStreamExt::map_ok(chunks, hyper::body::Frame::data);
    Response::new(http_body_util::StreamBody::new(frames).boxed_unsync())
}
