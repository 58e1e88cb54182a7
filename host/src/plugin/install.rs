//! Installs and removes users' plugins: validate, then swap.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cap_std::fs::Dir;

use super::record::FORMAT;
use super::{Catalog, Manifest, Plugin, Record, component, listing};
use crate::daemon::{Daemon, consents};
use crate::error::{Context, ErrorKind, Result};
use crate::runtime::wit::plugins::{Info, State};
use crate::util::{OnDrop, digest, open_regular_file, write_atomically};
use crate::{call, cli};

pub const MANIFEST: &str = "plugin.toml";
pub const COMPONENT: &str = "plugin.wasm";
pub const SKILL: &str = "SKILL.md";

const LARGEST_COMPONENT: u64 = 128 << 20;
const LARGEST_TEXT: u64 = 64 << 10;

/// A plugin's files, read once, so that what is checked and allowed is what is installed.
pub struct Candidate {
    pub manifest: Manifest,
    pub record: Record,
    component: Vec<u8>,
}

impl Candidate {
    /// `project` is the root of the project that carries the folder, if one does.
    pub fn read(folder: &Path, project: Option<&Path>) -> Result<Self> {
        let (text, manifest) = read_manifest(folder)?;
        let wasm = read(folder, COMPONENT, LARGEST_COMPONENT)?.ok_or_else(|| {
            ErrorKind::NotFound
                .because(format_args!(
                    "there is no component: {} has no {COMPONENT}",
                    folder.display()
                ))
                .fix("Build it with `berth plugin build`, or start from `plugin new`.")
        })?;
        let component = component::accept(wasm)?;
        let record = Record {
            format: FORMAT,
            manifest: text,
            actions: "[]".into(),
            digest: digest(&component),
            size: component.len() as u64,
            source: folder.into(),
            project: project.map(PathBuf::from),
            skill: read_text(folder, SKILL)?,
        };
        Ok(Self { manifest, record, component })
    }

    /// Compiles, links and describes it, and only then puts it in the place of any older version.
    pub async fn install(self, daemon: &'static Daemon) -> Result<Arc<Plugin>> {
        let (home, name) = (&daemon.home, self.manifest.name);
        let _turn = daemon.plugins.changing.lock().await;
        let catalog = daemon.plugins.current();
        check_name(&catalog, &name, self.record.project.as_deref())?;

        let mut undo = OnDrop::new(discarding(daemon, &self.record));
        write_atomically(&self.record.component_file(home), &self.component)
            .context("copying its component")?;
        let actions =
            call::describe(daemon, Arc::new(self.record.clone().into_plugin(home)?)).await?;
        let record = Record { actions, ..self.record };
        let stored = serde_json::to_vec(&record)?;
        let plugin = Arc::new(record.into_plugin(home)?);
        check_tools(&catalog, &plugin)?;

        write_atomically(&Record::file(home, &name), &stored).context("saving it")?;
        undo.disarm();
        retire(daemon, daemon.plugins.swap(&name, Some(plugin.clone())));
        Ok(plugin)
    }
}

/// Installs the built plugin in `folder`.
pub async fn from_folder(daemon: &'static Daemon, folder: &Path) -> Result<Arc<Plugin>> {
    let install = async {
        tokio::task::block_in_place(|| Candidate::read(folder, None))?.install(daemon).await
    };
    install.await.map_err(|error| {
        let name = read_manifest(folder)
            .map_or_else(|_| folder.display().to_string(), |(_, manifest)| manifest.name);
        error.during(format_args!("the plugin `{name}` was not installed"))
    })
}

pub async fn remove(daemon: &'static Daemon, name: &str) -> Result<()> {
    let name = super::manifest::canonical(name);
    let _turn = daemon.plugins.changing.lock().await;
    let catalog = daemon.plugins.current();
    match catalog.get(&name) {
        _ if catalog.broken.contains_key(&name) => {}
        Some(plugin) if !plugin.is_built_in() => {}
        Some(_) => return Err(ErrorKind::Invalid.because(format_args!("`{name}` is built in"))),
        None => {
            return Err(ErrorKind::NotFound.because(format_args!("no plugin is called {name:?}")));
        }
    }
    std::fs::remove_file(Record::file(&daemon.home, &name))
        .context(format_args!("removing `{name}`"))?;
    let Some(old) = daemon.plugins.swap(&name, None) else { return Ok(()) };
    // Otherwise the project that carries it would bring it straight back.
    old.approval().map(|approval| approval.forget(daemon)).transpose()?;
    retire(daemon, Some(old));
    daemon.supervisor.stop_all(&format!("{name}/")).await;
    daemon.edge.routes.remove_all(&daemon.state, &name)?;
    daemon.timers.clear_all(daemon, &name)
}

/// How a plugin stands. If it waits for a person, `berth allow` shows it from now on.
pub fn describe(daemon: &Daemon, plugin: &Plugin) -> Result<Info> {
    let state = match plugin.approval() {
        Some(approval) if !approval.is_granted(daemon)? => {
            State::Waiting(approval.file(daemon)?.id)
        }
        _ => State::Ready,
    };
    Ok(Info { tools: plugin.tool_names(), ..info(&plugin.manifest, plugin.record(), state) })
}

