//! The `env` tool, checked against the apps' real loaders and real PHP.

mod setup;

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::harness::{Berth, Engine, assert_has, lab, stdout};

const AWKWARD: [&str; 12] = [
    "a$b${HOME}",
    "x #y",
    "it's \"ok\"",
    r"c:\new",
    "ends with \\",
    "\\\"=\"",
    "$(echo run) `echo run` {$a}",
    "one\r\ntwo\n",
    " é🙂\t",
    "?> /* ',",
    "007",
    "",
];

fn read(root: &Path, file: &str) -> String {
    fs::read_to_string(root.join(file)).unwrap()
}

/// The value of a PHP expression, after `code` has run in `root`.
fn php(root: &Path, code: &str, expression: &str) -> Value {
    let script =
        format!("ob_start(); {code}; $all = {expression}; ob_end_clean(); echo json_encode($all);");
    let mut php = Command::new("php");
    php.env("LAB_APPS", lab().join("apps")).current_dir(root).args(["-r", &script]);
    serde_json::from_str(&stdout(&mut php)).unwrap()
}

fn phpdotenv(root: &Path) -> Value {
    let load = "require getenv('LAB_APPS') . '/laravel/packages/framework/Dotenv/autoload.php'";
    php(root, load, "Dotenv\\Dotenv::createImmutable('.')->load()")
}

fn symfony_dotenv(root: &Path) -> Value {
    let load = "require getenv('LAB_APPS') . '/symfony/packages/framework/Symfony/Component/Dotenv/autoload.php';
        (new Symfony\\Component\\Dotenv\\Dotenv())->loadEnv('.env')";
    php(root, load, "$_ENV")
}

fn constants(root: &Path) -> Value {
    php(root, "require 'wp-config.php'", "$seen")
}

/// Stands where WordPress would load, and records the constants that it would see.
const WP_SETTINGS: (&str, &str) =
    ("wp-settings.php", "<?php $seen = get_defined_constants(true)['user'];");

#[test]
fn the_real_loaders_read_back_awkward_values() {
    type Case = (&'static str, &'static str, &'static str, &'static str, fn(&Path) -> Value);
    let cases: [Case; 5] = [
        ("laravel", ".env", "\u{feff}export K0=old # why\r\nK1='old'\r\nK1=again", "", phpdotenv),
        ("symfony", ".env", "K0=under\n", "", symfony_dotenv),
        (
            "wordpress",
            "wp-config.php",
            "<?php\r\ndefine( 'K0', getenv('A') ); // why\r\nrequire 'wp-settings.php';\r\n",
            "",
            constants,
        ),
        (
            "cakephp",
            "config/app_local.php",
            "<?php return [\n'a' => ['K0' => 1] // why\n];",
            "a.",
            |root| php(root, "$all = require 'config/app_local.php'", "$all['a']"),
        ),
        (
            "drupal",
            "web/sites/default/settings.php",
            "<?php $a['b']['K0'] = 1 ?>",
            "a.b.",
            |root| php(root, "require 'web/sites/default/settings.php'", "$a['b']"),
        ),
    ];
    let berth = Berth::new(Engine::None);
    for (framework, file, text, prefix, load) in cases {
        let project_file = format!("framework: {framework}\n");
        let root =
            berth.project(framework, &[(".berth.yaml", &project_file), (file, text), WP_SETTINGS]);
        for (index, value) in AWKWARD.iter().enumerate() {
            berth.ok(&root, &["env", "set", &format!("{prefix}K{index}"), value]);
        }
        let loaded = load(&root);
        for (index, value) in AWKWARD.iter().enumerate() {
            assert_eq!(loaded[format!("K{index}")], *value, "{framework}");
            assert_eq!(
                berth.ok(&root, &["env", "get", &format!("{prefix}K{index}")])["value"],
                *value
            );
        }
    }
}

