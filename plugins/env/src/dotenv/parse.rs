//! Splits a dotenv file into entries, and reads the values of the two simpler dialects.

use berth_common::definition::env::Dialect;
use berth_sdk::{Error, Result};

use super::{Entry, Part, shell};
use crate::text::{self, BYTE_ORDER_MARK};

pub const BLANKS: [char; 2] = [' ', '\t'];
/// The span of such an entry starts after its name, so that an edit mends it.
pub const SPACED_EQUALS: &str = "has a space next to its `=`";
pub const NEEDS_QUOTES: &str = "has a space outside quotes";

/// A value that was read from the start of a text.
pub struct Read {
    /// How many bytes it takes, without the blanks or the comment after it.
    pub length: usize,
    pub parts: Result<Vec<Part>, &'static str>,
}

pub fn entries(text: &str, dialect: Dialect) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    let mut start = text.len() - text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text).len();
    let mut line = 1;
    while start < text.len() {
        let mut end = text::line_end(text, start);
        if let Some(entry) = entry(text, start, line, dialect)? {
            end = text::line_end(text, entry.span.end);
            entries.push(entry);
        }
        let next = text.len().min(end + 1);
        line += text[start..next].matches('\n').count();
        start = next;
    }
    Ok(entries)
}

fn entry(text: &str, start: usize, line: usize, dialect: Dialect) -> Result<Option<Entry>> {
    let whole = &text[start..text::line_end(text, start)];
    if whole.trim_ascii().is_empty() || whole.trim_ascii_start().starts_with('#') {
        return Ok(None);
    }
    let refused = Entry {
        key: String::new(),
        start,
        line,
        span: start..start,
        parts: Err("is not NAME=value"),
    };
    let Some((before, after)) = whole.split_once('=') else {
        let ignored = match dialect {
            Dialect::Phpdotenv => is_name(name(whole), dialect),
            Dialect::Shell => false,
            Dialect::Lines => true,
        };
        return Ok((!ignored).then_some(refused));
    };
    if !is_name(name(before), dialect) {
        return Ok((dialect != Dialect::Lines).then_some(refused));
    }

    let written = after.trim_start_matches(BLANKS);
    let empty = written.is_empty() || written.starts_with('#') && (dialect != Dialect::Lines);
    let equals = start + before.len() + 1;
    // A new value goes after `= `, but before the blanks that set a comment apart.
    let padded = !empty || before.ends_with(BLANKS) && written.is_empty();
    let from = if padded { equals + after.len() - written.len() } else { equals };
    let read = match dialect {
        _ if empty => Some(Read { length: 0, parts: Ok(Vec::new()) }),
        Dialect::Phpdotenv => phpdotenv(&text[from..]),
        Dialect::Shell => shell::value(&text[from..]),
        Dialect::Lines => Some(single_line(written.trim_ascii_end())),
    };
    let Read { length, mut parts } = read.ok_or_else(|| {
        Error::invalid(format!("line {line} opens a quote that is never closed"))
            .fix("Close the quote.")
    })?;
    let mut span = from..from + length;
    if dialect == Dialect::Shell && (before.ends_with(BLANKS) || from != equals) {
        parts = Err(SPACED_EQUALS);
        span.start = start + before.trim_ascii_end().len();
    }
    Ok(Some(Entry { key: name(before).into(), span, parts, ..refused }))
}

/// What stands before `=`, without `export` or quotes.
fn name(before: &str) -> &str {
    let name = before.trim_ascii();
    let exported = name.strip_prefix("export").filter(|rest| rest.starts_with(BLANKS));
    exported.unwrap_or(name).trim_ascii().trim_matches(['"', '\''])
}

pub fn is_name(name: &str, dialect: Dialect) -> bool {
    match dialect {
        Dialect::Shell => !name.is_empty() && shell::name(name) == name,
        Dialect::Phpdotenv => !name.is_empty() && name.chars().all(is_name_letter),
        Dialect::Lines => {
            !name.is_empty()
                && name.chars().all(|letter| is_name_letter(letter) || "-\\".contains(letter))
        }
    }
}

fn is_name_letter(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || matches!(letter, '_' | '.')
}

