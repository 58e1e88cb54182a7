//! How severe an entry is.

use berth_sdk::data;

#[data]
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Debug,
    Info,
    Notice,
    Warning,
    Error,
    Critical,
    Alert,
    Emergency,
}

/// PSR-3's names, with Monolog's numbers.
const LEVELS: [(&str, u64, Level); 8] = [
    ("debug", 100, Level::Debug),
    ("info", 200, Level::Info),
    ("notice", 250, Level::Notice),
    ("warning", 300, Level::Warning),
    ("error", 400, Level::Error),
    ("critical", 500, Level::Critical),
    ("alert", 550, Level::Alert),
    ("emergency", 600, Level::Emergency),
];

impl Level {
    pub fn named(name: &str) -> Option<Self> {
        LEVELS.iter().find(|(known, ..)| known.eq_ignore_ascii_case(name)).map(|entry| entry.2)
    }

    pub fn numbered(number: u64) -> Option<Self> {
        LEVELS.iter().find(|(_, known, _)| *known == number).map(|entry| entry.2)
    }

    /// The level of one of PHP's own messages, such as `PHP Warning:  Undefined variable`.
    pub fn of_php_message(text: &str) -> Option<Self> {
        match text.strip_prefix("PHP ")?.split_once(':')?.0 {
            "Fatal error" | "Parse error" | "Recoverable fatal error" => Some(Self::Error),
            "Warning" => Some(Self::Warning),
            "Notice" | "Deprecated" | "Strict Standards" => Some(Self::Notice),
            _ => None,
        }
    }
}
