//! Writes a value so that a loader reads back exactly its characters.

use berth_common::definition::env::Dialect;
use berth_sdk::{Error, Result};

use super::parse;

/// The `lines` dialect cannot escape `${NAME}`, but it expands only once. So the `$` is written as
/// this variable, which holds one.
pub const DOLLAR: &str = "BERTH_DOLLAR";

/// `value` as it goes after `=`. It keeps the quotes that the old value `opened` with, if it can.
pub fn write(value: &str, opened: Option<char>, dialect: Dialect) -> Result<String> {
    if value.contains('\0') {
        return Err(Error::invalid("an environment variable cannot hold a NUL character"));
    }
    let bare = |letter: char| letter.is_ascii_alphanumeric() || "_./:@+,=%-".contains(letter);
    let inert = !value.contains(['\'', '"', '\\', '$', '\r', '\n']);
    Ok(match (opened, dialect) {
        (Some(quote @ ('\'' | '"')), _) if inert => format!("{quote}{value}{quote}"),
        // That loader would take a comment for the value.
        (_, Dialect::Lines) if value.is_empty() => "''".into(),
        _ if value.chars().all(bare) => value.into(),
        _ if inert => format!("\"{value}\""),
        // Single quotes would do for most values, but `="` within them starts a multi-line one.
        (_, Dialect::Phpdotenv) => {
            double_quoted(value).replace('$', "\\$").replace('\n', "\\n").replace('\r', "\\r")
        }
        (_, Dialect::Shell) => pieces(value),
        (_, Dialect::Lines) if value.contains(['\r', '\n']) => {
            return Err(Error::invalid("the app's loader cannot read a value of several lines")
                .fix("Encode the value, in Base64 for example, or keep it in a file of its own."));
        }
        (_, Dialect::Lines) => without_references(&double_quoted(value)),
    })
}

fn double_quoted(value: &str) -> String {
    format!("\"{}\"", value.replace('\\', "\\\\").replace('"', "\\\""))
}

/// Single quotes, left for each character that they cannot hold. The loader's double quotes have no
/// way to write a `\` before an `n`.
fn pieces(value: &str) -> String {
    let mut written = String::new();
    for piece in value.split_inclusive(['\'', '\r', '\n']) {
        let plain = piece.trim_end_matches(['\'', '\r', '\n']);
        if !plain.is_empty() {
            written.extend(["'", plain, "'"]);
        }
        written.push_str(match &piece[plain.len()..] {
            "'" => "\"'\"",
            "\r" => "\"\\r\"",
            "\n" => "\"\\n\"",
            _ => "",
        });
    }
    written
}

fn without_references(text: &str) -> String {
    let letters =
        text.char_indices().map(|(offset, letter)| match parse::reference(&text[offset..]) {
            Some(_) => format!("${{{DOLLAR}}}"),
            None => letter.into(),
        });
    letters.collect()
}
