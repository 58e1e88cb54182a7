//! The override file: one person's values, which `setup` applies last.

use std::collections::BTreeMap;

use berth_common::definition::env::{Dialect, Format};
use berth_sdk::{Error, Project, Result, Value, action, fs, json};

use crate::document::{Content, Syntax};
use crate::php::Typing;
use crate::setting::Variables;
use crate::text::{self, BYTE_ORDER_MARK};

/// A later one beats an earlier one, and the last is the one that is edited.
pub const FILES: [&str; 2] = [".env.lerd_override", FILE];
const FILE: &str = ".env.berth_override";
const EXTERNAL_KEYS: [&str; 2] = ["LERD_EXTERNAL_SERVICES", "BERTH_EXTERNAL_SERVICES"];
const IGNORE_FILE: &str = ".gitignore";
const SYNTAX: Syntax = Syntax { format: Format::Dotenv, dialect: Dialect::Phpdotenv, root: "" };

pub struct Overrides {
    pub values: BTreeMap<String, String>,
    /// Services that the user runs, and `setup` leaves alone.
    pub external: Vec<String>,
}

impl Overrides {
    pub fn read() -> Result<Self> {
        let mut variables = Variables::new();
        for name in FILES {
            let Content::Dotenv(dotenv) = SYNTAX.open(name)?.content else { continue };
            if let Some(problem) = dotenv.problems().first() {
                return Err(Error::invalid(format!("{name}: {problem}")).fix("Correct that line."));
            }
            dotenv.load(&mut variables);
        }
        let texts = variables
            .iter()
            .filter_map(|(key, setting)| Some((key.clone(), setting.value.text()?.into())));
        let mut values: BTreeMap<String, String> = texts.collect();
        let [older, newer] = EXTERNAL_KEYS.map(|key| values.remove(key));
        let list = newer.or(older).unwrap_or_default().to_lowercase();
        let external =
            list.split([',', ' ']).filter(|name| !name.is_empty()).map(String::from).collect();
        Ok(Self { values, external })
    }
}

/// Show or edit personal values that `setup` applies last.
///
/// They are kept in `.env.berth_override`, which git ignores. `BERTH_EXTERNAL_SERVICES=mysql,redis`
/// names services that `setup` leaves alone.
#[action(write, name = "override")]
pub fn edit(
    project: &Project,
    /// KEY=VALUE entries; leave out to show.
    #[positional]
    set: Vec<String>,
) -> Result<Value> {
    if set.is_empty() {
        let Overrides { values, external } = Overrides::read()?;
        return Ok(json!({ "file": FILE, "overrides": values, "external_services": external }));
    }
    crate::lock(project)?;
    let mut document = SYNTAX.open(FILE)?;
    let mut keys = Vec::new();
    for (index, entry) in set.iter().enumerate() {
        let (key, value) = entry.split_once('=').ok_or_else(|| {
            Error::invalid(format!("entry {} of `set` has no `=`", index + 1))
                .fix("Write each as KEY=VALUE.")
        })?;
        document.set(key.trim(), value, Typing::Inferred)?;
        keys.push(key.trim());
    }
    ignore()?;
    document.save()?;
    Ok(json!({ "set": keys, "file": FILE, "next": "Run `env setup` to apply them." }))
}

fn ignore() -> Result<()> {
    let rules = fs::read_text(IGNORE_FILE)?.unwrap_or_default();
    let mut lines = rules.trim_start_matches(BYTE_ORDER_MARK).lines();
    if lines
        .any(|rule| matches!(rule.trim_end().trim_start_matches('/'), FILE | ".env*" | ".env.*"))
    {
        return Ok(());
    }
    fs::write(IGNORE_FILE, text::edited(&rules, vec![text::last_line(&rules, &format!("/{FILE}"))]))
}
