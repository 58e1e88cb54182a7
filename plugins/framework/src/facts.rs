//! Tests a definition's rules against a project's files.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use berth_common::definition::{Definition, Rule};
use berth_common::json_file;
use berth_sdk::{Error, Result, Value, fs};
use serde_json::Map;

/// What rules need to know of a folder.
pub trait Files {
    /// Whether a path exists, or a glob has a match.
    fn has(&self, pattern: &str) -> Result<bool>;
    /// What `composer.json` holds.
    fn manifest(&self) -> Result<Option<Map<String, Value>>>;
}

/// The files of the call's project.
pub struct ProjectFiles;

impl Files for ProjectFiles {
    fn has(&self, pattern: &str) -> Result<bool> {
        if pattern.contains('*') {
            Ok(!fs::glob(".", pattern)?.is_empty())
        } else {
            fs::exists(pattern)
        }
    }

    fn manifest(&self) -> Result<Option<Map<String, Value>>> {
        json_file::read("composer.json")
    }
}

/// A folder, and its Composer packages once a rule has asked for them.
pub struct Facts<F> {
    files: F,
    packages: OnceCell<Result<BTreeSet<String>>>,
}

impl<F: Files> Facts<F> {
    pub fn new(files: F) -> Self {
        Self { files, packages: OnceCell::new() }
    }

    /// Why `rule` does not hold, or nothing if it does.
    pub fn objection(&self, rule: &Rule) -> Result<Option<String>> {
        if let Some(package) = &rule.composer
            && !self.packages()?.contains(package)
        {
            return Ok(Some(format!("composer.json does not require {package}")));
        }
        if let Some(file) = &rule.file
            && !self.files.has(file)?
        {
            return Ok(Some(format!("there is no {file}")));
        }
        if let Some(file) = &rule.missing_file
            && self.files.has(file)?
        {
            return Ok(Some(format!("{file} exists")));
        }
        Ok(None)
    }

    /// The document root that this folder has, of those that `definition` allows.
    pub fn public_dir(&self, definition: &Definition) -> Result<String> {
        for folder in &definition.other_public_dirs {
            if self.files.has(&format!("{folder}/index.php"))? {
                return Ok(folder.clone());
            }
        }
        Ok(definition.public_dir.clone())
    }

    fn packages(&self) -> Result<&BTreeSet<String>> {
        let read = || Ok(required_packages(&self.files.manifest()?.unwrap_or_default()));
        self.packages.get_or_init(read).as_ref().map_err(Error::clone)
    }
}

/// In lower case, as Composer compares them.
fn required_packages(manifest: &Map<String, Value>) -> BTreeSet<String> {
    let sections = ["require", "require-dev"].into_iter();
    let packages = sections.filter_map(|section| manifest.get(section)?.as_object()).flatten();
    packages.map(|(name, _)| name.to_lowercase()).collect()
}
