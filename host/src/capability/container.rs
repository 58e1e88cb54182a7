use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::Arc;

use wasmtime::component::Resource;

use super::Reader;
use super::place::{Extent, Place, locate};
use crate::call::Call;
use crate::daemon::ports;
use crate::engine::{self, Blueprint, Engine, Mounted};
use crate::error::{Context, ErrorKind, Result};
use crate::plugin::Mode;
use crate::runtime::wit::container::{EngineInfo, Mount, Port, Scope, Source, Spec, State};
use crate::runtime::{Instance, wit};
use crate::util::{OnDrop, check_name};

impl wit::container::Host for Instance {
    async fn engine(&mut self) -> Result<Option<EngineInfo>> {
        let call = &self.call;
        require(call)?;
        let Some(engine) = call.daemon.engines.find(call.daemon, &call.caller).await? else {
            return Ok(None);
        };
        engine.ping().await?;
        Ok(Some(EngineInfo {
            name: engine.name.into(),
            version: engine.version.clone(),
            rootless: engine.rootless,
            owner: owner(call, &engine),
        }))
    }

    async fn has_image(&mut self, image: String) -> Result<bool> {
        engine(&self.call).await?.has_image(&image).await
    }

    async fn pull(&mut self, image: String) -> Result<()> {
        let call = &self.call;
        let engine = engine(call).await?;
        if engine.has_image(&image).await? {
            return Ok(());
        }
        if call.caller.variable("BERTH_OFFLINE").is_some_and(|value| value != "0") {
            return Err(ErrorKind::Unavailable
                .because(format_args!(
                    "the image {image} is not here, and BERTH_OFFLINE forbids downloads"
                ))
                .fix("Unset BERTH_OFFLINE, or load the image into the engine."));
        }
        let size = match engine::download_size(&image).await {
            Ok(bytes) => indicatif::DecimalBytes(bytes).to_string(),
            Err(error) if error.kind == ErrorKind::NotFound => return Err(error),
            // The engine may have a mirror, a proxy or credentials that we do not.
            Err(error) => format!("size unknown: {}", error.message),
        };
        call.confirm(&format!("Download the image {image} ({size})?")).await?;
        engine.pull(&image, &call.conversation).await
    }

    async fn build(
        &mut self,
        tag: String,
        containerfile: String,
        mut files: Vec<(String, Vec<u8>)>,
        arguments: Vec<(String, String)>,
    ) -> Result<()> {
        let call = &self.call;
        let engine = engine(call).await?;
        let prefix = format!("localhost/berth-{}/", call.plugin.name());
        if !tag.starts_with(&prefix) {
            return Err(ErrorKind::Denied
                .because(format_args!("the tag {tag} does not start with {prefix}")));
        }
        files.push((engine::CONTAINERFILE.into(), containerfile.into()));
        engine
            .build(&tag, files, arguments, call.daemon.config()?.build_network, &call.conversation)
            .await
    }

    async fn ensure(&mut self, spec: Spec) -> Result<State> {
        let call = &self.call;
        let engine = engine(call).await?;
        let (scope, blueprint) = (spec.scope, blueprint(call, &engine, spec).await?);
        let _turn = call.daemon.locks.take(call, format!("container {}", blueprint.name)).await?;
        let existing = engine.inspect(&blueprint.name).await?;
        if let Some(existing) = &existing {
            check_project(call, existing).await?;
        }
        if scope == Scope::Call {
            let (engine, name, work) = (engine.clone(), blueprint.name.clone(), &call.daemon.work);
            self.held.push(OnDrop::new(move || {
                work.spawn(async move {
                    if let Err(error) = engine.remove(&name).await {
                        tracing::warn!("removing {name}: {}", error.message);
                    }
                });
            }));
        }
        engine.ensure(&blueprint, existing).await
    }

    async fn inspect(&mut self, name: String) -> Result<Option<State>> {
        Ok(find(&self.call, &name).await?.1.map(|container| container.state))
    }

