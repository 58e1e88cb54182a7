//! Turns `guide/` and `templates/` into Rust tables.
//!
//! So that nothing is written twice, a line of the guide may stand for a file of the repository:
//! `{{include PATH}}` for its text, `{{signatures PATH}}` for its public items without their bodies,
//! and `{{types PATH}}` for its public structs and enums.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

use syn::{ImplItem, Item, Visibility};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let mut topics = Vec::new();
    for file in files(Path::new("guide"))? {
        let name = file.file_stem().ok_or("a topic has no name")?.to_string_lossy().into_owned();
        topics.push((name, expand(&read(&file)?)?));
    }
    let mut templates = Vec::new();
    for file in files(Path::new("templates"))? {
        templates.push((file.strip_prefix("templates")?.to_owned(), read(&file)?));
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("topics.rs"), format!("&{topics:?}"))?;
    Ok(fs::write(out.join("templates.rs"), format!("&{templates:?}"))?)
}

/// The files under `folder`, without the caches that linters and interpreters leave there.
fn files(folder: &Path) -> Result<Vec<PathBuf>> {
    println!("cargo::rerun-if-changed={}", folder.display());
    let mut found = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        match entry.file_name().to_string_lossy() {
            name if name.starts_with('.') || name == "__pycache__" => {}
            _ if entry.file_type()?.is_dir() => found.extend(files(&entry.path())?),
            _ => found.push(entry.path()),
        }
    }
    found.sort();
    Ok(found)
}

fn read(file: &Path) -> Result<String> {
    println!("cargo::rerun-if-changed={}", file.display());
    Ok(fs::read_to_string(file).map_err(|error| format!("{}: {error}", file.display()))?)
}

fn expand(page: &str) -> Result<String> {
    let source = |path| read(&Path::new("../..").join(path));
    let mut expanded = String::new();
    for line in page.lines() {
        let directive = line.strip_prefix("{{").and_then(|rest| rest.strip_suffix("}}"));
        let text = match directive.and_then(|directive| directive.split_once(' ')) {
            Some(("include", path)) => source(path)?,
            Some(("signatures", path)) => outline(&source(path)?, |_| true)?,
            Some(("types", path)) => {
                outline(&source(path)?, |item| matches!(item, Item::Struct(_) | Item::Enum(_)))?
            }
            _ => line.into(),
        };
        expanded += text.trim_end();
        expanded.push('\n');
    }
    Ok(expanded)
}

fn outline(source: &str, wanted: fn(&Item) -> bool) -> Result<String> {
    let is_public = |visibility: &Visibility| matches!(visibility, Visibility::Public(_));
    let mut file = syn::parse_file(source)?;
    file.attrs.clear();
    file.items.retain(wanted);
    file.items.retain_mut(|item| match item {
        Item::Fn(function) => {
            function.block.stmts.clear();
            is_public(&function.vis)
        }
        Item::Impl(block) => {
            block.items.retain_mut(|item| {
                let ImplItem::Fn(function) = item else { return true };
                function.block.stmts.clear();
                is_public(&function.vis)
            });
            true
        }
        Item::Const(constant) => is_public(&constant.vis),
        Item::Enum(choices) => is_public(&choices.vis),
        Item::Struct(structure) => is_public(&structure.vis),
        Item::Use(import) => is_public(&import.vis),
        _ => false,
    });
    let text = prettyplease::unparse(&file).replace(" {}\n", ";\n");
    let lines = text.split_inclusive('\n').filter(|line| !line.starts_with("#[derive("));
    Ok(lines.collect::<String>().replace("crate::bindings::berth::plugin::", "wit::"))
}
