//! The logs that a project has.

use std::cmp::Reverse;

use berth_common::Site;
use berth_common::definition::Definition;
use berth_sdk::{Error, Project, Result, Value, context, fs, json, tools};
use serde::Deserialize;

use crate::entries::{self, Found};
use crate::filter::Filter;
use crate::lines::Log;

/// Well within the 20 s that a read may take.
const SEARCH_MILLISECONDS: u64 = 10_000;
/// How much of the PHP server's output is searched.
const SERVER_LINES: u32 = 1000;
/// How many sources an error offers.
const SUGGESTIONS: usize = 10;

pub enum Source {
    App(AppLog),
    /// What the site's PHP server printed.
    Server,
}

/// A file that the framework's definition names.
pub struct AppLog {
    path: String,
    metadata: fs::Metadata,
    timezone: Option<String>,
}

impl Source {
    /// The app's logs that hold anything, the most recently written first; the server's output;
    /// then the empty logs.
    pub fn all(project: &Project) -> Result<Vec<Self>> {
        let mut sources = Vec::new();
        for log in Definition::current()?.into_iter().flat_map(|definition| definition.logs) {
            for fs::Entry { path, metadata } in fs::glob(".", &log.path)? {
                if metadata.kind == fs::Kind::File {
                    let timezone = log.timezone.clone();
                    sources.push(Self::App(AppLog { path, metadata, timezone }));
                }
            }
        }
        if Site::of(project)?.is_some_and(|site| site.runtime.is_some()) {
            sources.push(Self::Server);
        }
        sources.sort_by_key(|source| match source {
            Self::App(AppLog { metadata, .. }) => (metadata.size == 0, Reverse(metadata.modified)),
            Self::Server => (false, Reverse(0)),
        });
        Ok(sources)
    }

    /// The source called `name`, or the first of all.
    pub fn choose(project: &Project, name: Option<&str>) -> Result<Self> {
        let mut all = Self::all(project)?;
        if let Some(index) = all.iter().position(|source| name.is_none_or(|name| source.is(name))) {
            return Ok(all.swap_remove(index));
        }
        let names: Vec<_> = all.iter().take(SUGGESTIONS).map(Self::name).collect();
        Err(match name {
            Some(name) if !names.is_empty() => {
                Error::not_found(format!("there is no log called `{name}`"))
                    .fix(format!("Use one that `logs sources` lists: {}.", names.join(", ")))
            }
            _ => Error::not_found(format!("{} has no logs", project.root))
                .fix("Logs come from PHP sites: run `site up` on one, then request a page."),
        })
    }

    pub fn name(&self) -> String {
        match self {
            Self::App(log) => format!("app:{}", log.path),
            Self::Server => "fpm".into(),
        }
    }

    /// A file also answers to its path or its name alone.
    fn is(&self, name: &str) -> bool {
        let Self::App(AppLog { path, .. }) = self else { return name == self.name() };
        let name = name.strip_prefix("app:").unwrap_or(name);
        path == name || path.rsplit('/').next() == Some(name)
    }

    pub fn timezone(&self) -> Option<&str> {
        match self {
            Self::App(log) => log.timezone.as_deref(),
            Self::Server => None,
        }
    }

    pub fn describe(&self) -> Value {
        let metadata = match self {
            Self::App(log) => Some(&log.metadata),
            Self::Server => None,
        };
        json!({
            "source": self.name(),
            "bytes": metadata.map(|file| file.size),
            "age_seconds": metadata.map(|file| context::now().saturating_sub(file.modified) / 1000),
        })
    }

    /// The last `wanted` entries that pass `filter`.
    pub fn latest(&self, wanted: usize, filter: &Filter) -> Result<Found> {
        #[derive(Deserialize)]
        struct Output {
            text: String,
        }
        let deadline = context::now() + SEARCH_MILLISECONDS;
        let expired = || context::now() > deadline;
        match self {
            Self::App(log) => entries::latest(log, wanted, filter, expired),
            Self::Server => {
                let output: Output =
                    tools::call("site", "output", json!({ "lines": SERVER_LINES }))?;
                entries::latest(output.text.as_bytes(), wanted, filter, expired)
            }
        }
    }
}

impl Log for AppLog {
    fn size(&self) -> u64 {
        self.metadata.size
    }

    fn read(&self, offset: u64, length: usize) -> Result<Vec<u8>> {
        let bytes = fs::open(&self.path, offset)?.read(length)?;
        if bytes.len() < length {
            return Err(Error::conflict(format!("{} shrank while it was being read", self.path))
                .fix("Fetch it again."));
        }
        Ok(bytes)
    }
}
