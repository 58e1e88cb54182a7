//! `env setup` and `env override`.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{WP_SETTINGS, constants, php, phpdotenv, read, symfony_dotenv};
use crate::harness::{Berth, Engine, assert_has, lab};

const NATIVE: &str = "allow = [\"native\"]\n";
const EXAMPLE: &str = "APP_KEY=\nAPP_URL=http://localhost\nDB_CONNECTION=mysql\nDB_HOST=127.0.0.1\n\
    DB_DATABASE=laravel\nDB_USERNAME=root\nDB_PASSWORD=\nREDIS_HOST=127.0.0.1\n";

/// The framework is named after linking, since this machine's PHP may be too old for it.
fn link(berth: &Berth, name: &str, framework: &str, files: &[(&str, &str)]) -> PathBuf {
    let root = berth.project(name, &[&[("index.php", "")], files].concat());
    berth.ok(&root, &["site", "link", "--runtime", "native"]);
    fs::write(root.join(".berth.yaml"), format!("framework: {framework}\n")).unwrap();
    root
}

/// Runs `setup`, and checks that another run has nothing left to do.
#[track_caller]
fn setup(berth: &Berth, root: &Path) -> Value {
    let first = berth.ok(root, &["env", "setup"]);
    let second = berth.ok(root, &["env", "setup"]);
    assert_eq!(second["summary"], "nothing to change", "{second}");
    assert_eq!((&second["backups"], &second["services"]), (&Value::Null, &first["services"]));
    first
}

fn add_to_project_file(root: &Path, lines: &str) {
    fs::write(root.join(".berth.yaml"), read(root, ".berth.yaml") + lines).unwrap();
}

#[test]
fn with_no_engine_an_app_gets_sqlite_its_keys_and_its_overrides() {
    let berth = Berth::with_config(Engine::None, NATIVE);
    let root =
        link(&berth, "My Shop", "laravel", &[(".env.example", EXAMPLE), (".gitignore", "/vendor")]);
    let result = setup(&berth, &root);
    let values = phpdotenv(&root);
    let key = values["APP_KEY"].as_str().unwrap();
    assert!(key.starts_with("base64:") && key.len() == 51 && !result.to_string().contains(key));
    assert_eq!(values["APP_URL"], berth.ok(&root, &["site", "get"])["url"]);
    assert_eq!(values["DB_CONNECTION"], "sqlite");
    assert!(Path::new(values["DB_DATABASE"].as_str().unwrap()).is_file());
    assert_eq!(fs::metadata(root.join(".env")).unwrap().permissions().mode() & 0o777, 0o600);
    assert_has(&result["notes"], "No container engine");

    let before = read(&root, ".env");
    add_to_project_file(
        &root,
        "env_overrides: { A: '{{site}} {{domain}}', B: shared, C: shared }\n",
    );
    fs::write(root.join(".env.lerd_override"), "B=lerd\nC=lerd\n").unwrap();
    berth.ok(&root, &["env", "override", "C=x #y", "APP_URL=http://mine.localhost"]);
    assert_eq!(read(&root, ".gitignore"), "/vendor\n/.env.berth_override\n");
    assert_eq!(berth.ok(&root, &["env", "override"])["overrides"]["B"], "lerd");
    let result = setup(&berth, &root);
    let values = phpdotenv(&root);
    let expected = ["my_shop my-shop.localhost", "lerd", "x #y", "http://mine.localhost", key];
    assert_eq!(
        ["A", "B", "C", "APP_URL", "APP_KEY"].map(|key| values[key].as_str().unwrap()),
        expected
    );
    let copy = Path::new(result["backups"][0].as_str().unwrap());
    assert!(!copy.starts_with(&root));
    assert_eq!(fs::read_to_string(copy).unwrap(), before);

    add_to_project_file(&root, "db: { service: postgres }\n");
    assert_has(&berth.fails(&root, &["env", "setup"])["fix"], "db set sqlite");

    for framework in ["symfony", "drupal", "cakephp", "codeigniter", "tempest", "php"] {
        let root = link(&berth, framework, framework, &[]);
        add_to_project_file(&root, "db: { service: sqlite }\n");
        setup(&berth, &root);
        let database = berth.ok(&root, &["env", "database"]);
        let file = database["database"]["sqlite"]["file"].as_str().expect(framework);
        assert!(root.join(file).is_file(), "{framework}");
    }
}

