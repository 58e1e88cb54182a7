//! Lines and edits, for every format.

use std::ops::Range;

pub const BYTE_ORDER_MARK: char = '\u{feff}';

/// A part of a file, and what takes its place.
pub type Edit = (Range<usize>, String);

/// `text` with `edits` made, which are in order and do not overlap.
pub fn edited(text: &str, edits: Vec<Edit>) -> String {
    let mut text = text.to_owned();
    for (span, replacement) in edits.into_iter().rev() {
        text.replace_range(span, &replacement);
    }
    text
}

/// An edit that only adds.
pub fn insertion(offset: usize, text: impl Into<String>) -> Edit {
    (offset..offset, text.into())
}

/// An edit that adds `line` at the end of `text`.
pub fn last_line(text: &str, line: &str) -> Edit {
    let newline = newline(text);
    let body = text.trim_start_matches(BYTE_ORDER_MARK);
    let gap = if body.is_empty() || body.ends_with(['\r', '\n']) { "" } else { newline };
    insertion(text.len(), format!("{gap}{line}{newline}"))
}

/// The number of the line that `offset` is on.
pub fn line_number(text: &str, offset: usize) -> usize {
    text[..offset].matches('\n').count() + 1
}

/// Where the line that `offset` is on ends, before its line ending.
pub fn line_end(text: &str, offset: usize) -> usize {
    text[offset..].find(['\r', '\n']).map_or(text.len(), |length| offset + length)
}

/// The line ending that a file uses.
pub fn newline(text: &str) -> &'static str {
    match text.find(['\r', '\n']).map(|end| &text[end..]) {
        Some(end) if end.starts_with("\r\n") => "\r\n",
        Some(end) if end.starts_with('\r') => "\r",
        _ => "\n",
    }
}
