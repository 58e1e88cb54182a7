//! The `service` tool, on real servers.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::harness::{Berth, Engine, assert_has, stdout};

pub const NATIVE: &str = "allow = [\"native\"]\n";

/// A plain PHP site on the native runtime, which reaches services on loopback.
pub fn link(berth: &Berth, folder: &str) -> PathBuf {
    let root = berth.project(folder, &[("index.php", "<?php\n")]);
    berth.ok(&root, &["site", "link", "--runtime", "native"]);
    root
}

fn provision(berth: &Berth, site: &Path, service: &str) -> Value {
    berth.ok(site, &["service", "provision", service])["account"].take()
}

fn databases(berth: &Berth, site: &Path) -> Value {
    let listed = berth.ok(site, &["db", "list"]);
    listed["databases"].as_array().unwrap().iter().map(|entry| entry["name"].clone()).collect()
}

fn sites_are_kept_apart(engine: Engine, service: &str) {
    let berth = Berth::with_config(engine, NATIVE);
    let set_up = |folder: &str| {
        let site = link(&berth, folder);
        berth.ok(&site, &["db", "set", service]);
        site
    };
    // To MySQL, `my_shop` is a pattern that matches `myxshop`.
    let (shop, neighbour) = (set_up("my-shop"), set_up("myxshop"));
    berth.ok(&neighbour, &["db", "query", "CREATE TABLE secrets (n int)", "--write"]);
    assert_eq!(databases(&berth, &shop), json!(["my_shop", "my_shop_testing"]));
    berth.fails(&shop, &["db", "query", "SELECT * FROM myxshop.secrets"]);
    berth.fails(&shop, &["db", "query", "CREATE DATABASE myyshop", "--write"]);
    for name in ["myxshop", "MYXSHOP_testing", "information_schema`; --"] {
        assert_has(&berth.fails(&shop, &["db", "create", name])["error"], name);
    }
    let account = provision(&berth, &shop, service);
    berth.ok(&shop, &["env", "set", "DB_DATABASE", "myxshop"]);
    assert_eq!(berth.fails(&shop, &["db", "tables"])["kind"], "denied");

    let created = berth.ok(&shop, &["db", "create", "Old-orders"]);
    assert_eq!(created["databases"], json!(["Old-orders", "Old-orders_testing"]));
    berth.ok(&shop, &["env", "set", "DB_DATABASE", "Old-orders"]);
    assert_eq!(berth.ok(&shop, &["db", "tables"])["total"], 0);
    assert_eq!(provision(&berth, &shop, service), account);

    for (folder, name) in [
        ("my-shop-testing", "my_shop_testing_2"),
        (if service == "postgres" { "postgres" } else { "root" }, "_2"),
        ("public", "public_2"),
    ] {
        let site = set_up(folder);
        assert_has(&databases(&berth, &site)[0], name);
    }
    assert_eq!(berth.ok(&set_up(&"long-".repeat(12)), &["db", "tables"])["total"], 0);

    berth.ok(&neighbour, &["site", "unlink"]);
    let heir = set_up("elsewhere/myxshop");
    assert_has(&berth.ok(&heir, &["service", "provision", service])["note"], "`myxshop_2`");
    assert_eq!(berth.ok(&heir, &["db", "tables"])["total"], 0);

    berth.ok(&shop, &["service", "stop", service]);
    assert_eq!(berth.ok(&shop, &["service", "list"])["services"][0]["running"], false);
    let stopped = berth.fails(&shop, &["db", "query", "SELECT 1"]);
    assert_has(&stopped["error"], "is stopped");
    assert_has(&stopped["fix"], &format!("service start {service}"));
    assert_eq!(berth.ok(&shop, &["service", "start", service])["port"], account["port"]);
    assert_eq!(berth.ok(&neighbour, &["db", "tables"])["tables"][0]["name"], "secrets");
}

#[test]
fn mariadb_keeps_sites_apart() {
    sites_are_kept_apart(Engine::Docker, "mariadb");
}

#[test]
fn mysql_keeps_sites_apart() {
    sites_are_kept_apart(Engine::Podman, "mysql");
}

#[test]
fn postgres_keeps_sites_apart() {
    sites_are_kept_apart(Engine::Podman, "postgres");
}

struct Redis(BufReader<TcpStream>);

impl Redis {
    fn connect(account: &Value) -> Self {
        Self(BufReader::new(TcpStream::connect(format!("127.0.0.1:{}", account["port"])).unwrap()))
    }

    /// Logged in, and in the account's own database.
    fn open(account: &Value) -> Self {
        let mut redis = Self::connect(account);
        assert_eq!(redis.send(&format!("AUTH {} {}", account["user"], account["password"])), "+OK");
        assert_eq!(redis.send(&format!("SELECT {}", account["database"])), "+OK");
        redis
    }

