//! Sends a file, or a range of it.

use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use cap_std::fs::Dir;
use hyper::header::{self, HeaderValue};
use hyper::{Method, StatusCode};
use tokio::io::AsyncReadExt;
use tokio_util::io::ReaderStream;

use super::{Request, Response, notice, streamed, whole};
use crate::util::open_regular_file;

/// A file up to this size is read at once, which is quicker than a trip to another thread.
const BATCH: u64 = 256 << 10;

pub fn send(project: &Path, name: &Path, request: &Request) -> io::Result<Response> {
    if !matches!(*request.method(), Method::GET | Method::HEAD) {
        let mut response =
            notice(StatusCode::METHOD_NOT_ALLOWED, "A file can only be fetched.".into());
        response.headers_mut().insert(header::ALLOW, HeaderValue::from_static("GET, HEAD"));
        return Ok(response);
    }
    let mut file =
        open_regular_file(&Dir::open_ambient_dir(project, cap_std::ambient_authority())?, name)?;
    let metadata = file.metadata()?;
    let size = metadata.len();
    let tag = format!("\"{:x}.{:x}-{size:x}\"", metadata.mtime(), metadata.mtime_nsec());
    let asked = |name| request.headers().get(name).and_then(|value| value.to_str().ok());

    let mut headers = vec![
        (header::CONTENT_TYPE, content_type(name)),
        (
            header::LAST_MODIFIED,
            httpdate::fmt_http_date(metadata.modified()?.max(std::time::UNIX_EPOCH)),
        ),
        (header::ACCEPT_RANGES, "bytes".into()),
        // A file that is being edited must never come from the browser's cache unchecked.
        (header::CACHE_CONTROL, "no-cache".into()),
    ];
    let range =
        asked(header::RANGE).filter(|_| asked(header::IF_RANGE).is_none_or(|known| known == tag));
    let range = range
        .and_then(|range| http_range_header::parse_range_header(range).ok())
        .map(|range| range.validate(size));
    let (status, start, length) = match range.as_ref().map(|range| range.as_deref()) {
        _ if asked(header::IF_NONE_MATCH).is_some_and(|known| known.contains(&tag)) => {
            (StatusCode::NOT_MODIFIED, 0, 0)
        }
        Some(Ok([range])) => {
            headers.push((
                header::CONTENT_RANGE,
                format!("bytes {}-{}/{size}", range.start(), range.end()),
            ));
            (StatusCode::PARTIAL_CONTENT, *range.start(), range.end() - range.start() + 1)
        }
        Some(Err(_)) => {
            headers.push((header::CONTENT_RANGE, format!("bytes */{size}")));
            (StatusCode::RANGE_NOT_SATISFIABLE, 0, 0)
        }
        _ => (StatusCode::OK, 0, size),
    };
    headers.push((header::ETAG, tag));

    file.seek(SeekFrom::Start(start))?;
    let mut response = if length <= BATCH {
        let mut contents = Vec::with_capacity(length as usize);
        file.take(length).read_to_end(&mut contents)?;
        whole(status, contents.into())
    } else {
        headers.push((header::CONTENT_LENGTH, length.to_string()));
        streamed(ReaderStream::with_capacity(
            tokio::fs::File::from_std(file).take(length),
            BATCH as usize,
        ))
    };
    *response.status_mut() = status;
    for (name, value) in headers {
        response.headers_mut().insert(name, value.try_into().map_err(io::Error::other)?);
    }
    Ok(response)
}

fn content_type(name: &Path) -> String {
    let guess = mime_guess::from_path(name).first_or_octet_stream();
    if guess.type_() == mime_guess::mime::TEXT {
        format!("{guess}; charset=utf-8")
    } else {
        guess.to_string()
    }
}
