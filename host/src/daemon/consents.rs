//! What only a person may allow. Nothing that a tool can reach grants one.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Daemon;
use crate::call::Call;
use crate::error::{ErrorKind, Result};
use crate::plugin::Manifest;
use crate::util::digest;

/// Requests that nobody has answered are forgotten past this many.
const MOST_WAITING: u32 = 100;

/// A request as `berth allow` shows it.
#[derive(Serialize, Deserialize)]
pub struct Consent {
    pub id: String,
    pub status: String,
    pub kind: String,
    pub plugin: String,
    pub question: String,
}

pub struct Request {
    /// A digest of all that is being allowed, so that any change asks again.
    id: String,
    plugin: String,
    kind: String,
    question: String,
    /// For a plugin's right to run, what it asks for.
    grants: Vec<String>,
    /// The root of the project that carries that plugin.
    project: Option<PathBuf>,
}

impl Request {
    fn new(plugin: &str, kind: &str, subject: &[&str], question: String) -> Self {
        let id = digest(format!(
            "{:?}",
            (plugin, kind, subject.iter().map(digest).collect::<Vec<_>>(), digest(&question))
        ));
        Self {
            id: id[..16].into(),
            plugin: plugin.into(),
            kind: kind.into(),
            question,
            grants: Vec::new(),
            project: None,
        }
    }

    /// What a user's plugin needs before it runs. With no grant, one that was installed needs nothing.
    pub fn to_run(manifest: &Manifest, component: &str, project: Option<&Path>) -> Option<Self> {
        let grants = manifest.in_words();
        let wishes = format!("May it {}?", grants.join("; "));
        let (kind, question) = match project.map(Path::display) {
            None if grants.is_empty() => return None,
            None => ("plugin", wishes),
            Some(root) if grants.is_empty() => (
                "project-plugin",
                format!("It comes with {root}, and asks for no grant. May it load?"),
            ),
            Some(root) => ("project-plugin", format!("It comes with {root}. {wishes}")),
        };
        Some(Self {
            grants,
            project: project.map(Into::into),
            ..Self::new(&manifest.name, kind, &[component], question)
        })
    }

    pub fn is_granted(&self, daemon: &Daemon) -> Result<bool> {
        let granted =
            daemon.state.value("SELECT granted FROM consents WHERE id = ?", [&self.id])?;
        Ok(granted == Some(true) || daemon.config()?.allow.contains(&self.kind))
    }

    /// Puts it where `berth allow` shows it.
    pub fn file(&self, daemon: &Daemon) -> Result<Consent> {
        let state = &daemon.state;
        let (question, grants) =
            (self.question.clone() + &self.changes(daemon)?, serde_json::to_string(&self.grants)?);
        let project = self.project.as_deref().and_then(Path::to_str);
        let sql = "INSERT OR IGNORE INTO consents VALUES (?, ?, ?, ?, ?, ?, false)";
        if state.execute(sql, (&self.id, &self.kind, &self.plugin, question, grants, project))? == 1
        {
            // An earlier version's right to run is of no use now.
            state.execute(
                "DELETE FROM consents WHERE NOT granted AND id != ? AND (
                    (kind = 'plugin' AND kind = ? AND plugin = ?)
                    OR rowid IN (SELECT rowid FROM consents WHERE NOT granted ORDER BY rowid DESC LIMIT -1 OFFSET ?))",
                (&self.id, &self.kind, &self.plugin, MOST_WAITING),
            )?;
        }
        find(daemon, &self.id)
    }

    pub fn forget(&self, daemon: &Daemon) -> Result<()> {
        daemon.state.execute("DELETE FROM consents WHERE id = ?", [&self.id]).map(drop)
    }

    /// How a plugin's wishes differ from those of the version that was last allowed.
    fn changes(&self, daemon: &Daemon) -> Result<String> {
        let sql = "SELECT grants FROM consents WHERE granted AND plugin = ? AND kind = ? ORDER BY rowid DESC";
        let before: Option<String> = daemon.state.value(sql, [&self.plugin, &self.kind])?;
        let Some(before) = before.filter(|_| !self.grants.is_empty()) else {
            return Ok(String::new());
        };
        let before: Vec<String> = serde_json::from_str(&before)?;
        let added: Vec<_> = self
            .grants
            .iter()
            .filter(|grant| !before.contains(grant))
            .map(String::as_str)
            .collect();
        Ok(match added[..] {
            [] => " Its code has changed since you allowed it; it asks for nothing new.".into(),
            _ => format!(" New since you last allowed it: {}.", added.join("; ")),
        })
    }
}

/// Succeeds if a person has allowed `subject` for the calling plugin, or does so now.
pub async fn require(call: &Call, kind: &str, subject: &str, question: &str) -> Result<()> {
    // Anybody can install a plugin under a name, so a user's is known by its code.
    let code = if call.plugin.is_built_in() { "" } else { &call.plugin.digest };
    obtain(call, &Request::new(call.plugin.name(), kind, &[code, subject], question.into())).await
}

pub async fn obtain(call: &Call, request: &Request) -> Result<()> {
    let daemon = call.daemon;
    if request.is_granted(daemon)? {
        return Ok(());
    }
    let Consent { id, kind, plugin, question, .. } = request.file(daemon)?;
    let refusal =
        match call.conversation.ask(format!("Berth's `{plugin}` plugin asks: {question}")).await {
            Some(true) => return set(daemon, &id, true).map(drop),
            Some(false) => {
                ErrorKind::Denied.because(format_args!("`{plugin}` was not allowed: {question}"))
            }
            None => ErrorKind::NeedsConsent
                .because(format_args!("`{plugin}` needs a person's consent: {question}")),
        };
    Err(refusal.fix(format_args!(
        "Only the user can allow this: by running `berth allow {id}` in a terminal, or by adding \
         \"{kind}\" to `allow` in {}.",
        daemon.home.config_file().display()
    )))
}

/// Those that wait, then those that were granted.
pub fn all(daemon: &Daemon) -> Result<Vec<Consent>> {
    select(daemon, None)
}

pub fn set(daemon: &Daemon, id: &str, granted: bool) -> Result<Consent> {
    daemon.state.execute("UPDATE consents SET granted = ? WHERE id = ?", (granted, id))?;
    find(daemon, id)
}

/// The root of the project that carries the plugin which a consent is for.
pub fn project(daemon: &Daemon, id: &str) -> Result<Option<PathBuf>> {
    let root: Option<String> = daemon
        .state
        .value("SELECT project FROM consents WHERE id = ? AND project IS NOT NULL", [id])?;
    Ok(root.map(Into::into))
}

fn find(daemon: &Daemon, id: &str) -> Result<Consent> {
    select(daemon, Some(id))?.pop().ok_or_else(|| {
        ErrorKind::NotFound
            .because(format_args!("nothing has the id {id:?}"))
            .fix("`berth allow` lists the ids.")
    })
}

fn select(daemon: &Daemon, id: Option<&str>) -> Result<Vec<Consent>> {
    let rows = daemon.state.rows(
        "SELECT id, iif(granted, 'granted', 'waiting'), kind, plugin, question
         FROM consents WHERE id = coalesce(?, id) ORDER BY granted, rowid",
        [id],
    )?;
    let consent =
        |(id, status, kind, plugin, question)| Consent { id, status, kind, plugin, question };
    Ok(rows.into_iter().map(consent).collect())
}
