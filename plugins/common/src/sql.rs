//! Names and values in SQL.

use berth_sdk::db::{Protocol, Value};
use berth_sdk::{Error, Result};

const TESTING: &str = "_testing";
/// With its twin's suffix, a name must fit PostgreSQL's 63 bytes, and the 64 of a MySQL grant.
const LONGEST_DATABASE: usize = 63 - TESTING.len();

/// Whether every server takes a database's name of this length. MySQL's grants escape each `_`.
pub fn fits(name: &str) -> bool {
    name.len() + name.matches('_').count() <= LONGEST_DATABASE
}

/// A new database's name and that of its twin for tests, if every server can take both.
pub fn with_testing(name: &str) -> Result<[String; 2]> {
    let plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    if plain && !name.is_empty() && fits(name) {
        return Ok([name.into(), format!("{name}{TESTING}")]);
    }
    Err(Error::invalid(format!("`{name}` cannot be a database's name")).fix(format!(
        "Use 1 to {LONGEST_DATABASE} ASCII letters, digits, `-` and `_`, which counts twice."
    )))
}

/// `name` as an identifier.
pub fn quote(protocol: Protocol, name: &str) -> String {
    let mark = match protocol {
        Protocol::Mysql => "`",
        Protocol::Postgres => "\"",
    };
    format!("{mark}{}{mark}", name.replace(mark, &mark.repeat(2)))
}

/// A cell of a server's catalogue as text. MySQL gives some of its names as bytes.
pub fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::Boolean(boolean) => boolean.to_string(),
        Value::Integer(integer) => integer.to_string(),
        Value::Real(real) => real.to_string(),
        Value::Text(text) => text.clone(),
        Value::Bytes(bytes) => String::from_utf8_lossy(bytes).into_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_names() {
        assert_eq!(with_testing("My-shop_2").unwrap(), ["My-shop_2", "My-shop_2_testing"]);
        for name in ["", "a%", "a`b", "a b", "café", &"a".repeat(56), &"a_".repeat(19)] {
            assert!(with_testing(name).is_err(), "{name}");
        }
        assert_eq!(quote(Protocol::Mysql, "a`b\""), "`a``b\"`");
        assert_eq!(quote(Protocol::Postgres, "a`b\""), "\"a`b\"\"\"");
    }
}
