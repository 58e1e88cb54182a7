//! Runs a request through a FastCGI server, streaming both bodies.

use std::collections::BTreeMap;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::Duration;

use bytes::{Bytes, BytesMut};
use futures_util::stream::{self, BoxStream};
use futures_util::{Stream, StreamExt, TryStreamExt};
use http_body_util::BodyExt;
use hyper::StatusCode;
use hyper::body::{Body, Incoming};
use hyper::header::{self, HeaderName, HeaderValue};
use hyper::http::request::Parts;
use tokio::io::{AsyncSeekExt, DuplexStream};
use tokio::net::UnixStream;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::either::Either;
use tokio_util::io::{ReaderStream, StreamReader};
use tokio_util::task::AbortOnDropHandle;

use super::lookup::Script;
use super::routes::{Route, Scripts};
use super::{Addresses, Request, Response, fastcgi, streamed};
use crate::daemon::Daemon;
use crate::error::{Context, ErrorKind, Result};
use crate::runtime::Event;
use crate::util::milliseconds;
use crate::{call, platform};

const LARGEST_HEAD: usize = 256 << 10;
const MOST_HEADERS: usize = 256;
/// How long a server that was just woken may take to listen.
const LONGEST_START: Duration = Duration::from_secs(10);

type Server = Either<UnixStream, DuplexStream>;

pub async fn run(
    daemon: &'static Daemon,
    route: &Route,
    scripts: &Scripts,
    script: Script,
    host: &str,
    addresses: Addresses,
    request: Request,
) -> Result<Response> {
    let (request, body) = request.into_parts();
    let (length, body) = with_length(body).await.context("reading the request")?;
    let parameters = parameters(scripts, &script, host, addresses, &request, length);
    let records =
        fastcgi::begin(parameters.iter().map(|(name, value)| (name.as_bytes(), &value[..])))
            .context("sending the request")?;

    let (reader, writer) = tokio::io::split(connect_or_wake(daemon, route, scripts).await?);
    // A script may answer before it has read its input, or without doing so.
    let sending = AbortOnDropHandle::new(tokio::spawn(fastcgi::send(writer, records, body)));
    let mut output = fastcgi::output(reader).boxed();
    let silence = milliseconds(scripts.timeout_ms);
    let (head, rest) = timeout(silence, read_head(&mut output))
        .await
        .map_err(|_| {
            ErrorKind::Timeout
                .because(format_args!("the script gave no answer in {} s", silence.as_secs()))
        })?
        .context("reading the script's answer")?;

    let body = stream::unfold((output, sending), move |(mut output, sending)| async move {
        let chunk = timeout(silence, output.next())
            .await
            .unwrap_or_else(|elapsed| Some(Err(elapsed.into())));
        Some((chunk?, (output, sending)))
    });
    Ok(Response::from_parts(head, streamed(stream::iter([Ok(rest)]).chain(body)).into_body()))
}

/// CGI needs a body's length in advance, so one that comes in chunks goes through a file.
async fn with_length(body: Incoming) -> io::Result<(u64, BoxStream<'static, io::Result<Bytes>>)> {
    let known = body.size_hint().exact();
    let chunks = body.into_data_stream().map_err(io::Error::other);
    if let Some(length) = known {
        return Ok((length, chunks.boxed()));
    }
    let mut file = tokio::fs::File::from_std(tempfile::tempfile()?);
    let length = tokio::io::copy_buf(&mut StreamReader::new(chunks), &mut file).await?;
    file.rewind().await?;
    Ok((length, ReaderStream::with_capacity(file, 64 << 10).boxed()))
}

