//! The `framework` tool: which framework a project is built on, and that framework's set-up.

mod catalog;
mod contributed;
mod facts;
mod setup;

use berth_common::contribution::with_problems;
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
    let catalog = Catalog::load()?;
    let frameworks: Value = catalog.iter().map(row).collect();
    Ok(with_problems(json!({ "frameworks": frameworks }), &catalog.problems))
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
    let (mut catalog, facts) = (Catalog::load()?, Facts::new(ProjectFiles));
    let mut definition = match name {
        Some(name) => Some(catalog.named(&name)?.clone()),
        None => of_project(&mut catalog, &facts)?,
    };
    if let Some(definition) = &mut definition {
        definition.public_dir = facts.public_dir(definition)?;
    }
    Ok(with_problems(json!({ "definition": definition }), &catalog.problems))
}

fn of_project(catalog: &mut Catalog, facts: &Facts<ProjectFiles>) -> Result<Option<Definition>> {
    let file = ProjectFile::read()?;
    match file.framework.or_else(|| catalog.detect_in_code()) {
        Some(name) => {
            Ok(Some(catalog.named(&name).map_err(|error| error.context(file.source))?.clone()))
        }
        None => catalog.detect(facts),
    }
}

berth_sdk::plugin!(list, get, setup::setup);