pub fn info(manifest: &Manifest, record: Option<&Record>, state: State) -> Info {
    let text = |path: &PathBuf| path.to_string_lossy().into_owned();
    Info {
        description: manifest.description.clone(),
        built_in: record.is_none(),
        grants: manifest.in_words(),
        source: record.map(|record| text(&record.source)),
        source_exists: record.is_some_and(|record| record.source.join(MANIFEST).exists()),
        project: record.and_then(|record| record.project.as_ref().map(text)),
        skill: record.and_then(|record| record.skill.clone()),
        ..bare(&manifest.name, state)
    }
}

/// All that is known of a plugin that did not load.
pub fn bare(name: &str, state: State) -> Info {
    let (name, description) = (name.into(), String::new());
    Info {
        name,
        description,
        built_in: false,
        state,
        tools: Vec::new(),
        grants: Vec::new(),
        source: None,
        source_exists: false,
        project: None,
        skill: None,
    }
}

/// Asks a person for a plugin's grants now, if one can be asked. A no leaves it waiting.
pub async fn offer(call: &call::Call, plugin: &Plugin) -> Result<()> {
    let Some(approval) = plugin.approval() else { return Ok(()) };
    match consents::obtain(call, &approval).await {
        Err(error) if matches!(error.kind, ErrorKind::NeedsConsent | ErrorKind::Denied) => Ok(()),
        obtained => obtained,
    }
}

pub fn read_manifest(folder: &Path) -> Result<(String, Manifest)> {
    let text = read_text(folder, MANIFEST)?.ok_or_else(|| {
        ErrorKind::NotFound
            .because(format_args!("{} has no {MANIFEST}", folder.display()))
            .fix("Give the plugin's own folder as `path`, or make one with `plugin new`.")
    })?;
    let manifest = Manifest::parse(&text)?;
    Ok((text, manifest))
}

fn read_text(folder: &Path, name: &str) -> Result<Option<String>> {
    let text = read(folder, name, LARGEST_TEXT)?.map(String::from_utf8).transpose();
    text.map_err(|error| ErrorKind::Invalid.because(format_args!("{name} is not UTF-8: {error}")))
}

fn read(folder: &Path, name: &str, limit: u64) -> Result<Option<Vec<u8>>> {
    let opened = Dir::open_ambient_dir(folder, cap_std::ambient_authority())
        .and_then(|folder| open_regular_file(&folder, name.as_ref()));
    let file = match opened.context(name) {
        Err(error) if error.kind == ErrorKind::NotFound => return Ok(None),
        file => file?,
    };
    let mut contents = Vec::new();
    if file.take(limit + 1).read_to_end(&mut contents).context(name)? as u64 > limit {
        return Err(ErrorKind::Limit
            .because(format_args!("{name} is larger than {}", indicatif::BinaryBytes(limit))));
    }
    Ok(Some(contents))
}

fn check_name(catalog: &Catalog, name: &str, project: Option<&Path>) -> Result<()> {
    let holder = match catalog.find(name) {
        Some((other, None)) if !other.is_built_in() && other.project() == project => return Ok(()),
        Some((other, _)) if other.is_built_in() => "a built-in tool".into(),
        Some((other, _)) => match other.project() {
            Some(root) => format!("a plugin that {} carries", root.display()),
            None => format!("the installed plugin `{}`", other.name()),
        },
        None if cli::is_command(catalog, name) => "one of Berth's commands".into(),
        None => return Ok(()),
    };
    Err(ErrorKind::Conflict
        .because(format_args!("the name `{name}` is taken by {holder}"))
        .fix("Change `name` in its plugin.toml, or remove the other plugin."))
}

/// One bad tool can make a client drop all of Berth's.
fn check_tools(catalog: &Catalog, plugin: &Plugin) -> Result<()> {
    for action in plugin.manifest.provides.values() {
        plugin.action(action)?;
    }
    for name in plugin.tool_names() {
        if let Some((other, _)) =
            catalog.find(&name).filter(|(other, _)| other.name() != plugin.name())
        {
            return Err(ErrorKind::Conflict.because(format_args!(
                "its tool `{name}` clashes with the plugin `{}`",
                other.name()
            )));
        }
    }
    listing::check_sizes(plugin)
}

fn retire(daemon: &'static Daemon, old: Option<Arc<Plugin>>) {
    if let Some(old) = &old
        && let Some(record) = old.record()
    {
        let discard = discarding(daemon, record);
        // From a task: the last reference may go while the catalog is being replaced.
        let runtime = tokio::runtime::Handle::current();
        old.retired.get_or_init(|| {
            OnDrop::new(move || {
                runtime.spawn(async move {
                    let _turn = daemon.plugins.changing.lock().await;
                    discard();
                });
            })
        });
    }
}

/// Removes a component and its machine code, unless a plugin in the catalog has the same one.
fn discarding(daemon: &'static Daemon, record: &Record) -> impl FnOnce() + Send + Sync + use<> {
    let (file, digest) = (record.component_file(&daemon.home), record.digest.clone());
    move || {
        if daemon.plugins.current().all().all(|plugin| plugin.digest != digest) {
            for file in
                [file, daemon.runtime.code_file(&digest)].iter().filter(|file| file.exists())
            {
                if let Err(error) = std::fs::remove_file(file) {
                    tracing::warn!("removing {}: {error}", file.display());
                }
            }
        }
    }
}
