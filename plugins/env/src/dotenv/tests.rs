use berth_common::definition::env::Dialect::{self, Lines, Phpdotenv, Shell};
use fastrand::Rng;

use super::Dotenv;
use crate::samples::awkward;
use crate::setting::{Value, Variables};

const DIALECTS: [Dialect; 3] = [Phpdotenv, Shell, Lines];

fn parse(text: &str, dialect: Dialect) -> Dotenv {
    Dotenv::parse(text.into(), dialect).unwrap()
}

fn value(file: &Dotenv, key: &str) -> Option<Value> {
    let mut variables = Variables::new();
    file.load(&mut variables);
    variables.remove(key).map(|setting| setting.value)
}

fn text(text: &str) -> Option<Value> {
    Some(Value::Text(text.into()))
}

#[test]
fn a_repeated_key_is_read_as_each_loader_does_and_set_everywhere() {
    for (dialect, expected) in [(Phpdotenv, "second"), (Shell, "second"), (Lines, "first")] {
        let file = parse("DB=\nDB=first\nAPP_ENV=local\nDB=second\n", dialect);
        assert_eq!(value(&file, "DB"), text(expected));
        let edited = file.with("DB", "third").unwrap();
        assert_eq!(edited.text(), "DB=third\nDB=third\nAPP_ENV=local\nDB=third\n");
    }
}

#[test]
fn values_are_read_as_each_loader_does() {
    for (dialect, line, expected) in [
        (Phpdotenv, "K=a#b", "a"),
        (Phpdotenv, "export K = 'a $A ${A}' # note", "a $A ${A}"),
        (Phpdotenv, r#"K="${A} $A \${A} ${B}\n""#, "1 $A ${A} ${B}\n"),
        (Phpdotenv, "K=\"one\r\nK=two\"", "one\nK=two"),
        (Phpdotenv, r"K=c:\new", r"c:\new"),
        (Shell, "K=a#b # note", "a#b"),
        (Shell, r#"K=$A"-${B:-x}-$B"'$A'\$A"#, "1-x-$A$A"),
        (Shell, "K='one\ntwo'", "one\ntwo"),
        (Shell, r#"K="5$ \"a\"""#, "5$ \"a\""),
        (Lines, "K = 'it\\'s ${A}' anything", "it's 1"),
        (Lines, "K = a#b #c", "a#b"),
        (Lines, r#"K = "c:\new""#, r#""c:\new""#),
    ] {
        let file = parse(&format!("A=1\n{line}\n"), dialect);
        assert_eq!(value(&file, "K"), text(expected), "{line}");
        assert_eq!(file.problems(), [""; 0]);
    }
    assert!(matches!(value(&parse("K=$(id)", Shell), "K"), Some(Value::Unknown(_))));
}

#[test]
fn only_the_value_changes() {
    for (dialect, before, after) in [
        (Phpdotenv, "#K=spare\nKK=1\nK=old\n", "#K=spare\nKK=1\nK=new\n"),
        (Phpdotenv, "\u{feff}export K = 'old'  # why\r\n", "\u{feff}export K = 'new'  # why\r\n"),
        (Phpdotenv, "A=\"x\nK=inside\"\r\nB=1", "A=\"x\nK=inside\"\r\nB=1\nK=new\n"),
        (Phpdotenv, "A=1\r\nB=2", "A=1\r\nB=2\r\nK=new\r\n"),
        (Phpdotenv, "K=two words # why\n", "K=new # why\n"),
        (Shell, "K= # why\n", "K=new # why\n"),
        (Shell, "K = old\n", "K=new\n"),
        (Shell, "K=#why\n", "K=new #why\n"),
        (Lines, "# K = old\na.b = 1\n", "# K = old\na.b = 1\nK = new\n"),
    ] {
        assert_eq!(parse(before, dialect).with("K", "new").unwrap().text(), after);
    }
}

#[test]
fn what_a_loader_refuses_is_named_by_its_line_and_never_quoted() {
    for (dialect, line) in [
        (Phpdotenv, "K=hunter two"),
        (Phpdotenv, r#"K="hunter\2""#),
        (Phpdotenv, "hunter two"),
        (Phpdotenv, "K='hunter=\"'"),
        (Shell, "K = hunter"),
        (Shell, "K=${hunter"),
        (Lines, "K = hunter two"),
    ] {
        let problems = parse(&format!("A=1\r\n{line}\r\n"), dialect).problems();
        assert!(
            problems[0].starts_with("line 2 ") && !problems[0].contains("hunter"),
            "{problems:?}"
        );
    }
    let error = Dotenv::parse("A=1\nB=\"open\nC=3\n".into(), Phpdotenv).unwrap_err();
    assert_eq!(error.message, "line 2 opens a quote that is never closed");
    for (key, value) in [("A B", ""), ("A\nB", ""), ("", ""), ("A=", ""), ("A", "\0")] {
        assert!(DIALECTS.iter().all(|&dialect| parse("", dialect).with(key, value).is_err()));
    }
}

#[test]
fn any_value_reads_back_and_nothing_else_changes() {
    let mut random = Rng::with_seed(2);
    for _ in 0..3000 {
        let dialect = DIALECTS[random.usize(..3)];
        let newline = ["\n", "\r\n"][random.usize(..2)];
        let old = ["", "old", "'old'", "\"o d\"", "${A}"][random.usize(..5)];
        let head =
            format!("# K=no{newline}A=1{newline}{}K=", ["", "export ", "  "][random.usize(..3)]);
        let tail = format!("{}{newline}Z='last'", ["", " # it's", "  "][random.usize(..3)]);
        // That loader takes a comment with nothing before it for the value.
        let old = if old.is_empty() && dialect == Lines { "''" } else { old };
        let wanted = awkward(&mut random);
        let file = parse(&format!("{head}{old}{tail}"), dialect);
        if dialect == Lines && wanted.contains(['\r', '\n']) {
            assert!(file.with("K", &wanted).is_err());
            continue;
        }
        let edited = file.with("K", &wanted).unwrap();
        assert_eq!(value(&edited, "K"), text(&wanted), "{:?}", edited.text());
        assert_eq!(value(&edited, "Z"), text("last"));
        assert!(edited.text().ends_with(&tail));
        assert!(edited.text().starts_with(&head) || edited.text().contains(super::quote::DOLLAR));
        assert_eq!(edited.with("K", &wanted).unwrap().text(), edited.text());
    }
}

#[test]
fn a_file_of_noise_is_refused_or_edited_correctly() {
    let mut random = Rng::with_seed(3);
    for _ in 0..5000 {
        let noise = format!(
            "{}\nK={}\n{}",
            awkward(&mut random),
            awkward(&mut random),
            awkward(&mut random)
        );
        if let Ok(file) = Dotenv::parse(noise, DIALECTS[random.usize(..3)]) {
            let edited = file.with("K", "new").unwrap();
            assert_eq!(value(&edited, "K"), text("new"), "{file:?}");
        }
    }
}
