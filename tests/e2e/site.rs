//! The `site` tool, on real PHP and real engines.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::harness::{Berth, Engine, assert_has, curl, eventually, get, repository, stdout};

const SECRET: &str = "<?php // secret";

/// Runs `berth up` in `root`, agreeing to build the image, and gives the site's URL.
#[track_caller]
pub fn up(berth: &Berth, root: &Path, arguments: &[&str]) -> String {
    url(&berth.ok(root, &[&["up", "--yes"], arguments].concat()))
}

fn url(site: &Value) -> String {
    site["url"].as_str().unwrap().into()
}

#[track_caller]
fn assert_withheld(url: &str, paths: &[&str]) {
    for path in paths {
        let page = get(&format!("{url}/{path}"));
        assert!(!page.body.contains("secret"), "/{path} was served: {page:?}");
    }
}

#[test]
fn a_static_site_serves_its_pages_and_nothing_else() {
    let berth = Berth::new(Engine::None);
    let hidden =
        [".env", ".git/config", "a.php", "a.PHP", "a.php.bak", "a.php~", "a.phtml", "a.inc"];
    let hidden_files = hidden.map(|name| format!("dist/{name}"));
    let mut files = vec![("dist/index.html", "built"), ("notes.txt", SECRET)];
    files.extend(hidden_files.iter().map(|name| (name.as_str(), SECRET)));
    let root = berth.project("Client Work/My_Shop", &files);
    symlink("../notes.txt", root.join("dist/out.txt")).unwrap();
    symlink("a.php", root.join("dist/source.txt")).unwrap();

    let url = up(&berth, &root, &["--type", "static"]);
    assert!(url.starts_with("http://my-shop.localhost:"), "{url}");
    assert_eq!(get(&url).body, "built");
    assert_withheld(&url, &hidden);
    assert_withheld(&url, &["../notes.txt", "%2e%2e/notes.txt", "out.txt", "source.txt", "a.php/"]);

    berth.ok(&root, &["site", "stop"]);
    assert_eq!(get(&url).status, 503);
    assert_eq!(berth.ok(&root, &["up"])["type"], "static");
    assert_eq!(get(&url).body, "built");

    berth.ok(&root, &["site", "unlink"]);
    assert_eq!(get(&url).status, 404);
    assert_eq!(berth.ok(&root, &["site", "list"])["sites"], json!([]));
    assert!(root.join("dist/index.html").exists());
}

fn a_php_site_lives_its_life(engine: Engine, runtime: &str) {
    let berth = Berth::new(engine);
    let root = berth.project(
        "Client Work/A name that is much longer than a socket's path could be",
        &[
            ("index.php", "<?php echo 'at ', $_SERVER['REQUEST_URI'], $_POST['say'] ?? '';"),
            ("version.php", "<?php echo 1;"),
            ("broken.php", "<?php throw new Exception('planted failure');"),
            ("config.php", SECRET),
            ("config.php.bak", SECRET),
            (".env", SECRET),
        ],
    );
    let backdate = |seconds: &str| {
        stdout(Command::new("touch").args(["-d", seconds]).arg(root.join("version.php")));
    };
    let url = up(&berth, &root, &[]);
    let site = berth.ok(&root, &["site", "get"]);
    assert_eq!((&site["runtime"], &site["running"]), (&json!(runtime), &json!(true)));
    assert_eq!(curl(&format!("{url}/a/b?c"), &["-d", "say=!"]).body, "at /a/b?c!");
    assert_withheld(&url, &["config.php", "config.php.bak", "config.php/x", ".env"]);

    // Only a file that is some seconds old is cached at all.
    backdate("-60 seconds");
    assert_eq!(get(&format!("{url}/version.php")).body, "1");
    fs::write(root.join("version.php"), "<?php echo 2;").unwrap();
    assert_eq!(get(&format!("{url}/version.php")).body, "2");

    assert_eq!(get(&format!("{url}/broken.php")).status, 500);
    eventually("the error is in the output", || {
        berth.ok(&root, &["site", "output"])["text"].to_string().contains("planted failure")
    });

    berth.ok(&root, &["site", "stop"]);
    assert_eq!(get(&url).status, 503);
    assert_eq!(berth.ok(&root, &["site", "get"])["running"], false);
    berth.ok(&root, &["site", "start"]);

    // As after a reboot.
    berth.run(&root, &["daemon", "stop"]);
    containers(&berth).iter().for_each(|id| drop(stdout(engine.command().args(["kill", id]))));
    berth.ok(&root, &["site", "list"]);
    assert_eq!(get(&url).body, "at /");

    fs::copy(root.join("broken.php"), root.join("index.php")).unwrap();
    let error = berth.fails(&root, &["up"]);
    assert_has(&error["error"], "HTTP 500");
    assert_eq!(error["steps"][5], json!({ "step": "fetch the page", "result": "failed" }));

    berth.ok(&root, &["site", "unlink"]);
    assert_eq!(containers(&berth), [""; 0]);
}

