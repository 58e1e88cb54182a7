//! Chooses a PHP version that the project, its locked packages and its framework all allow.

use berth_common::definition::Definition;
use berth_common::json_file;
use berth_common::project_file::ProjectFile;
use berth_common::site::Runtime;
use berth_sdk::{Error, Result, Value};
use serde::Deserialize;

use super::Hint;
use super::constraint::{Constraint, Series};

/// Debian's own versions come first: their images need no other source of packages.
pub const PREFERRED: [&str; 8] = ["8.4", "8.2", "8.3", "8.5", "8.1", "8.0", "7.4", OLDEST];
/// The first version that knows all the settings of FPM's pool.
const OLDEST: &str = "7.3";

/// A PHP that a runtime has or can get.
#[derive(Debug, PartialEq)]
pub struct Offer {
    /// Such as `8.2`.
    pub version: String,
    release: Series,
    /// Its program, where that is not plain `php`.
    pub program: Option<String>,
}

impl Offer {
    /// `release` is a series such as `8.2`, or as exact as `8.2.29`.
    pub fn new(release: &str, program: Option<String>) -> Option<Self> {
        let release = Series::parse(release)?;
        Some(Self { version: release.minor()?, release, program })
    }
}

/// All that a project says about its PHP version.
pub struct Needs {
    pin: Option<Hint>,
    limits: Vec<(Hint, Constraint)>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Lock {
    packages: Vec<Package>,
    packages_dev: Option<Vec<Package>>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    #[serde(default)]
    require: Value,
}

impl Needs {
    pub fn read(file: &ProjectFile, composer: &Value, definition: &Definition) -> Result<Self> {
        let pin = Hint::pinned(file.source, file.php_version.as_deref(), &[".php-version"])?;
        let lock: Lock = json_file::read("composer.lock")?.unwrap_or_default();
        let required =
            |source: &str, require: &Value| Some(Hint::new(source, require["php"].as_str()?));
        let bound = |operator, version: &Option<String>| {
            Some(Hint::new(&definition.label, format!("{operator}{}", version.as_ref()?)))
        };
        let locked = lock.packages.iter().chain(lock.packages_dev.iter().flatten());
        let limits = [required("composer.json", &composer["require"])]
            .into_iter()
            .chain(locked.map(|package| required(&package.name, &package.require)))
            .chain([bound(">=", &definition.php.min), bound("<=", &definition.php.max)]);
        Self::new(pin, limits.flatten())
    }

    fn new(pin: Option<Hint>, limits: impl IntoIterator<Item = Hint>) -> Result<Self> {
        let unreadable = |hint: &Hint, example: &str| {
            Error::invalid(format!("the PHP version {hint} cannot be read"))
                .fix(format!("Write it like `{example}`."))
        };
        let pin = pin.map(|hint| match Offer::new(&hint.text, None) {
            Some(offer) if Some(&offer.release) < Series::parse(OLDEST).as_ref() => {
                Err(Error::invalid(format!("PHP {hint} is older than Berth can serve"))
                    .fix(format!("Pin {OLDEST} or later.")))
            }
            Some(offer) => Ok(Hint { text: offer.version, ..hint }),
            None => Err(unreadable(&hint, "8.4")),
        });
        let limits = limits.into_iter().map(|hint| match Constraint::parse(&hint.text) {
            Some(constraint) => Ok((hint, constraint)),
            None => Err(unreadable(&hint, "^8.2")),
        });
        Ok(Self { pin: pin.transpose()?, limits: limits.collect::<Result<_>>()? })
    }

    pub fn pinned(&self) -> Option<&str> {
        self.pin.as_ref().map(|pin| pin.text.as_str())
    }

    /// The versions that an image can be built for.
    pub fn images(&self) -> Vec<Offer> {
        self.pinned()
            .into_iter()
            .chain(PREFERRED)
            .filter_map(|version| Offer::new(version, None))
            .collect()
    }