    /// The reply, which must be one line.
    fn send(&mut self, command: &str) -> String {
        self.0.get_mut().write_all(format!("{command}\r\n").as_bytes()).unwrap();
        self.0.by_ref().lines().next().unwrap().unwrap()
    }
}

fn redis_keeps_sites_apart(engine: Engine) {
    let berth = Berth::with_config(engine, NATIVE);
    let sites = ["shop", "default"].map(|name| link(&berth, name));
    let [shop, other] = sites.each_ref().map(|site| provision(&berth, site, "redis"));
    assert_eq!([&shop["database"], &other["database"], &other["user"]], ["1", "3", "default_2"]);
    assert_eq!(Redis::open(&other).send("SET theirs 1"), "+OK");
    assert!(Redis::connect(&shop).send("PING").starts_with("-NOAUTH"));

    // Accounts and keys both outlive the server.
    berth.ok(&sites[0], &["service", "restart", "redis"]);
    let mut redis = Redis::open(&shop);
    assert_eq!(redis.send("KEYS *"), "*0");
    for command in ["SET mine 1", "SELECT 2", "FLUSHDB", "SELECT 1"] {
        assert_eq!(redis.send(command), "+OK");
    }
    assert_eq!(redis.send("EVAL \"return redis.call('exists', 'mine')\" 0"), ":1");
    for command in [
        "SELECT 3",
        "EVAL \"return redis.call('select', 3)\" 0",
        "SWAPDB 1 3",
        "MOVE mine 3",
        "COPY mine theirs DB 3 REPLACE",
        "FLUSHALL",
        "CLIENT TRACKING ON BCAST",
        "FUNCTION LIST",
        "CONFIG GET dir",
        "ACL LIST",
        "MONITOR",
    ] {
        let reply = redis.send(command);
        assert!(reply.contains("no permissions"), "{command}: {reply}");
    }
    assert_eq!(Redis::open(&other).send("EXISTS theirs"), ":1");
}

#[test]
fn redis_on_podman_keeps_sites_apart() {
    redis_keeps_sites_apart(Engine::Podman);
}

#[test]
fn redis_on_docker_keeps_sites_apart() {
    redis_keeps_sites_apart(Engine::Docker);
}

#[test]
fn without_an_engine_the_error_offers_sqlite() {
    let berth = Berth::with_config(Engine::None, NATIVE);
    let site = link(&berth, "shop");
    let listed = berth.ok(&site, &["service", "preset_list"]);
    assert_eq!(
        [&listed["presets"][0]["name"], &listed["engine"]],
        [&json!("mariadb"), &json!(null)]
    );
    assert_has(&berth.fails(&site, &["service", "start", "oracle"])["fix"], "mariadb, mysql");

    let error = berth.fails(&site, &["db", "set", "postgres"]);
    assert_has(&error["error"], "no container engine");
    assert_has(&error["fix"], "db set sqlite");
    let project_file = std::fs::read_to_string(site.join(".berth.yaml")).unwrap_or_default();
    assert!(!project_file.contains("postgres"));
}

#[test]
fn a_missing_or_unfit_image_is_explained() {
    let images = "[plugins.service]\n\
        images.mariadb = 'localhost/berth-test/absent:1'\n\
        images.postgres = 'docker.io/library/mariadb:11.8'\n";
    let berth = Berth::with_config(Engine::Podman, images);
    let folder = berth.project("anywhere", &[]);

    let missing = berth.fails(&folder, &["service", "start", "mariadb"]);
    assert_has(&missing["error"], "localhost/berth-test/absent:1");
    assert!(missing["fix"].is_string());

    // MariaDB's image ignores PostgreSQL's variables, so it has no password and exits.
    let died = berth.fails(&folder, &["service", "start", "postgres"]);
    assert_has(&died["error"], "postgres exited while starting");
    assert_has(&died["output"], "no root password");
}

#[test]
fn a_container_that_was_removed_by_hand_comes_back_with_its_data() {
    let berth = Berth::with_config(Engine::Docker, NATIVE);
    let account = provision(&berth, &link(&berth, "shop"), "redis");
    let label = format!("label=berth.home={}", berth.id());
    let id = stdout(berth.engine.command().args(["ps", "--quiet", "--filter", &label]));
    stdout(berth.engine.command().args(["rm", "--force", id.trim()]));

    let started = berth.ok(&berth.user_home().join("projects"), &["service", "start", "redis"]);
    assert_eq!(started["port"], account["port"]);
    assert_eq!(Redis::open(&account).send("PING"), "+PONG");
}
