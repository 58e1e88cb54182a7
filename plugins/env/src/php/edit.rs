//! Sets a key in a PHP file, and leaves every other byte alone.

use berth_common::definition::env::Format;
use berth_sdk::{Error, Result};

use super::array::{Array, Found};
use super::lexer::{Token, is_word_letter};
use super::{Code, Php, expression, string};
use crate::setting::{Value, Variables};
use crate::text::{self, Edit};

/// Words that start a statement after which a new setting would come too late.
const HAND_OVERS: [&str; 7] =
    ["require", "require_once", "include", "include_once", "return", "exit", "die"];

/// How a value that looks like a boolean, a number or null is written.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Typing {
    /// A string stays a string and a number a number; otherwise `true`, `false` and `null` are
    /// PHP's own, since the string `'false'` is true.
    Inferred,
    String,
}

impl Php {
    /// The file with `key` set to `value`, in every place that sets it.
    pub fn with(&self, key: &str, value: &str, typing: Typing) -> Result<Self> {
        let names = self.names(key);
        let variable = |name: &String| {
            name.chars().all(is_word_letter)
                && !name.starts_with(|first: char| first.is_ascii_digit())
        };
        let named = self.format == Format::PhpArray || names.first().is_some_and(variable);
        if !named || names.iter().any(String::is_empty) {
            return Err(Error::invalid(format!("`{key}` is not a key that this file can hold"))
                .fix("Use the constant's name, or names joined by dots without `$` or brackets."));
        }
        let mut file =
            self.edited(self.inspect(|code| code.replacements(&names, value, typing))??)?;
        // Each round adds one level of arrays, or else the value itself.
        for _ in 0..=names.len() {
            if file.get(key, &Variables::new())?.is_some_and(|setting| setting.value.is(value)) {
                return Ok(file);
            }
            let literal = literal(value, &[], typing);
            file = file.edited(file.inspect(|code| code.addition(&names, &literal))??)?;
        }
        Err(by_hand())
    }

    fn edited(&self, edits: Vec<Edit>) -> Result<Self> {
        Self::parse(text::edited(&self.text, edits), self.format, self.folder.clone())
    }
}

fn by_hand() -> Error {
    Error::invalid("the key's place is built by code that only PHP can run")
        .fix("Edit the file by hand.")
}

fn literal(value: &str, old: &[Token], typing: Typing) -> String {
    let bare = match (expression::literal(old), old) {
        _ if typing == Typing::String => false,
        (Some(Value::Text(_)), [string]) if string::decode(string).is_some() => false,
        (Some(Value::Text(_) | Value::Boolean(_)), _) if expression::is_number(value) => true,
        _ => matches!(value, "true" | "false" | "null"),
    };
    if bare { value.into() } else { string::encode(value) }
}

