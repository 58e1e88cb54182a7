//! The daemon's end of the resident runner: one engine exec, kept open, that carries many commands
//! and socket connections at once. Each then starts in a millisecond instead of a hundred.
//!
//! A frame is a kind (1 byte), a channel and a length (4 bytes each, big-endian), then that many
//! bytes. Either side may have [`WINDOW`] unacknowledged `DATA` frames on a channel, so a slow
//! reader holds up nothing but its own. The other end, `runner.php`, shares its container with the
//! project's code, so nothing that it sends is trusted.

use std::collections::HashMap;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use bytes::{Buf, BufMut, Bytes, BytesMut};
use futures_util::{Stream, StreamExt, stream};
use parking_lot::Mutex;
use tokio::io::{AsyncWriteExt, DuplexStream};
use tokio::sync::{Semaphore, mpsc};
use tokio_util::codec::LengthDelimitedCodec;
use tokio_util::io::{ReaderStream, StreamReader};
use tokio_util::task::AbortOnDropHandle;

use super::Container;
use super::exec::Attached;
use crate::error::{ErrorKind, Result};
use crate::process::{Output, Program, Running, until_exit};

const SPAWN: u8 = 1;
const CONNECT: u8 = 2;
const OPENED: u8 = 3;
const REFUSED: u8 = 4;
const DATA: u8 = 5;
const ACKNOWLEDGE: u8 = 6;
const END_OF_INPUT: u8 = 7;
const EXIT: u8 = 8;
const CLOSE: u8 = 9;

const HEADER: usize = 9;
const LARGEST_DATA: usize = 64 << 10;
const WINDOW: usize = 8;
const LONGEST_START: Duration = Duration::from_secs(30);

/// PHP is what every site's image has, on every architecture. `-n` leaves the user's ini files out.
pub fn command() -> Vec<String> {
    let source = include_str!("runner.php").trim_start_matches("<?php");
    ["php", "-n", "-d", "display_errors=stderr", "-d", "memory_limit=-1", "-r", source]
        .map(Into::into)
        .into()
}

/// Nothing once the runner has gone.
type Channels = Arc<Mutex<Option<HashMap<u32, Inbox>>>>;

struct Inbox {
    frames: mpsc::Sender<(u8, Bytes)>,
    window: Arc<Semaphore>,
}

pub struct Runner {
    pub container: Container,
    outbox: mpsc::UnboundedSender<Bytes>,
    channels: Channels,
    next_channel: AtomicU32,
    _task: AbortOnDropHandle<()>,
}

impl Runner {
    pub fn over(container: Container, attached: Attached) -> Arc<Self> {
        let (outbox, frames) = mpsc::unbounded_channel();
        let channels = Arc::new(Mutex::new(Some(HashMap::new())));
        let task = AbortOnDropHandle::new(tokio::spawn(carry(attached, frames, channels.clone())));
        Arc::new(Self { container, outbox, channels, next_channel: AtomicU32::new(1), _task: task })
    }

    pub fn is_alive(&self) -> bool {
        self.channels.lock().is_some()
    }

    pub async fn run(self: Arc<Self>, program: &Program) -> Result<Running> {
        let input = program.input.clone();
        let chunks = (0..input.len())
            .step_by(LARGEST_DATA)
            .map(move |at| Ok(input.slice(at..input.len().min(at + LARGEST_DATA))));
        let channel = self.open(SPAWN, &serde_json::to_vec(program)?, stream::iter(chunks)).await?;
        Ok(until_exit(channel, |mut channel| async move { Ok((channel.next().await?, channel)) }))
    }

    /// Connects to a Unix socket inside the container.
    pub async fn connect(self: Arc<Self>, socket: &Path) -> Result<DuplexStream> {
        let (ours, theirs) = tokio::io::duplex(LARGEST_DATA);
        let (reader, mut writer) = tokio::io::split(ours);
        let input = ReaderStream::with_capacity(reader, LARGEST_DATA);
        let mut channel = self.open(CONNECT, socket.as_os_str().as_encoded_bytes(), input).await?;
        tokio::spawn(async move {
            while let Ok(Output::Data(bytes)) = channel.next().await {
                if writer.write_all(&bytes).await.is_err() {
                    break;
                }
            }
        });
        Ok(theirs)
    }

