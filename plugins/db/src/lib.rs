//! The `db` tool: the SQL database that an app's own settings name.

mod catalog;
mod cell;
mod page;
mod query;
mod schema;
mod setup;
mod target;

berth_sdk::plugin!(
    query::query,
    schema::tables,
    schema::schema,
    schema::list,
    setup::set,
    setup::create,
);
