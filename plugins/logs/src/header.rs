//! Tells the line that starts an entry from the lines that continue one.

use serde_json::{Map, Value};

use crate::entries::Entry;
use crate::level::Level;
use crate::stamp;

/// The entry that `line` starts, if it starts one.
pub fn parse(line: &str) -> Option<Entry> {
    json(line).or_else(|| stamped(line)).or_else(|| level_first(line)).or_else(|| unstamped(line))
}

/// Monolog's JSON, or another logger's that has a `message`.
fn json(line: &str) -> Option<Entry> {
    if !line.starts_with("{\"") {
        return None;
    }
    let Ok(record) = serde_json::from_str::<Map<String, Value>>(line) else {
        // Half written, or too long to have been read whole.
        return line.starts_with("{\"message\":").then(|| Entry::plain(line));
    };
    let text_of = |key| record.get(key).and_then(Value::as_str);
    let level = text_of("level_name").or_else(|| text_of("level")).and_then(Level::named);
    let level = level.or_else(|| Level::numbered(record.get("level")?.as_u64()?));
    let time = text_of("datetime").and_then(stamp::split).map(|(time, _)| time);
    // Without either, it may be a response body in the middle of a text entry.
    if level.is_none() && time.is_none() {
        return None;
    }
    let mut text = text_of("message")?.to_owned();
    for fields in ["context", "extra"].into_iter().filter_map(|key| record.get(key)) {
        if fields.as_object().is_some_and(|fields| !fields.is_empty()) {
            text = format!("{text} {fields}");
        }
    }
    Some(Entry { time, level, channel: text_of("channel").map(str::to_owned), text, omitted: 0 })
}

/// A line that starts with a stamp, in brackets or not.
fn stamped(line: &str) -> Option<Entry> {
    let (time, rest) = stamp::split(line.strip_prefix('[').unwrap_or(line))?;
    let rest = rest.trim_start_matches([']', ':']).trim_start();
    // Xdebug stamps each line of its traces.
    if rest == "PHP Stack trace:" || is_xdebug_frame(rest) {
        return None;
    }
    let entry = unstamped(rest).or_else(|| labelled(rest)).unwrap_or_else(|| Entry::plain(rest));
    Some(Entry { time: Some(time), ..entry })
}

fn is_xdebug_frame(text: &str) -> bool {
    let frame = text.strip_prefix("PHP ").and_then(|rest| rest.trim_start().split_once(". "));
    frame.is_some_and(|(number, _)| number.parse::<u32>().is_ok())
}

/// `channel.LEVEL: text` or `level: text`.
fn labelled(text: &str) -> Option<Entry> {
    let (label, text) = text.split_once(':').filter(|(label, _)| !label.contains(' '))?;
    let (channel, level) = match label.rsplit_once('.') {
        Some((channel, level)) => (Some(channel.to_owned()), level),
        None => (None, label),
    };
    Some(Entry { level: Some(Level::named(level)?), channel, ..Entry::plain(text.trim_start()) })
}

/// `LEVEL - stamp --> text`.
fn level_first(line: &str) -> Option<Entry> {
    let (level, rest) = line.split_once(' ')?;
    let level = Level::named(level)?;
    let (time, rest) = stamp::split(rest.strip_prefix("- ")?)?;
    let text = rest.strip_prefix(" -->")?.trim_start();
    Some(Entry { time: Some(time), level: Some(level), ..Entry::plain(text) })
}

/// What PHP writes to standard error: its own messages, and `[level] text`. FPM calls whatever it
/// passes on a notice, so its label is dropped.
fn unstamped(line: &str) -> Option<Entry> {
    if let Some(text) = line.strip_prefix("NOTICE: PHP message: ") {
        return stamped(text).or_else(|| unstamped(text)).or_else(|| Some(Entry::plain(text)));
    }
    let (level, text) = match line.strip_prefix('[').and_then(|rest| rest.split_once("] ")) {
        Some((level, text)) => (Level::named(level)?, text),
        None => (Level::of_php_message(line)?, line),
    };
    Some(Entry { level: Some(level), ..Entry::plain(text) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_format_gives_its_time_level_channel_and_text() {
        const UTC: &str = "2030-01-02T10:00:00+00:00";
        const LOCAL: &str = "2030-01-02T10:00:00";
        use Level::{Critical, Error, Info, Notice, Warning};
        for (line, time, level, channel, text) in [
            ("[2030-01-02 10:00:00] local.ERROR: a: b", LOCAL, Some(Error), "local", "a: b"),
            (
                "[2030-01-02T10:00:00.120000-05:00] app.http.INFO: hi",
                "2030-01-02T10:00:00.120000-05:00",
                Some(Info),
                "app.http",
                "hi",
            ),
            (
                r#"{"message":"m","context":{"id":1},"level":400,"channel":"c","datetime":"2030-01-02T10:00:00+00:00","extra":{}}"#,
                UTC,
                Some(Error),
                "c",
                r#"m {"id":1}"#,
            ),
            (
                "[02-Jan-2030 10:00:00 UTC] PHP Warning:  w",
                UTC,
                Some(Warning),
                "",
                "PHP Warning:  w",
            ),
            (
                "[02-Jan-2030 10:00:00 Europe/Berlin] from error_log",
                "2030-01-02T10:00:00[Europe/Berlin]",
                None,
                "",
                "from error_log",
            ),
            ("[02-Jan-2030 10:00:00] NOTICE: ready", LOCAL, Some(Notice), "", "ready"),
            (
                "NOTICE: PHP message: PHP Parse error:  p",
                "",
                Some(Error),
                "",
                "PHP Parse error:  p",
            ),
            ("NOTICE: PHP message: [critical] c", "", Some(Critical), "", "c"),
            ("2030-01-02 10:00:00 error: cake", LOCAL, Some(Error), "", "cake"),
            ("CRITICAL - 2030-01-02 10:00:00 --> c", LOCAL, Some(Critical), "", "c"),
        ] {
            let entry = parse(line).unwrap();
            assert_eq!(entry.time.as_deref().unwrap_or_default(), time, "{line}");
            assert_eq!(entry.channel.as_deref().unwrap_or_default(), channel, "{line}");
            assert_eq!((entry.level, entry.text.as_str()), (level, text), "{line}");
            assert_eq!(stamp::has_zone(time), time.len() > LOCAL.len(), "{line}");
        }
    }

    #[test]
    fn the_lines_of_a_trace_start_nothing() {
        for line in [
            "[stacktrace]",
            "[previous exception] [object] (PDOException(code: 2002): refused)",
            "#0 /app/index.php(3): main()",
            "\"}",
            r#"{"message":"Not Found"}"#,
            "[02-Jan-2030 10:00:00 UTC] PHP Stack trace:",
            "[02-Jan-2030 10:00:00 UTC] PHP   1. {main}() /app/index.php:0",
            "2030-01-02é10:00:00",
        ] {
            assert_eq!(parse(line), None, "{line}");
        }
    }
}