impl Code<'_> {
    fn replacements(&self, names: &[String], value: &str, typing: Typing) -> Result<Vec<Edit>> {
        let mut edits: Vec<Edit> = Vec::new();
        for (_, found) in self.touching(names) {
            let Found::Value { tokens: tokens @ [first, ..], .. } = found else { continue };
            if Array::parse(tokens).is_some() {
                return Err(Error::invalid("the key holds an array")
                    .fix("Set its members one at a time, with dotted keys."));
            }
            let written = literal(value, tokens, typing);
            let same = match expression::literal(tokens) {
                Some(old) => {
                    old.is(value) && (typing == Typing::Inferred || string::decode(first).is_some())
                }
                None => false,
            };
            let nested = edits.last().is_some_and(|(outer, _)| outer.contains(&first.start));
            if !same && !nested {
                edits.push((first.start..end(tokens), written));
            }
        }
        Ok(edits)
    }

    fn addition(&self, names: &[String], literal: &str) -> Result<Vec<Edit>> {
        let deciding = self.deciding(names);
        let lacking = deciding.iter().find_map(|(_, found)| match found {
            // A new array would replace one that a spread brings.
            Found::Missing { array, rest, sure } if *sure || rest.len() == 1 => {
                Some((array, rest.split_first()?))
            }
            _ => None,
        });
        if let Some((array, (name, deeper))) = lacking {
            let long = array.open.is("(");
            let value = if deeper.is_empty() {
                literal
            } else if long {
                "array()"
            } else {
                "[]"
            };
            return Ok(self.item(array, &format!("{} => {value}", string::encode(name))));
        }
        let (first, indexes) = names.split_first().ok_or_else(by_hand)?;
        let name = string::encode(first);
        let statement = match self.file.format {
            Format::PhpConst if deciding.is_empty() => format!("define({name}, {literal});"),
            Format::PhpConst => format!("defined({name}) || define({name}, {literal});"),
            Format::PhpVars => {
                let indexes = indexes.iter().map(|index| format!("[{}]", string::encode(index)));
                format!("${first}{} = {literal};", indexes.collect::<String>())
            }
            Format::PhpArray | Format::Dotenv => return Err(by_hand()),
        };
        let previous = self.previous_statement(names).ok_or_else(|| {
            Error::invalid("the file has no PHP code").fix("Start it with `<?php`.")
        })?;
        Ok(vec![self.after_statement(previous, &statement)])
    }

    /// The statement that a new one follows: the last definition before the file hands over to
    /// another, or a later one that would otherwise undo it.
    fn previous_statement(&self, names: &[String]) -> Option<&[Token<'_>]> {
        let first = self.assignments.first().map_or(0, |assignment| assignment.statement);
        let hands_over = |tokens: &[Token]| {
            tokens.iter().find(|token| !token.is("@")).is_some_and(|word| word.is_any(&HAND_OVERS))
        };
        let limit = (first..self.statements.len())
            .find(|&index| hands_over(self.statements[index]))
            .unwrap_or(self.statements.len());
        let earlier = || self.assignments.iter().rev().filter(|each| each.statement < limit);
        let plain = |index: usize| !self.statements[index][0].is("if");
        let usual = earlier()
            .find(|each| each.certain && each.path.first() == names.first())
            .or_else(|| earlier().find(|each| each.certain && plain(each.statement)))
            .map(|assignment| assignment.statement)
            .or(limit.checked_sub(1));
        let needed = self.touching(names).map(|(assignment, _)| assignment.statement).last();
        self.statements.get(usual.max(needed)?).copied()
    }

    fn after_statement(&self, previous: &[Token], statement: &str) -> Edit {
        let newline = text::newline(&self.file.text);
        let unended = |tokens: &[Token]| {
            if tokens.last().is_some_and(|last| !last.is_any(&[";", "}", "<?php"])) {
                ";"
            } else {
                ""
            }
        };
        match previous.split_last() {
            Some((tag, code)) if tag.is("?>") => {
                text::insertion(tag.start, format!("{}{statement}{newline}", unended(code)))
            }
            _ => {
                let indent = self.indent(previous.first().map_or(0, |first| first.start));
                let line = format!("{newline}{indent}{statement}");
                text::insertion(self.after_comment(end(previous)), line)
            }
        }
    }

    /// Adds a last item, laid out as the others are.
    fn item(&self, array: &Array, item: &str) -> Vec<Edit> {
        let source = &self.file.text;
        let newline = text::newline(source);
        let on_one_line = |from: usize, to: usize| !source[from..to].contains('\n');
        let outer = self.indent(array.open.start);
        let Some(last) = array.items.last().map(|last| last.whole) else {
            let step = if source.contains("\n\t") { "\t" } else { "    " };
            let mut line = format!("{newline}{outer}{step}{item},");
            if on_one_line(array.open.start, array.close.start) {
                line.extend([newline, outer]);
            }
            return vec![text::insertion(array.open.end(), line)];
        };
        if on_one_line(array.open.start, last[0].start) {
            return vec![text::insertion(end(last), format!(", {item}"))];
        }
        let line = format!("{newline}{}{item},", self.indent(last[0].start));
        let comma = if end(array.inside) == end(last) { "," } else { "" };
        vec![
            text::insertion(end(last), comma),
            text::insertion(self.after_comment(end(array.inside)), line),
        ]
    }

    /// The end of the line if only a comment follows `offset`, so that it stays with its code.
    fn after_comment(&self, offset: usize) -> usize {
        let end = text::line_end(&self.file.text, offset);
        let rest = self.file.text[offset..end].trim_ascii();
        let to_line_end =
            (rest.starts_with("//") || rest.starts_with("# ")) && !rest.contains("?>");
        let block = rest.strip_prefix("/*").and_then(|comment| comment.split_once("*/"));
        let only_comment = to_line_end || block.is_some_and(|(_, after)| after.is_empty());
        if rest.is_empty() || only_comment { end } else { offset }
    }

    fn indent(&self, offset: usize) -> &str {
        let line = self.file.text[..offset].rsplit('\n').next().unwrap_or_default();
        &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
    }
}

fn end(tokens: &[Token]) -> usize {
    tokens.last().map_or(0, Token::end)
}
