//! What differs between Linux and macOS.

use std::io;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use tokio::net::UnixStream;

/// Whether a Unix socket in a bind mount connects a container to us. On macOS the containers are
/// in a virtual machine.
pub const SHARES_SOCKETS: bool = cfg!(target_os = "linux");

/// The running binary, even if an upgrade has replaced its file.
pub fn own_binary() -> io::Result<PathBuf> {
    // By its own path where possible, since a process is named after what it was started from.
    let path = std::env::current_exe()?;
    Ok(if cfg!(target_os = "linux") && !path.exists() { "/proc/self/exe".into() } else { path })
}

/// Connects to the socket at `path`, and not to where a link there leads: a container can write to
/// its socket's folder.
pub async fn connect_without_following(path: &Path) -> io::Result<UnixStream> {
    #[cfg(target_os = "linux")]
    let (metadata, path, _pinned) = {
        use rustix::fs::{Mode, OFlags};
        use std::os::fd::AsRawFd;
        let flags = OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        let file = std::fs::File::from(rustix::fs::open(path, flags, Mode::empty())?);
        (file.metadata()?, format!("/proc/self/fd/{}", file.as_raw_fd()), file)
    };
    #[cfg(not(target_os = "linux"))]
    let metadata = path.symlink_metadata()?;

    if !metadata.file_type().is_socket() {
        return Err(io::Error::other("not a socket"));
    }
    UnixStream::connect(path).await
}

/// Where Podman's service listens when nothing says otherwise.
pub fn podman_sockets(runtime_folder: Option<&str>, temporary: &Path) -> Vec<PathBuf> {
    let user = rustix::process::getuid();
    if cfg!(target_os = "macos") {
        vec![temporary.join("podman/podman-machine-default-api.sock")]
    } else if user.is_root() {
        vec!["/run/podman/podman.sock".into()]
    } else {
        // Some MCP clients do not pass XDG_RUNTIME_DIR on.
        let folder =
            runtime_folder.map_or_else(|| format!("/run/user/{}", user.as_raw()), Into::into);
        vec![Path::new(&folder).join("podman/podman.sock")]
    }
}
