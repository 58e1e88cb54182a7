//! Commands on this machine.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

use bytes::BytesMut;
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::unix::pipe;
use tokio::process::{Child, Command};

use super::{Output, Program, Running, until_exit};
use crate::error::{Context, Result};
use crate::util::OnDrop;

const BATCH: usize = 64 << 10;

struct Local {
    output: pipe::Receiver,
    output_ended: bool,
    child: Child,
    kill_group: Option<OnDrop>,
    _watchdog: Child,
}

pub fn start(program: &Program) -> Result<Running> {
    let name = program.argv[0].clone();
    let local = spawn(program).context(format_args!("running {name}"))?;
    Ok(until_exit((local, name), |(mut local, name)| async move {
        Ok((local.next().await.context(&name)?, (local, name)))
    }))
}

fn spawn(program: &Program) -> io::Result<Local> {
    let (output, writer) = io::pipe()?;
    let mut command = Command::new(&program.argv[0]);
    command
        .args(&program.argv[1..])
        .env_clear()
        .envs(program.environment.iter().cloned())
        .process_group(0)
        .stdin(if program.input.is_empty() { Stdio::null() } else { Stdio::piped() })
        .stderr(writer.try_clone()?)
        .stdout(writer);
    if let Some(folder) = &program.folder {
        command.current_dir(folder);
    }
    let mut child = command.spawn()?;
    let group =
        child.id().and_then(|id| Pid::from_raw(id.cast_signed())).ok_or(io::ErrorKind::NotFound)?;
    // The group may have ended by itself.
    let kill_group =
        Some(OnDrop::new(move || kill_process_group(group, Signal::KILL).unwrap_or(())));
    if let Some(mut stdin) = child.stdin.take() {
        let input = program.input.clone();
        // A command need not read its input.
        tokio::spawn(async move { stdin.write_all(&input).await.ok() });
    }

    // If the daemon is killed, this sees its input close and ends the command.
    let watchdog = Command::new("/bin/sh")
        .args(["-c", r#"read -r line; kill -9 "-$0""#, &group.as_raw_nonzero().to_string()])
        .process_group(0)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .kill_on_drop(true)
        .spawn()?;
    let output = pipe::Receiver::from_owned_fd(output.into())?;
    Ok(Local { output, output_ended: false, child, kill_group, _watchdog: watchdog })
}

impl Local {
    async fn next(&mut self) -> io::Result<Output> {
        let mut batch = BytesMut::with_capacity(BATCH);
        loop {
            tokio::select! {
                biased;
                status = self.child.wait() => {
                    let status = status?;
                    // What it left behind would hold the pipe open, and nobody would ever end it.
                    self.kill_group = None;
                    batch.resize(BATCH, 0);
                    return Ok(match rustix::io::read(&self.output, &mut batch[..]) {
                        Ok(length @ 1..) => Output::Data(batch.freeze().slice(..length)),
                        _ => Output::Exit(status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or(0))),
                    });
                }
                read = self.output.read_buf(&mut batch), if !self.output_ended => match read? {
                    0 => self.output_ended = true,
                    _ => return Ok(Output::Data(batch.freeze())),
                },
            }
        }
    }
}
