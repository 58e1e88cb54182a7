//! The PHP image: Debian and packaged PHP, built once for each version.

use berth_common::names;
use berth_sdk::{Result, container, context};

const CONTAINERFILE: &str = include_str!("../../image/Containerfile");

/// The image for a version such as `8.4`, built now if it is not here.
pub fn ensure(version: &str) -> Result<String> {
    let tag = format!("localhost/berth-site/php:{version}-{}", names::digest(CONTAINERFILE));
    if !container::has_image(&tag)? {
        context::lock(&format!("image:{tag}"))?;
        // Another site may have built it while this one waited.
        if !container::has_image(&tag)? {
            build(&tag, version)?;
        }
    }
    Ok(tag)
}

fn build(tag: &str, version: &str) -> Result<()> {
    let (suite, origin, packages) = match version {
        "8.4" => ("trixie", "debian", "Debian's packages"),
        "8.2" => ("bookworm", "debian", "Debian's packages"),
        _ => ("trixie", "sury", "the packages of Debian and deb.sury.org"),
    };
    container::pull(&format!("docker.io/library/debian:{suite}-slim"))?;
    context::confirm(&format!(
        "Build the PHP {version} image from {packages}. It downloads about 70 MB, once."
    ))?;
    context::progress(&format!("Building the PHP {version} image"));
    let arguments = [("SUITE", suite), ("PHP", version), ("ORIGIN", origin)]
        .map(|(name, value)| (name.into(), value.into()));
    container::build(tag, CONTAINERFILE, &[], &arguments)
        .map_err(|error| error.context(format_args!("building the PHP {version} image")))
}
