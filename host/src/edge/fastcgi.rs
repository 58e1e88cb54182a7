//! The FastCGI wire format, for one request on a connection of its own.

use std::io;

use bytes::{Buf, BufMut, Bytes, BytesMut};
use futures_util::{Stream, StreamExt};
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};
use tokio_util::codec::{Decoder, FramedRead};

const VERSION: u8 = 1;
const REQUEST_ID: u16 = 1;
const BEGIN_REQUEST: u8 = 1;
const END_REQUEST: u8 = 3;
const PARAMS: u8 = 4;
const STDIN: u8 = 5;
const STDOUT: u8 = 6;
const AS_RESPONDER: [u8; 8] = [0, 1, 0, 0, 0, 0, 0, 0];
const HEADER: usize = 8;
const LARGEST_RECORD: usize = u16::MAX as usize;

/// The records that open a request.
pub fn begin<'a>(
    parameters: impl IntoIterator<Item = (&'a [u8], &'a [u8])>,
) -> io::Result<BytesMut> {
    let (mut records, mut pairs) = (BytesMut::new(), BytesMut::new());
    put_record(&mut records, BEGIN_REQUEST, &AS_RESPONDER);
    for (name, value) in parameters {
        // PHP cannot read a pair that spans two records.
        let size = 8 + name.len() + value.len();
        if size > LARGEST_RECORD {
            return Err(io::Error::other("a header or the URL is longer than FastCGI allows"));
        }
        if pairs.len() + size > LARGEST_RECORD {
            put_record(&mut records, PARAMS, &pairs.split());
        }
        for length in [name.len(), value.len()] {
            if length < 0x80 {
                pairs.put_u8(length as u8)
            } else {
                pairs.put_u32(length as u32 | 1 << 31)
            }
        }
        pairs.put_slice(name);
        pairs.put_slice(value);
    }
    put_record(&mut records, PARAMS, &pairs);
    put_record(&mut records, PARAMS, &[]);
    Ok(records)
}

/// Sends the opening records, then the body.
pub async fn send(
    mut server: impl AsyncWrite + Unpin,
    mut records: BytesMut,
    mut body: impl Stream<Item = io::Result<Bytes>> + Unpin,
) -> io::Result<()> {
    while let Some(chunk) = body.next().await {
        for piece in chunk?.chunks(LARGEST_RECORD) {
            put_record(&mut records, STDIN, piece);
        }
        server.write_all_buf(&mut records).await?;
    }
    put_record(&mut records, STDIN, &[]);
    server.write_all_buf(&mut records).await
}

/// What the script prints. It fails if the server goes before the request has ended.
pub fn output(server: impl AsyncRead) -> impl Stream<Item = io::Result<Bytes>> {
    let records = FramedRead::with_capacity(server, Records, 16 << 10);
    records.take_while(|record| std::future::ready(!matches!(record, Ok(Record::End)))).map(
        |record| match record? {
            Record::Output(bytes) => Ok(bytes),
            Record::End => Ok(Bytes::new()),
        },
    )
}

enum Record {
    Output(Bytes),
    End,
}

struct Records;

impl Decoder for Records {
    type Item = Record;
    type Error = io::Error;

    fn decode(&mut self, buffer: &mut BytesMut) -> io::Result<Option<Record>> {
        while let [version, kind, _, _, high, low, padding, _, ..] = buffer[..] {
            if version != VERSION {
                return Err(io::Error::other("the answer is not FastCGI"));
            }
            let length = usize::from(u16::from_be_bytes([high, low]));
            if buffer.len() < HEADER + length + usize::from(padding) {
                break;
            }
            buffer.advance(HEADER);
            let content = buffer.split_to(length).freeze();
            buffer.advance(padding.into());
            // The server keeps its own log of what goes to the error stream.
            match kind {
                STDOUT if length > 0 => return Ok(Some(Record::Output(content))),
                END_REQUEST => return Ok(Some(Record::End)),
                _ => {}
            }
        }
        Ok(None)
    }

    fn decode_eof(&mut self, buffer: &mut BytesMut) -> io::Result<Option<Record>> {
        self.decode(buffer)?
            .ok_or_else(|| io::Error::other("the script's process ended in mid-request"))
            .map(Some)
    }
}

fn put_record(buffer: &mut BytesMut, kind: u8, content: &[u8]) {
    buffer.put_slice(&[VERSION, kind]);
    buffer.put_u16(REQUEST_ID);
    buffer.put_u16(content.len() as u16);
    buffer.put_slice(&[0, 0]);
    buffer.put_slice(content);
}

#[cfg(test)]
mod tests {
    use futures_util::{TryStreamExt, stream};
    use tokio_util::io::StreamReader;

    use super::*;

    async fn read(wire: &[u8], chunk: usize) -> io::Result<Vec<u8>> {
        let chunks = stream::iter(wire.chunks(chunk).map(io::Result::Ok));
        Ok(output(StreamReader::new(chunks)).try_collect::<Vec<_>>().await?.concat())
    }

    #[tokio::test]
    async fn output_is_whole_however_it_arrives_and_fails_when_cut() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..500 {
            let (mut wire, mut printed) = (BytesMut::new(), Vec::<u8>::new());
            for _ in 0..random.usize(..6) {
                let content: Vec<u8> = (0..random.usize(..300)).map(|_| random.u8(..)).collect();
                let (kind, padding, start) =
                    (random.u8(STDOUT..=STDOUT + 1), random.u8(..8), wire.len());
                put_record(&mut wire, kind, &content);
                wire[start + 6] = padding;
                wire.put_bytes(0, padding.into());
                printed.extend(content.iter().filter(|_| kind == STDOUT));
            }
            put_record(&mut wire, END_REQUEST, &[0; 8]);

            assert_eq!(read(&wire, random.usize(1..400)).await.unwrap(), printed);
            assert!(read(&wire[..random.usize(..wire.len())], 64).await.is_err());
        }
    }
}
