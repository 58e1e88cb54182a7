//! Time stamps, rewritten in ISO 8601. A stamp keeps its own zone, and gains none.

const MONTHS: [&str; 12] =
    ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
/// The length of `2030-01-02T10:00:00`.
const LOCAL_LENGTH: usize = 19;

/// The stamp at the start of `text`, and what follows it.
pub fn split(text: &str) -> Option<(String, &str)> {
    iso(text).or_else(|| php(text))
}

/// Whether a stamp that [`split`] gave says which zone it is in.
pub fn has_zone(stamp: &str) -> bool {
    stamp.get(LOCAL_LENGTH..).is_some_and(|rest| rest.contains(['+', '-', 'Z', '[']))
}

/// `2030-01-02 10:00:00`, perhaps with a `T`, a fraction and an offset.
fn iso(text: &str) -> Option<(String, &str)> {
    let (local, rest) = take(text, "9999-99-99?99:99:99")?;
    let is_suffix = |character: char| character.is_ascii_digit() || ".:+-Z".contains(character);
    let suffix = &rest[..rest.find(|character| !is_suffix(character)).unwrap_or(rest.len())];
    let suffix = suffix.trim_end_matches([':', '.', '-']);
    Some((format!("{}T{}{suffix}", &local[..10], &local[11..]), &rest[suffix.len()..]))
}

/// `02-Jan-2030 10:00:00 UTC`. FPM leaves out the zone.
fn php(text: &str) -> Option<(String, &str)> {
    let (local, rest) = take(text, "99-???-9999 99:99:99")?;
    let month = MONTHS.iter().position(|name| *name == &local[3..6])? + 1;
    let (zone, rest) = rest.split_at(rest.find(']')?);
    let zone = match zone.strip_prefix(' ') {
        Some("UTC") => "+00:00".into(),
        Some(name) => format!("[{name}]"),
        None => zone.into(),
    };
    Some((format!("{}-{month:02}-{}T{}{zone}", &local[7..11], &local[..2], &local[12..]), rest))
}

/// Splits off the start of `text` if it has `shape`, where `9` is a digit and `?` is any ASCII.
fn take<'a>(text: &'a str, shape: &str) -> Option<(&'a str, &'a str)> {
    let fits = text.bytes().zip(shape.bytes()).all(|(byte, wanted)| match wanted {
        b'9' => byte.is_ascii_digit(),
        b'?' => byte.is_ascii(),
        _ => byte == wanted,
    });
    text.split_at_checked(shape.len()).filter(|_| fits)
}
