//! Containers, with their network and volumes. Berth finds its own again by their labels, and
//! touches no others.

use std::collections::HashMap;
use std::net::{Ipv4Addr, TcpListener};

use bollard::errors::Error as ApiError;
use bollard::models::{
    ContainerCreateBody, ContainerSummary, ContainerSummaryStateEnum, EndpointSettings, HostConfig,
    Mount, MountType, NetworkCreateRequest, NetworkingConfig, PortBinding, VolumeCreateRequest,
};
use bollard::query_parameters::{
    CreateContainerOptions, ListContainersOptions, LogsOptions, RemoveContainerOptions,
    StopContainerOptions,
};
use bytes::Bytes;
use futures_util::{Stream, StreamExt};
use serde::Serialize;

use super::{Engine, found};
use crate::error::{ErrorKind, Result};
use crate::runtime::wit::container::{Port, State};
use crate::util::digest;

/// The labels are a stored format: containers outlive the daemon that made them.
mod label {
    pub const HOME: &str = "berth.home";
    pub const PLUGIN: &str = "berth.plugin";
    pub const NAME: &str = "berth.name";
    pub const PROJECT: &str = "berth.project";
    pub const IMAGE: &str = "berth.image";
    pub const PORTS: &str = "berth.ports";
    pub const RUNNER: &str = "berth.runner";
    pub const TRANSIENT: &str = "berth.transient";
    pub const DIGEST: &str = "berth.digest";
}

type Labels = HashMap<String, String>;

/// A container as it should be, with everything settled.
#[derive(Serialize)]
pub struct Blueprint {
    pub name: String,
    pub plugin: String,
    pub short_name: String,
    pub project: Option<String>,
    pub transient: bool,
    pub image: String,
    pub command: Vec<String>,
    pub environment: Vec<(String, String)>,
    pub folder: Option<String>,
    pub hostname: Option<String>,
    pub user: Option<(u32, u32)>,
    pub runner: bool,
    /// Inside and outside.
    pub ports: Vec<(u16, u16)>,
    pub mounts: Vec<Mounted>,
}

#[derive(Serialize)]
pub struct Mounted {
    /// An absolute path, or a volume's full name.
    pub source: String,
    pub target: String,
    pub writable: bool,
}

#[derive(Clone)]
pub struct Container {
    pub full_name: String,
    pub state: State,
    /// The root of the only project that may reach it.
    pub project: Option<String>,
    pub(super) has_runner: bool,
    /// Its bind mounts: the path outside and the path inside.
    pub(super) binds: Vec<(String, String)>,
    digest: String,
}

impl Engine {
    pub async fn inspect(&self, full_name: &str) -> Result<Option<Container>> {
        let Some(details) = found(self.api.inspect_container(full_name, None).await)? else {
            return Ok(None);
        };
        let mut labels = details.config.and_then(|config| config.labels).unwrap_or_default();
        if labels.get(label::HOME) != Some(&self.home) {
            return Err(ErrorKind::Conflict
                .because(format_args!("a container that Berth did not make is called {full_name}"))
                .fix("Rename or remove it."));
        }
        let binds = details
            .mounts
            .into_iter()
            .flatten()
            .filter_map(|mount| mount.source.zip(mount.destination));
        Ok(Some(Container {
            full_name: full_name.into(),
            state: state(&labels, details.state.and_then(|state| state.running) == Some(true)),
            project: labels.remove(label::PROJECT),
            has_runner: labels.contains_key(label::RUNNER),
            binds: binds.collect(),
            digest: labels.remove(label::DIGEST).unwrap_or_default(),
        }))
    }

    pub async fn containers_of(&self, plugin: &str) -> Result<Vec<State>> {
        let containers = self.labelled(label::PLUGIN, plugin).await?.into_iter().map(|container| {
            state(
                &container.labels.unwrap_or_default(),
                container.state == Some(ContainerSummaryStateEnum::RUNNING),
            )
        });
        let mut states: Vec<_> = containers.collect();
        states.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(states)
    }