#[test]
fn edits_touch_one_value_and_reads_follow_the_app() {
    let berth = Berth::new(Engine::None);
    let before = "#DB_HOST=spare\nDB_HOST=localhost\nDB_DATABASE=first\nDB_PASSWORD=old\nDB_DATABASE=second\nFROM=\"a@${DB_HOST}\"\n";
    let example = "DB_HOST=\nDB_DATABASE=\nMAIL_HOST=\n";
    let root =
        berth.project("shop", &[("artisan", ""), (".env", before), (".env.example", example)]);

    let repeated = berth.ok(&root, &["env", "get", "DB_DATABASE"]);
    assert_eq!(repeated["value"], "second");
    assert_has(&repeated["warnings"], "lines 3, 5");
    for changed in [true, false] {
        for [key, value] in [["DB_HOST", "db"], ["DB_PASSWORD", "new"], ["DB_DATABASE", "third"]] {
            assert_eq!(berth.ok(&root, &["env", "set", key, value])["changed"], changed);
        }
    }
    let after = "#DB_HOST=spare\nDB_HOST=db\nDB_DATABASE=third\nDB_PASSWORD=new\nDB_DATABASE=third\nFROM=\"a@${DB_HOST}\"\n";
    assert_eq!(read(&root, ".env"), after);
    assert_eq!(berth.ok(&root, &["env", "get", "FROM"])["value"], phpdotenv(&root)["FROM"]);
    assert_eq!(berth.fails(&root, &["env", "get", "MAIL_HOST"])["kind"], "not_found");

    fs::write(root.join(".env.testing"), "DB_HOST=\nMAIL_HOST=\n").unwrap();
    let check = berth.ok(&root, &["env", "check"]);
    let rows = [
        ["MAIL_HOST", ".env", "missing"],
        ["FROM", ".env", "not in the example"],
        ["DB_DATABASE", ".env", "set more than once"],
        ["DB_DATABASE", ".env.testing", "missing"],
    ];
    let rows =
        rows.map(|[key, file, problem]| json!({ "key": key, "file": file, "problem": problem }));
    assert_eq!((&check["in_sync"], &check["keys"]), (&json!(false), &json!(rows)));

    fs::write(root.join(".env"), "A=1\nB=\"open\n").unwrap();
    assert_has(&berth.fails(&root, &["env", "set", "A", "2"])["error"], ".env: line 2");
    assert_eq!(read(&root, ".env"), "A=1\nB=\"open\n");

    let layers = [("symfony.lock", "{}"), (".env", "A=1\nB=1\n"), (".env.dev", "B=${A}2\n")];
    let root = berth.project("layers", &layers);
    berth.ok(&root, &["env", "set", "A", "local"]);
    assert_eq!(berth.ok(&root, &["env", "get", "B"])["value"], "local2");
    assert_eq!(berth.ok(&root, &["env", "set", "B", "top"])["file"], ".env.dev.local");
    assert_eq!(symfony_dotenv(&root)["B"], "top");
    assert_eq!(read(&root, ".env") + &read(&root, ".env.dev"), "A=1\nB=1\nB=${A}2\n");
}

#[test]
fn every_framework_s_database_is_read_from_its_settings() {
    let server = |family, host, port, password| json!({ "family": family, "host": host, "port": port, "user": "u", "password": password, "database": "d" });
    let sqlite = |file| json!({ "file": file });
    let cases = [
        (
            "laravel",
            ".env",
            "DB_CONNECTION=pgsql\nDB_HOST=h\nDB_DATABASE=d\nDB_USERNAME=u\nDB_PASSWORD=null",
            server("postgres", "h", 5432, ""),
        ),
        (
            "laravel",
            ".env",
            "DB_CONNECTION=sqlite\nDB_URL=mysql://u:p@h:1/d",
            server("mysql", "h", 1, "p"),
        ),
        ("statamic", ".env", "APP_NAME=a", sqlite("database/database.sqlite")),
        (
            "symfony",
            ".env",
            "U=u\nDATABASE_URL=\"postgresql://$U:p%40%2F@h/d?serverVersion=16\"",
            server("postgres", "h", 5432, "p@/"),
        ),
        (
            "symfony",
            ".env",
            "DATABASE_URL=sqlite:///%kernel.project_dir%/var/%kernel.environment%.db",
            sqlite("var/dev.db"),
        ),
        (
            "wordpress",
            "wp-config.php",
            "<?php const DB_NAME = 'd', DB_USER = 'u', DB_HOST = 'localhost:/run/a.sock';",
            server("mysql", "/run/a.sock", 3306, ""),
        ),
        (
            "drupal",
            "web/sites/default/settings.php",
            "<?php $databases['default']['default'] = ['driver' => 'sqlite', 'database' => '../a.db'];",
            sqlite("a.db"),
        ),
        (
            "cakephp",
            "config/app.php",
            "<?php use Cake\\Database\\Driver\\Postgres; return ['Datasources' => ['default' => ['driver' => Postgres::class, 'host' => 'h', 'username' => 'u', 'database' => 'd', 'url' => env('DATABASE_URL', null)]]];",
            server("postgres", "h", 5432, ""),
        ),
        (
            "codeigniter",
            ".env",
            "database.default.DBDriver = SQLite3\ndatabase.default.database = a.db",
            sqlite("writable/a.db"),
        ),
        (
            "magento",
            "app/etc/env.php",
            "<?php return ['db' => ['connection' => ['default' => ['host' => 'h:3307', 'dbname' => 'd', 'username' => 'u']]]];",
            server("mysql", "h", 3307, ""),
        ),
        (
            "tempest",
            ".env",
            "DATABASE_HOST=h\nDATABASE_PORT=5432\nDATABASE_DATABASE=d\nDATABASE_USERNAME=u",
            server("postgres", "h", 5432, ""),
        ),
        ("php", ".env", "A=1", json!({})),
    ];
    let berth = Berth::new(Engine::None);
    for (index, (framework, file, text, expected)) in cases.into_iter().enumerate() {
        let project_file = format!("framework: {framework}\n");
        let root = berth
            .project(&format!("100%25 #{index}"), &[(".berth.yaml", &project_file), (file, text)]);
        let database = &berth.ok(&root, &["env", "database"])["database"];
        let found = database.get("server").unwrap_or(&database["sqlite"]);
        assert_eq!(found.is_null(), expected == json!({}), "{text}");
        for (name, value) in expected.as_object().unwrap() {
            assert_eq!(&found[name], value, "{name} of {text}");
        }
    }
    let root = berth.project("opaque", &[("wp-config.php", "<?php\ndefine('DB_HOST', secret());")]);
    assert_has(
        &berth.fails(&root, &["env", "database"])["error"],
        "DB_HOST, on line 2 of wp-config.php",
    );
}
