//! Sets one key in YAML text, and leaves its comments and layout as they were.

use std::ops::Range;

use berth_sdk::{Error, Result, Value};
use serde_saphyr::granit_parser::{Event, Parser};

use super::decode;

/// Gives `text` with the dotted `key` set to the string `value`.
pub fn set(source: &str, text: &str, key: &str, value: &str) -> Result<String> {
    let path: Vec<&str> = key.split('.').collect();
    let mut expected: Value = decode(source, text)?;
    let slot = path.iter().try_fold(&mut expected, |node, name| {
        (node.is_object() || node.is_null()).then(|| &mut node[name])
    });
    let edited = match slot {
        Some(slot) if *slot == value => return Ok(text.into()),
        Some(slot) => {
            *slot = value.into();
            splice(text, &path, &scalar(value))
        }
        None => None,
    };
    // Anchors and multi-line values can make a local edit mean something else.
    edited
        .filter(|edited| decode(source, edited).is_ok_and(|read: Value| read == expected))
        .ok_or_else(|| {
            Error::invalid(format!("{source} is laid out so that `{key}` cannot be set safely"))
                .fix(format!("Set `{key}` to `{value}` in {source} by hand."))
        })
}

/// A string as YAML: bare if that reads back the same, else quoted as in JSON.
fn scalar(value: &str) -> String {
    let simple =
        value.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_.".contains(letter));
    if simple && serde_saphyr::from_str(value).is_ok_and(|read: Value| read == value) {
        value.into()
    } else {
        Value::from(value).to_string()
    }
}

/// A YAML node, with the bytes of the event that opened it.
struct Node {
    range: Range<usize>,
    column: usize,
    /// Keys and values in turn, if it is a mapping.
    members: Option<Vec<Node>>,
    text: Option<String>,
}

fn outline(text: &str) -> Option<Node> {
    let mut open: Vec<Node> = Vec::new();
    for event in Parser::new_from_str(text) {
        let (event, span) = event.ok()?;
        let node =
            Node { range: span.byte_range()?, column: span.start.col(), members: None, text: None };
        let finished = match event {
            Event::Scalar { value, .. } => Node { text: Some(value.into()), ..node },
            Event::Alias { .. } => node,
            Event::MappingEnd { .. } | Event::SequenceEnd { .. } => open.pop()?,
            Event::MappingStart { .. } => {
                open.push(Node { members: Some(Vec::new()), ..node });
                continue;
            }
            Event::SequenceStart { .. } => {
                open.push(node);
                continue;
            }
            _ => continue,
        };
        match open.last_mut() {
            Some(Node { members: Some(members), .. }) => members.push(finished),
            Some(_) => {}
            None => return Some(finished),
        }
    }
    None
}

fn splice(text: &str, path: &[&str], value: &str) -> Option<String> {
    let body = text.trim_start_matches('\u{feff}');
    let mut editor = Editor { text: body.into(), value };
    match outline(body) {
        Some(root) if root.members.is_some() => editor.set_in(&root, body.len(), path)?,
        _ => editor.insert_lines(body.len(), 0, path),
    }
    Some([&text[..text.len() - body.len()], &editor.text].concat())
}

struct Editor<'a> {
    text: String,
    value: &'a str,
}

