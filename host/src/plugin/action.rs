//! One action of a plugin, as the plugin described it.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::manifest::check_identifier;
use super::{help, schema};
use crate::error::{ErrorKind, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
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

/// Reads the answer of a plugin's `describe`.
pub fn parse(json: &str) -> Result<Vec<Action>> {
    let descriptions: Vec<Description> = serde_json::from_str(json).map_err(|error| {
        ErrorKind::Invalid
            .because(format_args!("its description of its actions is malformed: {error}"))
    })?;
    let mut actions: Vec<Action> = Vec::new();
    for Description { name, description, effect, mut input, positional, project } in descriptions {
        check_identifier("action", &name)?;
        if name == help::ACTION || actions.iter().any(|other| other.name == name) {
            return Err(
                ErrorKind::Invalid.because(format_args!("the action name `{name}` is taken"))
            );
        }
        schema::check(&input).map_err(|problem| {
            ErrorKind::Invalid
                .because(format_args!("clients would refuse the schema of `{name}`: {problem}"))
        })?;
        schema::normalize(&mut input);
        let properties =
            input["properties"].as_object_mut().map(std::mem::take).unwrap_or_default();
        let required = Vec::deserialize(&input["required"]).unwrap_or_default();
        actions.push(Action {
            name,
            description,
            effect,
            properties,
            required,
            positional,
            project,
        });
    }
    Ok(actions)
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
