//! The programs that Composer installed.

use berth_common::{Site, json_file};
use berth_sdk::{Error, Project, Result, Value, action, fs, json};

use crate::run::{self, Output};

/// The programs in vendor/bin.
#[action(read)]
pub fn vendor_bins(_project: &Project) -> Result<Value> {
    Ok(json!({ "bins": names(&Layout::read()?.bin)? }))
}

/// Run a program from vendor/bin.
#[action(write)]
pub fn vendor_run(
    site: &Site,
    /// Its name, such as phpunit.
    #[positional]
    bin: String,
    /// The command's arguments.
    #[positional]
    args: Vec<String>,
    /// Default 600.
    timeout_seconds: Option<u32>,
) -> Result<Output> {
    let folder = Layout::read()?.bin;
    let names = names(&folder)?;
    if !names.contains(&bin) {
        let fix = match names.as_slice() {
            [] => "Run `install` first.".into(),
            names => format!("Name one of: {}.", names.join(", ")),
        };
        return Err(Error::not_found(format!("{folder} has no `{bin}`")).fix(fix));
    }
    // Composer writes a PHP or a shell proxy for each. The former must get the site's PHP version.
    let script = format!("{folder}/{bin}");
    let start = fs::open(&script, 0)?.read(256)?;
    let is_php =
        String::from_utf8_lossy(&start).lines().next().is_some_and(|line| line.contains("php"));
    run::in_site(site, &[if is_php { site.php() } else { "sh" }, &script], &args, timeout_seconds)
}

/// Where Composer puts things in this project.
pub struct Layout {
    pub vendor: String,
    bin: String,
}

impl Layout {
    pub fn read() -> Result<Self> {
        let composer: Value = json_file::read("composer.json")?.unwrap_or_default();
        let setting = |name: &str| Some(composer["config"][name].as_str()?.trim_end_matches('/'));
        let vendor = setting("vendor-dir").unwrap_or("vendor");
        let bin =
            setting("bin-dir").unwrap_or("{$vendor-dir}/bin").replace("{$vendor-dir}", vendor);
        Ok(Self { vendor: vendor.into(), bin })
    }
}

fn names(folder: &str) -> Result<Vec<String>> {
    if !fs::exists(folder)? {
        return Ok(Vec::new());
    }
    let names = fs::glob(folder, "*")?.into_iter().map(|entry| entry.path);
    Ok(names.filter(|name| !name.ends_with(".bat")).collect())
}
