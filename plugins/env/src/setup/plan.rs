//! The keys that `setup` will write. They are gathered first, so that a failure writes none.

use std::collections::BTreeMap;

use base64::Engine;
use berth_common::connection::Account;
use berth_common::definition::env::{Encoding, GeneratedKey, Var};
use berth_common::project_file::ProjectFile;
use berth_common::{Site, names};
use berth_sdk::{Result, context};

use crate::php::Typing;
use crate::setting::Value;
use crate::settings::Settings;
use crate::template;

pub struct Plan<'a> {
    site: &'a Site,
    url: &'a str,
    /// From the definition, in the order that they are written.
    values: Vec<(String, String)>,
    /// From the project file and the override file. These beat `values`.
    overrides: BTreeMap<String, String>,
    /// What the user should know of the choices that were made.
    pub notes: Vec<String>,
}

impl<'a> Plan<'a> {
    pub fn new(
        site: &'a Site,
        project: &'a ProjectFile,
        personal: BTreeMap<String, String>,
    ) -> Result<Self> {
        let url = project.app_url.as_ref().unwrap_or(&site.url);
        let mut plan =
            Self { site, url, values: Vec::new(), overrides: BTreeMap::new(), notes: Vec::new() };
        for (key, template) in &project.env_overrides {
            let value = plan.render(template, None).map_err(|error| {
                error.context(format!("env_overrides.{key} in {}", project.source))
            })?;
            plan.overrides.insert(key.clone(), value);
        }
        plan.overrides.extend(personal);
        Ok(plan)
    }

    /// Adds the URL, the definition's fixed keys, and the secrets that are missing.
    pub fn add_basics(&mut self, settings: &Settings) -> Result<()> {
        let env = &settings.env;
        let url =
            env.url_key.iter().map(|key| Var { key: key.clone(), template: "{{url}}".into() });
        for var in url.chain(env.vars.iter().cloned()) {
            match settings.value(&var.key)? {
                Some(Value::Unknown(reason)) => {
                    self.notes.push(format!("{} is left as it is: it {reason}.", var.key));
                }
                _ => self.add(settings, &[var], None)?,
            }
        }
        for secret in &env.key_generation {
            // One that only PHP can work out exists, and data may be encrypted with it.
            let Ok(text) = settings.text(&secret.env_key) else { continue };
            if text.is_none() || text == secret.placeholder {
                self.values.push((secret.env_key.clone(), generate(secret)));
            }
        }
        Ok(())
    }

    /// Adds `vars`, filled in from the site and `account`.
    pub fn add(
        &mut self,
        settings: &Settings,
        vars: &[Var],
        account: Option<&Account>,
    ) -> Result<()> {
        for Var { key, template } in vars {
            let value = self.render(template, account)?;
            if !value.is_empty() || !matches!(settings.text(key), Ok(None)) {
                self.values.push((key.clone(), value));
            }
        }
        Ok(())
    }

    /// The value that `key` will be given, if any.
    pub fn value(&self, key: &str) -> Option<&String> {
        let planned =
            self.values.iter().rev().find(|(name, _)| name == key).map(|(_, value)| value);
        self.overrides.get(key).or(planned)
    }

    /// Makes the changes in memory, and names the keys that had another value.
    pub fn apply(&self, settings: &mut Settings) -> Result<Vec<String>> {
        let keys = self.values.iter().map(|(key, _)| key).chain(self.overrides.keys());
        let wanted: Vec<_> = keys.filter_map(|key| Some((key, self.value(key)?))).collect();
        let mut changed = Vec::new();
        // A key that was right may have been so through a variable that is changed after it.
        for &(key, value) in wanted.iter().chain(&wanted) {
            if !settings.value(key)?.is_some_and(|old| old.is(value)) {
                settings.set(key, value, Typing::Inferred)?;
                changed.push(key.clone());
            }
        }
        Ok(changed)
    }

    fn render(&self, text: &str, account: Option<&Account>) -> Result<String> {
        let site = self.site;
        let database = names::database(&site.name);
        template::render(text, |name| {
            Ok(match (name, account) {
                ("url", _) => Some(self.url.into()),
                ("scheme", _) => site.url.split(':').next().map(String::from),
                ("domain", _) => site.domains.first().cloned(),
                ("path", _) => Some(site.path.clone()),
                // Outside a worktree, a site is its own parent and has no branch.
                ("site" | "parent", _) => Some(database.clone()),
                ("branch", _) => Some(String::new()),
                ("site_testing", _) => Some(format!("{database}_testing")),
                ("bucket", _) => Some(site.name.clone()),
                ("host", Some(account)) => Some(account.host.clone()),
                ("port", Some(account)) => Some(account.port.to_string()),
                ("user", Some(account)) => Some(account.user.clone()),
                ("password", Some(account)) => Some(account.password.clone()),
                ("database", Some(account)) => Some(account.database.clone()),
                ("second_database", Some(account)) => {
                    Some(account.second_database.clone().unwrap_or_default())
                }
                ("version", Some(account)) => Some(account.version.clone().unwrap_or_default()),
                _ => None,
            })
        })
    }
}

fn generate(secret: &GeneratedKey) -> String {
    let bytes = context::random(secret.bytes);
    let encoded = match secret.encoding {
        Encoding::Base64 => base64::engine::general_purpose::STANDARD.encode(bytes),
        Encoding::Hex => hex::encode(bytes),
    };
    format!("{}{encoded}", secret.prefix)
}
