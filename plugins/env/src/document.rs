//! One settings file, in any format.

use berth_common::definition::env::{Dialect, Format};
use berth_sdk::{Result, fs};

use crate::dotenv::Dotenv;
use crate::php::{Php, Typing};

/// Settings hold passwords, so the files that Berth makes are the user's alone.
pub const PRIVATE: u32 = 0o600;
const MOST_WARNINGS: usize = 10;

#[derive(Debug, Clone)]
pub enum Content {
    Dotenv(Dotenv),
    Php(Php),
}

/// A file of the project, with the changes that have not been saved yet.
#[derive(Debug, Clone)]
pub struct Document {
    pub name: String,
    /// Its text on disk, if it exists.
    pub saved: Option<String>,
    pub content: Content,
    /// Whether `content` holds anything that the disk does not.
    pub changed: bool,
}

/// How the files of one app are written.
#[derive(Debug, Clone, Copy)]
pub struct Syntax<'a> {
    pub format: Format,
    pub dialect: Dialect,
    /// The project's root.
    pub root: &'a str,
}

impl Syntax<'_> {
    /// The file `name`, which sets nothing if it does not exist.
    pub fn open(self, name: &str) -> Result<Document> {
        let saved = fs::read_text(name)?;
        Ok(Document {
            content: self.parse(name, saved.clone())?,
            name: name.into(),
            saved,
            changed: false,
        })
    }

    /// `text` as the content of the file `name`.
    pub fn parse(self, name: &str, text: Option<String>) -> Result<Content> {
        let content = match self.format {
            Format::Dotenv => {
                Dotenv::parse(text.unwrap_or_default(), self.dialect).map(Content::Dotenv)
            }
            format => {
                let path = format!("{}/{name}", self.root);
                let folder = path.rsplit_once('/').map_or(self.root, |(folder, _)| folder);
                let text = text.unwrap_or_else(|| Php::blank(format).into());
                Php::parse(text, format, folder.into()).map(Content::Php)
            }
        };
        content.map_err(|error| error.context(name))
    }
}

impl Document {
    pub fn text(&self) -> &str {
        match &self.content {
            Content::Dotenv(dotenv) => dotenv.text(),
            Content::Php(php) => php.text(),
        }
    }

    /// Each key with its line, in order, repeats included.
    pub fn keys(&self) -> Result<Vec<(String, usize)>> {
        match &self.content {
            Content::Dotenv(dotenv) => Ok(dotenv.keys()),
            Content::Php(php) => php.keys(),
        }
    }

    /// The lines that set `key`.
    pub fn lines(&self, key: &str) -> Result<Vec<usize>> {
        Ok(self.keys()?.into_iter().filter(|(name, _)| name == key).map(|(_, line)| line).collect())
    }

    /// Whether it has the last word on `key` over the files that are read before it.
    pub fn decides(&self, key: &str) -> Result<bool> {
        match &self.content {
            Content::Dotenv(_) => Ok(!self.lines(key)?.is_empty()),
            Content::Php(php) => php.replaces(key),
        }
    }

    /// What the app's loader would refuse.
    pub fn warnings(&self) -> Vec<String> {
        let Content::Dotenv(dotenv) = &self.content else { return Vec::new() };
        let warning = |problem| format!("The app's loader refuses {}: {problem}.", self.name);
        dotenv.problems().into_iter().take(MOST_WARNINGS).map(warning).collect()
    }

    pub fn set(&mut self, key: &str, value: &str, typing: Typing) -> Result<()> {
        let content = match &self.content {
            Content::Dotenv(dotenv) => dotenv.with(key, value).map(Content::Dotenv),
            Content::Php(php) => php.with(key, value, typing).map(Content::Php),
        };
        self.content =
            content.map_err(|error| error.context(format!("cannot set {key} in {}", self.name)))?;
        self.changed = self.saved.as_deref() != Some(self.text());
        Ok(())
    }

    /// Writes it if it has changed. A file that exists keeps its permissions.
    pub fn save(&self) -> Result<()> {
        match self.saved {
            _ if !self.changed => Ok(()),
            Some(_) => fs::write(&self.name, self.text()),
            None => fs::write_with_mode(&self.name, self.text(), PRIVATE),
        }
    }
}
