//! An app's settings: all its files, in the order that it reads them.

use berth_common::definition::Definition;
use berth_common::definition::env::{Env, Format};
use berth_common::names;
use berth_sdk::{Error, Place, Result, context, fs};

use crate::document::{Content, Document, PRIVATE, Syntax};
use crate::php::Typing;
use crate::setting::{Setting, Value, Variables};
use crate::template;

#[derive(Clone)]
pub struct Settings {
    pub env: Env,
    pub root: String,
    /// A later one beats an earlier one.
    documents: Vec<Document>,
    /// The index of the file that is edited.
    main: usize,
    /// What gives a PHP file its environment variables.
    variables_file: Option<Document>,
}

/// What [`Settings::save`] did.
#[derive(Default)]
pub struct Saved {
    pub created: Vec<String>,
    /// The absolute paths of the copies of the files that were changed.
    pub backups: Vec<String>,
}

impl Settings {
    /// The settings of the call's project, whose root is `root`.
    pub fn current(root: &str) -> Result<Self> {
        Self::open(Definition::current()?.unwrap_or_default().env, root)
    }

    pub fn open(env: Env, root: &str) -> Result<Self> {
        let syntax = Syntax { format: env.format, dialect: env.dialect, root };
        let names = env.fallback_files.iter().chain([&env.file]);
        let dotenv = Syntax { format: Format::Dotenv, ..syntax };
        let mut settings = Self {
            documents: names.map(|name| syntax.open(name)).collect::<Result<_>>()?,
            main: env.fallback_files.len(),
            variables_file: env
                .variables_file
                .as_ref()
                .map(|name| dotenv.open(name))
                .transpose()?,
            root: root.into(),
            env,
        };
        let names = settings.env.overriding_files.iter().map(|name| settings.render(name));
        for name in names.collect::<Result<Vec<_>>>()? {
            settings.documents.push(syntax.open(&name)?);
        }
        Ok(settings)
    }

