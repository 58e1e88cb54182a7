//! The `logs` tool: the latest entries of a project's logs.

mod entries;
mod filter;
mod header;
mod level;
mod lines;
mod page;
mod source;
mod stamp;

use berth_sdk::{Error, Project, Result, Value, action, json};
use serde::Serialize;

use crate::entries::Entry;
use crate::filter::Filter;
use crate::level::Level;
use crate::source::Source;

const DEFAULT_ENTRIES: usize = 50;
/// More than ever fit in a result.
const MOST_ENTRIES: usize = 500;
/// Older sources are left out of the list, but can still be fetched.
const MOST_SOURCES: usize = 100;

/// The project's logs, the most recently written first.
#[action(read)]
fn sources(project: &Project) -> Result<Value> {
    let all = Source::all(project)?;
    let shown: Value = all.iter().take(MOST_SOURCES).map(Source::describe).collect();
    let mut answer = json!({ "sources": shown });
    if all.len() > MOST_SOURCES {
        answer["note"] = format!("{} more are not listed.", all.len() - MOST_SOURCES).into();
    }
    Ok(answer)
}

#[derive(Serialize)]
struct Fetched {
    source: String,
    count: usize,
    /// Older entries, or the ends of these, were left out.
    truncated: bool,
    #[serde(skip_serializing_if = "String::is_empty")]
    note: String,
    entries: Vec<Entry>,
}

/// The latest log entries, oldest first.
///
/// A stack trace is part of its entry. Long entries are cut to share the result: ask for fewer to
/// see more of each.
#[action(read)]
fn fetch(
    project: &Project,
    /// From `sources`; by default the most recently written.
    #[positional]
    source: Option<String>,
    /// How many entries; 50 by default.
    lines: Option<usize>,
    /// Only this severe or worse.
    level: Option<Level>,
    /// Only entries with this text or regex.
    grep: Option<String>,
) -> Result<Fetched> {
    let wanted = lines.unwrap_or(DEFAULT_ENTRIES).min(MOST_ENTRIES);
    if wanted == 0 {
        return Err(Error::invalid("`lines` must be at least 1"));
    }
    let source = Source::choose(project, source.as_deref())?;
    let found = source.latest(wanted, &Filter::new(level, grep))?;
    let page = page::fit(found.entries);

    let mut notes = Vec::new();
    if found.timed_out {
        notes.push("Time ran out before the start of the log, so older entries are unread.".into());
    } else if found.more || page.dropped > 0 {
        notes.push("The log has older entries: `grep` and `level` reach further back.".into());
    }
    if page.dropped > 0 {
        notes.push(format!("{} of those asked for did not fit.", page.dropped));
    }
    if page.shortened > 0 {
        notes.push(format!("{} are cut short: fewer `lines` show more of each.", page.shortened));
    }
    let truncated = !notes.is_empty();
    let mut times = page.entries.iter().filter_map(|entry| entry.time.as_deref());
    if let Some(zone) = source.timezone()
        && !times.all(stamp::has_zone)
    {
        notes.push(format!("Times are in {zone}, unless the app sets another zone."));
    }
    Ok(Fetched {
        source: source.name(),
        count: page.entries.len(),
        truncated,
        note: notes.join(" "),
        entries: page.entries,
    })
}

berth_sdk::plugin!(sources, fetch);
