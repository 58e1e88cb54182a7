//! The `list`, `tables` and `schema` actions.

use std::collections::BTreeMap;

use berth_common::sql;
use berth_sdk::db::{Access, Connection, Rows, Value as Sql};
use berth_sdk::{Error, Project, Result, Value, action, json};
use wildmatch::WildMatch;

use crate::target::Target;
use crate::{cell, page};

/// More tables than this never fit in a result, so no more are asked about.
const MOST_DESCRIBED: usize = 150;
const LONGEST_LINE: usize = 1000;

/// The databases that the app's account may use, with sizes.
#[action(read)]
pub fn list(_project: &Project) -> Result<Value> {
    let target = Target::current()?;
    let found = target.connect(Access::Read)?.query(target.catalog().databases, &[])?;
    let databases = page::fit(found.rows.iter().map(|row| record(&found, row)), page::BUDGET);
    let mut result = json!({ "database": target.name(), "engine": target.catalog().engine });
    if databases.len() < found.rows.len() {
        let (shown, all) = (databases.len(), found.rows.len());
        result["notes"] = json!([format!("Only {shown} of {all} are shown: use `query`.")]);
    }
    result["databases"] = databases.into();
    Ok(result)
}

/// The tables and views of the app's database.
#[action(read)]
pub fn tables(
    _project: &Project,
    /// Only this table; `*` is a wildcard.
    #[positional]
    table: Option<String>,
    /// Tables to skip, for the next page.
    offset: Option<u32>,
) -> Result<Value> {
    let listing = Listing::read(table.as_deref(), offset)?;
    let tables = listing.rest().iter().map(|row| record(&listing.found, row));
    Ok(listing.result(page::fit(tables, page::BUDGET)))
}

/// Columns, indexes and foreign keys, a page of tables at a time.
#[action(read)]
pub fn schema(
    _project: &Project,
    /// Only this table; `*` is a wildcard.
    #[positional]
    table: Option<String>,
    /// Tables to skip, for the next page.
    offset: Option<u32>,
) -> Result<Value> {
    let listing = Listing::read(table.as_deref(), offset)?;
    let catalog = listing.target.catalog();
    let wanted: Vec<_> = listing.rest().iter().take(MOST_DESCRIBED).collect();
    let names: Vec<Sql> = wanted.iter().map(|row| Sql::Text(name(row))).collect();
    let mut sections = [
        ("columns", listing.lines(catalog.columns, &names)?),
        ("indexes", listing.lines(catalog.indexes, &names)?),
        ("foreign_keys", listing.lines(catalog.foreign_keys, &names)?),
    ];
    let tables = wanted.iter().map(|row| {
        let name = name(row);
        let mut table = json!({ "name": name, "type": row.get(1).map(sql::text) });
        for (section, lines) in &mut sections {
            if let Some(lines) = lines.remove(&name) {
                add_section(&mut table, section, lines);
            }
        }
        table
    });
    Ok(listing.result(page::fit(tables, page::BUDGET)))
}

/// A line each, which reads as a block. One table must always fit in a page, or paging would never
/// get past it.
fn add_section(table: &mut Value, section: &str, lines: Vec<Value>) {
    const RESERVED: usize = 600;
    let all = lines.len();
    let mut kept = page::fit(lines, (page::BUDGET - RESERVED).saturating_sub(page::size(table)));
    if kept.len() < all {
        let more = all - kept.len();
        kept.push(format!("… and {more} more: `query` the database's own catalogue").into());
    }
    table[section] = kept.iter().filter_map(Value::as_str).collect::<Vec<_>>().join("\n").into();
}

/// The tables that a call asked for.
struct Listing {
    target: Target,
    connection: Connection,
    found: Rows,
    offset: usize,
}

impl Listing {
    fn read(pattern: Option<&str>, offset: Option<u32>) -> Result<Self> {
        let target = Target::current()?;
        let connection = target.connect(Access::Read)?;
        let mut found = connection.query(target.catalog().tables, &[])?;
        if let Some(pattern) = pattern {
            let matcher = WildMatch::new_case_insensitive(pattern);
            found.rows.retain(|row| matcher.matches(&name(row)));
            if found.rows.is_empty() {
                let cause = format!("no table in {} matches `{pattern}`", target.name());
                return Err(Error::not_found(cause).fix("`db tables` lists them all."));
            }
        }
        Ok(Self { target, connection, found, offset: offset.unwrap_or(0) as usize })
    }

    fn rest(&self) -> &[Vec<Sql>] {
        self.found.rows.get(self.offset..).unwrap_or_default()
    }

    /// What one of the catalogue's queries says about each of `tables`.
    fn lines(&self, query: &str, tables: &[Sql]) -> Result<BTreeMap<String, Vec<Value>>> {
        let mut lines = BTreeMap::<_, Vec<_>>::new();
        if tables.is_empty() {
            return Ok(lines);
        }
        let marks: Vec<_> = (1..=tables.len()).map(self.target.catalog().placeholder).collect();
        let query = query.replace("{tables}", &marks.join(", "));
        for row in self.connection.query(&query, tables)?.rows {
            let line = Sql::Text(row.get(1).map(sql::text).unwrap_or_default());
            lines.entry(name(&row)).or_default().push(cell::show(&line, LONGEST_LINE));
        }
        Ok(lines)
    }

    fn result(&self, tables: Vec<Value>) -> Value {
        let (total, next) = (self.found.rows.len(), self.offset + tables.len());
        let mut summary = format!(
            "{total} {} in {} ({}).",
            if total == 1 { "table or view" } else { "tables and views" },
            self.target.name(),
            self.target.catalog().engine
        );
        if tables.len() < total {
            summary += &format!(" {} are shown, from `offset` {}.", tables.len(), self.offset);
        }
        if next < total {
            summary +=
                &format!(" For more, pass `offset` {next}, or a name or `prefix*` as `table`.");
        }
        let mut result = json!({ "summary": summary, "total": total, "tables": tables });
        if next < total {
            result["next_offset"] = next.into();
        }
        result
    }
}

fn name(row: &[Sql]) -> String {
    row.first().map(sql::text).unwrap_or_default()
}

fn record(found: &Rows, row: &[Sql]) -> Value {
    let cells = row.iter().map(|cell| cell::show(cell, LONGEST_LINE));
    found.columns.iter().cloned().zip(cells).collect()
}
