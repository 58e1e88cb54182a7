//! Standard input and output, without tokio's detour through a thread where they can be polled.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::FileTypeExt;

use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::UnixStream;
use tokio::net::unix::pipe;

pub type Input = Box<dyn AsyncRead + Send + Unpin>;
pub type Output = Box<dyn AsyncWrite + Send + Unpin>;

pub fn open() -> io::Result<(Input, Output)> {
    let input: Input = match classify(io::stdin().as_fd())? {
        Stream::Pipe(file) => Box::new(pipe::Receiver::from_file(file)?),
        Stream::Socket(socket) => Box::new(socket),
        Stream::Other => Box::new(tokio::io::stdin()),
    };
    let output: Output = match classify(io::stdout().as_fd())? {
        Stream::Pipe(file) => Box::new(pipe::Sender::from_file(file)?),
        Stream::Socket(socket) => Box::new(socket),
        Stream::Other => Box::new(tokio::io::stdout()),
    };
    Ok((input, output))
}

enum Stream {
    Pipe(File),
    /// What Node gives its children.
    Socket(UnixStream),
    Other,
}

fn classify(descriptor: BorrowedFd) -> io::Result<Stream> {
    let file = File::from(descriptor.try_clone_to_owned()?);
    Ok(match file.metadata()?.file_type() {
        kind if kind.is_fifo() => Stream::Pipe(file),
        kind if kind.is_socket() => {
            let socket = std::os::unix::net::UnixStream::from(std::os::fd::OwnedFd::from(file));
            socket.set_nonblocking(true)?;
            Stream::Socket(UnixStream::from_std(socket)?)
        }
        _ => Stream::Other,
    })
}
