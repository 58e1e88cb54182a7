//! A result's text form: what an MCP client shows, and what the CLI prints.

mod limit;

use console::{measure_text_width, style};
use serde_json::{Map, Value};

pub use self::limit::fit;

/// A longer cell runs over, so that it does not widen every other row.
const WIDEST_COLUMN: usize = 60;

/// Renders scalars as `key: value`, lists of objects as tables, and long text as a block.
pub struct Renderer {
    /// For a person: columns line up, and labels are styled where the terminal allows it.
    terminal: bool,
    text: String,
}

impl Renderer {
    /// As few characters as will stay readable.
    pub fn compact(result: &Value) -> String {
        Self { terminal: false, text: String::new() }.render(result)
    }

    pub fn for_terminal(result: &Value) -> String {
        Self { terminal: true, text: String::new() }.render(result)
    }

    fn render(mut self, result: &Value) -> String {
        match result {
            Value::Object(members) if members.is_empty() => return "done".into(),
            Value::Object(members) => self.object(members, 0),
            other => self.cell(other),
        }
        self.text.truncate(self.text.trim_end().len());
        self.text
    }

    fn object(&mut self, members: &Map<String, Value>, indent: usize) {
        let grid = members
            .get("columns")
            .and_then(Value::as_array)
            .zip(members.get("rows").and_then(Value::as_array));
        let grid = grid.filter(|(_, rows)| rows.iter().all(Value::is_array));
        for (key, value) in members {
            match (key.as_str(), grid) {
                ("columns", Some((columns, rows))) if !columns.is_empty() => {
                    let header: Vec<_> =
                        columns.iter().map(|column| column.as_str().unwrap_or_default()).collect();
                    let rows = rows
                        .iter()
                        .filter_map(Value::as_array)
                        .map(|row| row.iter().map(Some).collect());
                    self.table(&header, rows.collect(), indent);
                }
                ("columns" | "rows", Some(_)) => {}
                _ => self.member(key, value, indent),
            }
        }
    }

    fn member(&mut self, key: &str, value: &Value, indent: usize) {
        self.pad(indent);
        self.label(&format!("{key}:"));
        match value {
            Value::String(text) if text.contains('\n') => {
                self.text.push('\n');
                for line in text.lines() {
                    self.pad(indent + 2);
                    self.plain(line);
                    self.text.push('\n');
                }
            }
            Value::Object(members) if !members.is_empty() => {
                self.text.push('\n');
                self.object(members, indent + 2);
            }
            Value::Array(items) if !items.is_empty() && items.iter().all(Value::is_object) => {
                self.text.push('\n');
                self.records(
                    &items.iter().filter_map(Value::as_object).collect::<Vec<_>>(),
                    indent + 2,
                );
            }
            _ => {
                self.text.push(' ');
                self.cell(value);
                self.text.push('\n');
            }
        }
    }

    fn records(&mut self, records: &[&Map<String, Value>], indent: usize) {
        let is_flat = |value: &Value| match value {
            Value::String(text) => !text.contains('\n'),
            Value::Array(items) => items.iter().all(|item| !item.is_object()),
            other => !other.is_object(),
        };
        if !records.iter().flat_map(|record| record.values()).all(is_flat) {
            for record in records {
                self.object(record, indent);
                self.text.push('\n');
            }
            self.text.pop();
            return;
        }
        let mut header = Vec::new();
        for key in records.iter().flat_map(|record| record.keys()) {
            if !header.contains(&key.as_str()) {
                header.push(key.as_str());
            }
        }
        let rows = records.iter().map(|record| header.iter().map(|key| record.get(*key)).collect());
        self.table(&header, rows.collect(), indent);
    }

    fn table(&mut self, header: &[&str], rows: Vec<Vec<Option<&Value>>>, indent: usize) {
        let mut widths = vec![0; header.len()];
        if self.terminal {
            for (column, width) in widths.iter_mut().enumerate() {
                let cells = rows.iter().filter_map(|row| *row.get(column)?).map(|cell| {
                    let mut scratch = Self { terminal: true, text: String::new() };
                    scratch.cell(cell);
                    measure_text_width(&scratch.text)
                });
                let cells = cells.filter(|width| *width <= WIDEST_COLUMN);
                *width = cells.fold(measure_text_width(header[column]), usize::max);
            }
        }
        self.row(header, &widths, indent, |this, name| this.label(name));
        for row in &rows {
            self.row(row, &widths, indent, |this, cell| {
                cell.iter().for_each(|cell| this.cell(cell))
            });
        }
    }

    fn row<T>(
        &mut self,
        cells: &[T],
        widths: &[usize],
        indent: usize,
        write: impl Fn(&mut Self, &T),
    ) {
        self.pad(indent);
        for (column, (cell, width)) in cells.iter().zip(widths).enumerate() {
            let start = self.text.len();
            write(self, cell);
            match (column + 1 == cells.len(), self.terminal) {
                (true, _) => {}
                (false, true) => {
                    self.pad(2 + width.saturating_sub(measure_text_width(&self.text[start..])))
                }
                (false, false) => self.text.push_str(" | "),
            }
        }
        self.text.push('\n');
    }

    fn cell(&mut self, value: &Value) {
        match value {
            Value::String(text) => self.plain(text),
            Value::Null => self.text.push_str("null"),
            Value::Array(items) if items.is_empty() => self.text.push_str("none"),
            Value::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    self.text.push_str(if index == 0 { "" } else { ", " });
                    if item.is_array() { self.plain(&item.to_string()) } else { self.cell(item) }
                }
            }
            other => self.plain(&other.to_string()),
        }
    }

    fn label(&mut self, text: &str) {
        let start = self.text.len();
        self.plain(text);
        if self.terminal {
            let label = self.text.split_off(start);
            self.text += &style(label).cyan().to_string();
        }
    }

    /// Text from a log or a database must not drive the terminal.
    fn plain(&mut self, text: &str) {
        if text.bytes().all(|byte| (b' '..=b'~').contains(&byte)) {
            return self.text.push_str(text);
        }
        for character in text.chars() {
            if character.is_control() && character != '\t' {
                self.text.extend(character.escape_debug());
            } else {
                self.text.push(character);
            }
        }
    }

    fn pad(&mut self, width: usize) {
        self.text.extend(std::iter::repeat_n(' ', width));
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn lists_of_objects_are_tables() {
        let result = json!({ "sites": [{ "name": "shop", "tags": ["a", "b"] }, { "name": "日本", "up": true }], "count": 2 });
        assert_eq!(
            Renderer::compact(&result),
            "sites:\n  name | tags | up\n  shop | a, b | \n  日本 |  | true\ncount: 2"
        );
        let text = Renderer::for_terminal(&result);
        assert_eq!(
            console::strip_ansi_codes(&text),
            "sites:\n  name  tags  up\n  shop  a, b  \n  日本        true\ncount: 2"
        );
    }

    #[test]
    fn columns_and_rows_are_one_table() {
        let result = json!({ "columns": ["id", "body"], "rows": [[1, "a\nb"], [2, null]] });
        assert_eq!(Renderer::compact(&result), "id | body\n1 | a\\nb\n2 | null");
    }

    #[test]
    fn escape_codes_are_shown_as_text() {
        assert_eq!(
            Renderer::compact(&json!({ "log": "a\n\u{1b}[2Jb" })),
            "log:\n  a\n  \\u{1b}[2Jb"
        );
    }
}
