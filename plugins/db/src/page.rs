//! Fits rows into a result.

use berth_sdk::db::Rows;
use berth_sdk::{Value, json};

use crate::cell;

/// The bytes of JSON that a result's data may take, well under the host's limit for a result.
pub const BUDGET: usize = 16_000;
/// Once cells are this short, more rows are not worth cutting them further.
const READABLE_CELL: usize = 250;
const MOST_COLUMNS: usize = 250;

/// The first of `items` that together take at most `budget` bytes.
pub fn fit(items: impl IntoIterator<Item = Value>, budget: usize) -> Vec<Value> {
    let mut used = 0;
    let fits = |item: &Value| {
        used += size(item) + 1;
        used <= budget
    };
    items.into_iter().take_while(fits).collect()
}

pub fn size(value: &Value) -> usize {
    value.to_string().len()
}

/// As much of a statement's rows as fits, with `notes` on whatever does not.
pub fn rows(answer: &Rows) -> Value {
    let names = answer.columns.iter().take(MOST_COLUMNS);
    let names = names.map(|name| cell::show(&name.as_str().into(), READABLE_CELL));
    let columns = Value::from(fit(names, BUDGET / 3));
    let (width, room) = (columns.as_array().map_or(0, Vec::len), BUDGET - size(&columns));

    let mut longest = BUDGET;
    let rows = loop {
        let rows = answer.rows.iter().map(|row| {
            row.iter().take(width).map(|cell| cell::show(cell, longest)).collect::<Value>()
        });
        let rows = fit(rows, room);
        let is_short_enough = longest <= READABLE_CELL && !rows.is_empty();
        if rows.len() == answer.rows.len() || is_short_enough || longest == 0 {
            break rows;
        }
        longest /= 2;
    };

    let mut notes = Vec::new();
    let more_rows = answer.truncated || rows.len() < answer.rows.len();
    if more_rows {
        let way = if rows.len() < answer.rows.len() { "select less" } else { "raise `limit`" };
        notes.push(format!(
            "Only the first {} rows are shown: {way}, or page with LIMIT and OFFSET.",
            rows.len()
        ));
    }
    if width < answer.columns.len() {
        let all = answer.columns.len();
        notes.push(format!("Only {width} of {all} columns are shown: name the ones you need."));
    }
    let mut shown = answer.rows.iter().take(rows.len()).flat_map(|row| row.iter().take(width));
    if shown.any(|cell| cell::is_cut(cell, longest)) {
        notes.push(format!(
            "Cells ending in `… [N bytes]` were cut at {longest} bytes: select one alone, or \
             parts of it with SUBSTR."
        ));
    }
    let mut result = json!({ "columns": columns, "rows": rows });
    if !notes.is_empty() {
        result["truncated"] = true.into();
        result["notes"] = notes.into();
    }
    result
}

#[cfg(test)]
mod tests {
    use berth_sdk::db::Value as Sql;

    use super::*;

    fn table(width: usize, height: usize, mut cell: impl FnMut() -> Sql) -> Rows {
        Rows {
            columns: (0..width).map(|column| format!("column_{column}")).collect(),
            rows: (0..height).map(|_| (0..width).map(|_| cell()).collect()).collect(),
            truncated: false,
            affected: 0,
        }
    }

    #[test]
    fn what_fits_is_left_whole() {
        let text = "x".repeat(10_000);
        let result = rows(&table(1, 1, || text.as_str().into()));
        assert_eq!(result, json!({ "columns": ["column_0"], "rows": [[text]] }));
    }

    #[test]
    fn any_table_fits_shows_a_row_and_admits_what_is_missing() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..60 {
            let width = random.choice([1, 3, 40, 1600]).unwrap();
            let height = if width > 40 { 2 } else { random.usize(1..40) };
            let longest = random.choice([5, 300, 20_000]).unwrap();
            let answer = table(width, height, || match random.u8(..4) {
                0 => Sql::Bytes(vec![0xff; random.usize(..longest)]),
                1 => Sql::Text("\u{1}".repeat(random.usize(..longest))),
                2 => Sql::Text("é".repeat(random.usize(..longest))),
                _ => Sql::Integer(random.i64(..)),
            });
            let result = rows(&answer);
            assert!(size(&result) < BUDGET + 500);
            let shown = result["rows"].as_array().unwrap();
            let is_whole = shown.len() == height
                && shown[0].as_array().unwrap().len() == width
                && !result["rows"].to_string().contains('…');
            assert_eq!(result["notes"].is_null(), is_whole);
        }
    }
}