    async fn all(&mut self) -> Result<Vec<State>> {
        engine(&self.call).await?.containers_of(self.call.plugin.name()).await
    }

    async fn stop(&mut self, name: String, grace_seconds: u32) -> Result<()> {
        match find(&self.call, own(&name)?).await? {
            (engine, Some(container)) => engine.stop(&container.full_name, grace_seconds).await,
            (_, None) => Ok(()),
        }
    }

    async fn remove(&mut self, name: String) -> Result<()> {
        match find(&self.call, own(&name)?).await? {
            (engine, Some(container)) => engine.remove(&container.full_name).await,
            (_, None) => Ok(()),
        }
    }

    async fn has_volume(&mut self, name: String) -> Result<bool> {
        let engine = engine(&self.call).await?;
        engine.has_volume(&engine.full_name(self.call.plugin.name(), own(&name)?)).await
    }

    async fn logs(&mut self, name: String, lines: u32) -> Result<Resource<Reader>> {
        let (engine, container) = find(&self.call, &name).await?;
        let container = container.ok_or_else(|| missing(&name))?;
        self.reader(engine.logs(&container.full_name, lines))
    }
}

fn require(call: &Call) -> Result<()> {
    call.require(call.grants().containers, || ("use containers".into(), "containers = true".into()))
}

async fn engine(call: &Call) -> Result<Arc<Engine>> {
    require(call)?;
    call.daemon.engines.get(call.daemon, &call.caller).await
}

fn own(name: &str) -> Result<&str> {
    check_name("name for a container or volume", name).map(|()| name)
}

fn missing(name: &str) -> crate::error::Error {
    ErrorKind::NotFound.because(format_args!("the container {name} does not exist"))
}

/// The engine's name for one of the plugin's own containers, or for `<plugin>/<name>`.
async fn resolve(call: &Call, name: &str) -> Result<(Arc<Engine>, String)> {
    let (plugin, name) = name.split_once('/').unwrap_or((call.plugin.name(), name));
    if plugin == call.plugin.name() {
        require(call)?;
    } else {
        call.require(call.grants().run_in.iter().any(|granted| granted == plugin), || {
            (format!("reach the containers of `{plugin}`"), format!("run-in = [\"{plugin}\"]"))
        })?;
    }
    let engine = call.daemon.engines.get(call.daemon, &call.caller).await?;
    let full_name = engine.full_name(plugin, own(name)?);
    Ok((engine, full_name))
}

async fn find(call: &Call, name: &str) -> Result<(Arc<Engine>, Option<engine::Container>)> {
    let (engine, full_name) = resolve(call, name).await?;
    let container = engine.inspect(&full_name).await?;
    if let Some(container) = &container {
        check_project(call, container).await?;
    }
    Ok((engine, container))
}

/// A running container that the call may run commands in.
pub async fn reach(call: &Call, name: &str) -> Result<(Arc<Engine>, engine::Container)> {
    let (engine, full_name) = resolve(call, name).await?;
    let container = engine.inspect_running(&full_name).await?.ok_or_else(|| missing(name))?;
    check_project(call, &container).await?;
    if !container.state.running {
        return Err(
            ErrorKind::Unavailable.because(format_args!("the container {name} is not running"))
        );
    }
    Ok((engine, container))
}

async fn check_project(call: &Call, container: &engine::Container) -> Result<()> {
    match &container.project {
        Some(root) if call.project().await?.root != Path::new(root) => Err(ErrorKind::Denied
            .because(format_args!(
                "the container {} belongs to the project at {root}",
                container.state.name
            ))),
        _ => Ok(()),
    }
}

