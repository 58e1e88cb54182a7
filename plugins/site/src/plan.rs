//! Decides what site a folder is, from arguments, its project file, its last link and its files.

use berth_common::definition::Definition;
use berth_common::project_file::ProjectFile;
use berth_common::site::{Launch, Runtime, SiteType};
use berth_common::{Site, json_file, names};
use berth_sdk::{
    Error, ErrorKind, Place, Project, Result, Value, container, context, edge, fs, projects,
};

use crate::server::native;
use crate::versions::{node, php};

const SUFFIX: &str = ".localhost";
const REQUEST_TIMEOUT: u32 = 60;
/// Where a static site's pages may be. A build's output comes before its sources.
const STATIC_ROOTS: [&str; 5] = ["dist", "build", "out", "_site", "public"];

/// The arguments of `link`.
pub struct Wishes {
    pub name: Option<String>,
    pub runtime: Option<Runtime>,
    pub kind: Option<SiteType>,
}

pub struct Plan {
    pub site: Site,
    /// What was skipped, changed or found not to fit.
    pub notes: Vec<String>,
}

impl Plan {
    pub fn new(project: &Project, previous: Option<&Site>, wishes: Wishes) -> Result<Self> {
        let file = ProjectFile::read()?;
        let mut notes = Vec::new();
        let (name, domains) = identity(project, wishes.name, &file, &mut notes)?;

        let chosen_before = previous.filter(|site| site.launch.type_was_chosen);
        let chosen = wishes.kind.or(file.kind).or(chosen_before.map(|site| site.kind));
        let definition = match chosen {
            Some(SiteType::Static) => None,
            Some(SiteType::Php) => {
                Some(Definition::current_noting(&mut notes)?.unwrap_or_default())
            }
            None => Definition::current_noting(&mut notes)?,
        };
        let mut site = Site {
            name,
            path: project.root.clone(),
            url: url(&domains[0], edge::port()?),
            domains,
            kind: SiteType::Static,
            runtime: None,
            framework: None,
            php_version: None,
            node_version: node::version(&file, &mut notes)?,
            public_dir: public_dir(&file, definition.as_ref())?,
            stopped: previous.is_some_and(|site| site.stopped),
            launch: Launch {
                type_was_chosen: wishes.kind.is_some() || chosen_before.is_some(),
                ..Launch::default()
            },
        };
        let Some(definition) = definition else { return Ok(Self { site, notes }) };

        let asked =
            wishes.runtime.map_or_else(|| runtime_in(&file), |runtime| Ok(Some(runtime)))?;
        let runtime = runtime(project, asked.or(previous.and_then(|site| site.runtime)))?;
        let composer: Value = json_file::read("composer.json")?.unwrap_or_default();
        let needs = php::Needs::read(&file, &composer, &definition)?;
        let offers = match runtime {
            Runtime::Fpm => needs.images(),
            Runtime::Native => native::installed(needs.pinned())?,
        };
        let before = previous.and_then(|site| site.php_version.as_deref());
        let php = needs.choose(runtime, offers, before, &mut notes)?;

        site.kind = SiteType::Php;
        site.runtime = Some(runtime);
        site.framework = Some(definition.name).filter(|name| !name.is_empty());
        site.php_version = Some(php.version);
        site.launch = Launch {
            console: definition.console,
            php_program: php.program,
            linked_dirs: definition.linked_dirs,
            request_timeout: file
                .request_timeout
                .filter(|&seconds| seconds > 0)
                .unwrap_or(REQUEST_TIMEOUT),
            ..site.launch
        };
        if runtime == Runtime::Fpm {
            for folder in outside_repositories(&project.root, &composer) {
                match fs::exists(Place::Host(folder.clone()))? {
                    true => site.launch.outside_dirs.push(folder),
                    false => notes.push(format!("The path repository {folder} does not exist.")),
                }
            }
        }
        Ok(Self { site, notes })
    }
}

/// The site's name, and its domains, of which there is at least one.
fn identity(
    project: &Project,
    wish: Option<String>,
    file: &ProjectFile,
    notes: &mut Vec<String>,
) -> Result<(String, Vec<String>)> {
    let folder = project.root.rsplit('/').next().unwrap_or_default();
    let text = wish.as_deref().or(project.name.as_deref()).unwrap_or(folder);
    let name = names::site(text).ok_or_else(|| {
        Error::invalid(format!("`{text}` has no Latin letter or digit to make a host name from"))
            .fix("Give the site a `name`.")
    })?;
    if let Some(old) = project.name.as_ref().filter(|&old| *old != name) {
        notes.push(format!("Renamed from {old}. Run `site up` to give the app its new URL."));
    }

    let projects = projects::all()?;
    let holder = |key: &String| {
        let mut others = projects.iter().filter(|other| other.root != project.root);
        others.find(|other| other.name.as_ref() == Some(key) || other.aliases.contains(key))
    };
    let own = format!("{name}{SUFFIX}");
    if let Some(other) = holder(&name).or(holder(&own)) {
        return Err(Error::conflict(format!(
            "the name {name} belongs to the site in {}",
            other.root
        ))
        .fix("Give this one another `name`, or `site unlink` that one."));
    }
    let mut domains = Vec::new();
    for text in file.domains.iter().chain([&own]) {
        let domain = domain(text).ok_or_else(|| {
            Error::invalid(format!("`{text}` in {} is not a host name", file.source))
                .fix("List names such as `shop` or `admin.shop` under `domains`.")
        })?;
        match holder(&domain) {
            Some(other) => notes.push(format!("Skipped {domain}: it serves {}.", other.root)),
            None if domains.contains(&domain) => {}
            None => domains.push(domain),
        }
    }
    Ok((name, domains))
}

