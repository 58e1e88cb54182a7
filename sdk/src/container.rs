//! Containers on Docker or Podman, under names of the plugin's own.

use crate::bindings::berth::plugin::container as host;
pub use crate::bindings::berth::plugin::container::{
    EngineInfo, Mount, Port, Scope, Source, Spec, State, all, build, engine, ensure, has_image,
    has_volume, inspect, pull, remove, stop,
};
use crate::{Place, Reader, Result};

impl Spec {
    /// A container that runs `image` as it comes, with no mounts or ports.
    pub fn new(name: impl Into<String>, image: impl Into<String>, scope: Scope) -> Self {
        Self {
            name: name.into(),
            image: image.into(),
            command: Vec::new(),
            environment: Vec::new(),
            folder: None,
            mounts: Vec::new(),
            ports: Vec::new(),
            hostname: None,
            as_owner: false,
            runner: false,
            scope,
        }
    }
}

impl Mount {
    /// Shows `place` at `target`, read-only.
    pub fn read_only(place: impl Into<Place>, target: impl Into<String>) -> Self {
        Self { source: Source::Place(place.into()), target: target.into(), writable: false }
    }

    /// Shows `place` at `target`, and lets the container change it.
    pub fn writable(place: impl Into<Place>, target: impl Into<String>) -> Self {
        Self { writable: true, ..Self::read_only(place, target) }
    }

    /// Keeps `target` in a named volume.
    pub fn volume(name: impl Into<String>, target: impl Into<String>) -> Self {
        Self { source: Source::Volume(name.into()), target: target.into(), writable: true }
    }
}

/// The last `lines` lines that a container wrote.
pub fn logs(name: &str, lines: u32) -> Result<Reader> {
    host::logs(name, lines).map(Reader)
}
