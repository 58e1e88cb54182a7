//! Groups a log's lines into entries, from its end.

use std::collections::VecDeque;

use berth_sdk::Result;
use serde::Serialize;

use crate::filter::Filter;
use crate::header;
use crate::level::Level;
use crate::lines::{BLOCK, Backwards, Line, Log};

/// How much of an entry's text is kept.
const ENTRY_LIMIT: usize = 16 * 1024;

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Entry {
    pub time: Option<String>,
    pub level: Option<Level>,
    pub channel: Option<String>,
    pub text: String,
    /// How many bytes followed `text`.
    #[serde(skip)]
    pub omitted: u64,
}

impl Entry {
    pub fn plain(text: &str) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// Keeps at most `length` bytes of the text.
    pub fn shorten(&mut self, length: usize) {
        let length = self.text.floor_char_boundary(length);
        self.omitted += (self.text.len() - length) as u64;
        self.text.truncate(length);
        self.text.shrink_to_fit();
    }
}

pub struct Found {
    /// Oldest first.
    pub entries: Vec<Entry>,
    /// The log goes further back than was read.
    pub more: bool,
    pub timed_out: bool,
}

/// The last `wanted` entries that pass `filter`, or as many as are found before time has `expired`.
pub fn latest(
    log: &(impl Log + ?Sized),
    wanted: usize,
    filter: &Filter,
    expired: impl Fn() -> bool,
) -> Result<Found> {
    let has_headers = has_headers(log)?;
    let mut lines = Backwards::new(log, expired);
    let mut entries = Vec::new();
    let mut body = Body::default();
    let mut unfinished = true;
    while entries.len() < wanted
        && let Some(line) = lines.previous()?
    {
        // A writer that is in the middle of a stamp has not yet shown that it starts an entry.
        let stands_alone = !has_headers || (unfinished && starts_like_a_header(&line.text));
        unfinished = false;
        let header = header::parse(&line.text)
            .or_else(|| (stands_alone && !line.text.is_empty()).then(|| Entry::plain(&line.text)));
        match header {
            Some(header) => {
                body.matched = body.matched
                    || filter.allows(header.level)
                        && (filter.matches(&line.text) || filter.matches(&header.text));
                let header = Entry { omitted: line.omitted, ..header };
                entries.extend(std::mem::take(&mut body).finish(header, filter));
            }
            None => body.prepend(line, filter),
        }
    }
    // The log starts in the middle of an entry, as one that was cut or rotated may.
    if !lines.timed_out
        && let Some(Line { text, omitted }) = body.lines.pop_front()
    {
        entries.extend(body.finish(Entry { text, omitted, ..Entry::default() }, filter));
    }
    entries.reverse();
    Ok(Found { entries, more: lines.has_more(), timed_out: lines.timed_out })
}

