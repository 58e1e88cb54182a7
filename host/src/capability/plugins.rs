use std::path::Path;
use std::time::Duration;

use super::place::{Extent, Place, locate};
use crate::authoring::{self, Source};
use crate::call::Call;
use crate::daemon::consents;
use crate::error::{Context, ErrorKind, Result};
use crate::plugin::{Mode, carried, install};
use crate::process::{self, Launch, Program};
use crate::runtime::wit::plugins::{Info, State};
use crate::runtime::{Instance, wit};

const LONGEST_BUILD: Duration = Duration::from_secs(20 * 60);
const KEPT_OUTPUT: usize = 16 << 10;

impl wit::plugins::Host for Instance {
    async fn all(&mut self) -> Result<Vec<Info>> {
        require(&self.call)?;
        let daemon = self.call.daemon;
        let mut all = match self.call.find_project() {
            Ok(project) => carried::synchronize(daemon, &project.root).await,
            Err(_) => Vec::new(),
        };
        let catalog = daemon.plugins.current();
        for plugin in catalog.all() {
            all.push(install::describe(daemon, plugin)?);
        }
        all.extend(
            catalog
                .broken
                .iter()
                .map(|(name, error)| install::bare(name, State::Broken(error.message.clone()))),
        );
        all.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(all)
    }

    async fn install(&mut self, folder: Place) -> Result<Info> {
        let call = &self.call;
        require(call)?;
        let folder = locate(call, &folder, Mode::Read, Extent::Tree).await?.path();
        if let Ok((_, manifest)) = install::read_manifest(&folder)
            && let Some(source) = tokio::task::block_in_place(|| Source::find(&folder))?
            && source.is_newer_than_its_component()
        {
            build(call, &manifest.name, &folder, &source).await?;
        }
        call.conversation.progress("Checking and compiling the component".into());
        let plugin = install::from_folder(call.daemon, &folder).await?;
        install::offer(call, &plugin).await?;
        install::describe(call.daemon, &plugin)
    }

    async fn remove(&mut self, name: String) -> Result<()> {
        require(&self.call)?;
        install::remove(self.call.daemon, &name).await
    }

    async fn provide_sdk(&mut self, folder: Place) -> Result<()> {
        require(&self.call)?;
        authoring::provide_sdk(
            &locate(&self.call, &folder, Mode::Write, Extent::Tree).await?.path(),
        )
    }
}

fn require(call: &Call) -> Result<()> {
    call.require(call.grants().plugins, || ("manage plugins".into(), "plugins = true".into()))
}

/// Runs `berth plugin build` as the caller would in a shell.
async fn build(call: &Call, name: &str, folder: &Path, source: &Source) -> Result<()> {
    let place = folder.to_string_lossy().into_owned();
    if !call.is_typed_in_a_shell() {
        let question = format!(
            "Build the plugin `{name}` from {place}? A build runs that folder's code and its dependencies' with all your rights."
        );
        consents::require(
            call,
            "build",
            &tokio::task::block_in_place(|| source.digest())?,
            &question,
        )
        .await?;
    }
    call.conversation.progress(format!("Building {name}"));
    let binary = crate::platform::own_binary().context("finding Berth's binary")?;
    let program = Program {
        argv: [&binary.to_string_lossy(), "plugin", "build", &place].map(Into::into).into(),
        folder: Some(call.caller.folder.to_string_lossy().into_owned()),
        environment: call.caller.environment.clone().into_iter().collect(),
        input: Default::default(),
    };
    let outcome =
        process::collect(Launch::Local(program).start().await?, LONGEST_BUILD, KEPT_OUTPUT).await?;
    if outcome.exit_code == 0 {
        return Ok(());
    }
    let gap: &[u8] = if outcome.omitted > 0 { b"\n[...]\n" } else { b"" };
    Err(ErrorKind::Failed
        .because(format_args!("the plugin `{name}` did not build"))
        .fix("Correct what the output names, and install it again.")
        .with_output(&String::from_utf8_lossy(&[&outcome.head, gap, &outcome.tail].concat())))
}
