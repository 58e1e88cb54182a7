//! What a site's code can reach of its neighbour's, and of the home folder.

use std::fs;
use std::os::unix::fs::MetadataExt;

use serde_json::{Value, json};

use crate::harness::{Berth, Engine, curl};
use crate::site::up;

/// With the accounts of `me`, leaves a note in its own databases, then looks for the things of
/// `owner` and says which it could reach.
const PROBE: &str = r#"<?php
function works(callable $attempt): bool
{
    try {
        return (bool) @$attempt();
    } catch (Exception) {
        return false;
    }
}

if ($_SERVER['REQUEST_METHOD'] !== 'POST') {
    exit;
}
['me' => ['sql' => $sql, 'redis' => $cache], 'owner' => $owner, 'home_file' => $homeFile]
    = json_decode(file_get_contents('php://input'), true);

$pdo = new PDO("mysql:host={$sql['host']};port={$sql['port']}", $sql['user'], $sql['password']);
$pdo->exec("CREATE TABLE IF NOT EXISTS {$sql['database']}.notes AS SELECT 1 AS id");
$redis = new Redis();
$redis->connect($cache['host'], $cache['port']);
$redis->auth([$cache['user'], $cache['password']]);
$redis->select((int) $cache['database']);
$redis->set("note-of-{$cache['user']}", 'mine');

exec('find / -path /proc -prune -o -path /sys -prune -o -type s -printf "%i\n"', $sockets);
$tcp = implode(array_map(file_get_contents(...), glob('/proc/net/tcp*')));

echo json_encode([
    'files' => works(fn () => file_get_contents("{$owner['root']}/index.php")),
    'database' => works(fn () => $pdo->query("SELECT id FROM {$owner['sql']['database']}.notes")),
    'redis' => works(fn () => $redis->select((int) $owner['redis']['database'])
        && $redis->get("note-of-{$owner['redis']['user']}")),
    'fastcgi' => in_array($owner['socket_inode'], $sockets),
    'home' => works(fn () => file_get_contents($homeFile)),
    'git_hooks' => works(fn () => touch("{$owner['root']}/.git/hooks/pre-commit")),
    // 0A is a listener. Docker's own resolver has one on 127.0.0.11.
    'tcp_listener' => preg_match('/^ *\d+: (?!0B00007F)\S+ \S+ 0A /m', $tcp) === 1,
]);
"#;

/// A site that serves [`PROBE`], and all that is its own.
fn site(berth: &Berth, name: &str) -> Value {
    let root = berth.project(name, &[("index.php", PROBE), (".git/hooks/README", "")]);
    let url = up(berth, &root, &[]);
    let account = |service| berth.ok(&root, &["service", "provision", service])["account"].clone();
    let socket = berth.home().join("run/site").join(name).join("php.sock");
    json!({
        "root": root,
        "url": url,
        "sql": account("mariadb"),
        "redis": account("redis"),
        "socket_inode": fs::metadata(socket).unwrap().ino(),
    })
}

fn a_site_reaches_only_its_own(engine: Engine) {
    let berth = Berth::new(engine);
    let home_file = berth.user_home().join("diary.txt");
    fs::write(&home_file, "private").unwrap();
    let [shop, blog] = ["shop", "blog"].map(|name| site(&berth, name));

    // Each finds its own things, which shows that the probe would find a neighbour's.
    for (me, owner) in [(&shop, &shop), (&blog, &blog), (&shop, &blog), (&blog, &shop)] {
        let question = json!({ "me": me, "owner": owner, "home_file": home_file }).to_string();
        let page = curl(me["url"].as_str().unwrap(), &["--data-binary", &question]);
        let own = me == owner;
        let expected = json!({
            "files": own, "database": own, "redis": own, "fastcgi": own,
            "home": false, "git_hooks": false, "tcp_listener": false,
        });
        assert_eq!(page.body, expected.to_string(), "{} of {}", me["url"], owner["url"]);
    }
}

#[test]
fn a_site_reaches_only_its_own_on_podman() {
    a_site_reaches_only_its_own(Engine::Podman);
}

#[test]
fn a_site_reaches_only_its_own_on_docker() {
    a_site_reaches_only_its_own(Engine::Docker);
}
