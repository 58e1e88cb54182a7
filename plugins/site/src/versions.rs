//! Which PHP and which Node a project asks for.

pub mod constraint;
pub mod node;
pub mod php;

use berth_sdk::{Result, fs};

/// A version that the project names, and where it does.
#[derive(Debug, Clone)]
struct Hint {
    source: String,
    text: String,
}

impl Hint {
    fn new(source: impl Into<String>, text: impl Into<String>) -> Self {
        Self { source: source.into(), text: text.into() }
    }

    /// The project file's `setting`, else the first of `files` that holds a version.
    fn pinned(source: &str, setting: Option<&str>, files: &[&str]) -> Result<Option<Self>> {
        if let Some(text) = setting {
            return Ok(Some(Self::new(source, text)));
        }
        for &file in files {
            if let Some(text) = fs::read_text(file)?.as_deref().and_then(first_word) {
                return Ok(Some(Self::new(file, text)));
            }
        }
        Ok(None)
    }
}

impl std::fmt::Display for Hint {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{} ({})", self.text, self.source)
    }
}

fn first_word(text: &str) -> Option<&str> {
    let lines = text.trim_start_matches('\u{feff}').lines();
    lines.filter_map(|line| line.split('#').next()?.split_whitespace().next()).next()
}

#[cfg(test)]
mod tests {
    #[test]
    fn version_files_may_have_comments_and_windows_habits() {
        assert_eq!(super::first_word("\u{feff}# Ours\r\n\r\n lts/jod # why\r\n"), Some("lts/jod"));
        assert_eq!(super::first_word("\n"), None);
    }
}
