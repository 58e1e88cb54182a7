//! `site up`: from a folder to a URL that answers.

use berth_common::Site;
use berth_common::site::{Runtime, SiteType};
use berth_sdk::http::Request;
use berth_sdk::{Error, Project, Result, Value, action, context, json, tools};
use serde::Serialize;

use crate::plan::{Plan, Wishes};
use crate::{link, report, server, with_notes};

const REDIRECTS: usize = 5;

/// Take a folder to a working URL: link, start, install, env, database, set-up. Safe to repeat.
#[action(write)]
pub fn up(
    project: &Project,
    /// Default: the folder's name.
    name: Option<String>,
    /// Default: fpm (a container) if Docker or Podman is installed.
    runtime: Option<Runtime>,
    /// Default: detected.
    r#type: Option<SiteType>,
    /// sqlite, or a service such as mariadb. Default: what the app uses.
    database: Option<String>,
) -> Result<Value> {
    let Plan { site, notes } = link::apply(project, Wishes { name, runtime, kind: r#type })?;
    if site.kind == SiteType::Static && database.is_some() {
        return Err(Error::invalid(format!(
            "{} is a static site, so it has no database",
            site.name
        ))
        .fix("Leave out `database`, or give `type: php`."));
    }
    let mut run = Run { site: Site { stopped: false, ..site }, notes, steps: Vec::new() };
    run.steps.push(Step { step: "site link".into(), result: "done".into() });

    // As a call of its own, so that its lock on the server is free again when the page is fetched.
    run.call("site", "start", json!({}))?;
    let mut settings = Value::Null;
    if run.site.kind == SiteType::Php {
        run.call("exec", "install", json!({}))?;
        settings = match database {
            Some(database) => run.call("db", "set", json!({ "database": database }))?,
            None => run.call("env", "setup", json!({}))?,
        };
        run.call("framework", "setup", json!({}))?;
    }
    let status = fetch(&run.site);
    if let Ok(status @ 400..) = status {
        let root = &run.site.public_dir;
        run.notes.push(format!("The front page gives {status}. The document root is `{root}`."));
    }
    run.record("fetch the page".into(), status.map(|status| format!("HTTP {status}")))?;

    let mut report = report(&run.site, &run.notes)?;
    if let Some(database) = settings.get("database") {
        report["database"] = database.clone();
    }
    report["steps"] = json!(run.steps);
    Ok(report)
}

#[derive(Serialize)]
struct Step {
    step: String,
    result: String,
}

struct Run {
    site: Site,
    notes: Vec<String>,
    steps: Vec<Step>,
}

impl Run {
    fn call(&mut self, tool: &str, action: &str, arguments: Value) -> Result<Value> {
        let step = format!("{tool} {action}");
        context::advance(
            self.steps.len() as u32,
            if self.site.kind == SiteType::Php { 6 } else { 3 },
        );
        context::progress(&step);
        let mut answer = Value::Null;
        let outcome = tools::call(tool, action, arguments).map(|result| {
            answer = result;
            let notes = answer["notes"].as_array().into_iter().flatten();
            self.notes.extend(notes.filter_map(Value::as_str).map(String::from));
            answer["summary"].as_str().unwrap_or("done").into()
        });
        self.record(step, outcome).map(|()| answer)
    }

    /// A failure keeps its kind, fix and details, and gains the steps so far.
    fn record(&mut self, step: String, outcome: Result<String>) -> Result<()> {
        let result = outcome.as_deref().unwrap_or("failed").into();
        self.steps.push(Step { step: step.clone(), result });
        let Err(error) = outcome else { return Ok(()) };

        let mut details: Value = serde_json::from_str(error.details.as_deref().unwrap_or("{}"))?;
        if let Some(inner) =
            details.as_object_mut().and_then(|details| details.shift_remove("steps"))
        {
            details["failed_step"] = inner;
        }
        details["steps"] = json!(self.steps);
        let details = with_notes(details, &self.notes);
        Err(error.context(format_args!("`up` stopped at `{step}`")).details(&details))
    }
}

/// The status of the front page, after the redirects that stay on the site.
fn fetch(site: &Site) -> Result<u16> {
    let mut url = format!("{}/", site.url);
    for _ in 0..=REDIRECTS {
        let timeout_ms = site.launch.request_timeout.max(30).saturating_mul(1000);
        let response = Request { timeout_ms, ..Request::get(&url) }.send()?;
        let next = response.header("location").and_then(|location| on_site(&site.url, location));
        match (response.status, next) {
            (300..400, Some(next)) => url = next,
            (status @ 500.., _) => {
                return Err(Error::failed(format!("{url} answers with HTTP {status}"))
                    .fix("Find the cause with `logs fetch`, correct it, and repeat `site up`.")
                    .details(&json!({ "output": server::output(site, 20)? })));
            }
            (status, _) => return Ok(status),
        }
    }
    Err(Error::failed(format!("the front page keeps redirecting, last to {url}"))
        .fix("Check the URL in the app's settings, then repeat `site up`."))
}

fn on_site(origin: &str, location: &str) -> Option<String> {
    let path = location.strip_prefix(origin).unwrap_or(location);
    (path.starts_with('/') && !path.starts_with("//")).then(|| format!("{origin}{path}"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_redirects_within_the_site_are_followed() {
        let follow = |location| super::on_site("http://a.localhost:80", location);
        for location in ["/login", "http://a.localhost:80/login"] {
            assert_eq!(follow(location).unwrap(), "http://a.localhost:80/login");
        }
        for location in ["//b.example/", "https://b.example/", "http://a.localhost:8080/"] {
            assert_eq!(follow(location), None);
        }
    }
}
