//! What the built-in plugins share: the records that they pass between them, and the files that
//! more than one of them reads.

pub mod connection;
pub mod contribution;
pub mod definition;
pub mod json_file;
pub mod names;
pub mod project_file;
pub mod site;
pub mod sql;

pub use site::Site;