/// The ids of this home's containers.
pub fn containers(berth: &Berth) -> Vec<String> {
    if berth.engine == Engine::None {
        return Vec::new();
    }
    let filter = format!("label=berth.home={}", berth.id());
    let listed = stdout(berth.engine.command().args(["ps", "-aq", "--filter", &filter]));
    listed.lines().map(Into::into).collect()
}

#[test]
fn a_php_site_lives_its_life_natively() {
    a_php_site_lives_its_life(Engine::None, "native");
}

#[test]
fn a_php_site_lives_its_life_on_podman() {
    a_php_site_lives_its_life(Engine::Podman, "fpm");
}

fn an_ordinary_users_project_stays_theirs(engine: Engine) {
    let berth = Berth::new(engine);
    let root = berth.app("laravel", "shop");
    fs::write(root.join("storage/app/public/logo.txt"), "logo").unwrap();
    fs::write(root.join("storage/app/public/upload.php"), "<?php echo 'secret';").unwrap();
    fs::write(root.join("storage/app/private.txt"), SECRET).unwrap();
    symlink("../storage/app/private.txt", root.join("public/private.txt")).unwrap();
    stdout(Command::new("chown").args(["-hR", "4321:4321"]).arg(&root));

    let url = up(&berth, &root, &[]);
    assert_eq!(get(&format!("{url}/boom")).status, 500);
    assert_eq!(fs::metadata(root.join("storage/logs/laravel.log")).unwrap().uid(), 4321);
    assert_eq!(stdout(Command::new("find").arg(&root).args(["!", "-uid", "4321"])), "");

    assert_eq!(get(&format!("{url}/storage/logo.txt")).body, "logo");
    assert_withheld(&url, &["storage/upload.php", "storage/../private.txt", "private.txt"]);
}

#[test]
fn an_ordinary_users_project_stays_theirs_on_podman() {
    an_ordinary_users_project_stays_theirs(Engine::Podman);
}

#[test]
fn an_ordinary_users_project_stays_theirs_on_docker() {
    an_ordinary_users_project_stays_theirs(Engine::Docker);
}

#[test]
fn symfony_and_wordpress_each_serve_a_page() {
    let berth = Berth::new(Engine::Podman);
    let symfony = berth.app("symfony", "api");
    assert_eq!(get(&up(&berth, &symfony, &[])).body.trim(), "Hello from Symfony");
    let again = berth.ok(&symfony, &["up"]);
    assert_eq!(again["steps"][2]["result"], "composer: up to date");
    assert_eq!(again["steps"][3]["result"], "nothing to change");

    let wordpress = berth.app("wordpress", "My_Blog");
    let site = berth.ok(&wordpress, &["up", "--yes"]);
    assert_has(&site["database"], "my_blog");
    let url = url(&site);
    let form = "weblog_title=Harbour+News&user_name=admin&admin_email=a@example.com\
                &admin_password=x&admin_password2=x";
    curl(&format!("{url}/wp-admin/install.php?step=2"), &["-d", form]);
    assert_has(&get(&url).body.into(), "<title>Harbour News");
}

#[test]
fn the_example_counts_visits_and_native_over_an_engine_takes_a_person() {
    let berth = Berth::new(Engine::Podman);
    let root = berth.project("hello", &[]);
    let example = repository().join("examples/hello");
    let parts = [".berth.yaml", "public", "src"].map(|part| example.join(part));
    stdout(Command::new("cp").arg("-R").args(parts).arg(&root));

    assert_has(&berth.fails(&root, &["up", "--yes"])["kind"], "consent");
    assert_eq!(berth.ok(&root, &["site", "list"])["sites"], json!([]));
    berth.configure("allow = [\"native\"]");
    // `up` itself is the first visitor.
    assert_has(&get(&up(&berth, &root, &[])).body.into(), "<strong>2</strong>");
    assert_eq!(containers(&berth), [""; 0]);
}

