//! The definitions, built in and from users' plugins, and which of them a project matches.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use berth_common::contribution::{self, problem};
use berth_common::definition::Definition;
use berth_sdk::{Error, Result, Value, json, tools};
use serde::Deserialize;

use crate::contributed;
use crate::facts::{Facts, Files};

pub struct Catalog {
    /// The built-in ones come first, and so win a tie.
    definitions: Vec<Definition>,
    /// The plugin of each definition that is not built in.
    owners: BTreeMap<String, String>,
    /// What went wrong with plugins' contributions.
    pub problems: Vec<String>,
}

impl Catalog {
    pub fn load() -> Result<Self> {
        let mut catalog = Self::built_in()?;
        catalog.problems =
            contribution::gather("definitions", |plugin, entry| catalog.add(plugin, entry));
        Ok(catalog)
    }

    fn built_in() -> Result<Self> {
        let definitions =
            serde_json::from_str(include_str!(concat!(env!("OUT_DIR"), "/definitions.json")))?;
        Ok(Self { definitions, owners: BTreeMap::new(), problems: Vec::new() })
    }

    fn add(&mut self, plugin: &str, entry: Value) -> Result<()> {
        let built_in = &self.definitions[..self.definitions.len() - self.owners.len()];
        let definition = contributed::complete(entry, built_in)?;
        if self.iter().any(|known| known.name == definition.name) {
            return Err(Error::conflict("there is a framework of that name already"));
        }
        self.owners.insert(definition.name.clone(), plugin.into());
        self.definitions.push(definition);
        Ok(())
    }

    pub fn iter(&self) -> impl Iterator<Item = &Definition> {
        self.definitions.iter()
    }

    pub fn named(&self, name: &str) -> Result<&Definition> {
        self.iter().find(|definition| definition.name.eq_ignore_ascii_case(name)).ok_or_else(|| {
            let names = self.iter().map(|definition| definition.name.as_str());
            contribution::unknown("framework", name, names, &self.problems)
        })
    }