/// In a log with no header near either end, each line is an entry.
fn has_headers(log: &(impl Log + ?Sized)) -> Result<bool> {
    let length = log.size().min(BLOCK as u64);
    for offset in [0, log.size() - length] {
        let block = log.read(offset, length as usize)?;
        let mut lines = block.split(|byte| *byte == b'\n');
        if lines.any(|line| header::parse(&Line::new(line, 0).text).is_some()) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn starts_like_a_header(line: &str) -> bool {
    matches!(line.as_bytes(), [b'[' | b'{'] | [b'[', b'0'..=b'9', ..] | [b'{', b'"', ..])
}

/// The lines after a header that is not yet found.
#[derive(Default)]
struct Body {
    lines: VecDeque<Line>,
    length: usize,
    /// How many bytes followed `lines`.
    omitted: u64,
    matched: bool,
}

impl Body {
    fn prepend(&mut self, line: Line, filter: &Filter) {
        if line.text.is_empty() && self.lines.is_empty() {
            return;
        }
        self.matched = self.matched || filter.matches(&line.text);
        self.length += line.text.len() + 1;
        self.lines.push_front(line);
        // The start of a trace says the most, so its end makes room.
        while let Some(last) =
            self.lines.pop_back_if(|last| self.length - (last.text.len() + 1) > ENTRY_LIMIT)
        {
            self.length -= last.text.len() + 1;
            self.omitted += last.text.len() as u64 + 1 + last.omitted;
        }
    }

    fn finish(self, mut entry: Entry, filter: &Filter) -> Option<Entry> {
        if !(self.matched && filter.allows(entry.level)) {
            return None;
        }
        for line in self.lines {
            entry.text.extend(["\n", &line.text]);
            entry.omitted += line.omitted;
        }
        entry.omitted += self.omitted;
        entry.shorten(ENTRY_LIMIT);
        Some(entry)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HEADER: &str = "[2030-01-02 10:00:00] local.ERROR: ";

    fn last(log: &str, wanted: usize, filter: &Filter) -> Found {
        latest(log.as_bytes(), wanted, filter, || false).unwrap()
    }

    fn texts(log: &str, filter: &Filter) -> Vec<String> {
        last(log, 9, filter).entries.into_iter().map(|entry| entry.text).collect()
    }

    #[test]
    fn entries_are_read_back_as_written_wherever_the_blocks_fall() {
        let mut random = fastrand::Rng::with_seed(9);
        for _ in 0..40 {
            let written: Vec<String> = (0..random.usize(1..30))
                .map(|number| {
                    let frames = (0..random.usize(..60))
                        .map(|frame| format!("\n#{frame} {}()", "é".repeat(random.usize(..400))));
                    std::iter::once(format!("boom {number}")).chain(frames).collect()
                })
                .collect();
            let plain: String = written.iter().map(|text| format!("{HEADER}{text}\n")).collect();
            let windows = format!("\u{feff}{}", plain.replace('\n', "\r\n"));
            let wanted = random.usize(1..35);
            let expected = &written[written.len().saturating_sub(wanted)..];
            for log in [&plain, plain.trim_end(), &windows] {
                let found = last(log, wanted, &Filter::default());
                assert_eq!(
                    (found.entries.len(), found.more),
                    (expected.len(), wanted < written.len())
                );
                for (entry, text) in found.entries.iter().zip(expected) {
                    assert_eq!(entry.text, text[..text.floor_char_boundary(ENTRY_LIMIT)]);
                    assert_eq!(entry.omitted as usize, text.len() - entry.text.len());
                }
            }
        }
    }

    #[test]
    fn a_half_written_entry_never_joins_the_one_before() {
        let json = r#"{"message":"é","level":400,"datetime":"2030-01-02T10:00:00+00:00"}"#;
        for line in [&format!("{HEADER}é"), json] {
            let log = format!("{line}\n{line}");
            for end in line.len() + 2..=log.len() {
                let found = latest(&log.as_bytes()[..end], 9, &Filter::default(), || false);
                let entries = found.unwrap().entries;
                assert_eq!((entries.len(), entries[0].text.as_str()), (2, "é"), "{end} of {line}");
            }
        }
    }

    #[test]
    fn lines_without_a_header_are_kept() {
        assert_eq!(texts("one\n\ntwo\n", &Filter::default()), ["one", "two"]);
        let rotated = format!("#8 a()\n#9 b()\n{HEADER}new\n\n");
        assert_eq!(texts(&rotated, &Filter::default()), ["#8 a()\n#9 b()", "new"]);
        assert!(texts("", &Filter::default()).is_empty());
    }

    #[test]
    fn filters_apply_to_whole_entries() {
        let log = format!("{HEADER}one\n#0 App\\Job->run()\n[2030-01-02 10:00:01] a.INFO: two (\n");
        let first = "one\n#0 App\\Job->run()";
        let grep = |pattern: &str| texts(&log, &Filter::new(None, Some(pattern.into())));
        assert_eq!(grep("App\\Job->run()"), [first]);
        assert_eq!(grep("(?i)^TWO|three"), ["two ("]);
        assert_eq!(grep("o ("), ["two ("]);
        assert_eq!(texts(&log, &Filter::new(Some(Level::Warning), None)), [first]);
        assert!(texts(&log, &Filter::new(Some(Level::Error), Some("two".into()))).is_empty());
    }

    #[test]
    fn a_search_that_runs_out_of_time_says_so_and_gives_only_whole_entries() {
        let log = format!("{HEADER}old\n{}{HEADER}new\n", "#0 frame()\n".repeat(BLOCK));
        let asked = std::cell::Cell::new(false);
        let found = latest(log.as_bytes(), 9, &Filter::default(), || asked.replace(true)).unwrap();
        assert!(found.timed_out && found.more);
        assert_eq!((found.entries.len(), found.entries[0].text.as_str()), (1, "new"));
    }
}
