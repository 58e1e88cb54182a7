//! Values between JSON and SQL.

use berth_sdk::db::Value as Sql;
use berth_sdk::{Value, json};

/// A parameter. A list or an object goes as its JSON text.
pub fn parameter(value: Value) -> Sql {
    match value {
        Value::Null => Sql::Null,
        Value::Bool(boolean) => Sql::Boolean(boolean),
        Value::String(text) => Sql::Text(text),
        Value::Number(number) => match (number.as_i64(), number.as_f64()) {
            (Some(integer), _) => Sql::Integer(integer),
            (None, Some(real)) if number.is_f64() => Sql::Real(real),
            _ => Sql::Text(number.to_string()),
        },
        Value::Array(_) | Value::Object(_) => Sql::Text(value.to_string()),
    }
}

/// Whether [`show`] gives only the start of `cell`.
pub fn is_cut(cell: &Sql, longest: usize) -> bool {
    match cell {
        Sql::Text(text) => text.len() > longest,
        Sql::Bytes(bytes) => bytes.len() > longest / 2,
        _ => false,
    }
}

/// A cell, with at most `longest` bytes of its text. Bytes are in hexadecimal, and a number that
/// JSON would change is a string.
pub fn show(cell: &Sql, longest: usize) -> Value {
    let (start, length) = match cell {
        Sql::Text(text) if is_cut(cell, longest) => {
            (Sql::from(&text[..text.floor_char_boundary(longest)]), text.len())
        }
        Sql::Bytes(bytes) if is_cut(cell, longest) => {
            (Sql::Bytes(bytes[..longest / 2].into()), bytes.len())
        }
        _ => return json!(cell),
    };
    format!("{}… [{length} bytes]", json!(start).as_str().unwrap_or_default()).into()
}

#[cfg(test)]
mod tests {

    use super::*;

    #[test]
    fn no_number_is_changed() {
        for (cell, shown) in [
            (Sql::Integer(9_007_199_254_740_991), json!(9_007_199_254_740_991_i64)),
            (Sql::Integer(9_007_199_254_740_993), json!("9007199254740993")),
            (Sql::Integer(i64::MIN), json!("-9223372036854775808")),
            (Sql::Real(f64::NAN), json!("NaN")),
        ] {
            assert_eq!(show(&cell, 4), shown);
        }
        let unsigned = parameter(json!(u64::MAX));
        assert!(matches!(unsigned, Sql::Text(text) if text == "18446744073709551615"));
    }

    #[test]
    fn a_cut_says_so_and_falls_between_characters() {
        assert_eq!(show(&"aéé".into(), 4), "aé… [5 bytes]");
        assert_eq!(show(&"aéé".into(), 5), "aéé");
        assert_eq!(show(&Sql::Bytes(vec![0, 255, 27]), 4), "0x00ff… [3 bytes]");
        assert_eq!(show(&Sql::Bytes(vec![0, 255]), 4), "0x00ff");
    }
}
