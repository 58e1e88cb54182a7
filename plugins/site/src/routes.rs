//! What the edge does with a site's requests.

use berth_common::Site;
use berth_common::site::SiteType;
use berth_sdk::edge::{Files, Handler, Notice, Route, Scripts};

use crate::server;

/// PHP source in all its spellings, and the copies that editors and people leave beside it.
const SOURCE: &[&str] = &[
    "*.php*",
    "*.pht*",
    "*.phar*",
    "*.inc",
    "*.inc[.~#_-]*",
    "*.ctp",
    "*.module",
    "*.install",
    "*.theme",
    "*.engine",
    "*.profile",
    "*.bak",
    "*.old",
    "*.orig",
    "*.save",
    "*.swp",
    "*~",
];

/// What a PHP app keeps to itself, even where its document root is the whole project.
const PRIVATE: &[&str] = &["auth.json", "*.log", "*.sqlite*"];

pub fn of(site: &Site) -> Vec<Route> {
    let handler = if site.stopped { stopped(site) } else { Handler::Files(files(site)) };
    site.domains.iter().map(|host| Route { host: host.clone(), handler: handler.clone() }).collect()
}

fn stopped(site: &Site) -> Handler {
    let text = format!("{0} is stopped. Start it with: berth site start --site {0}\n", site.name);
    Handler::Notice(Notice { status: 503, text })
}

fn files(site: &Site) -> Files {
    let owned = |names: &[&str]| names.iter().map(|&name| name.into()).collect();
    let files = Files {
        root: site.public_dir.clone(),
        linked: site.launch.linked_dirs.clone(),
        indexes: owned(&["index.html", "index.htm"]),
        fallback: None,
        hidden: owned(SOURCE),
        scripts: None,
    };
    match site.kind {
        SiteType::Static => files,
        SiteType::Php => Files {
            indexes: [owned(&["index.php"]), files.indexes].concat(),
            fallback: Some("index.php".into()),
            hidden: [files.hidden, owned(PRIVATE)].concat(),
            scripts: Some(Scripts {
                socket: server::socket(site),
                extension: ".php".into(),
                parameters: Vec::new(),
                timeout_ms: site.launch.request_timeout.saturating_mul(1000),
                wake: Some("wake".into()),
            }),
            ..files
        },
    }
}
