//! PHP's string literals.

use super::lexer::{Token, is_word_letter};

/// The text of a token that is a quoted string with no variable in it.
pub fn decode(token: &Token) -> Option<String> {
    let inside = |quote: char| token.text.strip_prefix(quote)?.strip_suffix(quote);
    match inside('\'') {
        Some(inside) => {
            let pieces: Vec<_> =
                inside.split("\\\\").map(|piece| piece.replace("\\'", "'")).collect();
            Some(pieces.join("\\"))
        }
        None => interpreted(inside('"')?),
    }
}

fn interpreted(mut text: &str) -> Option<String> {
    let mut bytes = Vec::new();
    while let Some(offset) = text.find(['\\', '$']) {
        let (plain, rest) = (&text[..offset], &text[offset + 1..]);
        bytes.extend(plain.bytes());
        if text[offset..].starts_with('\\') {
            text = &rest[escape(rest, &mut bytes)?..];
            continue;
        }
        let named =
            |letter: char| letter == '{' || is_word_letter(letter) && !letter.is_ascii_digit();
        if rest.starts_with(named) || plain.ends_with('{') {
            return None;
        }
        bytes.push(b'$');
        text = rest;
    }
    bytes.extend(text.bytes());
    String::from_utf8(bytes).ok()
}

/// Adds what the `text` after a `\` stands for, and gives how much of it that took.
fn escape(text: &str, bytes: &mut Vec<u8>) -> Option<usize> {
    let number = |from: usize, most: usize, radix: u32| {
        let digits = text[from..].chars().take(most).take_while(|digit| digit.is_digit(radix));
        let end = from + digits.count();
        let number = u32::from_str_radix(&text[from..end], radix).ok()?;
        Some((number.to_le_bytes()[0], end))
    };
    let (byte, length) = match text.bytes().next()? {
        b'n' => (b'\n', 1),
        b'r' => (b'\r', 1),
        b't' => (b'\t', 1),
        b'v' => (0x0b, 1),
        b'e' => (0x1b, 1),
        b'f' => (0x0c, 1),
        byte @ (b'\\' | b'$' | b'"') => (byte, 1),
        b'0'..=b'7' => number(0, 3, 8)?,
        b'x' => number(1, 2, 16).unwrap_or((b'\\', 0)),
        b'u' if text.starts_with("u{") => {
            let (digits, _) = text["u{".len()..].split_once('}')?;
            let letter = char::from_u32(u32::from_str_radix(digits, 16).ok()?)?;
            bytes.extend(letter.to_string().bytes());
            return Some("u{}".len() + digits.len());
        }
        _ => (b'\\', 0),
    };
    bytes.push(byte);
    Some(length)
}

/// A literal for `text`. Control characters are escaped, so that no editor or checkout changes them.
pub fn encode(text: &str) -> String {
    if !text.contains(|letter: char| letter.is_ascii_control()) {
        return format!("'{}'", text.replace('\\', "\\\\").replace('\'', "\\'"));
    }
    let escaped = text.chars().map(|letter| match letter {
        '\\' | '"' | '$' => format!("\\{letter}"),
        '\n' => "\\n".into(),
        _ if letter.is_ascii_control() => format!("\\x{:02x}", u32::from(letter)),
        _ => letter.into(),
    });
    format!("\"{}\"", escaped.collect::<String>())
}
