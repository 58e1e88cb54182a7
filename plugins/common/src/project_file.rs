//! The project file: `.berth.yaml`, or Lerd's `.lerd.yaml` where there is none.

mod edit;

use std::collections::BTreeMap;
use std::fmt;

use berth_sdk::{Error, Result, fs};
use serde::de::{self, DeserializeOwned, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

/// The file that Berth writes.
pub const NAME: &str = ".berth.yaml";
const LERD_NAME: &str = ".lerd.yaml";

/// A project's settings. Every key is optional, and unknown ones are left for other versions of
/// Berth, and for Lerd.
#[derive(Debug, Default, Clone, PartialEq, Deserialize)]
#[serde(default)]
pub struct ProjectFile {
    /// The file that these came from, for messages.
    #[serde(skip)]
    pub source: &'static str,
    /// Names without the suffix; the first is the primary one.
    #[serde(deserialize_with = "or_empty")]
    pub domains: Vec<String>,
    #[serde(rename = "type")]
    pub kind: Option<crate::site::SiteType>,
    /// Text, because Lerd's files may name a runtime that Berth does not have.
    pub runtime: Option<String>,
    pub php_version: Option<String>,
    pub node_version: Option<String>,
    pub framework: Option<String>,
    pub framework_version: Option<String>,
    pub public_dir: Option<String>,
    /// In seconds; 0 stands for the default.
    pub request_timeout: Option<u32>,
    pub app_url: Option<String>,
    #[serde(deserialize_with = "or_empty")]
    pub services: Vec<Service>,
    #[serde(deserialize_with = "or_empty")]
    pub db: Db,
    /// Keys of the env file, and templates for their values.
    #[serde(deserialize_with = "or_empty")]
    pub env_overrides: BTreeMap<String, String>,
}

/// The database that the project asks for.
#[derive(Debug, Default, Clone, PartialEq, Deserialize)]
#[serde(default)]
pub struct Db {
    /// A service's name, or `sqlite`.
    pub service: Option<String>,
    pub database: Option<String>,
}

/// An entry of `services`: `redis`, or `legacy: { preset: mysql, version: 5.7 }`.
#[derive(Debug, Default, Clone, PartialEq)]
pub struct Service {
    pub name: String,
    pub preset: Option<String>,
    pub version: Option<String>,
}

impl ProjectFile {
    /// The settings of the call's project, which are all absent if it has no project file.
    pub fn read() -> Result<Self> {
        let (source, text) = load()?;
        Self::parse(source, &text)
    }

    /// The settings in `text`, which came from the file `source`.
    pub fn parse(source: &'static str, text: &str) -> Result<Self> {
        Ok(Self { source, ..decode(source, text)? })
    }
}

/// Sets a key such as `db.service` in `.berth.yaml`, and leaves every other byte alone. A project
/// that has only a `.lerd.yaml` gets a copy of it to hold the change.
pub fn set(key: &str, value: &str) -> Result<()> {
    let (source, text) = load()?;
    let edited = edit::set(source, &text, key, value)?;
    if edited == text { Ok(()) } else { fs::write(NAME, edited) }
}

fn load() -> Result<(&'static str, String)> {
    for name in [NAME, LERD_NAME] {
        if let Some(text) = fs::read_text(name)? {
            return Ok((name, text));
        }
    }
    Ok((NAME, String::new()))
}

fn decode<T: DeserializeOwned + Default>(source: &str, text: &str) -> Result<T> {
    let decoded: Option<T> = serde_saphyr::from_str(text).map_err(|error| {
        let cause =
            error.without_snippet().render_with_formatter(&serde_saphyr::UserMessageFormatter);
        let place = match error.location() {
            Some(location) => format!("line {} of {source}", location.line()),
            None => source.to_owned(),
        };
        Error::invalid(format!("{source} is malformed: {cause}"))
            .fix(format!("Correct {place}. It is YAML: `key: value` lines, indented with spaces."))
    })?;
    Ok(decoded.unwrap_or_default())
}

/// A key with nothing after it is null in YAML, and means an empty list or table here.
fn or_empty<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    deserializer: D,
) -> Result<T, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}

// An untagged enum would read the version `8.10` as a number first, and lose its zero.
impl<'de> Deserialize<'de> for Service {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ServiceVisitor)
    }
}

struct ServiceVisitor;

impl<'de> Visitor<'de> for ServiceVisitor {
    type Value = Service;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a service's name, or one name with its settings")
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<Service, E> {
        Ok(Service { name: name.into(), ..Service::default() })
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Service, A::Error> {
        #[derive(Default, Deserialize)]
        struct Settings {
            preset: Option<String>,
            version: Option<String>,
        }
        let entry = map.next_entry::<String, Option<Settings>>()?;
        let (Some((name, settings)), None) = (entry, map.next_key::<de::IgnoredAny>()?) else {
            return Err(de::Error::custom("each entry of `services` names exactly one service"));
        };
        let Settings { preset, version } = settings.unwrap_or_default();
        Ok(Service { name, preset, version })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAMPLE: &str = "\
# From Lerd.
domains: [shop, admin.shop]
php_version: 8.10
node_version: 22
secured: true
custom_workers:
  mail: { command: php mail.php }
services:
  - redis
  - legacy: { preset: mysql, version: 5.70 }
db:
  service: legacy
env_overrides:
  APP_DEBUG: true
";

    #[test]
    fn versions_stay_text_and_unknown_keys_are_ignored() {
        let file = ProjectFile::parse(NAME, SAMPLE).unwrap();
        assert_eq!(file.domains, ["shop", "admin.shop"]);
        assert_eq!(file.php_version.as_deref(), Some("8.10"));
        assert_eq!(file.node_version.as_deref(), Some("22"));
        assert_eq!(file.services[0].name, "redis");
        assert_eq!(file.services[1].version.as_deref(), Some("5.70"));
        assert_eq!(file.db.service.as_deref(), Some("legacy"));
        assert_eq!(file.env_overrides["APP_DEBUG"], "true");

        let windows = format!("\u{feff}{}", SAMPLE.replace('\n', "\r\n"));
        assert_eq!(ProjectFile::parse(NAME, &windows).unwrap(), file);
    }

    #[test]
    fn empty_files_and_keys_mean_nothing_is_set() {
        let nothing = ProjectFile { source: NAME, ..ProjectFile::default() };
        for text in ["", "# Soon.\n", "---\n", "domains:\nservices:\ndb:\nphp_version:\n"] {
            assert_eq!(ProjectFile::parse(NAME, text).unwrap(), nothing, "{text:?}");
        }
    }

    #[test]
    fn a_malformed_file_is_named_with_its_line() {
        for second in ["domains: {shop: 1}", "a: b: c", "request_timeout: soon", "runtime: fpm"] {
            let text = format!("runtime: native\n{second}\n");
            let error = ProjectFile::parse(LERD_NAME, &text).unwrap_err();
            assert!(error.message.starts_with(".lerd.yaml is malformed: "), "{error}");
            assert!(error.message.contains("line 2"), "{error}");
            assert!(error.fix.unwrap().contains("line 2 of .lerd.yaml"));
        }
    }
}
