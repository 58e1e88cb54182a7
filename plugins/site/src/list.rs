//! `site list`, which assistants call all the time: it asks no engine and decodes no text.

use berth_sdk::{Result, action, projects};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

/// What a page's entries may add up to, so that it fits in a result.
const PAGE_BYTES: usize = 22_000;

#[derive(Serialize, Deserialize)]
struct Entry<'a> {
    #[serde(borrow)]
    name: &'a RawValue,
    url: &'a RawValue,
    framework: &'a RawValue,
    runtime: &'a RawValue,
    php_version: &'a RawValue,
    node_version: &'a RawValue,
    stopped: &'a RawValue,
    path: &'a RawValue,
}

#[derive(Serialize)]
pub struct Page {
    sites: Vec<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    more: Option<String>,
}

/// The linked sites.
#[action(read)]
pub fn list(
    /// How many sites to skip.
    offset: Option<usize>,
) -> Result<Page> {
    let projects = projects::all()?;
    page(projects.iter().map(|project| project.attributes.as_str()), offset.unwrap_or(0))
}

fn page<'a>(all: impl ExactSizeIterator<Item = &'a str>, offset: usize) -> Result<Page> {
    let total = all.len();
    let (mut sites, mut bytes) = (Vec::new(), 0);
    for attributes in all.skip(offset) {
        let entry = serde_json::value::to_raw_value(&serde_json::from_str::<Entry>(attributes)?)?;
        bytes += entry.get().len();
        if bytes > PAGE_BYTES {
            break;
        }
        sites.push(entry);
    }
    let next = offset + sites.len();
    let more = (next < total).then(|| format!("{} more; repeat with offset {next}", total - next));
    Ok(Page { sites, more })
}

#[cfg(test)]
mod tests {
    use berth_sdk::json;

    use super::*;

    #[test]
    fn a_long_list_comes_in_pages() {
        let site = json!({
            "name": "a", "url": "http://a.localhost", "framework": null, "runtime": "fpm",
            "php_version": "8.4", "node_version": null, "stopped": false, "path": "/a \"b\"",
        })
        .to_string();
        let all = [site.as_str(); 200];

        let first = page(all.into_iter(), 0).unwrap();
        assert_eq!(first.sites[0].get(), site);
        let next = first.sites.len();
        assert_eq!(first.more.unwrap(), format!("{} more; repeat with offset {next}", 200 - next));
        let second = page(all.into_iter(), next).unwrap();
        assert_eq!((second.sites.len(), second.more), (200 - next, None));
    }
}