fn parameters(
    scripts: &Scripts,
    script: &Script,
    host: &str,
    addresses: Addresses,
    request: &Parts,
    length: u64,
) -> BTreeMap<String, Vec<u8>> {
    let mut parameters = BTreeMap::new();
    for (name, value) in &request.headers {
        // `Proxy` would become HTTP_PROXY, and a name with `_` could pose as one with `-`.
        if name == "proxy" || name == header::TRANSFER_ENCODING || name.as_str().contains('_') {
            continue;
        }
        let joined: &mut Vec<u8> = parameters
            .entry(format!("HTTP_{}", name.as_str().to_ascii_uppercase().replace('-', "_")))
            .or_default();
        if !joined.is_empty() {
            joined.extend(if name == header::COOKIE { b"; " } else { b", " });
        }
        joined.extend(value.as_bytes());
    }

    let path = |path: &Path| path.as_os_str().as_bytes().to_vec();
    let text = |value: &dyn std::fmt::Display| value.to_string().into_bytes();
    let standard = [
        ("GATEWAY_INTERFACE", text(&"CGI/1.1")),
        ("SERVER_SOFTWARE", text(&"Berth")),
        ("SERVER_PROTOCOL", text(&format_args!("{:?}", request.version))),
        ("SERVER_NAME", text(&host)),
        ("SERVER_ADDR", text(&addresses.server.ip())),
        ("SERVER_PORT", text(&addresses.server.port())),
        ("REMOTE_ADDR", text(&addresses.client.ip())),
        ("REMOTE_PORT", text(&addresses.client.port())),
        ("REQUEST_SCHEME", text(&"http")),
        ("REQUEST_METHOD", text(&request.method)),
        ("REQUEST_URI", text(&request.uri.path_and_query().map_or("/", |target| target.as_str()))),
        ("QUERY_STRING", text(&request.uri.query().unwrap_or_default())),
        ("DOCUMENT_ROOT", path(&script.document_root)),
        ("SCRIPT_FILENAME", path(&script.document_root.join(&script.name))),
        ("SCRIPT_NAME", path(&Path::new("/").join(&script.name))),
        ("CONTENT_LENGTH", text(&length)),
        ("REDIRECT_STATUS", text(&200)),
    ];
    parameters.extend(standard.map(|(name, value)| (name.to_owned(), value)));
    parameters.extend(
        parameters.get("HTTP_CONTENT_TYPE").cloned().map(|kind| ("CONTENT_TYPE".to_owned(), kind)),
    );
    if !script.path_info.is_empty() {
        parameters.insert("PATH_INFO".into(), script.path_info.clone());
    }
    parameters.extend(scripts.parameters.iter().map(|(name, value)| (name.clone(), text(value))));
    parameters
}

async fn connect(daemon: &Daemon, route: &Route, scripts: &Scripts) -> Result<Server> {
    if daemon.edge.tunnels {
        let engine = daemon.engines.find(daemon, &daemon.environment).await.ok().flatten();
        if let Some(engine) = engine
            && let Ok(tunnel) = engine.tunnel(&route.plugin, &scripts.socket).await
        {
            return Ok(Either::Right(tunnel));
        }
    }
    platform::connect_without_following(&scripts.socket)
        .await
        .map(Either::Left)
        .context("its server does not answer")
}

async fn connect_or_wake(
    daemon: &'static Daemon,
    route: &Route,
    scripts: &Scripts,
) -> Result<Server> {
    let connect = || connect(daemon, route, scripts);
    let name = match (connect().await, &scripts.wake) {
        (Err(_), Some(name)) => name.clone(),
        (connected, _) => return connected,
    };
    let _turn = route.waking.lock().await;
    if let Ok(server) = connect().await {
        return Ok(server);
    }
    let (plugin, event) = (
        daemon.plugins.current().resolve(&route.plugin)?.0.clone(),
        Event { name, payload: "{}".into() },
    );
    // As a task of its own, so that a visitor who gives up does not leave the server half started.
    let waking =
        daemon.work.spawn(call::deliver(daemon, plugin, Some(route.root.clone()), event, 0));
    waking.await.map_err(|error| ErrorKind::Failed.because(error))??;

    let deadline = Instant::now() + LONGEST_START;
    loop {
        match connect().await {
            Err(_) if Instant::now() < deadline => sleep(Duration::from_millis(10)).await,
            connected => return connected,
        }
    }
}

/// Reads the CGI headers, and gives what came after them as well.
async fn read_head(
    output: &mut (impl Stream<Item = io::Result<Bytes>> + Unpin),
) -> io::Result<(hyper::http::response::Parts, Bytes)> {
    let mut received = BytesMut::new();
    while received.len() <= LARGEST_HEAD
        && let Some(chunk) = output.try_next().await?
    {
        received.extend_from_slice(&chunk);
        let mut headers = [httparse::EMPTY_HEADER; MOST_HEADERS];
        let httparse::Status::Complete((length, headers)) =
            httparse::parse_headers(&received, &mut headers).map_err(io::Error::other)?
        else {
            continue;
        };
        let (mut head, ()) = hyper::Response::new(()).into_parts();
        let mut status = None;
        for httparse::Header { name, value } in headers {
            if name.eq_ignore_ascii_case("status") {
                status = Some(
                    StatusCode::from_bytes(value.get(..3).unwrap_or_default())
                        .map_err(io::Error::other)?,
                );
            } else {
                let name = HeaderName::try_from(*name).map_err(io::Error::other)?;
                head.headers
                    .append(name, HeaderValue::from_bytes(value).map_err(io::Error::other)?);
            }
        }
        let redirects = head.headers.contains_key(header::LOCATION);
        head.status = status.unwrap_or(if redirects { StatusCode::FOUND } else { StatusCode::OK });
        return Ok((head, received.split_off(length).freeze()));
    }
    Err(io::Error::other("its headers do not end"))
}
