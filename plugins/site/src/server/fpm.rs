//! The `fpm` runtime: PHP-FPM in a container of the site's own.

use berth_common::Site;
use berth_sdk::container::{self, Mount, Scope};
use berth_sdk::{Place, Reader, Result};

use super::{SOCKET, command_line, folder, fpm_arguments, image, pool};

const POOL_INSIDE: &str = "/berth/pool.conf";
const SOCKETS_INSIDE: &str = "/berth/run";

pub fn start(site: &Site) -> Result<()> {
    let image = image::ensure(site.php_version.as_deref().unwrap_or_default())?;
    let mut spec = site.container(&site.name, &image, Scope::Project);
    spec.command = command_line(site, "php-fpm", &fpm_arguments(POOL_INSIDE));
    spec.environment.push(("BERTH_FPM_SOCKET".into(), format!("{SOCKETS_INSIDE}/{SOCKET}")));
    spec.mounts.push(Mount::read_only(pool()?, POOL_INSIDE));
    spec.mounts.push(Mount::writable(Place::Run(folder(site)), SOCKETS_INSIDE));
    spec.runner = true;
    container::ensure(&spec).map(drop)
}

pub fn output(site: &Site, lines: u32) -> Result<Option<Reader>> {
    container::inspect(&site.name)?.map(|_| container::logs(&site.name, lines)).transpose()
}
