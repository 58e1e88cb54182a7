//! A working plugin to start from, from `templates/`.

use berth_sdk::projects::NewFolder;
use berth_sdk::{Error, Result, Value, action, data, fs, json, plugins};

/// Paths that start with a language's folder, or with `any/`.
const TEMPLATES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/templates.rs"));
/// What the templates call the plugin.
const PLACEHOLDER: &str = "my_plugin";
const LONGEST_NAME: usize = 40;

#[data]
#[derive(Clone, Copy)]
pub enum Language {
    Rust,
    Python,
    Javascript,
}

/// What differs between languages.
struct Kit {
    /// Its folder of templates, and its topic in the guide.
    name: &'static str,
    source: &'static str,
    test: &'static str,
}

impl Language {
    fn kit(self) -> Kit {
        let (name, source, test) = match self {
            Self::Rust => ("rust", "src/lib.rs", "cargo test"),
            Self::Python => ("python", "plugin.py", "python3 -m unittest"),
            Self::Javascript => ("javascript", "plugin.js", "node --test"),
        };
        Kit { name, source, test }
    }
}

/// Scaffold a working plugin.
///
/// A folder that is empty or missing gets it itself, and any other gets it in a new subfolder.
/// Nothing is overwritten.
#[action(write)]
pub fn new(
    parent: &NewFolder,
    /// The plugin's name.
    #[positional]
    name: String,
    /// Default: rust.
    language: Option<Language>,
) -> Result<Value> {
    let (plugin, kit) = (identifier(&name)?, language.unwrap_or(Language::Rust).kit());
    if plugins::all()?.iter().any(|known| known.built_in && known.name == plugin) {
        return Err(Error::conflict(format!("`{plugin}` is one of Berth's own tools"))
            .fix("Choose another name."));
    }
    let folder = if is_vacant(".")? { "." } else { &name };
    let path = if folder == "." { parent.0.root.clone() } else { fs::locate(folder)? };
    if !is_vacant(folder)? {
        return Err(Error::conflict(format!("{path} exists already"))
            .fix("Choose another `name` or `path`. If it is the plugin, use `plugin install`."));
    }

    let files = files(&kit, &plugin);
    for (file, text) in &files {
        fs::write(&format!("{folder}/{file}"), text)?;
    }
    plugins::provide_sdk(folder)?;

    let mut result = json!({
        "name": plugin,
        "path": path,
        "files": files.iter().map(|(file, _)| file.as_str()).collect::<Value>(),
    });
    for (file, text) in &files {
        if [kit.source, crate::MANIFEST].contains(&file.as_str()) {
            result[file] = text.as_str().into();
        }
    }
    let Kit { name: topic, source, test } = kit;
    result["next"] = json!(format!(
        "1. Edit {source} and plugin.toml: see `plugin guide`, and its topic `{topic}`. `{test}` \
         runs the tests.\n\
         2. `plugin install` with this `path`; with no file tools, give the new texts as `files`.\n\
         3. Call the tool `{plugin}_hello`."
    ));
    Ok(result)
}

/// The name as a manifest has it. It is checked here because it goes into paths and source code.
fn identifier(name: &str) -> Result<String> {
    let identifier = crate::normalize(name);
    let is_plain = name.len() <= LONGEST_NAME
        && name.starts_with(|first: char| first.is_ascii_lowercase())
        && identifier.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'));
    is_plain.then_some(identifier).ok_or_else(|| {
        Error::invalid(format!("{name:?} cannot be a plugin's name")).fix(format!(
            "Use at most {LONGEST_NAME} lower-case letters, digits and `_`, starting with a \
             letter. The folder goes in `path`."
        ))
    })
}

fn is_vacant(folder: &str) -> Result<bool> {
    Ok(match fs::stat(folder)? {
        None => true,
        Some(found) => found.kind == fs::Kind::Folder && fs::glob(folder, "*")?.is_empty(),
    })
}

/// Under their real names, `Cargo.toml` and `.gitignore` would act on Berth's own repository.
fn files(kit: &Kit, plugin: &str) -> Vec<(String, String)> {
    let file = |(path, text): &(&str, &str)| {
        let (_, file) = path.split_once('/').filter(|(of, _)| ["any", kit.name].contains(of))?;
        let file = if file == "gitignore" { ".gitignore" } else { file.trim_end_matches(".in") };
        Some((file.into(), text.replace(PLACEHOLDER, plugin)))
    };
    TEMPLATES.iter().filter_map(file).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_language_has_a_whole_scaffold() {
        for kit in [Language::Rust, Language::Python, Language::Javascript].map(Language::kit) {
            let files = files(&kit, "greeter");
            for wanted in [kit.source, crate::MANIFEST, "SKILL.md", ".gitignore"] {
                let count = files.iter().filter(|(file, _)| file == wanted).count();
                assert_eq!(count, 1, "{} {wanted}", kit.name);
            }
        }
    }

    #[test]
    fn a_name_is_no_path_and_no_code() {
        assert_eq!(identifier("slow-queries2").unwrap(), "slow_queries2");
        for name in ["", "../a", "a/b", "a\"b", "A", "2a", "-a", "café", &"a".repeat(41)] {
            assert!(identifier(name).is_err(), "{name}");
        }
    }
}
