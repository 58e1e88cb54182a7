//! What a settings file says about one key.

use std::collections::BTreeMap;

/// The variables that dotenv files have loaded so far.
pub type Variables = BTreeMap<String, Setting>;

/// A key's value, as far as it can be told without running the app.
#[derive(Debug, Clone, PartialEq)]
pub enum Value {
    Text(String),
    Boolean(bool),
    Null,
    /// Completes the sentence "The key …", and quotes nothing from the file.
    Unknown(String),
}

impl Value {
    /// The value as PHP would put it in a string.
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            Self::Boolean(true) => Some("1"),
            Self::Boolean(false) | Self::Null => Some(""),
            Self::Unknown(_) => None,
        }
    }

    /// Whether it is what setting `wanted` asks for.
    pub fn is(&self, wanted: &str) -> bool {
        match self {
            Self::Text(text) => text == wanted,
            Self::Boolean(boolean) => boolean.to_string() == wanted,
            Self::Null => wanted == "null",
            Self::Unknown(_) => false,
        }
    }
}

/// A key that is set.
#[derive(Debug, Clone, PartialEq)]
pub struct Setting {
    pub value: Value,
    /// The line that gives the value.
    pub line: usize,
    /// Variables that the value uses and no file sets. It takes them to be absent.
    pub unset: Vec<String>,
}