/// Who a container must run as for its files to be the project owner's.
fn owner(call: &Call, engine: &Engine) -> (u32, u32) {
    let user = (rustix::process::getuid().as_raw(), rustix::process::getgid().as_raw());
    match user {
        _ if engine.rootless => (0, 0),
        (0, _) => {
            let folder = call.find_project().ok().and_then(|project| project.root.metadata().ok());
            folder.map_or(user, |folder| (folder.uid(), folder.gid()))
        }
        user => user,
    }
}

/// Checks a spec against the grants, and settles its names, paths and ports.
async fn blueprint(call: &Call, engine: &Engine, spec: Spec) -> Result<Blueprint> {
    let plugin = call.plugin.name();
    let name = engine.full_name(plugin, own(&spec.name)?);
    if let Some(hostname) = &spec.hostname {
        check_name("host name", hostname)?;
        // Whoever has a service's name gets the passwords that apps send to it.
        if !call.plugin.is_built_in() && !hostname.starts_with(&format!("{plugin}-")) {
            return Err(ErrorKind::Denied
                .because(format_args!("the host name {hostname} does not start with {plugin}-")));
        }
    }
    let user = spec.as_owner.then(|| owner(call, engine));
    let mut mounts = Vec::new();
    for mount in &spec.mounts {
        if spec.scope == Scope::Shared
            && matches!(&mount.source, Source::Place(place) if !place.is_own())
        {
            return Err(ErrorKind::Denied
                .because("a shared container mounts only volumes and its plugin's own folders"));
        }
        mounts.extend(mounted(call, engine, mount, user).await?);
    }

    let mut published = Vec::new();
    for Port { container, host } in spec.ports {
        let state = &call.daemon.state;
        let host = match ports::assigned(state, &name, container)? {
            Some(port) => port,
            None => {
                let listener = ports::assign(
                    state,
                    &name,
                    container,
                    spec.hostname.as_deref(),
                    host.saturating_add(call.daemon.home.port_offset())..=u16::MAX,
                )?;
                listener.local_addr().context("choosing a port")?.port()
            }
        };
        published.push((container, host));
    }
    Ok(Blueprint {
        name,
        plugin: plugin.into(),
        short_name: spec.name,
        project: if spec.scope == Scope::Shared {
            None
        } else {
            Some(call.project().await?.root_text())
        },
        transient: spec.scope == Scope::Call,
        image: spec.image,
        command: spec.command,
        environment: spec.environment,
        folder: spec.folder,
        hostname: spec.hostname,
        runner: spec.runner,
        ports: published,
        user,
        mounts,
    })
}

async fn mounted(
    call: &Call,
    engine: &Engine,
    mount: &Mount,
    user: Option<(u32, u32)>,
) -> Result<Vec<Mounted>> {
    let (target, writable) = (mount.target.clone(), mount.writable);
    let place: &Place = match &mount.source {
        Source::Place(place) => place,
        Source::Volume(name) => {
            return Ok(vec![Mounted {
                source: engine.full_name(call.plugin.name(), own(name)?),
                target,
                writable,
            }]);
        }
    };
    let mode = if writable { Mode::Write } else { Mode::Read };
    let path = locate(call, place, mode, Extent::Tree).await?.path();
    path.metadata().context(format_args!("mounting {}", path.display()))?;
    if let Some((uid, gid)) =
        user.filter(|_| place.is_own() && rustix::process::geteuid().is_root())
    {
        std::os::unix::fs::lchown(&path, Some(uid), Some(gid)).context(path.display())?;
    }

    let text = |path: &Path| path.to_string_lossy().into_owned();
    let mut mounts = vec![Mounted { source: text(&path), target: target.clone(), writable }];
    // Git on the host runs what its hooks and configuration say, and other files there redirect to
    // other configuration, so all of it is read-only.
    let git = path.join(".git");
    if writable && git.symlink_metadata().is_ok_and(|metadata| !metadata.is_symlink()) {
        mounts.push(Mounted {
            source: text(&git),
            target: text(&Path::new(&target).join(".git")),
            writable: false,
        });
    }
    Ok(mounts)
}