    /// Creates, replaces or starts a container, whichever makes it run as its blueprint says.
    pub async fn ensure(
        &self,
        blueprint: &Blueprint,
        existing: Option<Container>,
    ) -> Result<State> {
        let Blueprint { name, image, .. } = blueprint;
        let labels = self.labels(blueprint)?;
        match existing.filter(|existing| Some(&existing.digest) == labels.get(label::DIGEST)) {
            Some(existing) if existing.state.running => return Ok(existing.state),
            Some(_) => {}
            None => {
                if !self.has_image(image).await? {
                    return Err(ErrorKind::NotFound
                        .because(format_args!("the image {image} is not here"))
                        .fix("Pull or build it first."));
                }
                self.stop(name, 10).await?;
                self.remove(name).await?;
                self.create(blueprint, labels.clone()).await?;
            }
        }
        for (_, port) in &blueprint.ports {
            TcpListener::bind((Ipv4Addr::LOCALHOST, *port)).map_err(|error| {
                ErrorKind::Conflict
                    .because(format_args!("port {port}, which is {}'s, is taken: {error}", blueprint.short_name))
                    .fix("Stop the program that listens there. Apps' settings name this port, so it does not move.")
            })?;
        }
        self.api.start_container(name, None).await?;
        Ok(state(&labels, true))
    }

    pub async fn stop(&self, full_name: &str, grace_seconds: u32) -> Result<()> {
        self.close_runner(full_name);
        let options = StopContainerOptions {
            t: Some(grace_seconds.min(120).cast_signed()),
            ..Default::default()
        };
        found(self.api.stop_container(full_name, Some(options)).await)?;
        Ok(())
    }

    pub async fn remove(&self, full_name: &str) -> Result<()> {
        self.close_runner(full_name);
        Ok(self.force_remove(full_name).await?)
    }

    pub async fn has_volume(&self, full_name: &str) -> Result<bool> {
        Ok(found(self.api.inspect_volume(full_name).await)?.is_some())
    }

    pub fn logs(&self, full_name: &str, lines: u32) -> impl Stream<Item = Result<Bytes>> + use<> {
        let options = LogsOptions {
            stdout: true,
            stderr: true,
            tail: lines.to_string(),
            ..Default::default()
        };
        self.api.logs(full_name, Some(options)).map(|output| Ok(output?.into_bytes()))
    }

    /// Removes the containers that a daemon which died had made for single calls.
    pub(super) async fn remove_transient(&self) -> Result<(), ApiError> {
        for container in self.labelled(label::TRANSIENT, "true").await? {
            self.force_remove(&container.id.unwrap_or_default()).await?;
        }
        Ok(())
    }

    async fn force_remove(&self, container: &str) -> Result<(), ApiError> {
        // Podman would wait ten seconds for it to stop. One that is not running cannot be killed.
        self.api.kill_container(container, None).await.ok();
        let options = RemoveContainerOptions { force: true, ..Default::default() };
        found(self.api.remove_container(container, Some(options)).await).map(drop)
    }

    async fn labelled(&self, name: &str, value: &str) -> Result<Vec<ContainerSummary>, ApiError> {
        let labels = vec![format!("{}={}", label::HOME, self.home), format!("{name}={value}")];
        let options = ListContainersOptions {
            all: true,
            filters: Some([("label".into(), labels)].into()),
            ..Default::default()
        };
        self.api.list_containers(Some(options)).await
    }

    fn home_label(&self) -> Labels {
        [(label::HOME.into(), self.home.clone())].into()
    }

