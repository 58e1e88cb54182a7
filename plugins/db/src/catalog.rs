//! The queries that describe a database, in each engine's dialect.

mod mysql;
mod postgres;
mod sqlite;

pub use mysql::MYSQL;
pub use postgres::POSTGRES;
pub use sqlite::SQLITE;

/// In the last three queries, `{tables}` stands for a list of placeholders, one for each table's
/// name, and each row is a table's name and a line about it.
pub struct Catalog {
    pub engine: &'static str,
    /// The placeholder for the parameter at a position, counted from 1.
    pub placeholder: fn(usize) -> String,
    /// The name and size of each database that the account may use.
    pub databases: &'static str,
    /// The tables and views in order, starting with their `name` and `type`.
    pub tables: &'static str,
    pub columns: &'static str,
    pub indexes: &'static str,
    pub foreign_keys: &'static str,
}
