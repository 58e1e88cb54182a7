//! The manual for plugins' authors, from `guide/`.

use berth_sdk::{Error, Result, Value, action, json};

const TOPICS: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/topics.rs"));
const START: &str = "start";

/// How to write a plugin. Read this first.
#[action(read)]
pub fn guide(
    /// One of the topics that the guide lists.
    #[positional]
    topic: Option<String>,
) -> Result<Value> {
    let topic = topic.as_deref().unwrap_or(START);
    let (_, text) =
        TOPICS.iter().find(|(name, _)| name.eq_ignore_ascii_case(topic)).ok_or_else(|| {
            let names: Vec<_> = TOPICS.iter().map(|(name, _)| *name).collect();
            Error::not_found(format!("the guide has no topic `{topic}`"))
                .fix(format!("Use one of: {}.", names.join(", ")))
        })?;
    Ok(json!({ "guide": text }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_page_is_short_and_leads_to_every_topic() {
        let start = guide(None).unwrap().to_string();
        assert!(start.len() <= 10_000, "{} bytes", start.len());
        for (name, _) in TOPICS.iter().filter(|(name, _)| *name != START) {
            assert!(start.contains(&format!("`{name}`")), "{name}");
            // Berth cuts a longer result.
            assert!(guide(Some((*name).into())).unwrap().to_string().len() < 22_000, "{name}");
        }
    }

    #[test]
    fn every_capability_has_a_topic_with_its_contract() {
        let world = include_str!("../../../wit/world.wit").lines();
        let imports =
            world.filter_map(|line| line.trim().strip_prefix("import ")?.strip_suffix(';'));
        let checked = imports.inspect(|name| {
            let page = guide(Some((*name).into())).unwrap().to_string();
            assert!(page.contains(&format!("interface {name} {{")), "{name}");
        });
        assert!(checked.count() > 10);
    }
}