impl Editor<'_> {
    /// A new key of a block mapping goes after the line that holds the offset `anchor`.
    fn set_in(&mut self, mapping: &Node, anchor: usize, path: &[&str]) -> Option<()> {
        let members = mapping.members.as_deref()?;
        let (name, rest) = path.split_first()?;
        let found = members.chunks_exact(2).find(|pair| pair[0].text.as_deref() == Some(name));
        let flow = self.text[mapping.range.start..].starts_with('{');
        match found {
            None if flow => {
                let separator = if members.is_empty() { "" } else { ", " };
                let member = format!("{name}: {}{separator}", self.inline(rest));
                self.text.insert_str(mapping.range.start + 1, &member);
            }
            None => self.insert_lines(anchor, members.first()?.column, path),
            Some([key, node]) if node.members.is_some() => {
                self.set_in(node, key.range.end, rest)?
            }
            Some([key, node]) => {
                let colon = key.range.end + self.text[key.range.end..].find(':')? + 1;
                let absent = node.range.is_empty() || node.range.start < colon;
                if !absent {
                    self.text.replace_range(node.range.clone(), &self.inline(rest));
                } else if flow || rest.is_empty() {
                    self.text.insert_str(colon, &format!(" {}", self.inline(rest)));
                } else {
                    self.insert_lines(colon, key.column + 2, rest);
                }
            }
            Some(_) => return None,
        }
        Some(())
    }

    fn inline(&self, path: &[&str]) -> String {
        path.iter().rfold(self.value.into(), |inner, name| format!("{{ {name}: {inner} }}"))
    }

    fn insert_lines(&mut self, anchor: usize, indent: usize, path: &[&str]) {
        let newline = if self.text.contains("\r\n") { "\r\n" } else { "\n" };
        if !self.text.is_empty() && !self.text.ends_with('\n') {
            self.text.push_str(newline);
        }
        let line_end = self.text[anchor..].find('\n').map_or(anchor, |offset| anchor + offset + 1);
        let keys: Vec<String> = (indent..)
            .step_by(2)
            .zip(path)
            .map(|(indent, name)| format!("{:indent$}{name}:", ""))
            .collect();
        self.text.insert_str(line_end, &format!("{} {}{newline}", keys.join(newline), self.value));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::project_file::{NAME, ProjectFile};

    #[test]
    fn only_the_value_changes() {
        for (before, after) in [
            ("", "db:\n  service: mysql\n"),
            ("# é\nsecured: true", "# é\nsecured: true\ndb:\n  service: mysql\n"),
            ("db:\n  service: 'x' # why\n", "db:\n  service: mysql # why\n"),
            (
                "db: # why\r\n    database: a\r\n",
                "db: # why\r\n    service: mysql\r\n    database: a\r\n",
            ),
            ("\u{feff}db:\na: 1\n", "\u{feff}db:\n  service: mysql\na: 1\n"),
            ("db:\n  service: # why\n", "db:\n  service: mysql # why\n"),
            ("db: {database: a}\n", "db: {service: mysql, database: a}\n"),
            ("db: null\n", "db: { service: mysql }\n"),
        ] {
            assert_eq!(set(NAME, before, "db.service", "mysql").unwrap(), after);
        }
    }

    #[test]
    fn an_edit_that_would_change_more_is_refused() {
        for text in ["db: &shared {service: a}\nother: *shared\n", "db: [a]\n", "db: {\n"] {
            assert!(set(NAME, text, "db.service", "mysql").unwrap_err().fix.is_some(), "{text}");
        }
    }

    #[test]
    fn any_value_reads_back_and_comments_survive() {
        let parts = ["# ünï\n", "\n", "domains:\n- a # one\n", "x: |\n  db: no\n", "y: {db: 1}\n"];
        let tables =
            ["", "db:\n", "db: {}\n", "db:\n   service: \"a\" # two\n", "db:\n  database: b\n"];
        let words = ["8.10", "true", "null", "a", " ", "#", ": ", "\"", "'", "\n", "é", "-", "\\"];
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..500 {
            let mut lines: Vec<&str> = parts.into_iter().filter(|_| random.bool()).collect();
            lines.extend(random.choice(tables));
            random.shuffle(&mut lines);
            let text = lines.concat().replace('\n', if random.bool() { "\n" } else { "\r\n" });
            let value: String =
                (0..random.usize(1..4)).filter_map(|_| random.choice(words)).collect();

            let edited = set(NAME, &text, "db.service", &value)
                .unwrap_or_else(|error| panic!("{text:?}, {value:?}: {error}"));
            assert_eq!(ProjectFile::parse(NAME, &edited).unwrap().db.service, Some(value.clone()));
            for comment in ["# ünï", "# one", "# two"] {
                assert_eq!(edited.contains(comment), text.contains(comment), "{edited}");
            }
            assert_eq!(set(NAME, &edited, "db.service", &value).unwrap(), edited);
        }
    }
}
