//! Values in the `shell` dialect: bare and quoted pieces that join.

use super::Part;
use super::parse::{self, BLANKS, NEEDS_QUOTES, Read};

type Parts = Result<Vec<Part>, &'static str>;

/// The value that `text` starts with, or nothing if a quote is never closed.
pub fn value(text: &str) -> Option<Read> {
    let mut pieces: Vec<Parts> = Vec::new();
    let mut offset = 0;
    let mut length = 0;
    loop {
        let rest = &text[offset..];
        match rest.chars().next() {
            None | Some('\r' | '\n') => break,
            Some('#') if text[..offset].ends_with(BLANKS) => break,
            Some('\'') => {
                let (inside, _) = rest[1..].split_once('\'')?;
                pieces.push(Ok(vec![Part::Text(parse::unix_lines(inside))]));
                offset += inside.len() + 2;
                length = offset;
            }
            Some('"') => {
                let quoted = parse::quoted_length(rest)?;
                let inside = parse::unix_lines(&rest[1..quoted - 1]);
                // The loader replaces in this order, so `\\n` holds a line break too.
                let inside = inside.replace("\\\"", "\"").replace("\\r", "\r").replace("\\n", "\n");
                pieces.push(expanding(&inside));
                offset += quoted;
                length = offset;
            }
            Some(_) => {
                let whole = &rest[..bare_length(rest)];
                let written = whole.trim_end_matches(BLANKS);
                let bare = written.replace("\\\"", "\"").replace("\\'", "'");
                let refused = bare.contains(BLANKS) && !bare.contains('$');
                pieces.push(if refused { Err(NEEDS_QUOTES) } else { expanding(&bare) });
                if !written.is_empty() {
                    length = offset + written.len();
                }
                offset += whole.len();
            }
        }
    }
    let pieces: Result<Vec<_>, _> = pieces.into_iter().collect();
    Some(Read { length, parts: pieces.map(|pieces| pieces.concat()) })
}

fn bare_length(text: &str) -> usize {
    let end = text.char_indices().find(|&(offset, letter)| match letter {
        '\r' | '\n' => true,
        '"' | '\'' => !text[..offset].ends_with('\\'),
        '#' => text[..offset].ends_with(BLANKS),
        _ => false,
    });
    end.map_or(text.len(), |(offset, _)| offset)
}

/// The variable's name that `text` starts with, which may be empty.
pub fn name(text: &str) -> &str {
    if !text.trim_start_matches('_').starts_with(|letter: char| letter.is_ascii_alphabetic()) {
        return "";
    }
    let end = text.find(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    &text[..end.unwrap_or(text.len())]
}

/// Splits `text` at each `$NAME`, `${NAME}`, `${NAME:-default}` and `$(command)`.
fn expanding(mut text: &str) -> Parts {
    let mut parts = Vec::new();
    while let Some(offset) = text.find(['\\', '$']) {
        parts.push(Part::Text(text[..offset].into()));
        let (sign, rest) = text[offset..].split_at(1);
        let (part, after) = match sign {
            "$" => expansion(rest)?,
            _ if rest.starts_with(['\\', '$']) => (Part::Text(rest[..1].into()), &rest[1..]),
            _ => (Part::Text(sign.into()), rest),
        };
        parts.push(part);
        text = after;
    }
    parts.push(Part::Text(text.into()));
    Ok(parts)
}

/// What the text after a `$` stands for, and the rest of that text.
fn expansion(text: &str) -> Result<(Part, &str), &'static str> {
    if text.starts_with('(') && text.contains(')') {
        return Ok((Part::Command, ""));
    }
    let braced = text.strip_prefix('{');
    let name = name(braced.unwrap_or(text));
    let variable = |default: Option<&str>| Part::Variable {
        name: name.into(),
        default: default.map(String::from),
    };
    match braced {
        _ if name.is_empty() => Ok((Part::Text("$".into()), text)),
        None => Ok((variable(None), &text[name.len()..])),
        Some(braced) => {
            let unclosed = "has a `${` that is not closed after the name";
            let (inside, after) = braced[name.len()..].split_once('}').ok_or(unclosed)?;
            let default = inside.strip_prefix(":-").or(inside.strip_prefix(":="));
            if default.is_none() && !inside.is_empty() {
                return Err(unclosed);
            }
            Ok((variable(default), after))
        }
    }
}
