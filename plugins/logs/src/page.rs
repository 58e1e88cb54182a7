//! Fits entries into one result.

use berth_sdk::json;

use crate::entries::Entry;

/// The entries' share of a 24 KB result, as JSON.
const BUDGET: usize = 20_000;
/// Below this, an entry would lose its message and not only its trace.
const SHORTEST_TEXT: usize = 512;

pub struct Page {
    pub entries: Vec<Entry>,
    /// How many of the oldest did not fit.
    pub dropped: usize,
    /// How many lack their end.
    pub shortened: usize,
}

/// Cuts the longest entries first, and drops the oldest only once all are short.
pub fn fit(mut entries: Vec<Entry>) -> Page {
    let mut length = entries.iter().map(|entry| entry.text.len()).max().unwrap_or(0);
    while length > SHORTEST_TEXT && newest_that_fit(&entries) < entries.len() {
        length = (length * 3 / 4).max(SHORTEST_TEXT);
        entries.iter_mut().for_each(|entry| entry.shorten(length));
    }
    let dropped = entries.len() - newest_that_fit(&entries);
    let entries = &entries[dropped..];
    let shortened = entries.iter().filter(|entry| entry.omitted > 0).count();
    Page { entries: entries.iter().map(marked).collect(), dropped, shortened }
}

fn newest_that_fit(entries: &[Entry]) -> usize {
    let mut total = 0;
    let fits = |entry: &&Entry| {
        total += json!(marked(entry)).to_string().len() + 1;
        total <= BUDGET
    };
    entries.iter().rev().take_while(fits).count()
}

fn marked(entry: &Entry) -> Entry {
    let mut entry = entry.clone();
    if entry.omitted > 0 {
        entry.text += &format!(" [… {} bytes left out]", entry.omitted);
    }
    entry
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_entries_fit_and_the_newest_is_kept() {
        let mut random = fastrand::Rng::with_seed(23);
        for _ in 0..30 {
            let entries: Vec<_> = (0..random.usize(1..80))
                .map(|number| {
                    let filler = random.choice(["x", "é", "\"", "\u{1}"]).unwrap();
                    Entry::plain(&format!("{number}:{}", filler.repeat(random.usize(..8000))))
                })
                .collect();
            let page = fit(entries.clone());
            assert!(json!(page.entries).to_string().len() <= BUDGET + 1);
            assert_eq!(page.dropped + page.entries.len(), entries.len());
            let newest = &page.entries.last().unwrap().text;
            assert!(newest.starts_with(&format!("{}:", entries.len() - 1)));
        }
    }

    #[test]
    fn a_long_entry_is_cut_before_a_short_one_is_dropped() {
        let page = fit(vec![Entry::plain("short"), Entry::plain(&"x".repeat(30_000))]);
        assert_eq!((page.dropped, page.shortened), (0, 1));
        assert_eq!(page.entries[0].text, "short");
        assert!(page.entries[1].text.ends_with("bytes left out]"));
    }
}