    /// The first of its own definitions that a plugin's code takes the project for.
    pub fn detect_in_code(&mut self) -> Option<String> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Answer {
            framework: Option<String>,
        }
        if self.owners.is_empty() {
            return None;
        }
        let mut detected = None;
        for (plugin, answer) in tools::gather::<Answer>("detect", json!({})) {
            let own = answer.and_then(|answer| match answer.framework {
                Some(name) if self.owners.get(&name) != Some(&plugin) => Err(Error::invalid(
                    format!("it detected `{name}`, which is not one of its own definitions"),
                )),
                name => Ok(name),
            });
            match own {
                Ok(name) => detected = detected.or(name),
                Err(error) => self.problems.push(problem(&plugin, &error)),
            }
        }
        detected
    }

    /// The definition with the most rules that hold. A parent gives way to its child, and a
    /// fallback to any other.
    pub fn detect(&mut self, facts: &Facts<impl Files>) -> Result<Option<Definition>> {
        for fallback in [false, true] {
            let mut matches = Vec::new();
            for definition in self.definitions.iter().filter(|known| known.fallback == fallback) {
                let held = |rule| Ok(usize::from(facts.objection(rule)?.is_none()));
                let score: Result<usize> = definition.detect.iter().map(held).sum();
                match (score, self.owners.get(&definition.name)) {
                    (Ok(0), _) => {}
                    (Ok(score), _) => matches.push((definition, score)),
                    (Err(error), Some(plugin)) => self.problems.push(problem(plugin, &error)),
                    (Err(error), None) => return Err(error),
                }
            }
            let has_child = |parent: &Definition| {
                matches.iter().any(|(child, _)| child.based_on.as_ref() == Some(&parent.name))
            };
            let candidates = matches.iter().filter(|(definition, _)| !has_child(definition));
            if let Some((best, _)) = candidates.min_by_key(|(_, score)| Reverse(*score)) {
                return Ok(Some((*best).clone()));
            }
        }
        Ok(None)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Map, Value};

    use super::*;

    /// File names with spaces between them, and the text of `composer.json`.
    struct Folder<'a>(&'a str, Option<&'a str>);

    impl Files for Folder<'_> {
        fn has(&self, pattern: &str) -> Result<bool> {
            let matches = |file: &str| match pattern.split_once('*') {
                Some((start, end)) => file
                    .strip_prefix(start)
                    .is_some_and(|rest| rest.ends_with(end) && !rest.contains('/')),
                None => file == pattern,
            };
            Ok(self.0.split(' ').chain(self.1.map(|_| "composer.json")).any(matches))
        }

        fn manifest(&self) -> Result<Option<Map<String, Value>>> {
            Ok(self.1.map(serde_json::from_str).transpose()?)
        }
    }

    fn detect(files: &str, manifest: Option<&str>) -> Result<Option<String>> {
        let facts = Facts::new(Folder(files, manifest));
        Ok(Catalog::built_in()?.detect(&facts)?.map(|definition| definition.name))
    }

    #[test]
    fn each_framework_is_detected() {
        for (expected, files, packages) in [
            ("laravel", "artisan", ""),
            ("laravel", "artisan spark public/index.php", "laravel/framework"),
            ("statamic", "artisan", "laravel/framework statamic/cms"),
            ("symfony", "", "symfony/framework-bundle"),
            ("wordpress", "index.php wp-login.php wp-settings.php", "laravel/framework"),
            ("drupal", "web/index.php", "drupal/core-recommended"),
            ("cakephp", "bin/cake index.php", "cakephp/cakephp"),
            ("codeigniter", "spark", "codeigniter4/framework"),
            ("magento", "bin/magento", "magento/product-community-edition"),
            ("tempest", "tempest", "Tempest/Framework"),
            ("php", "", "slim/slim"),
        ] {
            let packages: Vec<_> =
                packages.split_whitespace().map(|name| format!("\"{name}\": \"*\"")).collect();
            for section in ["require", "require-dev"] {
                let text = format!("{{\"{section}\": {{{}}}}}", packages.join(","));
                assert_eq!(detect(files, Some(&text)).unwrap().unwrap(), expected, "{text}");
            }
        }
    }

    #[test]
    fn only_a_folder_with_php_is_plain_php() {
        assert_eq!(detect("index.html docs/example.php", None).unwrap(), None);
        assert_eq!(detect("contact.php", None).unwrap().unwrap(), "php");
        // PHP writes an empty table as a list.
        assert_eq!(detect("", Some(r#"{"require": []}"#)).unwrap().unwrap(), "php");

        let catalog = Catalog::built_in().unwrap();
        let root = |files| Facts::new(Folder(files, None)).public_dir(catalog.named("php")?);
        assert_eq!(root("index.php public/logo.png").unwrap(), ".");
        assert_eq!(root("deploy.php web/index.php").unwrap(), "web");
    }

    #[test]
    fn every_definition_is_complete() {
        for definition in Catalog::built_in().unwrap().iter() {
            let name = &definition.name;
            assert!(!definition.label.is_empty() && !definition.public_dir.is_empty(), "{name}");
            assert!(!definition.detect.is_empty(), "{name}");
            contributed::check(definition).expect(name);
        }
    }

    #[test]
    fn a_plugins_definition_adds_to_the_built_in_ones_and_replaces_none() {
        let mut catalog = Catalog::built_in().unwrap();
        let step = json!([{ "label": "Go", "command": ["console"] }]);
        for (entry, cause) in [
            (json!({ "name": "laravel" }), "already"),
            (json!({ "name": "a", "publicdir": "web" }), "publicdir"),
            (json!({ "name": "a", "based_on": "rails" }), "rails"),
            (json!({ "name": "a", "detect": [{}] }), "every project"),
            (json!({ "name": "a", "public_dir": "../web" }), "../web"),
            (json!({ "name": "a", "setup": step }), "Go"),
        ] {
            let error = catalog.add("mine", entry).unwrap_err();
            assert!(error.message.contains(cause), "{error:?}");
        }

        let october = json!([{ "file": "october" }]);
        for entry in [
            json!({ "name": "silent", "based_on": "laravel" }),
            json!({ "name": "aaa", "detect": [{ "file": "artisan" }] }),
            json!({ "name": "october", "based_on": "laravel", "detect": october }),
        ] {
            catalog.add("mine", entry).unwrap();
        }
        let mut detect = |files| catalog.detect(&Facts::new(Folder(files, None))).unwrap().unwrap();
        assert_eq!(detect("artisan").name, "laravel");
        let child = detect("october");
        assert_eq!((child.label.as_str(), child.console.unwrap().as_str()), ("october", "artisan"));
    }
}
