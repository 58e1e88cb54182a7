//! Chooses a site's services, provisions them, and adds their keys to the plan.

use berth_common::Site;
use berth_common::connection::{Account, Database};
use berth_common::definition::env::{Service, Var};
use berth_common::project_file::ProjectFile;
use berth_sdk::{Error, Result};

use super::ownership::{self, Owner};
use super::plan::Plan;
use super::presets::{self, Preset, Presets, Provision};
use crate::database;
use crate::settings::Settings;
use crate::url::{self, Url};

const DATABASE: &str = "database";
const SQLITE: &str = "sqlite";

pub struct Chooser<'a, 'b> {
    pub site: &'a Site,
    pub project: &'a ProjectFile,
    pub settings: &'a Settings,
    pub presets: &'a Presets,
    /// The services that the user runs.
    pub external: &'a [String],
    pub plan: &'a mut Plan<'b>,
    /// The services that have been provisioned.
    pub connected: Vec<String>,
}

impl<'a> Chooser<'a, '_> {
    /// Connects the database and each other service that the app uses or that is `required`.
    pub fn connect(mut self, required: &[String]) -> Result<Vec<String>> {
        let presets = self.presets;
        let listed = self.project.services.iter().map(|service| service.name.as_str());
        let mut wanted = Vec::new();
        for name in listed.chain(required.iter().map(String::as_str)) {
            match self.preset(name) {
                Some(preset) => wanted.push(preset),
                None if name == SQLITE || self.external.iter().any(|external| external == name) => {
                }
                None => self.note(format!("Berth has no preset for {name}, so it is not started.")),
            }
        }
        for service in &self.project.services {
            if let Some(version) = &service.version {
                self.note(format!(
                    "{} runs its preset's version, which may not be {version}.",
                    service.name
                ));
            }
        }
        self.database(&wanted)?;

        let services = &self.settings.env.services;
        for (family, service) in services.iter().filter(|(family, _)| !presets::is_database(family))
        {
            let listed = wanted.iter().copied().find(|preset| preset.family == *family);
            if listed.is_some() || self.is_used(service) {
                self.other(family, service, listed)?;
            }
        }
        for preset in wanted
            .iter()
            .filter(|preset| !preset.is_database() && !services.contains_key(&preset.family))
        {
            if !self.is_external(&preset.family) && presets.engine.is_some() {
                self.provision(preset)?;
            }
            self.note(format!(
                "Berth knows no keys for {} in this framework, so it wrote none.",
                preset.name
            ));
        }
        Ok(self.connected)
    }

    fn database(&mut self, wanted: &[&'a Preset]) -> Result<()> {
        let current = database::read(self.settings);
        if let Some(name) = &self.project.db.service {
            return self.requested(name, matches!(current, Ok(Some(Database::Sqlite { .. }))));
        }
        let current = match current {
            Ok(current) => current,
            Err(error) => return self.leave(DATABASE, &error.message),
        };
        let listed = || wanted.iter().copied().filter(|preset| preset.is_database());
        let lists_sqlite = self.project.services.iter().any(|service| service.name == SQLITE);
        let preset = match &current {
            Some(Database::Server(account)) => {
                let family = presets::family_name(account.family);
                if self.is_external(family) {
                    return Ok(());
                }
                let named = match self.owner(family, &account.host)? {
                    Owner::User(server) => {
                        return self.leave(DATABASE, &format!("they name {server}"));
                    }
                    Owner::Nobody(named) => named,
                };
                match listed().find(|preset| preset.family == family).or(listed().next()) {
                    None if lists_sqlite => return self.sqlite(),
                    None => self.implied(account, named)?,
                    listed => listed,
                }
            }
            Some(Database::Sqlite { .. }) => listed().next().filter(|_| !lists_sqlite),
            None if lists_sqlite => return self.sqlite(),
            None => {
                let default = self.settings.env.default_service.as_ref();
                // An app that would fall back on SQLite, and names none, keeps its data in memory.
                let needs_server =
                    !self.settings.env.sqlite.as_ref().is_some_and(|sqlite| sqlite.implied);
                listed()
                    .next()
                    .or(default.filter(|_| needs_server).and_then(|name| self.preset(name)))
            }
        };
        match preset {
            None => Ok(()),
            Some(preset) if self.is_external(&preset.family) => Ok(()),
            Some(preset) if self.presets.engine.is_some() => self.server(preset),
            Some(preset) if self.settings.env.sqlite.is_some() => {
                self.note(format!(
                    "No container engine is installed to run {}, so the app uses SQLite.",
                    preset.name
                ));
                if matches!(current, Some(Database::Sqlite { .. })) {
                    Ok(())
                } else {
                    self.sqlite()
                }
            }
            Some(preset) => Err(self.no_engine(preset)),
        }
    }

    /// `db.service` is an order, so nothing else stands in for it.
    fn requested(&mut self, name: &str, on_sqlite: bool) -> Result<()> {
        if name == SQLITE {
            return if on_sqlite { Ok(()) } else { self.sqlite() };
        }
        let preset = self.preset(name).filter(|preset| preset.is_database()).ok_or_else(|| {
            Error::invalid(format!(
                "db.service in {} is `{name}`, which is no database",
                self.project.source
            ))
            .fix(format!(
                "Choose {} or sqlite with `db set`.",
                self.presets.database_names().join(", ")
            ))
        })?;
        if self.is_external(&preset.family) {
            return Ok(());
        }
        match self.presets.engine {
            Some(_) => self.server(preset),
            None => Err(self.no_engine(preset)),
        }
    }

    /// The preset that is closest to the server that the settings describe.
    fn implied(&self, account: &Account, named: Option<String>) -> Result<Option<&'a Preset>> {
        let family = presets::family_name(account.family);
        let hints = database::driver(self.settings)?
            + &account.version.clone().unwrap_or_default().to_lowercase();
        let hinted = self
            .presets
            .of_family(family)
            .find(|preset| preset.name != family && hints.contains(&preset.name));
        let hinted = hinted.map(|preset| preset.name.clone());
        Ok(self.first_of(family, [named, hinted, self.settings.env.default_service.clone()]))
    }

    /// The first of `names` that is a preset of `family`, else the one that the family is named for.
    fn first_of<const N: usize>(
        &self,
        family: &str,
        names: [Option<String>; N],
    ) -> Option<&'a Preset> {
        let names = names.into_iter().flatten().chain([family.to_owned()]);
        names.filter_map(|name| self.preset(&name)).find(|preset| preset.family == family)
    }

    fn server(&mut self, preset: &Preset) -> Result<()> {
        let service = self.settings.env.services.get(&preset.family);
        let vars = &service.ok_or_else(|| self.unsupported(&preset.name))?.vars;
        self.clear_rivals(vars)?;
        self.provision(preset)
    }

    fn sqlite(&mut self) -> Result<()> {
        let vars =
            &self.settings.env.sqlite.as_ref().ok_or_else(|| self.unsupported("SQLite"))?.vars;
        self.clear_rivals(vars)?;
        self.plan.add(self.settings, vars, None)
    }

    /// A URL or a socket that stayed would beat the keys `vars`.
    fn clear_rivals(&mut self, vars: &[Var]) -> Result<()> {
        let keys = &self.settings.env.connection;
        let rivals = keys
            .urls
            .iter()
            .chain(&keys.socket)
            .filter(|key| vars.iter().all(|var| var.key != **key));
        let blanks: Vec<_> =
            rivals.map(|key| Var { key: key.clone(), template: String::new() }).collect();
        self.plan.add(self.settings, &blanks, None)
    }

    fn is_used(&self, service: &Service) -> bool {
        service.detect.iter().any(|rule| {
            matches!(self.settings.text(&rule.key), Ok(Some(text)) if text.starts_with(&rule.value_prefix))
        })
    }

    /// Connects a service that is not a database. The app may do without, so nothing here fails for
    /// want of an engine.
    fn other(&mut self, family: &str, service: &Service, listed: Option<&'a Preset>) -> Result<()> {
        if self.is_external(family) {
            return Ok(());
        }
        let named = match self.host(service).and_then(|host| self.owner(family, &host)) {
            Ok(Owner::Nobody(named)) => named,
            Ok(Owner::User(server)) => return self.leave(family, &format!("they name {server}")),
            Err(error) => return self.leave(family, &error.message),
        };
        match listed.or(self.first_of(family, [named])) {
            Some(preset) if self.presets.engine.is_some() => self.provision(preset),
            Some(_) => self.leave(family, "no container engine is installed to run it"),
            None => self.leave(family, "Berth has no preset for it"),
        }
    }

    fn host(&self, service: &Service) -> Result<String> {
        let address = self
            .settings
            .first(&service.host_keys)?
            .map(|(_, address)| address)
            .unwrap_or_default();
        let address = Url::parse(&address).map_or(address, |url| url.host);
        let (host, _) = url::host_and_port(&address)?;
        Ok(if host.is_empty() { "localhost" } else { host }.into())
    }

    fn provision(&mut self, preset: &Preset) -> Result<()> {
        let database = self.project.db.database.as_deref().filter(|_| preset.is_database());
        let Provision { account, note } = preset.provision(database)?;
        self.plan.notes.extend(note);
        let vars = self.vars(&preset.family);
        self.plan.add(self.settings, vars, Some(&account))?;
        if let Some(credential) =
            ownership::credential_key(vars).and_then(|key| self.plan.value(key))
        {
            ownership::remember(self.site, &preset.name, credential)?;
        }
        self.connected.push(preset.name.clone());
        Ok(())
    }

    fn vars(&self, family: &str) -> &'a [Var] {
        self.settings.env.services.get(family).map_or(&[], |service| &service.vars)
    }

    fn owner(&self, family: &str, host: &str) -> Result<Owner> {
        ownership::owner(self.site, self.settings, host, self.vars(family))
    }

    /// The preset behind `name`, which may be the project file's own name for one.
    fn preset(&self, name: &str) -> Option<&'a Preset> {
        let entry = self.project.services.iter().find(|service| service.name == name);
        self.presets.find(entry.and_then(|entry| entry.preset.as_deref()).unwrap_or(name))
    }

    /// Whether the user runs this family's server themselves, which is then noted.
    fn is_external(&mut self, family: &str) -> bool {
        let of_family =
            |name: &&String| self.preset(name).is_some_and(|preset| preset.family == family);
        let name = self.external.iter().find(of_family);
        if let Some(name) = name {
            self.note(format!("{name} is external in the override file, so it is left alone."));
        }
        name.is_some()
    }

    /// Ends a choice with nothing changed, and says why.
    fn leave(&mut self, what: &str, reason: &str) -> Result<()> {
        let advice =
            if what == DATABASE { " `db set` moves the app to one of Berth's." } else { "" };
        self.note(format!("The {what} settings are left as they are: {reason}.{advice}"));
        Ok(())
    }

    fn note(&mut self, note: String) {
        self.plan.notes.push(note);
    }

    fn unsupported(&self, name: &str) -> Error {
        let env = &self.settings.env;
        let presets = env.services.keys().flat_map(|family| self.presets.of_family(family));
        let names =
            presets.filter(|preset| preset.is_database()).map(|preset| preset.name.as_str());
        let names: Vec<_> = names.chain(env.sqlite.as_ref().map(|_| SQLITE)).collect();
        Error::invalid(format!("this app cannot use {name}")).fix(match names.as_slice() {
            [] => format!("Remove the database from {}.", self.project.source),
            names => format!("Choose one of these with `db set`: {}.", names.join(", ")),
        })
    }

    fn no_engine(&self, preset: &Preset) -> Error {
        let instead = match self.settings.env.sqlite {
            Some(_) => "use SQLite with `db set sqlite`",
            None => "name a server of your own with `env set`",
        };
        Error::unavailable(format!(
            "the app needs {}, and no container engine is installed to run it",
            preset.name
        ))
        .fix(format!("Install Podman or Docker, or {instead}."))
    }
}
