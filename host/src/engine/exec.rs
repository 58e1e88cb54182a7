//! Commands in containers: through the resident runner where there is one, else the engine's exec.

use std::path::Path;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use bollard::exec::StartExecResults;
use bollard::models::ExecConfig;
use bytes::Bytes;
use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryStreamExt};
use tokio::io::{AsyncBufReadExt, AsyncWrite, AsyncWriteExt, DuplexStream};
use tokio_util::io::{ReaderStream, StreamReader};

use super::runner::{self, Runner};
use super::{Container, Engine};
use crate::error::{Context, ErrorKind, Result};
use crate::process::{Output, Program, Running};
use crate::util::OnDrop;

/// An exec whose standard streams we hold.
pub struct Attached {
    id: String,
    pub output: BoxStream<'static, std::io::Result<Bytes>>,
    pub input: Pin<Box<dyn AsyncWrite + Send>>,
}

impl Engine {
    /// As [`Engine::inspect`], but a live runner answers for its container without the engine.
    pub async fn inspect_running(&self, full_name: &str) -> Result<Option<Container>> {
        match self.live_runners().find(|runner| runner.container.full_name == full_name) {
            Some(runner) => Ok(Some(runner.container.clone())),
            None => self.inspect(full_name).await,
        }
    }

    pub async fn run(
        self: &Arc<Self>,
        container: &Container,
        program: &Program,
    ) -> Result<Running> {
        if container.has_runner {
            self.runner(container).await?.run(program).await
        } else {
            self.exec(container, program).await
        }
    }

    /// Connects to a socket in one of `plugin`'s containers through its runner, where the mount
    /// that the socket is in cannot carry connections.
    pub async fn tunnel(&self, plugin: &str, socket: &Path) -> Result<DuplexStream> {
        let inside = |container: &Container| {
            let mut binds = container.binds.iter();
            binds.find_map(|(outside, inside)| {
                Some(Path::new(inside).join(socket.strip_prefix(outside).ok()?))
            })
        };
        let mut known = self
            .live_runners()
            .map(|runner| runner.container.clone())
            .find(|container| inside(container).is_some());
        if known.is_none() {
            for state in self.containers_of(plugin).await?.iter().filter(|state| state.running) {
                let container = self.inspect(&self.full_name(plugin, &state.name)).await?;
                known = known.or(container
                    .filter(|container| container.has_runner && inside(container).is_some()));
            }
        }
        match known.and_then(|container| Some((inside(&container)?, container))) {
            Some((path, container)) => self.runner(&container).await?.connect(&path).await,
            None => Err(ErrorKind::Unavailable.because("no running container has that socket")),
        }
    }

    pub(super) fn close_runner(&self, full_name: &str) {
        self.runners.lock().remove(full_name);
    }

    fn live_runners(&self) -> impl Iterator<Item = Arc<Runner>> + use<> {
        let slots: Vec<_> = self.runners.lock().values().cloned().collect();
        slots
            .into_iter()
            .filter_map(|slot| slot.try_lock().ok()?.clone())
            .filter(|runner| runner.is_alive())
    }

    async fn runner(&self, container: &Container) -> Result<Arc<Runner>> {
        let slot = self.runners.lock().entry(container.full_name.clone()).or_default().clone();
        let mut slot = slot.lock().await;
        if let Some(runner) = slot.as_ref().filter(|runner| runner.is_alive()) {
            return Ok(runner.clone());
        }
        let attached = self
            .attach(container, ExecConfig { cmd: Some(runner::command()), ..Default::default() })
            .await?;
        Ok(slot.insert(Runner::over(container.clone(), attached)).clone())
    }

    async fn attach(&self, container: &Container, config: ExecConfig) -> Result<Attached> {
        let config = ExecConfig { attach_stdin: Some(true), attach_stdout: Some(true), ..config };
        let id = self.api.create_exec(&container.full_name, config).await?.id;
        let StartExecResults::Attached { output, input } = self.api.start_exec(&id, None).await?
        else {
            return Err(
                ErrorKind::Failed.because("the container engine did not attach to the command")
            );
        };
        let output =
            output.map_ok(|output| output.into_bytes()).map_err(std::io::Error::other).boxed();
        Ok(Attached { id, output, input })
    }

    async fn exec(self: &Arc<Self>, container: &Container, program: &Program) -> Result<Running> {
        // The engines cannot kill an exec, so the command first says which process it is.
        let announce = ["sh", "-c", r#"echo $$; exec "$@" 2>&1"#, "sh"].map(String::from);
        let config = ExecConfig {
            cmd: Some(announce.into_iter().chain(program.argv.iter().cloned()).collect()),
            env: Some(
                program.environment.iter().map(|(name, value)| format!("{name}={value}")).collect(),
            ),
            working_dir: program.folder.clone(),
            ..Default::default()
        };
        let Attached { id, output, mut input } = self.attach(container, config).await?;
        let (mut output, mut line) = (StreamReader::new(output), String::new());
        output.read_line(&mut line).await.context("starting the command")?;
        let process: u32 = line.trim().parse().map_err(|_| {
            ErrorKind::Unavailable.because(format_args!(
                "the command did not start in {}: {}",
                container.state.name,
                line.trim()
            ))
        })?;
        let bytes = program.input.clone();
        // A command need not read its input.
        tokio::spawn(async move { input.write_all(&bytes).await.and(input.shutdown().await).ok() });

        let (engine, container) = (self.clone(), container.clone());
        let mut kill = OnDrop::new(move || {
            drop(tokio::spawn(async move { engine.kill(&container, process).await }))
        });
        let engine = self.clone();
        let exit = stream::once(async move {
            kill.disarm();
            engine.exit_code(&id).await.map(Output::Exit)
        });
        Ok(ReaderStream::new(output)
            .map(|bytes| bytes.map(Output::Data).context("reading the command's output"))
            .chain(exit)
            .boxed())
    }

    async fn kill(&self, container: &Container, process: u32) {
        let command = ["sh", "-c", r#"kill -9 "-$0" || kill -9 "$0""#, &process.to_string()]
            .map(String::from);
        match self
            .attach(container, ExecConfig { cmd: Some(command.into()), ..Default::default() })
            .await
        {
            Ok(attached) => drop(attached.output.count().await),
            Err(error) => {
                tracing::warn!("ending a command in {}: {}", container.full_name, error.message)
            }
        }
    }

    async fn exit_code(&self, exec: &str) -> Result<i32> {
        loop {
            let exec = self.api.inspect_exec(exec).await?;
            if exec.running != Some(true) {
                return Ok(exec.exit_code.and_then(|code| code.try_into().ok()).unwrap_or(-1));
            }
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    }
}
