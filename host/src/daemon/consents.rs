//! What only a person may allow. Nothing that a tool can reach grants one.

use serde::{Deserialize, Serialize};

use super::Daemon;
use crate::call::Call;
use crate::error::{ErrorKind, Result};
use crate::util::digest;

/// Requests that nobody has answered are forgotten past this many.
const MOST_WAITING: u32 = 100;

#[derive(Serialize, Deserialize)]
pub struct Consent {
    pub id: String,
    pub status: String,
    pub kind: String,
    pub plugin: String,
    pub question: String,
}

/// Succeeds if a person has allowed `subject` for the calling plugin, or does so now.
pub async fn require(call: &Call, kind: &str, subject: &str, question: &str) -> Result<()> {
    let (daemon, plugin) = (call.daemon, call.plugin.name());
    // The question is part of the id, so that `berth allow` grants exactly what it shows.
    let id = digest(serde_json::to_string(&[plugin, kind, subject, question])?)[..16].to_owned();
    let granted = daemon.state.value("SELECT granted FROM consents WHERE id = ?", [&id])?;
    if granted == Some(true) || daemon.config()?.allow.iter().any(|allowed| allowed == kind) {
        return Ok(());
    }
    daemon.state.execute(
        "INSERT OR IGNORE INTO consents VALUES (?, ?, ?, ?, false)",
        [&id, kind, plugin, question],
    )?;
    daemon.state.execute(
        "DELETE FROM consents WHERE rowid IN
            (SELECT rowid FROM consents WHERE NOT granted ORDER BY rowid DESC LIMIT -1 OFFSET ?)",
        [MOST_WAITING],
    )?;

    let refusal =
        match call.conversation.ask(format!("Berth's `{plugin}` plugin asks: {question}")).await {
            Some(true) => return set(daemon, &id, true).map(drop),
            Some(false) => ErrorKind::Denied.because(format_args!("not allowed: {question}")),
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
    let rows = daemon.state.rows(
        "SELECT id, iif(granted, 'granted', 'waiting'), kind, plugin, question
         FROM consents ORDER BY granted, rowid",
        [],
    )?;
    let consent =
        |(id, status, kind, plugin, question)| Consent { id, status, kind, plugin, question };
    Ok(rows.into_iter().map(consent).collect())
}

pub fn set(daemon: &Daemon, id: &str, granted: bool) -> Result<Consent> {
    daemon.state.execute("UPDATE consents SET granted = ? WHERE id = ?", (granted, id))?;
    all(daemon)?.into_iter().find(|consent| consent.id == id).ok_or_else(|| {
        ErrorKind::NotFound
            .because(format_args!("nothing has the id {id:?}"))
            .fix("`berth allow` lists the ids.")
    })
}
