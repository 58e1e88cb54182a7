//! Settings in PHP files: constants, a returned array, or variables. The files are never run.

mod array;
mod edit;
mod expression;
mod lexer;
mod statement;
mod string;
#[cfg(test)]
mod tests;

use berth_common::definition::env::Format;
use berth_sdk::Result;

use self::array::{Array, Found};
pub use self::edit::Typing;
use self::expression::Scope;
use self::lexer::Token;
use self::statement::Assignment;
use crate::setting::{Setting, Value, Variables};
use crate::text;

/// A PHP file that is known to split into tokens.
#[derive(Debug, Clone)]
pub struct Php {
    text: String,
    format: Format,
    /// The absolute path of its folder, for `__DIR__`.
    folder: String,
}

/// A parsed view of a [`Php`].
struct Code<'a> {
    file: &'a Php,
    statements: Vec<&'a [Token<'a>]>,
    assignments: Vec<Assignment<'a>>,
}

impl Php {
    pub fn parse(text: String, format: Format, folder: String) -> Result<Self> {
        lexer::tokens(&text)?;
        Ok(Self { text, format, folder })
    }

    /// The text of a file that sets nothing.
    pub fn blank(format: Format) -> &'static str {
        if format == Format::PhpArray { "<?php\n\nreturn [\n];\n" } else { "<?php\n" }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// What the file gives `key`, if anything.
    pub fn get(&self, key: &str, variables: &Variables) -> Result<Option<Setting>> {
        self.inspect(|code| code.get(&self.names(key), variables))
    }

    /// Whether the file replaces what an earlier one gave `key`, if only by leaving it out.
    pub fn replaces(&self, key: &str) -> Result<bool> {
        self.inspect(|code| {
            code.touching(&self.names(key)).any(|(_, found)| {
                // The arrays that files return are merged; one that is assigned is not.
                self.format != Format::PhpArray || !matches!(found, Found::Missing { .. })
            })
        })
    }

    /// Each key with the line of the statement that sets it, in order, repeats included.
    pub fn keys(&self) -> Result<Vec<(String, usize)>> {
        self.inspect(|code| {
            let mut keys = Vec::new();
            for assignment in code.assignments.iter().filter(|each| !each.value.is_empty()) {
                let mut leaves = Vec::new();
                match self.format {
                    Format::PhpConst => leaves.clone_from(&assignment.path),
                    _ => array::leaves(assignment.path.join("."), assignment.value, &mut leaves),
                }
                let line = text::line_number(&self.text, assignment.start);
                keys.extend(leaves.into_iter().map(|key| (key, line)));
            }
            keys
        })
    }

    fn names(&self, key: &str) -> Vec<String> {
        if self.format == Format::PhpConst { vec![key.into()] } else { array::names(key) }
    }

    fn inspect<T>(&self, look: impl FnOnce(&Code) -> T) -> Result<T> {
        let tokens = lexer::tokens(&self.text)?;
        let statements = statement::statements(&tokens);
        let assignments = statement::assignments(&statements, self.format);
        Ok(look(&Code { file: self, statements, assignments }))
    }
}

impl<'a> Code<'a> {
    /// The assignments to the key `names` or to an array around it, with what each holds for it.
    fn touching(&self, names: &[String]) -> impl Iterator<Item = (&Assignment<'a>, Found<'a>)> {
        self.assignments.iter().filter_map(move |assignment| {
            let rest =
                assignment.path.iter().try_fold(names, |rest, name| array::after(rest, name))?;
            Some((assignment, array::find(assignment.value, rest)))
        })
    }

    /// Those of [`Code::touching`] that may have the last word, the one that is certain last.
    fn deciding(&self, names: &[String]) -> Vec<(&Assignment<'a>, Found<'a>)> {
        let mut deciding: Vec<_> = self.touching(names).collect();
        // The first definition or `return` counts, but the last assignment.
        if self.file.format == Format::PhpVars {
            deciding.reverse();
        }
        if let Some(certain) = deciding.iter().position(|(assignment, _)| assignment.certain) {
            deciding.truncate(certain + 1);
        }
        deciding
    }

    fn get(&self, names: &[String], variables: &Variables) -> Option<Setting> {
        let deciding = self.deciding(names);
        let mut outcomes: Vec<Option<Setting>> = deciding
            .iter()
            .map(|(assignment, found)| self.outcome(assignment, found, variables))
            .collect();
        if deciding.last().is_none_or(|(assignment, _)| !assignment.certain) {
            outcomes.push(None);
        }
        let first = outcomes.iter().flatten().next()?.clone();
        let agreed = outcomes
            .iter()
            .all(|other| other.as_ref().is_some_and(|other| other.value == first.value));
        let conditional = Value::Unknown("is set under a condition that only PHP can test".into());
        Some(if agreed { first } else { Setting { value: conditional, ..first } })
    }

    fn outcome(
        &self,
        assignment: &Assignment,
        found: &Found,
        variables: &Variables,
    ) -> Option<Setting> {
        let imports: Vec<_> =
            self.statements.iter().filter_map(|each| statement::import(each)).collect();
        let mut scope =
            Scope { folder: &self.file.folder, imports: &imports, variables, unset: Vec::new() };
        let (value, start) = match found {
            Found::Missing { sure: true, .. } => return None,
            Found::Value { tokens, sure: true } if Array::parse(tokens).is_some() => (
                Value::Unknown("is an array, whose members have dotted keys".into()),
                tokens[0].start,
            ),
            Found::Value { tokens, sure: true } => (scope.evaluate(tokens), tokens[0].start),
            _ => {
                (Value::Unknown("is built by code that only PHP can run".into()), assignment.start)
            }
        };
        Some(Setting { value, line: text::line_number(&self.file.text, start), unset: scope.unset })
    }
}
