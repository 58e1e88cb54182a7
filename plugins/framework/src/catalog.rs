//! The built-in definitions, and which of them a project matches.

use std::cmp::Reverse;

use berth_common::definition::Definition;
use berth_sdk::{Error, Result};

use crate::facts::{Facts, Files};

/// Definitions, by name.
pub struct Catalog(Vec<Definition>);

impl Catalog {
    pub fn built_in() -> Result<Self> {
        Ok(Self(serde_json::from_str(include_str!(concat!(env!("OUT_DIR"), "/definitions.json")))?))
    }

    pub fn iter(&self) -> impl Iterator<Item = &Definition> {
        self.0.iter()
    }

    pub fn named(&self, name: &str) -> Result<&Definition> {
        self.iter().find(|definition| definition.name.eq_ignore_ascii_case(name)).ok_or_else(|| {
            let names: Vec<_> = self.iter().map(|definition| definition.name.as_str()).collect();
            Error::not_found(format!("there is no framework called `{name}`"))
                .fix(format!("Use one of: {}.", names.join(", ")))
        })
    }

    /// The definition with the most rules that hold. A parent gives way to its child, and a
    /// fallback to any other.
    pub fn detect(&self, facts: &Facts<impl Files>) -> Result<Option<&Definition>> {
        for fallback in [false, true] {
            let mut matches = Vec::new();
            for definition in self.iter().filter(|definition| definition.fallback == fallback) {
                let mut score = 0;
                for rule in &definition.detect {
                    score += usize::from(facts.objection(rule)?.is_none());
                }
                if score > 0 {
                    matches.push((definition, score));
                }
            }
            let has_child = |parent: &Definition| {
                matches.iter().any(|(child, _)| child.based_on.as_ref() == Some(&parent.name))
            };
            let candidates = matches.iter().filter(|(definition, _)| !has_child(definition));
            if let Some((best, _)) = candidates.min_by_key(|(_, score)| Reverse(*score)) {
                return Ok(Some(best));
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
        Ok(Catalog::built_in()?.detect(&facts)?.map(|definition| definition.name.clone()))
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
            for step in &definition.setup {
                let runnable = match step.command[0].as_str() {
                    "console" => definition.console.is_some(),
                    action => ["php", "composer"].contains(&action),
                };
                assert!(runnable, "{name}: {}", step.label);
            }
        }
    }
}
