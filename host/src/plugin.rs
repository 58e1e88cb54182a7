//! A plugin as the host knows it before running it: a manifest, its actions and a component.

pub mod help;
mod manifest;
mod registry;
mod schema;

use std::borrow::Cow;
use std::fmt::Display;
use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::{Map, Value, json};
use tokio::sync::OnceCell;

pub use self::manifest::{Grants, Manifest, Mode};
pub use self::registry::Registry;
use crate::error::{Error, ErrorKind, Result};
use crate::runtime::Prepared;

pub struct Plugin {
    pub manifest: Manifest,
    pub actions: Vec<Action>,
    pub component: Cow<'static, [u8]>,
    /// The component's SHA-256.
    pub digest: String,
    pub built_in: bool,
    /// Its machine code, linked, from the first call on.
    pub prepared: OnceCell<Prepared>,
}

impl Plugin {
    pub fn name(&self) -> &str {
        &self.manifest.name
    }

    pub fn action(&self, name: &str) -> Result<&Action> {
        let action = self.actions.iter().find(|action| action.name == name);
        action.ok_or_else(|| {
            self.unknown_action(format_args!("`{}` has no action {name:?}", self.name()))
        })
    }

    pub fn action_names(&self) -> impl Iterator<Item = &str> {
        self.actions.iter().map(|action| action.name.as_str()).chain([help::ACTION])
    }

    pub fn unknown_action(&self, message: impl Display) -> Error {
        let names: Vec<_> = self.action_names().collect();
        ErrorKind::Invalid
            .because(message)
            .fix(format_args!("Its actions are {}.", names.join(", ")))
    }

    /// The subject and the question of the consent that this plugin needs to run, if any.
    pub fn grants_to_approve(&self) -> Option<(String, String)> {
        if self.built_in {
            return None;
        }
        let requests = self.manifest.in_words();
        (!requests.is_empty())
            .then(|| (self.digest.clone(), format!("May it {}?", requests.join("; "))))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Effect {
    Read,
    Write,
    Destructive,
}

/// One entry of what a plugin's `describe` answers.
#[derive(Deserialize)]
struct Description {
    name: String,
    description: String,
    effect: Effect,
    input: Value,
    #[serde(default)]
    positional: Vec<String>,
    #[serde(default)]
    project: bool,
}

#[derive(Deserialize)]
#[serde(from = "Description")]
pub struct Action {
    pub name: String,
    pub description: String,
    pub effect: Effect,
    /// The schema of each of its own arguments, in the form that every client accepts.
    pub properties: Map<String, Value>,
    pub required: Vec<String>,
    pub positional: Vec<String>,
    pub project: bool,
}

impl From<Description> for Action {
    fn from(
        Description { name, description, effect, mut input, positional, project }: Description,
    ) -> Self {
        schema::normalize(&mut input);
        let properties =
            input["properties"].as_object_mut().map(std::mem::take).unwrap_or_default();
        let required = Vec::deserialize(&input["required"]).unwrap_or_default();
        Self { name, description, effect, properties, required, positional, project }
    }
}

/// The arguments that the host itself takes. The first two need a project.
static COMMON: LazyLock<[(&str, Value); 4]> = LazyLock::new(|| {
    [
        ("site", json!({ "type": "string", "description": "Site name or domain." })),
        (
            "path",
            json!({ "type": "string", "description": "Project folder; default: the client's." }),
        ),
        (
            "confirm",
            json!({ "type": "boolean", "description": "Go ahead with a download or change." }),
        ),
        ("async", json!({ "type": "boolean", "description": "Return a job id at once." })),
    ]
});

impl Action {
    /// The first paragraph of its description, on one line.
    pub fn summary(&self) -> String {
        self.description.split("\n\n").next().unwrap_or_default().replace('\n', " ")
    }

    /// Every argument that it takes and its schema: its own, then the host's.
    pub fn parameters(&self) -> impl Iterator<Item = (&str, &Value)> {
        let common = COMMON.iter().skip(if self.project { 0 } else { 2 });
        let common = common.filter(|(name, _)| !self.properties.contains_key(*name));
        let own = self.properties.iter().map(|(name, schema)| (name.as_str(), schema));
        own.chain(common.map(|(name, schema)| (*name, schema)))
    }

    /// The arguments worth showing: `confirm` and `async` are accepted by a read, to no purpose.
    pub fn shown_parameters(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.parameters().filter(|(name, _)| {
            self.effect != Effect::Read || !matches!(*name, "confirm" | "async")
        })
    }

    pub fn parameter(&self, name: &str) -> Option<&Value> {
        self.parameters().find(|(own, _)| *own == name).map(|(_, schema)| schema)
    }

    pub fn requires(&self, name: &str) -> bool {
        self.required.iter().any(|required| required == name)
    }
}
