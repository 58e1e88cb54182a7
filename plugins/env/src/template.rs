//! `{{name}}` templates, as definitions and project files write them.

use berth_sdk::{Error, Result};

use crate::url;

/// Replaces each `{{name}}` with what `lookup` gives. Values are not searched for more of them.
pub fn render(mut text: &str, lookup: impl Fn(&str) -> Result<Option<String>>) -> Result<String> {
    let mut rendered = String::new();
    while let Some((before, rest)) = text.split_once("{{")
        && let Some((inside, after)) = rest.split_once("}}")
    {
        let encoded = inside.trim().strip_suffix("|url");
        let value = lookup(encoded.unwrap_or(inside).trim())?.ok_or_else(|| {
            Error::invalid(format!("`{{{{{inside}}}}}` stands for nothing"))
                .fix("Use {{site}}, {{domain}}, {{scheme}}, {{url}} or {{path}}.")
        })?;
        rendered.push_str(before);
        rendered.push_str(&if encoded.is_some() { url::encode(&value) } else { value });
        text = after;
    }
    Ok(rendered + text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_stay_text_and_unknown_names_are_refused() {
        let lookup = |name: &str| Ok((name == "password").then(|| "{{a}}@/".to_owned()));
        let rendered = render("{{ password }} {{password|url}} {{", lookup).unwrap();
        assert_eq!(rendered, "{{a}}@/ %7B%7Ba%7D%7D%40%2F {{");
        assert!(render("{{other}}", lookup).unwrap_err().message.contains("{{other}}"));
    }
}
