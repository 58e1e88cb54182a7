//! Dotenv files, read and edited as each kind of loader understands them.

mod parse;
mod quote;
mod shell;
#[cfg(test)]
mod tests;

use std::ops::Range;

use berth_common::definition::env::Dialect;
use berth_sdk::{Error, Result};

use crate::setting::{Setting, Value, Variables};
use crate::text::{self, BYTE_ORDER_MARK, Edit};

/// A parsed dotenv file.
#[derive(Debug, Clone)]
pub struct Dotenv {
    text: String,
    dialect: Dialect,
    entries: Vec<Entry>,
}

/// A line that is neither blank nor a comment, with those that its value runs on to.
#[derive(Debug, Clone)]
struct Entry {
    /// Empty if the line does not start with a valid name and `=`.
    key: String,
    /// Where its line starts.
    start: usize,
    line: usize,
    /// The value as it is written, quotes included.
    span: Range<usize>,
    /// The value, or why the loader refuses the line.
    parts: Result<Vec<Part>, &'static str>,
}

#[derive(Debug, Clone, PartialEq)]
enum Part {
    Text(String),
    Variable { name: String, default: Option<String> },
    Command,
}

impl Dotenv {
    /// Fails only on a quote that is never closed, after which no line can be told from a value.
    pub fn parse(text: String, dialect: Dialect) -> Result<Self> {
        let entries = parse::entries(&text, dialect)?;
        Ok(Self { text, dialect, entries })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Each key with the line that sets it, in order, repeats included.
    pub fn keys(&self) -> Vec<(String, usize)> {
        self.named().map(|entry| (entry.key.clone(), entry.line)).collect()
    }

    /// What the loader would refuse.
    pub fn problems(&self) -> Vec<String> {
        let mark = match self.dialect {
            _ if !self.text.starts_with(BYTE_ORDER_MARK) => None,
            Dialect::Shell => Some("it starts with a byte order mark"),
            Dialect::Phpdotenv | Dialect::Lines => None,
        };
        let lines = self.entries.iter().filter_map(|entry| {
            entry.parts.as_ref().err().map(|problem| format!("line {} {problem}", entry.line))
        });
        mark.map(String::from).into_iter().chain(lines).collect()
    }

    /// Adds the file's values to those of the files that were loaded before it.
    pub fn load(&self, variables: &mut Variables) {
        for entry in self.named() {
            // This loader asks PHP's `empty` whether a key is taken.
            let taken = self.dialect == Dialect::Lines
                && variables
                    .get(&entry.key)
                    .is_some_and(|earlier| !matches!(earlier.value.text(), Some("" | "0")));
            if !taken {
                variables.insert(entry.key.clone(), self.evaluate(entry, variables));
            }
        }
    }

    fn evaluate(&self, entry: &Entry, variables: &Variables) -> Setting {
        let mut unset = Vec::new();
        let expand = |part: &Part| match part {
            Part::Text(text) => Ok(text.clone()),
            Part::Command => Err("is the output of a command".to_owned()),
            Part::Variable { name, default } => {
                let Some(setting) = variables.get(name) else {
                    unset.push(name.clone());
                    return Ok(match self.dialect {
                        Dialect::Shell => default.clone().unwrap_or_default(),
                        Dialect::Phpdotenv | Dialect::Lines => format!("${{{name}}}"),
                    });
                };
                unset.extend(setting.unset.iter().cloned());
                match setting.value.text() {
                    Some("") => Ok(default.clone().unwrap_or_default()),
                    Some(text) => Ok(text.to_owned()),
                    None => Err(format!("uses {name}, whose value is not known")),
                }
            }
        };
        let value = match &entry.parts {
            Ok(parts) => parts.iter().map(expand).collect(),
            Err(problem) => Err((*problem).to_owned()),
        };
        Setting { value: value.map_or_else(Value::Unknown, Value::Text), line: entry.line, unset }
    }

    /// The file with `key` set to exactly `value`, on every line that sets it.
    pub fn with(&self, key: &str, value: &str) -> Result<Self> {
        if !parse::is_name(key, self.dialect) {
            return Err(Error::invalid(format!(
                "`{key}` is not a name that the app's loader takes"
            ))
            .fix("Use letters, digits and `_`, and start with a letter."));
        }
        let stale: Vec<&Entry> =
            self.named().filter(|entry| entry.key == key && !entry.holds(value)).collect();
        let mut edits = Vec::new();
        for entry in &stale {
            let quote = self.text[entry.span.clone()].chars().next();
            let mut written = quote::write(value, quote, self.dialect)?;
            if entry.parts == Err(parse::SPACED_EQUALS) {
                written.insert(0, '=');
            }
            // Without a space, a comment would become part of the value.
            if self.text[entry.span.end..].starts_with('#') {
                written.push(' ');
            }
            edits.push((entry.span.clone(), written));
        }
        if !self.named().any(|entry| entry.key == key) {
            edits.push(self.appended(key, &quote::write(value, None, self.dialect)?));
        }
        let edited = Self::parse(text::edited(&self.text, edits), self.dialect)?;
        edited.with_dollar()
    }

    /// A last line for `key`, spaced as the one before it is.
    fn appended(&self, key: &str, written: &str) -> Edit {
        let spaced = self.dialect == Dialect::Lines
            && self.named().last().is_none_or(|last| self.text[..last.span.start].ends_with(' '));
        let equals = if spaced { " = " } else { "=" };
        text::last_line(&self.text, &format!("{key}{equals}{written}"))
    }

    /// Defines [`quote::DOLLAR`] above its first use, if a value needs it.
    fn with_dollar(self) -> Result<Self> {
        let dollar = Part::Variable { name: quote::DOLLAR.into(), default: None };
        let first = self.named().find(|entry| {
            entry.key == quote::DOLLAR || entry.parts.iter().any(|parts| parts.contains(&dollar))
        });
        let Some(user) = first.filter(|entry| entry.key != quote::DOLLAR) else { return Ok(self) };
        let line =
            format!("{} = $ # Stands for a plain $.{}", quote::DOLLAR, text::newline(&self.text));
        Self::parse(text::edited(&self.text, vec![text::insertion(user.start, line)]), self.dialect)
    }

    fn named(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| !entry.key.is_empty())
    }
}

impl Entry {
    /// Whether it gives `value` whatever other variables hold.
    fn holds(&self, value: &str) -> bool {
        let Ok(parts) = &self.parts else { return false };
        let rest = parts.iter().try_fold(value, |rest, part| match part {
            Part::Text(text) => rest.strip_prefix(text.as_str()),
            Part::Variable { .. } | Part::Command => None,
        });
        rest == Some("")
    }
}
