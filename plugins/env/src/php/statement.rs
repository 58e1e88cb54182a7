//! A file's top-level statements, and the values that they give to keys.

use berth_common::definition::env::Format;

use super::expression;
use super::lexer::{self, Token};

const BLOCKS: [&str; 5] = ["if", "for", "foreach", "while", "switch"];
const BLOCK_ENDS: [&str; 5] = ["endif", "endfor", "endforeach", "endwhile", "endswitch"];
/// Other words that start a statement which a `}` may end.
const BRACED: [&str; 10] = [
    "{",
    "try",
    "function",
    "class",
    "final",
    "abstract",
    "interface",
    "trait",
    "enum",
    "namespace",
];
const CONTINUATIONS: [&str; 4] = ["else", "elseif", "catch", "finally"];
const CHANGES: [&str; 8] = [".=", "+=", "-=", "*=", "/=", "|=", "&=", "??="];

/// A constant's definition, an assignment, or the file's `return`.
pub struct Assignment<'a> {
    /// The constant, or the variable and its indexes. A `return` has none.
    pub path: Vec<String>,
    /// Empty where the target is changed in a way that cannot be followed.
    pub value: &'a [Token<'a>],
    pub start: usize,
    /// Whether it happens whenever the file runs.
    pub certain: bool,
    /// The index of the top-level statement that holds it.
    pub statement: usize,
}

/// Each statement has its `;` or `?>`, and one with branches has them all.
pub fn statements<'a>(tokens: &'a [Token<'a>]) -> Vec<&'a [Token<'a>]> {
    let mut statements = Vec::new();
    let mut start = 0;
    let mut blocks = 0_usize;
    for (index, token) in lexer::outer(tokens) {
        let next = index + token.reach + 1;
        if token.is_any(&BLOCKS) {
            let after = lexer::group(&tokens[next..], "(").and_then(|(_, after)| after.first());
            blocks += usize::from(after.is_some_and(|colon| colon.is(":")));
        } else if token.is_any(&BLOCK_ENDS) {
            blocks = blocks.saturating_sub(1);
        }
        let braced =
            token.is("{") && (tokens[start].is_any(&BLOCKS) || tokens[start].is_any(&BRACED));
        let continues = tokens.get(next).is_some_and(|next| next.is_any(&CONTINUATIONS));
        if (braced || token.is_any(&[";", "?>", "<?php"])) && blocks == 0 && !continues {
            statements.push(&tokens[start..next]);
            start = next;
        }
    }
    if start < tokens.len() {
        statements.push(&tokens[start..]);
    }
    statements
}

/// The short and the full name that a `use` statement imports.
pub fn import<'a>(statement: &[Token<'a>]) -> Option<(&'a str, &'a str)> {
    match statement {
        [word, class, _] if word.is("use") => Some((class.text.rsplit('\\').next()?, class.text)),
        [word, class, _, alias, _] if word.is("use") => Some((alias.text, class.text)),
        _ => None,
    }
}

/// Every assignment that `format` counts, in the file's order.
pub fn assignments<'a>(statements: &[&'a [Token<'a>]], format: Format) -> Vec<Assignment<'a>> {
    let mut assignments = Vec::new();
    for (statement, tokens) in statements.iter().enumerate() {
        for (index, token) in tokens.iter().enumerate() {
            let (before, rest) = (&tokens[..index], &tokens[index + 1..]);
            if before.last().is_some_and(|last| last.is_any(&["->", "::", "function"])) {
                continue;
            }
            let found = match format {
                Format::PhpConst if token.is("define") => Vec::from_iter(definition(rest)),
                Format::PhpConst if token.is("const") && index == 0 => constants(rest),
                Format::PhpVars if token.text.starts_with('$') => {
                    Vec::from_iter(element(token, rest))
                }
                Format::PhpVars if token.is("unset") => unset(rest),
                Format::PhpArray
                    if token.is("return") && (index == 0 || tokens[0].is_any(&BLOCKS)) =>
                {
                    vec![(Vec::new(), until_end(rest))]
                }
                _ => continue,
            };
            assignments.extend(found.into_iter().map(|(path, value)| Assignment {
                certain: match before {
                    [] => true,
                    [silence] => silence.is("@"),
                    _ => format == Format::PhpConst && is_guard(before, &path),
                },
                path,
                value,
                start: token.start,
                statement,
            }));
        }
    }
    assignments
}

type Found<'a> = (Vec<String>, &'a [Token<'a>]);

fn definition<'a>(rest: &'a [Token<'a>]) -> Option<Found<'a>> {
    let (arguments, _) = lexer::group(rest, "(")?;
    let arguments = lexer::split(arguments, ",");
    Some((vec![expression::key(arguments.first()?)?], arguments.get(1)?))
}

fn constants<'a>(rest: &'a [Token<'a>]) -> Vec<Found<'a>> {
    let named =
        |tokens: &'a [Token<'a>]| Some((vec![tokens.first()?.text.into()], tokens.get(2..)?));
    lexer::split(until_end(rest), ",").into_iter().filter_map(named).collect()
}

/// Whether all that stands before a definition is a test that the constant has none yet.
fn is_guard(before: &[Token], path: &[String]) -> bool {
    let words = before.iter().map(|token| match expression::key(&[*token]) {
        Some(name) if path.contains(&name) => "NAME".to_owned(),
        _ => token.text.trim_start_matches('\\').to_lowercase(),
    });
    matches!(
        words.collect::<String>().as_str(),
        "if(!defined(NAME))"
            | "if(!defined(NAME)){"
            | "if(!defined(NAME)):"
            | "defined(NAME)||"
            | "defined(NAME)or"
    )
}

/// `$name['a']['b']`, as far as its indexes are literals; whether they all are; and what follows.
fn target<'a>(variable: &Token, mut rest: &'a [Token<'a>]) -> (Vec<String>, bool, &'a [Token<'a>]) {
    let mut path = vec![variable.text.trim_start_matches('$').to_owned()];
    let mut exact = true;
    while let Some((index, after)) = lexer::group(rest, "[") {
        match expression::key(index).filter(|_| exact) {
            Some(key) => path.push(key),
            None => exact = false,
        }
        rest = after;
    }
    (path, exact, rest)
}

fn element<'a>(variable: &Token, rest: &'a [Token<'a>]) -> Option<Found<'a>> {
    let (path, exact, rest) = target(variable, rest);
    let (sign, value) = rest.split_first()?;
    if sign.is("=") && exact {
        Some((path, until_end(value)))
    } else {
        (sign.is("=") || sign.is_any(&CHANGES)).then_some((path, &[]))
    }
}

fn unset<'a>(rest: &'a [Token<'a>]) -> Vec<Found<'a>> {
    let arguments = lexer::group(rest, "(").map(|(inside, _)| lexer::split(inside, ","));
    let targets = arguments.into_iter().flatten().filter_map(<[Token]>::split_first);
    targets.map(|(variable, rest)| (target(variable, rest).0, &[][..])).collect()
}

/// The expression that `tokens` starts with.
fn until_end<'a>(tokens: &'a [Token<'a>]) -> &'a [Token<'a>] {
    let end = lexer::outer(tokens).find(|(_, token)| token.is_any(&[";", "?>", ")", "]", "}"]));
    &tokens[..end.map_or(tokens.len(), |(index, _)| index)]
}
