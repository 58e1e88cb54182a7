use berth_common::definition::env::Format::{self, PhpArray, PhpConst, PhpVars};
use fastrand::Rng;

use super::{Php, Typing};
use crate::samples::awkward;
use crate::setting::{Setting, Value, Variables};

fn parse(code: &str, format: Format) -> Php {
    Php::parse(format!("<?php\n{code}"), format, "/app/config".into()).unwrap()
}

fn value(file: &Php, key: &str) -> Option<Value> {
    let set = Setting { value: Value::Text("from file".into()), line: 1, unset: Vec::new() };
    file.get(key, &Variables::from([("SET".into(), set)])).unwrap().map(|setting| setting.value)
}

#[test]
fn literals_and_plain_expressions_are_read() {
    for (format, code, expected) in [
        (
            PhpConst,
            r"// define('K', 'no');
            $s = 'define(\'K\', 1)'; $o->define('K', 2); DEFINE ( 'K' , 'a\\b\'c\d' );",
            r"a\b'c\d",
        ),
        (PhpConst, r#"define("K", "\x41\101\u{e9}\$a\n 5$\q");"#, "AAé$a\n 5$\\q"),
        (PhpConst, "define('K', 'first'); define('K', 'second');", "first"),
        (PhpConst, "$a = <<<T\ndefine('K', 'no');\nT;\nconst J = 1, K = -5;", "-5"),
        (PhpConst, "if (!defined('K')) { define('K', dirname(__DIR__) . '/a'); }", "/app/a"),
        (PhpConst, "define('K', getenv('X') ?: 'default') ?> define('K', 1);", "default"),
        (PhpConst, "define('K', $_ENV['SET'] ?? 'default');", "from file"),
        (PhpConst, r#"$a = "{$b["'"]}"; define('K', env('X', 'default'));"#, "default"),
        (PhpArray, "use A\\B\\Mysql; return ['K' => 1, 'K' => Mysql::class];", "A\\B\\Mysql"),
        (PhpArray, "$f = function () { return 1; }; return array(...$a, 'K' => 1.5);", "1.5"),
        (PhpVars, "$K = 'first'; if ($a): $b = 1; endif; $K = 'second';", "second"),
    ] {
        assert_eq!(value(&parse(code, format), "K"), Some(Value::Text(expected.into())), "{code}");
    }
    let file = parse("$c['a.b'] = ['d' => [5 => 'x', 'y']]; $e['f'] = 1; $e = [];", PhpVars);
    assert_eq!(value(&file, "c.a.b.d.6"), Some(Value::Text("y".into())));
    assert_eq!(value(&file, "e.f"), None);
}

#[test]
fn what_only_php_can_tell_is_never_guessed_and_can_still_be_set() {
    for (format, code, key) in [
        (PhpConst, "define('K', getenv('X'));", "K"),
        (PhpConst, "define('K', \"a$b\");", "K"),
        (PhpConst, "define('K', 'a' . B);", "K"),
        (PhpConst, "define('K', 010);", "K"),
        (PhpConst, "define('K', $a ? 'b' : 'c');", "K"),
        (PhpConst, "if ($a) define('K', 'a'); else define('K', 'b');", "K"),
        (PhpConst, "if ($a): f(); define('K', 'a'); endif;", "K"),
        (PhpArray, "return ['J' => 'a', ...$more];", "K"),
        (PhpArray, "if ($a) { return ['K' => 1]; } return ['K' => 2];", "K"),
        (PhpVars, "$a['K'] = 'a'; if ($b) { $a['K'] = 'b'; }", "a.K"),
        (PhpVars, "$a['K'] = 'a'; $a['K'] .= 'b';", "a.K"),
        (PhpVars, "$a['K'] = 'a'; $a[$b] = 'b';", "a.K"),
        (PhpVars, "$a['K'] = 'a'; unset($a['K']);", "a.K"),
        (PhpVars, "$a['K'] = 'a'; require 'b.php'; $a = load();", "a.K"),
    ] {
        let file = parse(code, format);
        assert!(matches!(value(&file, key), Some(Value::Unknown(_))), "{code}");
        let edited = file.with(key, "new", Typing::Inferred).unwrap();
        assert_eq!(value(&edited, key), Some(Value::Text("new".into())), "{code}");
    }
}

#[test]
fn new_keys_go_where_the_app_sees_them() {
    for (format, key, before, after) in [
        (
            PhpConst,
            "K",
            "require 'a';\ndefine( 'A', 1 ); // A.\nif (!defined('P')) {\n\tdefine('P', 1);\n}\nrequire_once P;\ndefine('Z', 1);",
            "require 'a';\ndefine( 'A', 1 ); // A.\ndefine('K', 'v');\nif (!defined('P')) {\n\tdefine('P', 1);\n}\nrequire_once P;\ndefine('Z', 1);",
        ),
        (PhpConst, "K", "require 'a';\n", "define('K', 'v');\nrequire 'a';\n"),
        (PhpConst, "K", "define('A', 1) ?>\n", "define('A', 1) ;define('K', 'v');\n?>\n"),
        (PhpArray, "a.K", "return ['a' => ['b' => 1]];", "return ['a' => ['b' => 1, 'K' => 'v']];"),
        (
            PhpArray,
            "a.K",
            "return array(\n  'b' => 1 // B.\n);",
            "return array(\n  'b' => 1, // B.\n  'a' => array(\n      'K' => 'v',\n  ),\n);",
        ),
        (
            PhpVars,
            "a.b.K",
            "$a = [];\n$z = 1;\n",
            "$a = [\n    'b' => [\n        'K' => 'v',\n    ],\n];\n$z = 1;\n",
        ),
        (
            PhpVars,
            r"a.b\.c",
            "$a['x'] = 1;\n$z = 1;\n",
            "$a['x'] = 1;\n$a['b.c'] = 'v';\n$z = 1;\n",
        ),
    ] {
        let edited = parse(before, format).with(key, "v", Typing::Inferred).unwrap();
        assert_eq!(edited.text(), format!("<?php\n{after}"));
    }
}

#[test]
fn a_value_keeps_its_type() {
    for (old, new, typing, written) in [
        ("false", "true", Typing::Inferred, "true"),
        ("'secret'", "true", Typing::Inferred, "'true'"),
        ("3306", "5432", Typing::Inferred, "5432"),
        ("3306", "007", Typing::Inferred, "'007'"),
        ("null", "1234", Typing::Inferred, "'1234'"),
        ("true", "true", Typing::String, "'true'"),
        ("\"same\"", "same", Typing::Inferred, "\"same\""),
    ] {
        let edited =
            parse(&format!("define('K', {old});"), PhpConst).with("K", new, typing).unwrap();
        assert_eq!(edited.text(), format!("<?php\ndefine('K', {written});"));
    }
}

#[test]
fn what_cannot_be_edited_safely_is_refused() {
    for (code, key) in [
        ("return load();", "K"),
        ("return ['K' => 1, ...$more];", "K"),
        ("return [...$more];", "a.K"),
        ("return ['a' => $b];", "a.K"),
        ("return ['K' => [1]];", "K"),
        ("return [];", "a..b"),
    ] {
        assert!(parse(code, PhpArray).with(key, "v", Typing::Inferred).is_err(), "{code}");
    }
    assert!(parse("", PhpVars).with("a;b", "v", Typing::Inferred).is_err());
    for code in ["'open", "/* open", "f(]", "f(", &"[".repeat(200)] {
        let error = Php::parse(format!("<?php\n{code}"), PhpConst, String::new()).unwrap_err();
        assert!(error.message.starts_with("line 2 "), "{error}");
    }
}

#[test]
fn any_value_reads_back_and_nothing_else_changes() {
    let mut random = Rng::with_seed(4);
    for _ in 0..1000 {
        let (format, key, head, tail) = [
            (PhpConst, "K", "/* é */\r\ndefine( 'K', ", " ); # why\r\n"),
            (PhpArray, "a.K", "return ['a' => [\n'K'=>", "/* , */,\n'z' => 1]];"),
            (PhpVars, "a.K", "$a [\"K\"] = ", " ?>\n"),
        ][random.usize(..3)];
        let wanted = awkward(&mut random);
        let file = parse(&format!("{head}f(1, 'old'){tail}"), format);
        for key in [key.to_owned(), format!("{key}2")] {
            let edited = file.with(&key, &wanted, Typing::Inferred).unwrap();
            assert_eq!(value(&edited, &key), Some(Value::Text(wanted.clone())));
            assert_eq!(edited.with(&key, &wanted, Typing::Inferred).unwrap().text(), edited.text());
        }
        let edited = file.with(key, &wanted, Typing::Inferred).unwrap();
        assert!(
            edited.text().starts_with(&format!("<?php\n{head}")) && edited.text().ends_with(tail)
        );
    }
}

#[test]
fn a_file_of_noise_is_refused_or_edited_correctly() {
    const WORDS: [&str; 22] = [
        "define('K', 1)",
        "$K",
        "$K['a']",
        "return",
        "=",
        "=>",
        ";",
        ",",
        "[]",
        "['K' => 1]",
        "if ($a)",
        "else",
        "{}",
        ":",
        "endif",
        "?>",
        "<?php",
        "const",
        "require",
        "é",
        "?",
        "\n",
    ];
    let mut random = Rng::with_seed(5);
    for _ in 0..5000 {
        let words: Vec<_> =
            (0..random.usize(..9)).map(|_| WORDS[random.usize(..WORDS.len())]).collect();
        let noise = format!("<?php {} {}", words.join(" "), awkward(&mut random));
        let format = [PhpConst, PhpArray, PhpVars][random.usize(..3)];
        let Ok(file) = Php::parse(noise, format, String::new()) else { continue };
        file.keys().unwrap();
        if let Ok(edited) = file.with("K", "new", Typing::Inferred) {
            assert_eq!(value(&edited, "K"), Some(Value::Text("new".into())));
        }
    }
}
