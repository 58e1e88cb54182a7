//! Which entries a call asks for.

use regex_lite::Regex;

use crate::level::Level;

#[derive(Default)]
pub struct Filter {
    level: Option<Level>,
    text: Option<String>,
    regex: Option<Regex>,
}

impl Filter {
    /// `grep` is tried as it stands and as a regex, so that `App\Models` and `run()` need no
    /// escaping. One that is no valid regex is only text.
    pub fn new(level: Option<Level>, grep: Option<String>) -> Self {
        let pattern = grep.as_deref().filter(|text| regex_lite::escape(text) != *text);
        Self { level, regex: pattern.and_then(|pattern| Regex::new(pattern).ok()), text: grep }
    }

    pub fn allows(&self, level: Option<Level>) -> bool {
        level >= self.level
    }

    pub fn matches(&self, line: &str) -> bool {
        self.text.as_deref().is_none_or(|text| line.contains(text))
            || self.regex.as_ref().is_some_and(|regex| regex.is_match(line))
    }
}