    async fn open(
        self: Arc<Self>,
        kind: u8,
        request: &[u8],
        input: impl Stream<Item = io::Result<Bytes>> + Send + 'static,
    ) -> Result<Channel> {
        let id = self.next_channel.fetch_add(1, Ordering::Relaxed);
        let (sender, frames) = mpsc::channel(WINDOW + 2);
        let window = Arc::new(Semaphore::new(WINDOW));
        if let Some(channels) = &mut *self.channels.lock() {
            channels.insert(id, Inbox { frames: sender, window: window.clone() });
        }
        self.send(kind, id, request);

        let runner = self.clone();
        let feeder = AbortOnDropHandle::new(tokio::spawn(async move {
            let mut input = std::pin::pin!(input);
            while let (Some(Ok(bytes)), Ok(permit)) = (input.next().await, window.acquire().await) {
                permit.forget();
                runner.send(DATA, id, &bytes);
            }
            runner.send(END_OF_INPUT, id, &[]);
        }));
        let mut channel = Channel { id, frames, runner: self, _feeder: feeder };
        let name = channel.runner.container.state.name.clone();
        match tokio::time::timeout(LONGEST_START, channel.frames.recv()).await {
            Ok(Some((OPENED, _))) => Ok(channel),
            Ok(Some((REFUSED, why))) => Err(ErrorKind::Unavailable
                .because(format_args!("in {name}: {}", String::from_utf8_lossy(&why)))),
            _ => {
                channel.runner.channels.lock().take();
                Err(ErrorKind::Unavailable
                    .because(format_args!("the runner in the container {name} does not answer")))
            }
        }
    }

    fn send(&self, kind: u8, channel: u32, payload: &[u8]) {
        let mut frame = BytesMut::with_capacity(HEADER + payload.len());
        frame.put_u8(kind);
        frame.put_u32(channel);
        frame.put_u32(payload.len() as u32);
        frame.put_slice(payload);
        // If the runner has gone, each channel learns it from its own inbox.
        self.outbox.send(frame.freeze()).ok();
    }
}

/// One command or connection. Dropping it kills or closes that.
struct Channel {
    id: u32,
    frames: mpsc::Receiver<(u8, Bytes)>,
    runner: Arc<Runner>,
    _feeder: AbortOnDropHandle<()>,
}

impl Channel {
    async fn next(&mut self) -> Result<Output> {
        match self.frames.recv().await {
            Some((DATA, bytes)) => {
                self.runner.send(ACKNOWLEDGE, self.id, &[]);
                Ok(Output::Data(bytes))
            }
            Some((EXIT, mut code)) if code.len() == 4 => Ok(Output::Exit(code.get_i32())),
            _ => Err(ErrorKind::Failed.because(format_args!(
                "the container {} stopped while the command ran",
                self.runner.container.state.name
            ))),
        }
    }
}

impl Drop for Channel {
    fn drop(&mut self) {
        if self
            .runner
            .channels
            .lock()
            .as_mut()
            .and_then(|channels| channels.remove(&self.id))
            .is_some()
        {
            self.runner.send(CLOSE, self.id, &[]);
        }
    }
}

/// Moves frames both ways until either fails, and then ends every channel.
async fn carry(attached: Attached, mut outbox: mpsc::UnboundedReceiver<Bytes>, channels: Channels) {
    let Attached { output, mut input, .. } = attached;
    let write = async {
        while let Some(frame) = outbox.recv().await {
            input.write_all(&frame).await?;
            input.flush().await?;
        }
        io::Result::Ok(())
    };
    let read = async {
        let mut frames = LengthDelimitedCodec::builder()
            .length_field_offset(HEADER - 4)
            .length_adjustment(HEADER as isize)
            .num_skip(0)
            .max_frame_length(HEADER + LARGEST_DATA)
            .new_read(StreamReader::new(output));
        while let Some(frame) = frames.next().await {
            let mut frame = frame?.freeze();
            let (kind, id, _length) = (frame.get_u8(), frame.get_u32(), frame.get_u32());
            let channels = channels.lock();
            let Some(inbox) = channels.as_ref().and_then(|channels| channels.get(&id)) else {
                continue;
            };
            if kind == ACKNOWLEDGE && inbox.window.available_permits() < WINDOW {
                inbox.window.add_permits(1);
            } else if inbox.frames.try_send((kind, frame)).is_err() {
                return Err(io::Error::other("it overran its window"));
            }
        }
        Ok(())
    };
    let ended = tokio::select! { ended = write => ended, ended = read => ended };
    if let Err(error) = ended {
        tracing::warn!("a runner failed: {error}");
    }
    channels.lock().take();
}
