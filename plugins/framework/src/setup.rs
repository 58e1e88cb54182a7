//! Runs a framework's set-up steps.

use berth_common::Site;
use berth_common::connection::{Account, Database, Service};
use berth_common::definition::Step;
use berth_sdk::{Error, Result, Value, action, context, json, tools};
use serde::{Deserialize, Serialize};

use crate::catalog::Catalog;
use crate::facts::{Facts, ProjectFiles};

/// How much of a failed step's output is kept, so that several fit in one result.
const OUTPUT_LIMIT: usize = 4000;

#[derive(Debug, Default, Serialize)]
pub struct Report {
    summary: String,
    framework: Option<String>,
    ran: usize,
    skipped: usize,
    failed: usize,
    steps: Vec<Row>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
    /// What the failed steps printed.
    #[serde(skip_serializing_if = "String::is_empty")]
    output: String,
}

#[derive(Debug, Serialize)]
struct Row {
    step: String,
    status: &'static str,
    reason: String,
}

enum Outcome {
    Ran,
    /// Its check does not hold.
    Needless(String),
    /// It is needed, but is for the user to decide on.
    Withheld(String),
}

/// Run the framework's set-up steps, such as migrations.
///
/// It is safe to repeat, and carries on after a failed step. A step that changes the database is
/// skipped on a server that Berth does not manage.
#[action(write)]
pub fn setup(site: &Site) -> Result<Report> {
    site.lock()?;
    let definition = crate::of_project(&mut Catalog::load()?, &Facts::new(ProjectFiles))?;
    let (framework, steps) = definition.map(|found| (found.name, found.setup)).unzip();
    let mut report = Report { framework, ..Report::default() };

    let mut first_failure = None;
    for step in steps.into_iter().flatten() {
        let (status, count, reason) = match run(&step) {
            Ok(Outcome::Ran) => ("ran", &mut report.ran, String::new()),
            Ok(Outcome::Needless(reason)) => ("skipped", &mut report.skipped, reason),
            Ok(Outcome::Withheld(reason)) => {
                let command = step.command.join(" ");
                report.notes.push(format!("`exec {command}` was not run: {reason}."));
                ("skipped", &mut report.skipped, reason)
            }
            Err(error) => {
                report.output += &output_of(&error)?;
                let reason = error.message.clone();
                first_failure.get_or_insert(error.context(&step.label));
                ("failed", &mut report.failed, reason)
            }
        };
        *count += 1;
        report.steps.push(Row { step: step.label, status, reason });
    }

    let Report { ran, skipped, failed, .. } = report;
    report.summary = format!("{ran} ran, {skipped} skipped, {failed} failed");
    let Some(mut error) = first_failure else { return Ok(report) };
    error.fix.get_or_insert_with(|| "Correct the cause, then run `framework setup` again.".into());
    Err(error.details(&report))
}

fn run(step: &Step) -> Result<Outcome> {
    // An earlier step may have changed the files, so nothing is remembered between steps.
    if let Some(reason) = Facts::new(ProjectFiles).objection(&step.check)? {
        return Ok(Outcome::Needless(reason));
    }
    if step.writes_database
        && let Some(reason) = database_objection()?
    {
        return Ok(Outcome::Withheld(reason));
    }
    let (action, args) =
        step.command.split_first().ok_or_else(|| Error::invalid("the step has no command"))?;
    context::progress(&step.label);
    tools::call::<Value>("exec", action, json!({ "args": args })).map(|_| Outcome::Ran)
}

/// Why the app's database must not be changed unasked, or nothing if it may be.
fn database_objection() -> Result<Option<String>> {
    #[derive(Deserialize)]
    struct Answer {
        database: Option<Database>,
    }
    Ok(match tools::call::<Answer>("env", "database", json!({}))?.database {
        None => Some("the app's settings name no database".into()),
        Some(Database::Sqlite { .. }) => None,
        Some(Database::Server(Account { host, port, .. })) => Service::at(&host, port)?
            .is_none()
            .then(|| format!("Berth does not manage the database at {host}:{port}")),
    })
}

/// Consoles print the cause first and the trace after it, so the start is what is kept.
fn output_of(error: &Error) -> Result<String> {
    let details: Value = serde_json::from_str(error.details.as_deref().unwrap_or("{}"))?;
    let output = details["output"].as_str().unwrap_or_default();
    Ok(match output.split_at(output.floor_char_boundary(OUTPUT_LIMIT)) {
        (all, "") => all.into(),
        (start, rest) => format!("{start}\n[… {} bytes left out …]\n", rest.len()),
    })
}