/// The name in the `${NAME}` that `text` starts with.
pub fn reference(text: &str) -> Option<&str> {
    let rest = text.strip_prefix("${")?;
    let (name, after) = rest.split_at(rest.find(|letter| !is_name_letter(letter))?);
    (!name.is_empty() && after.starts_with('}')).then_some(name)
}

/// Splits `text` at each `${NAME}`.
fn expanding(text: &str) -> Vec<Part> {
    let mut parts = Vec::new();
    let mut done = 0;
    for (offset, _) in text.match_indices('$') {
        if let Some(name) = reference(&text[offset..]) {
            parts.push(Part::Text(text[done..offset].into()));
            parts.push(Part::Variable { name: name.into(), default: None });
            done = offset + "${}".len() + name.len();
        }
    }
    parts.push(Part::Text(text[done..].into()));
    parts
}

/// The length of the quoted piece that `text` starts with, where `\` escapes what follows it.
pub fn quoted_length(text: &str) -> Option<usize> {
    let mut letters = text.char_indices();
    let (_, quote) = letters.next()?;
    loop {
        match letters.next()? {
            (_, '\\') => drop(letters.next()),
            (offset, letter) if letter == quote => return Some(offset + 1),
            _ => {}
        }
    }
}

/// Loaders turn the line endings within a value into `\n`.
pub fn unix_lines(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

fn phpdotenv(text: &str) -> Option<Read> {
    let line = &text[..text::line_end(text, 0)];
    let (length, parts) = if text.starts_with('"') {
        let length = quoted_length(text)?;
        (length, unescaped(&unix_lines(&text[1..length - 1])))
    } else if let Some(rest) = line.strip_prefix('\'') {
        match rest.split_once('\'') {
            Some((inside, _)) => (inside.len() + 2, Ok(vec![Part::Text(inside.into())])),
            None => (line.len(), Err("opens a quote that it does not close")),
        }
    } else {
        let length = line.find([' ', '\t', '#']).unwrap_or(line.len());
        (length, Ok(expanding(&line[..length])))
    };
    let rest = &text[length..text::line_end(text, length)];
    let stray = rest.split('#').next().unwrap_or_default().trim_ascii_end();
    Some(match stray {
        // The loader takes this for the start of a multi-line value, and drops the lines after it.
        "" if text[..length].contains("=\"") && text[..length].matches('"').count() == 1 => {
            Read { length, parts: Err("has a `=\"` outside double quotes") }
        }
        "" => Read { length, parts },
        _ => Read { length: length + stray.len(), parts: Err(NEEDS_QUOTES) },
    })
}

/// The inside of double quotes, as phpdotenv reads it.
fn unescaped(mut text: &str) -> Result<Vec<Part>, &'static str> {
    let mut parts = Vec::new();
    while let Some((plain, escaped)) = text.split_once('\\') {
        let letter = match escaped.chars().next() {
            Some(letter @ ('"' | '\\' | '$')) => letter,
            Some('f') => '\x0c',
            Some('n') => '\n',
            Some('r') => '\r',
            Some('t') => '\t',
            Some('v') => '\x0b',
            _ => return Err("has a `\\` that escapes nothing"),
        };
        parts.extend(expanding(plain));
        parts.push(Part::Text(letter.into()));
        text = &escaped[1..];
    }
    parts.extend(expanding(text));
    Ok(parts)
}

fn single_line(line: &str) -> Read {
    let Some(quote) = line.chars().next().filter(|letter| matches!(letter, '"' | '\'')) else {
        let value = line.split(" #").next().unwrap_or_default().trim_ascii_end();
        let parts = if value.contains(BLANKS) { Err(NEEDS_QUOTES) } else { Ok(expanding(value)) };
        return Read { length: value.len(), parts };
    };
    let escaped_quote = format!("\\{quote}");
    // The loader keeps the whole line, quotes and all, if a `\` escapes anything else.
    let closed = quoted_length(line).filter(|&length| {
        !line[..length].replace("\\\\", "").replace(&escaped_quote, "").contains('\\')
    });
    let value = closed.map_or(line, |length| &line[1..length - 1]);
    let value = value.replace(&escaped_quote, &quote.to_string()).replace("\\\\", "\\");
    Read { length: closed.unwrap_or(line.len()), parts: Ok(expanding(&value)) }
}
