//! Array literals, and dotted keys within them.

use super::expression;
use super::lexer::{self, Token};

pub struct Array<'a> {
    pub open: &'a Token<'a>,
    pub close: &'a Token<'a>,
    /// All between the brackets.
    pub inside: &'a [Token<'a>],
    pub items: Vec<Item<'a>>,
}

pub struct Item<'a> {
    /// Nothing for a spread, or for a key that is worked out when the file runs.
    pub key: Option<String>,
    pub whole: &'a [Token<'a>],
    pub value: &'a [Token<'a>],
}

/// What a value holds for a key.
pub enum Found<'a> {
    /// Its expression. Unless `sure`, something later in an array may replace it.
    Value { tokens: &'a [Token<'a>], sure: bool },
    /// `array` lacks it, and would hold it under the names `rest`.
    Missing { array: Array<'a>, rest: Vec<String>, sure: bool },
    /// The way to it leads through something that is not an array literal.
    Hidden,
}

impl<'a> Array<'a> {
    pub fn parse(tokens: &'a [Token<'a>]) -> Option<Self> {
        let (brackets, opener) = match tokens.split_first()? {
            (word, rest) if word.is("array") => (rest, "("),
            _ => (tokens, "["),
        };
        let (inside, []) = lexer::group(brackets, opener)? else { return None };
        let mut position = 0_i64;
        let mut items = Vec::new();
        for whole in lexer::split(inside, ",").into_iter().filter(|item| !item.is_empty()) {
            let arrow = lexer::outer(whole).find(|(_, token)| token.is("=>"));
            let (key, value) = match arrow {
                Some((index, _)) => (expression::key(&whole[..index]), &whole[index + 1..]),
                None => ((!whole[0].is("...")).then(|| position.to_string()), whole),
            };
            if let Some(number) = key.as_ref().and_then(|key| key.parse::<i64>().ok()) {
                position = position.max(number.saturating_add(1));
            }
            items.push(Item { key, whole, value });
        }
        Some(Self { open: brackets.first()?, close: brackets.last()?, inside, items })
    }
}

/// Looks for the names `rest` in the expression `tokens`.
pub fn find<'a>(mut tokens: &'a [Token<'a>], mut rest: &[String]) -> Found<'a> {
    let mut sure = true;
    while !rest.is_empty() {
        let Some(array) = Array::parse(tokens) else { return Found::Hidden };
        let hit = array.items.iter().rev().find_map(|item| {
            sure &= item.key.is_some();
            Some((item.value, after(rest, item.key.as_ref()?)?))
        });
        match hit {
            Some(hit) => (tokens, rest) = hit,
            None => return Found::Missing { array, rest: rest.to_vec(), sure },
        }
    }
    if tokens.is_empty() { Found::Hidden } else { Found::Value { tokens, sure } }
}

/// What remains of `names` after those that spell `key`, which may have dots of its own.
pub fn after<'a>(names: &'a [String], key: &str) -> Option<&'a [String]> {
    (1..=names.len()).find(|&count| names[..count].join(".") == key).map(|count| &names[count..])
}

/// The names in a dotted key, where `\.` is a dot within a name.
pub fn names(key: &str) -> Vec<String> {
    key.replace("\\.", "\0").split('.').map(|name| name.replace('\0', ".")).collect()
}

/// The dotted key of each value within `tokens` that is not itself an array with keys.
pub fn leaves(key: String, tokens: &[Token], found: &mut Vec<String>) {
    let keyed = |array: &Array| array.items.iter().any(|item| item.whole.len() > item.value.len());
    let Some(array) = Array::parse(tokens).filter(keyed) else {
        found.extend((!key.is_empty()).then_some(key));
        return;
    };
    for Item { key: name, value, .. } in array.items {
        match name {
            Some(name) if key.is_empty() => leaves(name, value, found),
            Some(name) => leaves(format!("{key}.{name}"), value, found),
            None => {}
        }
    }
}
