//! Splits PHP source into tokens, well enough to tell code from strings and comments.

use berth_sdk::{Error, Result};

use crate::text;

const DEEPEST: usize = 128;
const OPERATORS: [&str; 22] = [
    "===", "!==", "??=", "...", "?>", "=>", "->", "::", "??", "||", "&&", "==", "!=", "<=", ">=",
    ".=", "+=", "-=", "*=", "/=", "|=", "&=",
];

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Token<'a> {
    pub text: &'a str,
    pub start: usize,
    /// For an opening bracket, how many tokens later it closes; otherwise 0.
    pub reach: usize,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    /// Whether it is the keyword, function or sign `word`, in any case and with or without a `\`.
    pub fn is(&self, word: &str) -> bool {
        self.text.strip_prefix('\\').unwrap_or(self.text).eq_ignore_ascii_case(word)
    }

    pub fn is_any(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.is(word))
    }
}

/// The tokens outside any brackets, with their indexes. An opening bracket stands for its group.
pub fn outer<'a, 'b>(tokens: &'b [Token<'a>]) -> impl Iterator<Item = (usize, &'b Token<'a>)> {
    let at = |index: usize| Some((index, tokens.get(index)?));
    std::iter::successors(at(0), move |(index, token)| at(index + token.reach + 1))
}

/// The parts of `tokens` between the `separator`s that are outside any brackets.
pub fn split<'a, 'b>(tokens: &'b [Token<'a>], separator: &str) -> Vec<&'b [Token<'a>]> {
    let mut parts = Vec::new();
    let mut start = 0;
    for (index, _) in outer(tokens).filter(|(_, token)| token.is(separator)) {
        parts.push(&tokens[start..index]);
        start = index + 1;
    }
    parts.push(&tokens[start..]);
    parts
}

/// What is within the `bracket` that `tokens` starts with, and what follows its partner.
pub fn group<'a, 'b>(
    tokens: &'b [Token<'a>],
    bracket: &str,
) -> Option<(&'b [Token<'a>], &'b [Token<'a>])> {
    let reach = tokens.first().filter(|token| token.is(bracket))?.reach;
    Some((tokens.get(1..reach)?, tokens.get(reach + 1..)?))
}

/// The code in `source`, without comments. `<?php` is a token, and so is `?>`.
pub fn tokens(source: &str) -> Result<Vec<Token<'_>>> {
    let malformed = |offset: usize, problem: &str| {
        Error::invalid(format!("line {} {problem}", text::line_number(source, offset)))
            .fix("Correct the file; `php -l` shows what is wrong with it.")
    };
    let mut tokens: Vec<Token> = Vec::new();
    let mut open: Vec<usize> = Vec::new();
    let mut start = next_code(source, 0);
    while start < source.len() {
        let rest = &source[start..];
        let unclosed = || malformed(start, "opens a string or comment that is never closed");
        let skipped = blank_length(rest).ok_or_else(unclosed)?;
        if skipped > 0 {
            start += skipped;
            continue;
        }
        let text = &rest[..token_length(rest).ok_or_else(unclosed)?];
        let index = tokens.len();
        match text {
            "(" | "[" | "{" | "#[" if open.len() == DEEPEST => {
                return Err(malformed(start, "nests more than 128 deep"));
            }
            "(" | "[" | "{" | "#[" => open.push(index),
            ")" | "]" | "}" => {
                let partner = open.pop().filter(|&partner| {
                    matches!(
                        (tokens[partner].text, text),
                        ("(", ")") | ("[" | "#[", "]") | ("{", "}")
                    )
                });
                let partner = partner.ok_or_else(|| malformed(start, "has a stray bracket"))?;
                tokens[partner].reach = index - partner;
            }
            _ => {}
        }
        tokens.push(Token { text, start, reach: 0 });
        start = if text == "?>" { next_code(source, start) } else { start + text.len() };
    }
    match open.pop() {
        Some(index) => Err(malformed(tokens[index].start, "opens a bracket that is never closed")),
        None => Ok(tokens),
    }
}

fn next_code(source: &str, from: usize) -> usize {
    let mut tags = source[from..].match_indices("<?").map(|(offset, _)| from + offset);
    tags.find(|&offset| is_opening_tag(&source[offset..])).unwrap_or(source.len())
}

fn is_opening_tag(text: &str) -> bool {
    text.get(..5).is_some_and(|tag| tag.eq_ignore_ascii_case("<?php"))
}

/// The length of the white space or comment that `text` starts with; nothing if it has no end.
fn blank_length(text: &str) -> Option<usize> {
    if let Some(comment) = text.strip_prefix("/*") {
        Some(comment.find("*/")? + "/**/".len())
    } else if text.starts_with("//") || text.starts_with('#') && !text.starts_with("#[") {
        let line = &text[..text::line_end(text, 0)];
        Some(line.find("?>").unwrap_or(line.len()))
    } else {
        Some(text.len() - text.trim_ascii_start().len())
    }
}

pub fn is_word_letter(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_' || !letter.is_ascii()
}

fn token_length(text: &str) -> Option<usize> {
    let run = |from: usize, more: char| {
        let end = text[from..].find(|letter| !is_word_letter(letter) && letter != more);
        end.map_or(text.len(), |length| from + length)
    };
    Some(match text.chars().next()? {
        '\'' | '"' | '`' => string_length(text, 0)?,
        '<' if text.starts_with("<<<") => heredoc_length(text)?,
        '<' if is_opening_tag(text) => "<?php".len(),
        '#' => "#[".len(),
        '$' => run(1, '_'),
        '0'..='9' => run(0, '.'),
        letter if letter == '\\' || is_word_letter(letter) => run(0, '\\'),
        _ => OPERATORS.iter().find(|sign| text.starts_with(**sign)).map_or(1, |sign| sign.len()),
    })
}

/// Within `{$…}`, a string may hold other strings with the same quotes.
fn string_length(text: &str, depth: usize) -> Option<usize> {
    let bytes = text.as_bytes();
    let quote = *bytes.first().filter(|_| depth < DEEPEST)?;
    let mut braces = 0;
    let mut offset = 1;
    loop {
        match *bytes.get(offset)? {
            b'\'' | b'"' if braces > 0 => offset += string_length(&text[offset..], depth + 1)? - 1,
            b'\\' => offset += 1,
            b'{' if braces > 0 || quote != b'\'' && bytes.get(offset + 1) == Some(&b'$') => {
                braces += 1
            }
            b'}' if braces > 0 => braces -= 1,
            byte if byte == quote => return Some(offset + 1),
            _ => {}
        }
        offset += 1;
    }
}

fn heredoc_length(text: &str) -> Option<usize> {
    let label = text["<<<".len()..text::line_end(text, 0)].trim_matches([' ', '\t', '\'', '"']);
    text.match_indices('\n').find_map(|(offset, _)| {
        let after = text[offset + 1..].trim_start_matches([' ', '\t']).strip_prefix(label)?;
        (!after.starts_with(is_word_letter)).then(|| text.len() - after.len())
    })
}
