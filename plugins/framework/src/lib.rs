//! The `framework` tool: which framework a project is built on, and that framework's set-up.

mod catalog;
mod facts;
mod setup;

use berth_common::definition::Definition;
use berth_common::project_file::ProjectFile;
use berth_sdk::{Project, Result, Value, action, json};

use crate::catalog::Catalog;
use crate::facts::{Facts, ProjectFiles};

/// The known frameworks.
#[action(read)]
fn list() -> Result<Value> {
    let row = |definition: &Definition| {
        json!({
            "name": definition.name,
            "label": definition.label,
            "public_dir": definition.public_dir,
            "console": definition.console,
        })
    };
    Ok(json!({ "frameworks": Catalog::built_in()?.iter().map(row).collect::<Value>() }))
}

/// The project's framework definition.
///
/// That is the one that the project file names, else the detected one, else plain `php`. It is
/// null for a folder with no PHP.
#[action(read)]
fn get(
    _project: &Project,
    /// A framework, in place of the project's own.
    #[positional]
    name: Option<String>,
) -> Result<Value> {
    let facts = Facts::new(ProjectFiles);
    let mut definition = match name {
        Some(name) => Some(Catalog::built_in()?.named(&name)?.clone()),
        None => of_project(&facts)?,
    };
    if let Some(definition) = &mut definition {
        definition.public_dir = facts.public_dir(definition)?;
    }
    Ok(json!({ "definition": definition }))
}

fn of_project(facts: &Facts<ProjectFiles>) -> Result<Option<Definition>> {
    let catalog = Catalog::built_in()?;
    let file = ProjectFile::read()?;
    let definition = match &file.framework {
        Some(name) => Some(catalog.named(name).map_err(|error| error.context(file.source))?),
        None => catalog.detect(facts)?,
    };
    Ok(definition.cloned())
}

berth_sdk::plugin!(list, get, setup::setup);
