//! `setup`: from an example file to settings that the app runs with.

mod choice;
mod ownership;
mod plan;
mod presets;

use berth_common::Site;
use berth_common::connection::Database;
use berth_common::definition::Definition;
use berth_common::project_file::ProjectFile;
use berth_sdk::{Result, Value, action, fs, json};

use self::choice::Chooser;
use self::plan::Plan;
use self::presets::Presets;
use crate::database;
use crate::document::PRIVATE;
use crate::overrides::Overrides;
use crate::settings::Settings;

/// Seed the env file, start its services, write their keys, the app key and the URL.
///
/// It is safe to repeat. A file that it changes is copied first, and a server that is not Berth's
/// is left alone unless the project file's `db.service` asks for another.
#[action(write)]
pub fn setup(site: &Site) -> Result<Value> {
    site.lock()?;
    let definition = Definition::current()?.unwrap_or_default();
    let project = ProjectFile::read()?;
    let overrides = Overrides::read()?;
    let mut settings = Settings::open(definition.env, &site.path)?;
    settings.seed()?;

    let mut plan = Plan::new(site, &project, overrides.values)?;
    // Overrides may name another server or driver, so choices are made with them in place.
    let mut overridden = settings.clone();
    plan.apply(&mut overridden)?;
    plan.add_basics(&overridden)?;
    let chooser = Chooser {
        site,
        project: &project,
        settings: &overridden,
        presets: &Presets::fetch()?,
        external: &overrides.external,
        plan: &mut plan,
        connected: Vec::new(),
    };
    let services = chooser.connect(&definition.requires)?;

    let changed = plan.apply(&mut settings)?;
    let mut saved = settings.save()?;
    let mut notes = plan.notes;
    let file = &settings.env.file;
    let summary = match changed.len() {
        0 if saved.created.is_empty() => "nothing to change".into(),
        1 => format!("set 1 key in {file}"),
        count => format!("set {count} keys in {file}"),
    };
    notes
        .extend(saved.backups.iter().map(|copy| format!("The former settings are kept in {copy}")));
    notes.extend(settings.warnings()?);
    let mut result = json!({ "summary": summary, "file": file, "changed": changed });
    // Settings that cannot be read have their note already.
    match database::read(&settings).ok().flatten() {
        Some(Database::Sqlite { file }) => {
            if file.starts_with('/') {
                notes.push(format!("The SQLite file {file} is outside the project. Set a path inside it with `env set`, unless that is meant."));
            } else if !fs::exists(&file)? {
                fs::write_with_mode(&file, "", PRIVATE)?;
                saved.created.push(file.clone());
            }
            result["database"] = json!(format!("sqlite: {file}"));
        }
        Some(Database::Server(account)) => {
            result["database"] =
                json!(format!("{} on {}:{}", account.database, account.host, account.port));
        }
        None => {}
    }
    let lists = [
        ("services", services),
        ("created", saved.created),
        ("backups", saved.backups),
        ("notes", notes),
    ];
    Ok(crate::with_lists(result, lists))
}