#[test]
fn servers_that_are_not_ours_are_left_alone() {
    let berth = Berth::with_config(Engine::None, NATIVE);
    for (name, env, personal, note) in [
        ("remote", EXAMPLE.replace("DB_HOST=127.0.0.1", "DB_HOST=db.invalid"), "", "db.invalid"),
        ("local", EXAMPLE.replace("DB_PASSWORD=", "DB_PASSWORD=mine"), "", "a server of your own"),
        ("driver", EXAMPLE.replace("=mysql", "=sqlsrv"), "", "sqlsrv"),
        ("external", EXAMPLE.into(), "LERD_EXTERNAL_SERVICES=mariadb", "external"),
    ] {
        let files = [(".env.example", EXAMPLE), (".env", &env), (".env.lerd_override", personal)];
        let result = setup(&berth, &link(&berth, name, "laravel", &files));
        assert_eq!(result["changed"], json!(["APP_URL", "APP_KEY"]), "{name}");
        assert_has(&result["notes"], note);
    }
    let root = link(&berth, "blog", "wordpress", &[]);
    assert_has(&berth.fails(&root, &["env", "setup"])["fix"], "Install Podman or Docker");
    assert!(!root.join("wp-config.php").exists());
}

#[test]
fn apps_are_connected_to_real_services() {
    let berth = Berth::with_config(Engine::Podman, NATIVE);
    let database_name = |root: &Path, dsn: String, user: &Value, password: &Value, query: &str| {
        let connect = format!("$pdo = new PDO('{dsn}', {user}, {password})");
        php(root, &connect, &format!("$pdo->query('{query}')->fetchColumn()"))
    };

    let lerd = EXAMPLE.replace("DB_HOST=127.0.0.1", "DB_HOST=lerd-mariadb-11-8") + "DB_SOCKET=\n";
    let root = link(&berth, "shop", "laravel", &[(".env.example", EXAMPLE), (".env", &lerd)]);
    let result = setup(&berth, &root);
    assert_eq!(result["services"], json!(["mariadb"]));
    let values = phpdotenv(&root);
    let text = |key: &str| values[key].as_str().unwrap();
    assert!(!result.to_string().contains(text("DB_PASSWORD")));
    let dsn = format!(
        "mysql:host={};port={};dbname={}",
        text("DB_HOST"),
        text("DB_PORT"),
        text("DB_DATABASE")
    );
    assert_eq!(
        database_name(
            &root,
            dsn,
            &values["DB_USERNAME"],
            &values["DB_PASSWORD"],
            "SELECT DATABASE()"
        ),
        "shop"
    );

    berth.ok(&root, &["env", "set", "QUEUE_CONNECTION", "redis"]);
    assert_eq!(setup(&berth, &root)["services"], json!(["mariadb", "redis"]));
    let values = phpdotenv(&root);
    let [host, port, user, password, number] = ["HOST", "PORT", "USERNAME", "PASSWORD", "CACHE_DB"]
        .map(|key| values[format!("REDIS_{key}")].as_str().unwrap());
    let talk = format!(
        "$redis = fsockopen('{host}', {port}); fwrite($redis, \"AUTH {user} {password}\\r\\nSELECT {number}\\r\\n\")"
    );
    assert_eq!(php(&root, &talk, "fgets($redis) . fgets($redis)"), "+OK\r\n+OK\r\n");

    let sample = read(&lab().join("apps/wordpress"), "wp-config-sample.php");
    let root = link(&berth, "blog", "wordpress", &[("wp-config-sample.php", &sample), WP_SETTINGS]);
    setup(&berth, &root);
    let seen = constants(&root);
    assert_eq!(seen["WP_HOME"], berth.ok(&root, &["site", "get"])["url"]);
    assert!(
        seen["NONCE_SALT"].as_str().unwrap().len() == 64 && seen["NONCE_SALT"] != seen["AUTH_KEY"]
    );
    let dsn = format!(
        "mysql:host={};dbname=blog",
        seen["DB_HOST"].as_str().unwrap().replace(':', ";port=")
    );
    assert_eq!(
        database_name(&root, dsn, &seen["DB_USER"], &seen["DB_PASSWORD"], "SELECT DATABASE()"),
        "blog"
    );

    let shipped = "DATABASE_URL=\"mysql://app:!ChangeMe!@127.0.0.1:3306/app?serverVersion=10.11.2-MariaDB\"\n";
    let root = link(&berth, "api", "symfony", &[(".env", shipped)]);
    assert_eq!(setup(&berth, &root)["services"], json!(["mariadb"]));
    assert_has(&symfony_dotenv(&root)["DATABASE_URL"], "/api?serverVersion=11.");
    berth.ok(&root, &["db", "set", "postgres"]);
    assert_eq!(setup(&berth, &root)["services"], json!(["postgres"]));
    let rows = berth.ok(&root, &["db", "query", "SELECT current_database()"]);
    assert_eq!(rows["rows"], json!([["api"]]));
    assert_eq!(read(&root, ".env"), shipped);

    for framework in ["symfony", "drupal", "cakephp", "codeigniter", "magento", "tempest", "php"] {
        let root = link(&berth, framework, framework, &[]);
        add_to_project_file(&root, "db: { service: mariadb }\n");
        setup(&berth, &root);
        let rows = berth.ok(&root, &["db", "query", "SELECT DATABASE()"]);
        assert_eq!(rows["rows"], json!([[framework]]));
    }
}
