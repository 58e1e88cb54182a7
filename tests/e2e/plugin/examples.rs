//! The Rust plugins in `examples/plugins`, on real servers and a real WordPress.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::json;

use super::{ALLOWED, call, install, workshop};
use crate::harness::{Berth, Engine, assert_has, curl, eventually, get, repository, stdout};
use crate::service::link;

fn example(name: &str) -> Berth {
    let berth = workshop(Engine::Podman, ALLOWED);
    let (source, folder) =
        (repository().join("examples/plugins").join(name), berth.project(name, &[]));
    let parts = ["Cargo.toml", "plugin.toml", "SKILL.md", "src"].map(|part| source.join(part));
    stdout(Command::new("cp").arg("-R").args(parts).arg(&folder));
    install(&berth, &folder);
    berth
}

#[test]
fn db_stats_finds_large_tables_and_slow_queries() {
    let berth = example("db_stats");
    for (service, fill, analyze, nap) in [
        ("mariadb", "seq FROM seq_1_to_20000", "ANALYZE TABLE orders", "SELECT SLEEP(14)"),
        ("postgres", "generate_series(1, 20000)", "ANALYZE orders", "SELECT pg_sleep(14)"),
    ] {
        let site = link(&berth, &format!("on-{service}"));
        berth.ok(&site, &["db", "set", service]);
        let orders = format!("CREATE TABLE orders AS SELECT {fill}");
        for sql in ["CREATE TABLE a_small_one (n int)", &orders, analyze] {
            berth.ok(&site, &["db", "query", sql, "--write"]);
        }
        let stats = |arguments: &[&str]| call(&berth, &site, "db_stats", arguments)["rows"].take();
        let largest = stats(&["largest"]);
        assert_eq!([&largest[0][0], &largest[1][0]], ["orders", "a_small_one"]);
        assert!(largest[0][2].as_u64().unwrap() > 100, "{largest}");
        assert_eq!(stats(&["largest", "--limit", "1"]).as_array().unwrap().len(), 1);

        assert_eq!(stats(&["slow", "--seconds", "0"]), json!([]));
        let mut query = berth.command(&site);
        let mut query = query.args(["db", "query", nap]).stdout(Stdio::null()).spawn().unwrap();
        eventually("the query is slow", || stats(&["slow"])[0][3] == nap);
        assert_eq!(stats(&["slow", "--seconds", "60"]), json!([]));
        query.kill().and_then(|()| query.wait()).unwrap();
    }
}

/// The lab's WordPress in Bedrock's layout, with a loader of settings that needs no package.
fn bedrock_site(berth: &Berth) -> PathBuf {
    let config = r#"<?php
        foreach (parse_ini_file(__DIR__ . '/../.env', false, INI_SCANNER_RAW) as $key => $value) {
            define($key, trim($value, "'"));
        }
        define('WP_CONTENT_DIR', __DIR__ . '/app');
        $table_prefix = 'wp_';
        require_once ABSPATH . 'wp-settings.php';"#;
    let files = [
        ("composer.json", r#"{ "extra": { "wordpress-install-dir": "web/wp" } }"#),
        (".env.example", "DB_NAME='database_name'\nAUTH_KEY='generateme'\n"),
        ("web/wp-config.php", config),
        ("web/index.php", "<?php const WP_USE_THEMES = true; require 'wp/wp-blog-header.php';"),
    ];
    let site = berth.project("blog", &files);
    let wordpress = berth.app("wordpress", "blog/web/wp");
    fs::rename(wordpress.join("wp-content"), site.join("web/app")).unwrap();
    site
}

#[test]
fn bedrock_is_detected_and_served_and_its_log_is_trimmed() {
    let berth = example("bedrock");
    let manifest = r#"{ "extra": { "wordpress-install-dir": "wordpress" } }"#;
    let other = berth.project("other", &[("composer.json", manifest)]);
    assert_eq!(berth.ok(&other, &["framework", "get"])["definition"]["name"], "php");

    let site = bedrock_site(&berth);
    let log = site.join("web/app/debug.log");
    fs::write(&log, "[an old notice]\n".repeat(300_000) + "[the latest]\n").unwrap();
    let up = berth.ok(&site, &["up"]);
    assert_eq!(up["framework"], "bedrock");
    assert!(!fs::read_to_string(site.join(".env")).unwrap().contains("generateme"));
    let url = up["url"].as_str().unwrap();
    let form = "weblog_title=Quay&user_name=admin&admin_email=a@example.com\
                &admin_password=x&admin_password2=x";
    curl(&format!("{url}/wp/wp-admin/install.php?step=2"), &["-d", form]);
    assert_has(&get(url).body.into(), "<title>Quay");

    eventually("the log is trimmed", || fs::metadata(&log).unwrap().len() <= 1 << 20);
    let kept = fs::read_to_string(&log).unwrap();
    assert!(kept.starts_with("[an old notice]\n") && kept.ends_with("[the latest]\n"));
}