    /// The pinned version; else the one from `before`, while it fits; else the first that fits.
    pub fn choose(
        &self,
        runtime: Runtime,
        mut offers: Vec<Offer>,
        before: Option<&str>,
        notes: &mut Vec<String>,
    ) -> Result<Offer> {
        let wanted = self.pinned().or(before);
        offers.sort_by_key(|offer| Some(offer.version.as_str()) != wanted);
        let found = offers.iter().position(|offer| match self.pinned() {
            Some(pinned) => offer.version == pinned,
            None => self.objection(offer).is_none(),
        });
        let Some(index) = found else { return Err(self.nothing_fits(runtime, &offers)) };
        let offer = offers.swap_remove(index);
        if let Some((pin, limit)) = self.pin.as_ref().zip(self.objection(&offer)) {
            notes.push(format!("PHP is pinned to {pin}, which does not fit {limit}."));
        }
        if let Some(before) = before.filter(|&before| before != offer.version) {
            notes.push(format!("PHP changed from {before} to {}.", offer.version));
        }
        Ok(offer)
    }

    fn objection(&self, offer: &Offer) -> Option<&Hint> {
        self.limits.iter().find(|(_, limit)| !limit.allows(&offer.release)).map(|(hint, _)| hint)
    }

    fn nothing_fits(&self, runtime: Runtime, offers: &[Offer]) -> Error {
        let mut reasons: Vec<String> = (offers.iter())
            .filter_map(|offer| self.pin.as_ref().or(self.objection(offer)))
            .map(Hint::to_string)
            .collect();
        reasons.sort();
        reasons.dedup();
        let reasons = reasons.join(" and ");
        match runtime {
            Runtime::Fpm => Error::invalid(format!("no PHP version fits {reasons}"))
                .fix("Loosen those constraints, or pin `php_version` in .berth.yaml."),
            Runtime::Native => {
                let versions: Vec<&str> =
                    offers.iter().map(|offer| offer.version.as_str()).collect();
                let versions = versions.join(", ");
                Error::unavailable(format!(
                    "this machine's PHP ({versions}) does not fit {reasons}"
                ))
                .fix("Install a version that does, or use the `fpm` runtime with Docker or Podman.")
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn needs(pin: Option<&str>, limits: &[&str]) -> Needs {
        let limits = limits.iter().map(|&text| Hint::new("a/b", text));
        Needs::new(pin.map(|text| Hint::new(".php-version", text)), limits).unwrap()
    }

    fn choose(needs: &Needs, before: Option<&str>) -> Result<(String, Vec<String>)> {
        let mut notes = Vec::new();
        let offer = needs.choose(Runtime::Fpm, needs.images(), before, &mut notes)?;
        Ok((offer.version, notes))
    }

    #[test]
    fn all_constraints_count() {
        for (limits, version) in [
            (&[][..], "8.4"),
            (&["^7.2|8.0.*"], "8.0"),
            (&[">=8.1 <8.3"], "8.2"),
            (&["^8.1", ">=8.5"], "8.5"),
        ] {
            assert_eq!(choose(&needs(None, limits), None).unwrap(), (version.into(), Vec::new()));
        }
        let error = choose(&needs(None, &["<8.3", "^8.4"]), None).unwrap_err();
        assert_eq!(error.message, "no PHP version fits <8.3 (a/b) and ^8.4 (a/b)");
    }

    #[test]
    fn a_version_never_changes_silently() {
        let (version, notes) = choose(&needs(Some("8.1.3"), &["^8.4"]), None).unwrap();
        assert_eq!(version, "8.1");
        assert_eq!(notes, ["PHP is pinned to 8.1 (.php-version), which does not fit ^8.4 (a/b)."]);

        assert_eq!(choose(&needs(None, &["^8.1"]), Some("8.2")).unwrap().0, "8.2");
        let (_, notes) = choose(&needs(None, &["^8.4"]), Some("8.2")).unwrap();
        assert_eq!(notes, ["PHP changed from 8.2 to 8.4."]);
    }

    #[test]
    fn a_pin_must_be_a_version_that_can_be_served() {
        for (text, is_good) in [("7.3", true), ("7.10", true), ("7.2.34", false), ("8", false)] {
            assert_eq!(Needs::new(Some(Hint::new("", text)), []).is_ok(), is_good, "{text}");
        }
    }

    #[test]
    fn the_machines_php_must_fit() {
        let offers = vec![Offer::new("8.2.29", None).unwrap()];
        let error = needs(Some("8.3"), &[]).choose(Runtime::Native, offers, None, &mut Vec::new());
        let message = error.unwrap_err().message;
        assert_eq!(message, "this machine's PHP (8.2) does not fit 8.3 (.php-version)");
    }
}