#[test]
fn a_comma_in_a_folders_name_is_no_mount_option() {
    let berth = Berth::new(Engine::Podman);
    let root = berth.project("Smith, Jones/shop", &[("index.php", "<?php echo 'open';")]);
    assert_eq!(get(&up(&berth, &root, &[])).body, "open");
}

#[test]
fn a_site_can_leave_an_engine_that_is_gone() {
    let mut berth = Berth::new(Engine::Podman);
    let root = berth.project("shop", &[("index.php", "<?php echo 'open';")]);
    berth.ok(&root, &["site", "link"]);
    berth.run(&root, &["daemon", "stop"]);
    berth.engine = Engine::None;
    berth.configure("");

    assert_has(&berth.fails(&root, &["up"])["fix"], "native");
    let site = berth.ok(&root, &["up", "--runtime", "native"]);
    assert_has(&site["notes"], "container was not removed");
    assert_eq!(get(&url(&site)).body, "open");
}

#[test]
fn a_taken_port_is_named() {
    let holder = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = holder.local_addr().unwrap().port();
    let berth = Berth::with_config(Engine::None, &format!("http_port = {port}"));
    let root = berth.project("shop", &[("index.html", "open")]);
    let error = berth.fails(&root, &["up"]);
    assert_has(&error["error"], &port.to_string());
    assert!(error["fix"].is_string());

    drop(holder);
    assert_eq!(up(&berth, &root, &[]), format!("http://shop.localhost:{port}"));
}

#[test]
fn names_and_versions_come_from_the_projects_files() {
    let berth = Berth::new(Engine::Podman);
    let lock = r#"{"packages": [{"name": "a/b", "require": {"php": ">=8.5"}}]}"#;
    let root = berth.project(
        "Client Work/My_Shop",
        &[
            ("index.php", ""),
            ("composer.json", r#"{"require": {"php": "^8.1"}}"#),
            ("composer.lock", lock),
            (".nvmrc", "lts/jod\r\n"),
            (".lerd.yaml", "domains: [store]\nsecured: true\n"),
        ],
    );
    let site = berth.ok(&root, &["site", "link"]);
    let expected = [("db_name", "my_shop"), ("php_version", "8.5"), ("node_version", "22")];
    for (key, value) in expected {
        assert_eq!(site[key], value, "{key}");
    }
    assert_eq!(site["domains"], json!(["store.localhost", "my-shop.localhost"]));
    assert_has(&berth.fails(&root, &["site", "start"])["error"], "PHP 8.5 image");

    let twin = berth.project("my-shop", &[("index.html", ""), (".berth.yaml", "domains: [store]")]);
    assert_has(&berth.fails(&twin, &["site", "link"])["error"], "Client Work/My_Shop");
    let site = berth.ok(&twin, &["site", "link", "--name", "twin"]);
    assert_eq!(site["domains"], json!(["twin.localhost"]));
    assert_has(&site["notes"], "store.localhost");
    let sites = &berth.ok(&root, &["site", "list"])["sites"];
    assert_eq!((&sites[0]["name"], &sites[1]["name"]), (&json!("my-shop"), &json!("twin")));
}

#[test]
fn what_is_missing_or_wrong_is_named_with_its_fix() {
    let mut berth = Berth::new(Engine::None);
    let root = berth.project("shop", &[("index.php", "")]);
    let refuses = |berth: &Berth, settings: &str, cause: &str, fix: &str| {
        fs::write(root.join(".berth.yaml"), settings).unwrap();
        let error = berth.fails(&root, &["up"]);
        assert_has(&error["error"], cause);
        assert_has(&error["fix"], fix);
    };
    refuses(&berth, "type: php\ndomains: {a\n", ".berth.yaml is malformed", "line 2");
    refuses(&berth, "runtime: fpm", "Docker or Podman", "native");
    refuses(&berth, "runtime: frankenphp", "no runtime `frankenphp`", "`fpm`");
    refuses(&berth, "public_dir: a/../..", "outside the project", "relative");
    refuses(&berth, "php_version: 8.10", "does not fit 8.10 (.berth.yaml)", "Install");

    berth.environment.push(("PATH".into(), root.display().to_string()));
    refuses(&berth, "", "no PHP was found", "Install PHP");
    assert_eq!(berth.ok(&root, &["site", "list"])["sites"], json!([]));
}
