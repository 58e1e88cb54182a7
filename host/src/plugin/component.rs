//! Makes sure that a file is a component for this contract, before any of it is compiled.

use wasmparser::{Encoding, Parser, Payload};

use crate::error::{ErrorKind, Result};

const GUEST: &str = "berth:plugin/guest@";
/// The versions of `wit/` that this host implements. Within one, things are only ever added.
const SUPPORTED: &str = "0.1.";

/// Checks a component, or wraps a core module that was built with the SDK in one.
pub fn accept(wasm: Vec<u8>) -> Result<Vec<u8>> {
    let outline = outline(&wasm).map_err(|error| {
        ErrorKind::Invalid
            .because(format_args!(
                "plugin.wasm is cut off, or is not WebAssembly: {}",
                error.message()
            ))
            .fix("Build it again with `berth plugin build`.")
    })?;
    if outline.is_component {
        return check_version(&outline.exports).map(|()| wasm);
    }
    check_version(&outline.exports)
        .map_err(|error| error.during("plugin.wasm is a core module"))?;
    let wrap = || wit_component::ComponentEncoder::default().module(&wasm)?.encode();
    wrap().map_err(|error| {
        ErrorKind::Invalid
            .because(format_args!("plugin.wasm cannot be made a component: {error:#}"))
    })
}

fn check_version(exports: &[String]) -> Result<()> {
    match exports.iter().find_map(|export| export.strip_prefix(GUEST)?.split('#').next()) {
        Some(version) if version.starts_with(SUPPORTED) => Ok(()),
        Some(version) => Err(ErrorKind::Invalid
            .because(format_args!("it was built for version {version} of Berth's contract, and this Berth has {SUPPORTED}x"))
            .fix("Build it again with this Berth's `berth plugin build`, or upgrade Berth.")),
        None => Err(ErrorKind::Invalid
            .because("it is not a Berth plugin: it does not export `berth:plugin/guest`")
            .fix("Start from `plugin new`, which uses Berth's SDK.")),
    }
}

struct Outline {
    is_component: bool,
    /// Of the outermost module or component.
    exports: Vec<String>,
}

fn outline(wasm: &[u8]) -> wasmparser::Result<Outline> {
    let mut outline = Outline { is_component: false, exports: Vec::new() };
    let mut depth = 0;
    for payload in Parser::new(0).parse_all(wasm) {
        match payload? {
            Payload::Version { encoding, .. } => {
                depth += 1;
                outline.is_component |= encoding == Encoding::Component;
            }
            Payload::End(_) => depth -= 1,
            Payload::ExportSection(exports) if depth == 1 => {
                for export in exports {
                    outline.exports.push(export?.name.into());
                }
            }
            Payload::ComponentExportSection(exports) if depth == 1 => {
                for export in exports {
                    outline.exports.push(export?.name.name.into());
                }
            }
            _ => {}
        }
    }
    Ok(outline)
}