    pub fn syntax(&self) -> Syntax<'_> {
        Syntax { format: self.env.format, dialect: self.env.dialect, root: &self.root }
    }

    pub fn main(&self) -> &Document {
        &self.documents[self.main]
    }

    pub fn documents(&self) -> &[Document] {
        &self.documents
    }

    pub fn exist(&self) -> bool {
        self.documents.iter().any(|document| document.saved.is_some() || document.changed)
    }

    /// Starts the main file from its example, if it does not exist.
    pub fn seed(&mut self) -> Result<()> {
        if self.main().saved.is_none() {
            self.documents[self.main] = self.fresh()?;
        }
        Ok(())
    }

    /// The settings of a new checkout, before anyone made them their own.
    pub fn as_shipped(&self) -> Result<Self> {
        let mut shipped = self.clone();
        shipped.documents[self.main] = self.fresh()?;
        if !self.env.overriding_files.is_empty() {
            shipped.documents.pop();
        }
        Ok(shipped)
    }

    fn fresh(&self) -> Result<Document> {
        let Env { file, example_file, fallback_files, initial_text, .. } = &self.env;
        // A copy of a file that the app reads anyway would hide that file's later changes.
        let example = example_file.as_ref().filter(|name| !fallback_files.contains(name));
        let text = example.map(fs::read_text).transpose()?.flatten().or(initial_text.clone());
        let content = self.syntax().parse(file, text.clone()).map_err(|error| {
            error.context(format!("in the copy of {}", example.unwrap_or(file)))
        })?;
        Ok(Document { name: file.clone(), saved: None, changed: text.is_some(), content })
    }

    /// The value that the app gets for `key`, and the file that gives it.
    pub fn get(&self, key: &str) -> Result<Option<(Setting, &Document)>> {
        let mut variables = Variables::new();
        for document in self.variables_file.iter().chain(&self.documents) {
            if let Content::Dotenv(dotenv) = &document.content {
                dotenv.load(&mut variables);
            }
        }
        for document in self.documents.iter().rev() {
            if document.decides(key)? {
                let setting = match &document.content {
                    Content::Dotenv(_) => variables.remove(key),
                    Content::Php(php) => php.get(key, &variables)?,
                };
                return Ok(setting.map(|setting| (setting, document)));
            }
        }
        Ok(None)
    }

    pub fn value(&self, key: &str) -> Result<Option<Value>> {
        Ok(self.get(key)?.map(|(setting, _)| setting.value))
    }

    /// The text of `key`, or nothing if it is absent or blank. Fails if only PHP could tell.
    pub fn text(&self, key: &str) -> Result<Option<String>> {
        let Some((setting, document)) = self.get(key)? else {
            return Ok(self.env.defaults.get(key).cloned());
        };
        if let Value::Unknown(reason) = &setting.value {
            return Err(unknown(key, reason, &setting, document));
        }
        let blank = |text: &str| {
            text.is_empty()
                || self.env.blank_values.iter().any(|blank| blank.eq_ignore_ascii_case(text))
        };
        Ok(setting.value.text().filter(|text| !blank(text)).map(String::from))
    }

    /// The text of the first of `keys` that has one, with that key.
    pub fn first<'a>(
        &self,
        keys: impl IntoIterator<Item = &'a String>,
    ) -> Result<Option<(&'a str, String)>> {
        for key in keys {
            if let Some(text) = self.text(key)? {
                return Ok(Some((key, text)));
            }
        }
        Ok(None)
    }

    /// Fills in `{{path}}` and `{{env.KEY}}`.
    pub fn render(&self, text: &str) -> Result<String> {
        template::render(text, |name| match name.strip_prefix("env.") {
            Some(key) => Ok(Some(self.text(key)?.unwrap_or_default())),
            None => Ok((name == "path").then(|| self.root.clone())),
        })
    }

    /// Sets `key` in the main file, or in the last one if a file that beats the main one sets it.
    pub fn set(&mut self, key: &str, value: &str, typing: Typing) -> Result<&Document> {
        let mut target = self.main;
        for document in &self.documents[self.main + 1..] {
            if document.decides(key)? {
                target = self.documents.len() - 1;
            }
        }
        self.documents[target].set(key, value, typing)?;
        Ok(&self.documents[target])
    }

    /// What would keep the app from seeing these settings.
    pub fn warnings(&self) -> Result<Vec<String>> {
        let mut warnings: Vec<_> = self.documents.iter().flat_map(Document::warnings).collect();
        if let Some(cache) = &self.env.cache_file
            && fs::exists(cache)?
        {
            warnings.push(format!(
                "The app reads {cache} instead of its settings. Remove it to see changes."
            ));
        }
        Ok(warnings)
    }

    /// Writes the files that have changed, each after a copy of it is safe outside the project.
    pub fn save(&self) -> Result<Saved> {
        let mut saved = Saved::default();
        for document in self.documents.iter().filter(|document| document.changed) {
            match &document.saved {
                Some(text) => saved.backups.push(self.back_up(&document.name, text)?),
                None => saved.created.push(document.name.clone()),
            }
            document.save()?;
        }
        Ok(saved)
    }

    fn back_up(&self, name: &str, text: &str) -> Result<String> {
        let project = self.root.rsplit('/').next().and_then(names::site).unwrap_or_default();
        let version = format!("{}-{}", context::now(), names::digest(text));
        let copy = Place::Data(format!(
            "backups/{project}-{}/{version}/{name}",
            names::digest(&self.root)
        ));
        fs::write_with_mode(copy.clone(), text, PRIVATE)?;
        fs::locate(copy)
    }
}

/// The error for a key whose value cannot be told, for `reason`.
pub fn unknown(key: &str, reason: &str, setting: &Setting, document: &Document) -> Error {
    Error::invalid(format!("{key}, on line {} of {}, {reason}", setting.line, document.name))
        .fix("Read that line, or give the key a plain value with `env set`.")
}
