//! Works out the expressions that settings files commonly hold, and gives up on all others.

use super::lexer::{self, Token};
use super::string;
use crate::setting::{Value, Variables};

/// Functions that take a variable's name and a default.
const READERS: [&str; 3] = ["env", "getenv_docker", "Env\\env"];
const NOT_LITERAL: &str = "is not a literal but an expression that only PHP can work out";

/// What an expression may depend on.
pub struct Scope<'a> {
    /// The absolute path of the file's folder.
    pub folder: &'a str,
    /// Each imported class's short name and its full one.
    pub imports: &'a [(&'a str, &'a str)],
    pub variables: &'a Variables,
    /// The variables that were looked for and not found.
    pub unset: Vec<String>,
}

/// The value of a string, a whole number in decimal, a boolean or null.
pub fn literal(tokens: &[Token]) -> Option<Value> {
    match tokens {
        [word] if word.is("null") => Some(Value::Null),
        [word] if word.is_any(&["true", "false"]) => Some(Value::Boolean(word.is("true"))),
        [number] if is_number(number.text) => Some(Value::Text(number.text.into())),
        [minus, number] if minus.is("-") && is_number(number.text) => {
            Some(Value::Text(format!("-{}", number.text)))
        }
        [token] => string::decode(token).map(Value::Text),
        _ => None,
    }
}

/// Whether PHP prints the number `text` just as it is written.
pub fn is_number(text: &str) -> bool {
    let whole = text.parse::<i64>().is_ok_and(|number| number.to_string() == text);
    // PHP prints 14 digits, and small fractions with an exponent.
    let fraction = text.contains('.') && text.len() <= 14 && !text.contains("0.0000");
    whole || fraction && text.parse::<f64>().is_ok_and(|number| number.to_string() == text)
}

/// The text of an array's key or a constant's name.
pub fn key(tokens: &[Token]) -> Option<String> {
    match literal(tokens)? {
        Value::Text(text) => Some(text),
        _ => None,
    }
}

impl Scope<'_> {
    pub fn evaluate(&mut self, tokens: &[Token]) -> Value {
        self.expression(tokens).unwrap_or_else(|| Value::Unknown(NOT_LITERAL.into()))
    }

    /// `a ?: b`, which binds less tightly than `??`.
    fn expression(&mut self, tokens: &[Token]) -> Option<Value> {
        let choices = lexer::split(tokens, "?");
        let (first, others) = choices.split_first()?;
        let others: Vec<_> = others
            .iter()
            .map(|other| {
                other.split_first().filter(|(colon, _)| colon.is(":")).map(|(_, rest)| rest)
            })
            .collect::<Option<_>>()?;
        let mut value = self.coalescing(first, !others.is_empty())?;
        for other in others {
            if matches!(value.text()?, "" | "0") {
                value = self.coalescing(other, false)?;
            }
        }
        Some(value)
    }

    /// `a ?? b`. With `defaulted`, a missing variable has something to fall back on.
    fn coalescing(&mut self, tokens: &[Token], defaulted: bool) -> Option<Value> {
        let choices = lexer::split(tokens, "??");
        let (last, earlier) = choices.split_last()?;
        for choice in earlier {
            match self.joined(choice, true)? {
                Value::Null => {}
                value => return Some(value),
            }
        }
        self.joined(last, defaulted)
    }

    fn joined(&mut self, tokens: &[Token], defaulted: bool) -> Option<Value> {
        match lexer::split(tokens, ".").as_slice() {
            [only] => self.term(only, defaulted),
            terms => {
                let texts =
                    terms.iter().map(|term| Some(self.term(term, false)?.text()?.to_owned()));
                texts.collect::<Option<_>>().map(Value::Text)
            }
        }
    }

    fn term(&mut self, tokens: &[Token], defaulted: bool) -> Option<Value> {
        if let Some(value) = literal(tokens) {
            return Some(value);
        }
        if let Some((inside, [])) = lexer::group(tokens, "(") {
            return self.expression(inside);
        }
        match tokens {
            [word] if word.is("__DIR__") => Some(Value::Text(self.folder.into())),
            [class, colons, word] if colons.is("::") && word.is("class") => self.class(class.text),
            [array, rest @ ..] if matches!(array.text, "$_ENV" | "$_SERVER") => {
                let (name, []) = lexer::group(rest, "[")? else { return None };
                self.variable(name, |_| defaulted.then_some(Value::Null))
            }
            [function, rest @ ..] => {
                let (arguments, []) = lexer::group(rest, "(")? else { return None };
                self.call(function, &lexer::split(arguments, ","), defaulted)
            }
            [] => None,
        }
    }

    fn call(&mut self, function: &Token, arguments: &[&[Token]], defaulted: bool) -> Option<Value> {
        match arguments {
            [path] if function.is("dirname") => {
                let path = self.expression(path)?;
                let (parent, _) = path.text()?.trim_end_matches('/').rsplit_once('/')?;
                Some(Value::Text(if parent.is_empty() { "/" } else { parent }.into()))
            }
            [name] if function.is("getenv") => {
                self.variable(name, |_| defaulted.then_some(Value::Boolean(false)))
            }
            [name] if function.is_any(&READERS) => {
                self.variable(name, |_| defaulted.then_some(Value::Null))
            }
            [name, default] if function.is_any(&READERS) => {
                self.variable(name, |scope| scope.expression(default))
            }
            _ => None,
        }
    }

    /// A variable that has no default is meant to come from somewhere that cannot be seen here.
    fn variable(
        &mut self,
        name: &[Token],
        default: impl FnOnce(&mut Self) -> Option<Value>,
    ) -> Option<Value> {
        let name = key(name)?;
        match self.variables.get(&name) {
            Some(setting) => setting.value.text().map(|text| Value::Text(text.into())),
            None => {
                self.unset.push(name);
                default(self)
            }
        }
    }

    fn class(&self, name: &str) -> Option<Value> {
        let (first, rest) = name.split_at(name.find('\\').unwrap_or(name.len()));
        let import = self.imports.iter().find(|(short, _)| short.eq_ignore_ascii_case(first));
        let full = format!("{}{rest}", import.map_or(first, |(_, full)| full));
        (!name.starts_with('$')).then(|| Value::Text(full.trim_start_matches('\\').into()))
    }
}