    fn labels(&self, blueprint: &Blueprint) -> Result<Labels> {
        let flag = |set: bool| set.then(|| "true".to_owned());
        let labels = [
            (label::PLUGIN, Some(blueprint.plugin.clone())),
            (label::NAME, Some(blueprint.short_name.clone())),
            (label::PROJECT, blueprint.project.clone()),
            (label::IMAGE, Some(blueprint.image.clone())),
            (label::PORTS, Some(serde_json::to_string(&blueprint.ports)?)),
            (label::RUNNER, flag(blueprint.runner)),
            (label::TRANSIENT, flag(blueprint.transient)),
            (label::DIGEST, Some(digest(serde_json::to_string(blueprint)?))),
        ];
        let labels = labels.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?)));
        Ok(labels.chain(self.home_label()).collect())
    }

    async fn create(&self, blueprint: &Blueprint, labels: Labels) -> Result<()> {
        let network = self.network().await?;
        let (mut mounts, mut binds) = (Vec::new(), Vec::new());
        for Mounted { source, target, writable } in &blueprint.mounts {
            let is_volume = !source.starts_with('/');
            if is_volume && !self.has_volume(source).await? {
                let labels = Some(self.home_label());
                self.api
                    .create_volume(VolumeCreateRequest {
                        name: Some(source.clone()),
                        labels,
                        ..Default::default()
                    })
                    .await?;
            }
            // Podman splits a mount's paths at commas, and a bind's at colons.
            let has = |separator| source.contains(separator) || target.contains(separator);
            if has(',') && has(':') {
                return Err(ErrorKind::Invalid
                    .because(format_args!(
                        "{source} cannot be mounted: its path has both `,` and `:`"
                    ))
                    .fix("Rename the folder."));
            } else if has(',') {
                binds.push(format!("{source}:{target}:{}", if *writable { "rw" } else { "ro" }));
                continue;
            }
            mounts.push(Mount {
                typ: Some(if is_volume { MountType::VOLUME } else { MountType::BIND }),
                source: Some(source.clone()),
                target: Some(target.clone()),
                read_only: Some(!writable),
                ..Default::default()
            });
        }
        let ports: HashMap<_, _> = blueprint
            .ports
            .iter()
            .map(|(inside, outside)| {
                let binding = PortBinding {
                    host_ip: Some("127.0.0.1".into()),
                    host_port: Some(outside.to_string()),
                };
                (format!("{inside}/tcp"), Some(vec![binding]))
            })
            .collect();
        let endpoint = EndpointSettings {
            aliases: blueprint.hostname.clone().map(|name| vec![name]),
            ..Default::default()
        };
        let mut security = vec!["no-new-privileges".to_owned()];
        if blueprint.mounts.iter().any(|mount| mount.source.starts_with('/')) {
            // Under SELinux, the alternative is to relabel the user's own files.
            security.push("label=disable".into());
        }

        let body = ContainerCreateBody {
            image: Some(blueprint.image.clone()),
            cmd: Some(blueprint.command.clone()).filter(|command| !command.is_empty()),
            env: Some(
                blueprint
                    .environment
                    .iter()
                    .map(|(name, value)| format!("{name}={value}"))
                    .collect(),
            ),
            working_dir: blueprint.folder.clone(),
            user: blueprint.user.map(|(user, group)| format!("{user}:{group}")),
            labels: Some(labels),
            exposed_ports: Some(ports.keys().cloned().collect()),
            networking_config: Some(NetworkingConfig {
                endpoints_config: Some([(network.clone(), endpoint)].into()),
            }),
            host_config: Some(HostConfig {
                network_mode: Some(network),
                port_bindings: Some(ports),
                mounts: Some(mounts),
                binds: Some(binds),
                security_opt: Some(security),
                // Something must reap what commands leave behind.
                init: Some(blueprint.runner),
                // With raw sockets, a container could pose as a neighbour on the shared network.
                cap_drop: Some(vec!["NET_RAW".into()]),
                ..Default::default()
            }),
            ..Default::default()
        };
        let options =
            CreateContainerOptions { name: Some(blueprint.name.clone()), ..Default::default() };
        self.api.create_container(Some(options), body).await?;
        Ok(())
    }

    async fn network(&self) -> Result<String> {
        // Older Dockers would make two networks of one name.
        static CREATING: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());
        let _turn = CREATING.lock().await;
        let name = format!("berth-{}", self.home);
        if found(self.api.inspect_network(&name, None).await)?.is_none() {
            let (driver, labels) = (Some("bridge".into()), Some(self.home_label()));
            self.api
                .create_network(NetworkCreateRequest {
                    name: name.clone(),
                    driver,
                    labels,
                    ..Default::default()
                })
                .await?;
        }
        Ok(name)
    }
}

fn state(labels: &Labels, running: bool) -> State {
    let text = |name| labels.get(name).cloned().unwrap_or_default();
    let ports: Vec<(u16, u16)> = serde_json::from_str(&text(label::PORTS)).unwrap_or_default();
    State {
        name: text(label::NAME),
        image: text(label::IMAGE),
        running,
        ports: ports.into_iter().map(|(container, host)| Port { container, host }).collect(),
    }
}
