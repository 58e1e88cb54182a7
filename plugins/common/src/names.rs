//! Host, database and account names made from what users call their folders.

/// The longest site name. A DNS label holds 63 bytes, and containers put a prefix before it.
pub const LONGEST_SITE: usize = 48;
/// MySQL's accounts take 32 bytes, the least of any engine's limits.
const LONGEST_ACCOUNT: usize = 32;

/// A site's name, which is also a DNS label: `My_Shop` gives `my-shop`. Nothing if `text` has no
/// Latin letter or digit.
pub fn site(text: &str) -> Option<String> {
    let lower: String = text.to_lowercase().chars().filter_map(unaccented).collect();
    let words: Vec<&str> = lower
        .split(|letter: char| !letter.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    (!words.is_empty()).then(|| shorten(&words.join("-"), LONGEST_SITE, '-'))
}

/// The database of the site called `site`: `my-shop` gives `my_shop`. It leaves room for a suffix
/// such as `_testing`, and no two sites share one.
pub fn database(site: &str) -> String {
    site.replace('-', "_")
}

/// The account of the site called `site` on a shared server.
pub fn account(site: &str) -> String {
    shorten(&database(site), LONGEST_ACCOUNT, '_')
}

/// The ASCII `name` if it fits in `limit` bytes, else its start and a digest of all of it.
pub fn shorten(name: &str, limit: usize, separator: char) -> String {
    if name.len() <= limit {
        return name.into();
    }
    let digest = digest(name);
    let start: String = name.chars().take(limit.saturating_sub(digest.len() + 1)).collect();
    format!("{}{separator}{digest}", start.trim_end_matches(separator))
}

/// Eight hexadecimal digits that tell texts apart, and never change between versions: FNV-1a.
/// Not for secrets.
pub fn digest(text: &str) -> String {
    let hash = text
        .bytes()
        .fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
    format!("{hash:08x}")
}

/// macOS hands out `é` as `e` and a combining accent; both spellings must give one name.
fn unaccented(letter: char) -> Option<char> {
    Some(match letter {
        '\u{300}'..='\u{36f}' => return None,
        'à'..='å' => 'a',
        'ç' => 'c',
        'è'..='ë' => 'e',
        'ì'..='ï' => 'i',
        'ñ' => 'n',
        'ò'..='ö' | 'ø' => 'o',
        'ù'..='ü' => 'u',
        'ý' | 'ÿ' => 'y',
        other => other,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folders_become_labels_and_database_names() {
        for (folder, name) in [
            ("My_Shop", "my-shop"),
            ("Client Work", "client-work"),
            ("--a;  b.com'", "a-b-com"),
            ("Cafés", "cafes"),
            ("Cafe\u{301}s", "cafes"),
        ] {
            assert_eq!(site(folder).as_deref(), Some(name));
        }
        assert_eq!(site("店"), None);
        assert_eq!(database("my-shop"), "my_shop");
    }

    #[test]
    fn long_names_fit_and_stay_apart() {
        let [one, two] = ["1", "2"].map(|end| site(&("long-".repeat(20) + end)).unwrap());
        assert!(one.len() <= LONGEST_SITE && account(&one).len() <= LONGEST_ACCOUNT);
        assert_ne!(account(&one), account(&two));
        assert_eq!(site(&one), Some(one));
    }

    #[test]
    fn the_digest_is_fnv_1a() {
        assert_eq!(digest("foobar"), "bf9cf968");
    }
}