fn domain(text: &str) -> Option<String> {
    let bare = text.strip_suffix(SUFFIX).or(text.strip_suffix(".test")).unwrap_or(text);
    let labels: Option<Vec<String>> = bare.split('.').map(names::site).collect();
    Some(labels?.join(".") + SUFFIX)
}

fn url(domain: &str, port: u16) -> String {
    match port {
        80 => format!("http://{domain}"),
        _ => format!("http://{domain}:{port}"),
    }
}

fn public_dir(file: &ProjectFile, definition: Option<&Definition>) -> Result<String> {
    if let Some(folder) = &file.public_dir {
        let inside = !folder.starts_with('/') && folder.split('/').all(|part| part != "..");
        if !inside {
            return Err(Error::invalid(format!("`public_dir: {folder}` is outside the project"))
                .fix(format!(
                    "In {}, name a folder relative to the project's root.",
                    file.source
                )));
        }
        return Ok(or_root(&normalize(folder)[1..]));
    }
    if let Some(definition) = definition {
        return Ok(or_root(&definition.public_dir));
    }
    for folder in STATIC_ROOTS {
        if !fs::glob(".", &format!("{folder}/index.htm*"))?.is_empty() {
            return Ok(folder.into());
        }
    }
    Ok(".".into())
}

fn or_root(folder: &str) -> String {
    if folder.is_empty() { "." } else { folder }.into()
}

fn runtime_in(file: &ProjectFile) -> Result<Option<Runtime>> {
    let parse = |name: &str| {
        serde_json::from_value(name.into()).map_err(|_| {
            Error::invalid(format!("Berth has no runtime `{name}`, which {} asks for", file.source))
                .fix("Set `runtime` to `fpm` or `native`, there or as an argument.")
        })
    };
    file.runtime.as_deref().map(parse).transpose()
}

fn runtime(project: &Project, asked: Option<Runtime>) -> Result<Runtime> {
    match (asked, container::engine()) {
        (_, Err(error))
            if asked != Some(Runtime::Native) || error.kind != ErrorKind::Unavailable =>
        {
            Err(error)
        }
        (Some(Runtime::Fpm), Ok(None)) => {
            Err(Error::unavailable("the fpm runtime needs Docker or Podman, and neither was found")
                .fix("Install one, or use this machine's PHP with `runtime: native`."))
        }
        (_, Ok(None)) => Ok(Runtime::Native),
        (Some(Runtime::Native), _) => {
            let root = &project.root;
            let question = format!(
                "Run {root} with this machine's own PHP rather than in a container? \
                 Its code could then do anything that you can."
            );
            context::consent("native", root, &question).map(|()| Runtime::Native)
        }
        _ => Ok(Runtime::Fpm),
    }
}

/// The folders of Composer's path repositories that the project's own mount does not show.
fn outside_repositories(root: &str, composer: &Value) -> Vec<String> {
    let listed = &composer["repositories"];
    let named = listed.as_object().into_iter().flat_map(|table| table.values());
    let mut folders: Vec<String> = (listed.as_array().into_iter().flatten().chain(named))
        .filter(|repository| repository["type"] == "path")
        .filter_map(|repository| repository["url"].as_str())
        .map(|url| {
            let base = if url.starts_with('/') { "" } else { root };
            let fixed = url.split('/').take_while(|part| !part.contains(['*', '?', '[', '{']));
            normalize(&fixed.fold(base.to_owned(), |path, part| path + "/" + part))
        })
        .filter(|folder| !format!("{folder}/").starts_with(&format!("{root}/")))
        .collect();
    folders.sort();
    folders.dedup();
    folders
}

/// `path` from `/`, without `.`, `..` or empty parts.
fn normalize(path: &str) -> String {
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            name => parts.push(name),
        }
    }
    format!("/{}", parts.join("/"))
}

#[cfg(test)]
mod tests {
    use berth_sdk::json;

    use super::*;

    #[test]
    fn domains_get_the_suffix_once() {
        for text in ["Admin.My_Shop", "admin.my-shop.test", "admin.my-shop.localhost"] {
            assert_eq!(domain(text).unwrap(), "admin.my-shop.localhost");
        }
        assert_eq!(domain("*.shop"), None);
        assert_eq!(url("a.localhost", 80), "http://a.localhost");
    }

    #[test]
    fn only_path_repositories_outside_the_project_are_mounted() {
        let path = |url: &str| json!({ "type": "path", "url": url });
        let listed = json!({ "repositories": [
            path("packages/*"), path("../shop/lib"), path("../shop-kit/"), path("/opt/php/*/src"),
            { "type": "vcs", "url": "../other" }, { "packagist.org": false },
        ]});
        assert_eq!(outside_repositories("/code/shop", &listed), ["/code/shop-kit", "/opt/php"]);
        let named = json!({ "repositories": { "kit": path("./../kit") } });
        assert_eq!(outside_repositories("/code/shop", &named), ["/code/kit"]);
    }
}
