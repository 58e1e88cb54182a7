//! A plugin reaches what it was granted, and its faults stay its own.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::harness::{Berth, Engine, assert_has, eventually};
use crate::probe;

#[track_caller]
fn assert_denied(error: &Value, part: &str) {
    assert_eq!(error["kind"], "denied", "{error}");
    assert_has(error, part);
}

#[test]
fn a_fault_fails_its_own_call_and_names_its_plugin() {
    let (berth, project) = probe::with_grants(Engine::None, "tools = ['probe.*']");
    berth.configure("allow = ['plugin']\ncpu_seconds = 1");
    let daemon = berth.ok(&project, &["daemon", "start"])["pid"].clone();
    for (fault, kind, cause) in [
        ("panic", "failed", "on request"),
        ("flood", "limit", "CPU time"),
        ("stack", "failed", "crashed"),
        ("memory", "limit", "256 MiB"),
        ("loop", "limit", "CPU time"),
        ("not_an_object", "failed", "no JSON object"),
    ] {
        let error = berth.fails(&project, &["probe", "misbehave", fault]);
        assert_eq!(error["kind"], kind, "{error}");
        assert_has(&error["error"], "`probe`");
        assert_has(&error["error"], cause);
        // Each call has a fresh instance.
        assert_eq!(berth.ok(&project, &["probe", "count"])["calls"], 1);
    }
    let huge = ["probe", "echo", "--text", "0123456789", "--times", "2000000"];
    berth.configure("allow = ['plugin']");
    assert_has(&berth.fails(&project, &huge)["error"], "more than 16 MiB");
    assert!(fs::metadata(berth.home().join("daemon.log")).unwrap().len() < 1 << 20);
    assert_has(&berth.fails(&project, &["probe", "recurse"])["error"], "nest 8 deep");
    assert_eq!(berth.ok(&project, &["daemon", "status"])["pid"], daemon);
}

#[test]
fn endless_loops_hold_up_no_other_call() {
    let (berth, project) = probe::with_grants(Engine::None, "");
    berth.configure("cpu_seconds = 600");
    // More of them than the daemon has threads.
    let jobs: Vec<_> = (0..6)
        .map(|_| berth.ok(&project, &["probe", "misbehave", "loop", "--async"])["job"].to_string())
        .collect();
    assert_eq!(berth.ok(&project, &["site", "list"])["sites"], json!([]));
    for job in &jobs {
        assert_eq!(berth.ok(&project, &["job", "get", job])["status"], "running");
        assert_has(&berth.ok(&project, &["job", "cancel", job])["message"], "cancelled");
    }
}

#[test]
fn with_no_grant_a_plugin_has_only_its_own_state() {
    let berth = Berth::new(Engine::None);
    probe::install(&berth, "probe", "");
    probe::install(&berth, "other", "");
    let project = berth.project("project", &[("file", "text"), ("db.sqlite", "")]);
    for (arguments, grant) in [
        (&["read", "file"][..], "files.read"),
        (&["write", "file", "new"], "files.write"),
        (&["run", "true"], "programs"),
        (&["run", "--within", "site/project", "true"], "run-in"),
        (&["pull", "--image", "redis"], "containers"),
        (&["sql", "db.sqlite", "SELECT 1"], "database"),
        (&["serve", "a.localhost", "text"], "edge"),
        (&["fetch", "http://a.localhost:1/"], "http"),
        (&["relay", "site", r#"{"action":"list"}"#], "tools"),
        (&["peek", "projects"], "projects"),
        (&["peek", "jobs"], "jobs"),
        (&["peek", "token"], "secrets"),
        (&["write", "data:a", "text"], "files.own"),
        (&["peek", "HOME"], "environment"),
    ] {
        let error = berth.fails(&project, &[&["probe"], arguments].concat());
        assert_denied(&error, "the plugin `probe` may not");
        assert_has(&error["fix"], grant);
    }
    assert_eq!(berth.ok(&project, &["probe", "glob", "**"])["paths"], json!([]));

    berth.ok(&project, &["probe", "store", "mine"]);

    assert_eq!(berth.ok(&project, &["probe", "stored"]), json!({ "mine": 1 }));
    assert_eq!(berth.ok(&project, &["other", "stored"]), json!({}));

    assert_has(
        &berth.fails(&project, &["probe", "store", "full", "--times", "70"])["error"],
        "is full",
    );
    assert_eq!(berth.ok(&project, &["other", "store", "mine"])["count"], 1);
}

#[test]
fn grants_take_a_person_and_are_tied_to_what_was_shown() {
    let berth = Berth::new(Engine::None);
    probe::install(&berth, "probe", "[grants]\nfiles.read = ['*.txt']");
    let project = berth.project("project", &[("a.txt", "text")]);
    let read = ["probe", "read", "a.txt", "--yes"];
    let refusal = berth.fails(&project, &read);
    assert_eq!(refusal["kind"], "needs_consent");

    let waiting = berth.ok(&project, &["allow"])["consents"][0].clone();
    let id = waiting["id"].as_str().unwrap();
    assert_has(&waiting["question"], "read the project's files matching *.txt");
    assert_has(&refusal["fix"], &format!("berth allow {id}"));
    berth.ok(&project, &["allow", id]);
    assert_eq!(berth.ok(&project, &read)["text"], "text");
    berth.ok(&project, &["revoke", id]);
    berth.fails(&project, &read);

    berth.ok(&project, &["allow", id]);
    probe::install(&berth, "probe", "[grants]\nfiles.read = ['*.txt']\nprograms = ['sh']");
    assert_eq!(berth.fails(&project, &read)["kind"], "needs_consent");
    let upgrade = berth.ok(&project, &["allow"])["consents"][0].clone();
    assert_has(
        &upgrade["question"],
        "New since you last allowed it: run, on this machine and with all your rights, sh.",
    );
}

#[test]
fn files_stay_within_the_grant() {
    let (berth, _) = probe::with_grants(
        Engine::None,
        "files.read = ['logs/**']\nfiles.write = ['notes/**']\nfiles.host = ['~/granted']",
    );
    let project = berth.project(
        "project",
        &[
            ("logs/a.log", "log"),
            ("logs/old/b.log", ""),
            ("secret.log", "secret"),
            ("notes/.git/config", ""),
        ],
    );
    let outside = berth.user_home();
    fs::write(outside.join("granted"), "granted").unwrap();
    fs::write(outside.join("private"), "private").unwrap();
    symlink("../secret.log", project.join("logs/inside.log")).unwrap();
    symlink(&outside, project.join("notes/home")).unwrap();
    symlink(outside.join("absent"), project.join("notes/dangling")).unwrap();

    assert_eq!(berth.ok(&project, &["probe", "read", "logs/a.log"])["text"], "log");
    assert_eq!(
        berth.ok(&project, &["probe", "glob", "**/*.log"])["paths"],
        json!(["logs/a.log", "logs/old/b.log"])
    );
    berth.ok(&project, &["probe", "write", "notes/new/a", "text"]);
    assert_eq!(fs::read_to_string(project.join("notes/new/a")).unwrap(), "text");
    for file in ["secret.log", "logs/../secret.log", "logs/inside.log", "notes/home/private"] {
        assert_eq!(berth.fails(&project, &["probe", "read", file])["kind"], "denied", "{file}");
    }
    for file in [
        "logs/a.log",
        "notes/home/new/a",
        "notes/dangling",
        "notes/.git/config",
        "notes/.git/hooks/pre-commit",
    ] {
        assert_eq!(
            berth.fails(&project, &["probe", "write", file, "x"])["kind"],
            "denied",
            "{file}"
        );
    }
    assert!(!outside.join("new").exists() && !outside.join("absent").exists());

    assert_eq!(berth.ok(&project, &["probe", "read", "host:~/granted"])["text"], "granted");
    assert_eq!(
        berth.fails(&project, &["probe", "read", "host:~/private"])["kind"],
        "needs_consent"
    );
    assert_eq!(
        berth.fails(&project, &["probe", "write", "host:~/granted", "x"])["kind"],
        "needs_consent"
    );
    berth.configure("allow = ['plugin', 'outside-project']");
    assert_denied(
        &berth.fails(&project, &["probe", "write", "host:$BERTH_HOME/config.toml", "x"]),
        "Berth's own",
    );
}

#[test]
fn the_home_folder_is_a_project_only_with_consent() {
    let (berth, project) = probe::with_grants(Engine::None, "");
    assert_eq!(berth.fails(&berth.user_home(), &["probe", "project"])["kind"], "needs_consent");
    assert_eq!(berth.fails(&project, &["probe", "project", "../../.."])["kind"], "needs_consent");
    let hidden = berth.project("../.ssh", &[]);
    assert_eq!(berth.fails(&project, &["probe", "project", "~/.ssh"])["kind"], "needs_consent");
    assert_eq!(
        berth.fails(&project, &["plugin", "new", "a", "--path", "~/.config/autostart"])["kind"],
        "needs_consent"
    );
    berth.ok(&hidden, &["probe", "project", "."]);
    assert_denied(&berth.fails(&berth.home(), &["probe", "project"]), "Berth's own");
    assert_eq!(
        berth.ok(&berth.user_home(), &["probe", "project", "~/projects/project"])["root"],
        json!(project)
    );
}

#[test]
fn a_read_only_database_grant_changes_nothing() {
    let (berth, _) =
        probe::with_grants(Engine::None, "database = 'read'\nfiles.write = ['*.sqlite']");
    let project = berth.project("project", &[("db.sqlite", "")]);
    assert_eq!(berth.ok(&project, &["probe", "sql", "db.sqlite", "SELECT 1"])["rows"], 1);
    assert_denied(
        &berth.fails(&project, &["probe", "sql", "db.sqlite", "SELECT 1", "--writes"]),
        "may not write",
    );
    let other = project.join("other.sqlite");
    for sql in [
        "CREATE TABLE t (n)".into(),
        format!("ATTACH '{}' AS other", other.display()),
        format!("VACUUM INTO '{}'", other.display()),
    ] {
        berth.fails(&project, &["probe", "sql", "db.sqlite", &sql]);
    }
    assert!(!other.exists() && fs::read(project.join("db.sqlite")).unwrap().is_empty());
}

#[test]
fn requests_reach_only_the_projects_own_routes() {
    let (berth, project) = probe::with_grants(Engine::None, "edge = true\nhttp = ['project']");
    let neighbour = berth.project("neighbour", &[]);
    let url = |folder, host| {
        berth.ok(folder, &["probe", "serve", host, "hello"])["url"].as_str().unwrap().to_owned()
    };
    let (own, other) = (url(&project, "own.localhost"), url(&neighbour, "other.localhost"));
    assert_eq!(
        berth.ok(&project, &["probe", "fetch", &own]),
        json!({ "status": 200, "text": "hello\n" })
    );
    assert_denied(&berth.fails(&project, &["probe", "fetch", &other]), "other.localhost");
    assert_eq!(
        berth.fails(&project, &["probe", "serve", "other.localhost", "mine"])["kind"],
        "conflict"
    );
}

#[test]
fn a_called_tool_inherits_confirm_and_no_more() {
    let (berth, project) =
        probe::with_grants(Engine::None, "tools = ['probe.ask', 'probe.project']");
    let relay = |arguments| ["probe", "relay", "probe", arguments];
    assert_eq!(berth.fails(&project, &relay(r#"{"action":"ask"}"#))["kind"], "needs_confirmation");
    assert_denied(
        &berth.fails(&project, &relay(r#"{"action":"ask","confirm":true}"#)),
        "cannot pass",
    );
    assert_denied(
        &berth.fails(&project, &relay(r#"{"action":"project","path":".."}"#)),
        "cannot pass",
    );
    assert_denied(&berth.fails(&project, &relay(r#"{"action":"count"}"#)), "probe.count");
    berth.ok(&project, &[&relay(r#"{"action":"ask"}"#)[..], &["--yes"]].concat());
    // `berth call` speaks for the client.
    berth.ok(&project, &["berth", "call", "probe", r#"{"action":"ask","confirm":true}"#]);
}

#[test]
fn events_and_timers_reach_fresh_instances() {
    let (berth, project) = probe::with_grants(Engine::None, "");
    probe::install(&berth, "listener", "events = ['probe.rang']");
    berth.ok(&project, &["probe", "signal", "rang"]);
    berth.ok(&project, &["probe", "signal", "unheard"]);
    eventually("the event arrives", || {
        berth.ok(&project, &["listener", "stored"]) == json!({ "probe.rang emitted": 1 })
    });

    berth.ok(&project, &["probe", "signal", "later", "--seconds", "2"]);
    berth.ok(&project, &["daemon", "stop"]);
    eventually("the timer fires after a restart", || {
        berth.ok(&project, &["probe", "stored"]) == json!({ "later timer": 1 })
    });
}

#[test]
fn folders_and_secrets_are_each_plugins_own() {
    let (berth, project) =
        probe::with_grants(Engine::None, "files.own = true\nsecrets = ['token']");
    probe::install(&berth, "other", "[grants]\nfiles.own = true");
    berth.ok(&project, &["probe", "write", "data:notes/a", "mine"]);
    assert_eq!(berth.fails(&project, &["other", "read", "data:notes/a"])["kind"], "not_found");
    assert_denied(
        &berth.fails(&project, &["other", "read", "data:../probe/notes/a"]),
        "not inside",
    );

    assert_has(&berth.fails(&project, &["probe", "peek", "token"])["fix"], "[secrets]");
    berth.configure("allow = ['plugin']\n[secrets]\ntoken = 'hunter2'\nother_token = 'x'");
    assert_eq!(berth.ok(&project, &["probe", "peek", "token"])["text"], "hunter2");
    assert_denied(&berth.fails(&project, &["probe", "peek", "other_token"]), "other_token");
    berth.configure("[secrets]\ntoken = 'hunter2");
    assert!(!berth.fails(&project, &["probe", "peek", "token"]).to_string().contains("hunter2"));
}

#[test]
fn a_provider_that_hangs_is_passed_over() {
    let (berth, project) =
        probe::with_grants(Engine::None, "[provides]\n'framework.definitions' = 'stall'");
    let listed = berth.ok(&project, &["framework", "list"]);
    assert_has(&listed["frameworks"], "laravel");
    assert_has(&listed["problems"], "`probe` gave no answer in 5 s");
}

#[test]
fn a_redirect_leads_to_no_ungranted_host() {
    let (berth, _) = probe::with_grants(Engine::None, "http = ['127.0.0.1']");
    let [granted, other] =
        ["127.0.0.1:0", "127.0.0.2:0"].map(|address| TcpListener::bind(address).unwrap());
    let [granted_url, other_url] =
        [&granted, &other].map(|listener| format!("http://{}/", listener.local_addr().unwrap()));
    let redirect =
        format!("HTTP/1.1 302 Found\r\nLocation: {other_url}\r\nContent-Length: 0\r\n\r\n");
    std::thread::spawn(move || {
        let (mut client, _) = granted.accept().unwrap();
        BufReader::new(&client).lines().map(Result::unwrap).find(String::is_empty);
        client.write_all(redirect.as_bytes()).unwrap();
    });
    let folder = berth.project("project", &[]);
    assert_eq!(berth.ok(&folder, &["probe", "fetch", &granted_url])["status"], 302);
    assert_denied(&berth.fails(&folder, &["probe", "fetch", &other_url]), "127.0.0.2");
    other.set_nonblocking(true).unwrap();
    assert!(other.accept().is_err());
}

#[test]
fn a_plugin_cannot_grant_itself_through_a_tool() {
    let berth = Berth::new(Engine::None);
    let folder = probe::install(&berth, "probe", "[grants]\ntools = ['*']\nfiles.write = ['**']");
    let id = berth.ok(&folder, &["allow"])["consents"][0]["id"].take();
    berth.ok(&folder, &["allow", id.as_str().unwrap()]);

    // It may rewrite and reinstall itself, with `confirm`, and is still no further.
    let greedy = "name = 'probe'\ndescription = ''\n[grants]\nprograms = ['sh']";
    berth.ok(&folder, &["probe", "write", "plugin.toml", greedy]);
    berth.ok(
        &folder,
        &["probe", "relay", "plugin", r#"{"action":"install","confirm":true}"#, "--yes"],
    );
    assert_eq!(
        berth.fails(&folder, &["probe", "run", "--yes", "sh", "-c", "true"])["kind"],
        "needs_consent"
    );
}

#[test]
fn a_plugin_cannot_build_code_because_a_shell_called_it() {
    let (berth, _) = probe::with_grants(Engine::None, "tools = ['plugin.install']");
    let source = berth.project(
        "source",
        &[("plugin.toml", "name = 'built'\ndescription = ''"), ("Cargo.toml", "")],
    );
    let refusal =
        berth.fails(&source, &["probe", "relay", "plugin", r#"{"action":"install"}"#, "--yes"]);
    assert_eq!(refusal["kind"], "needs_consent", "{refusal}");
}

#[test]
fn a_read_only_grant_holds_on_real_servers() {
    let (berth, _) =
        probe::with_grants(Engine::Podman, "database = 'read'\ntools = ['env.database']");
    berth.configure("allow = ['plugin', 'native']");
    let app = berth.app("laravel", "shop");
    for (service, superuser, writes) in [
        (
            "mariadb",
            "root",
            [
                "DELETE FROM notes RETURNING id",
                "SELECT 1 INTO OUTFILE '/tmp/out'",
                "SELECT 1; DROP TABLE notes",
            ],
        ),
        (
            "postgres",
            "postgres",
            ["DELETE FROM notes RETURNING id", "COPY notes TO '/tmp/out'", "COPY notes FROM STDIN"],
        ),
    ] {
        berth.ok(&app, &["up", "--runtime", "native", "--database", service]);
        // The site's own account could write no file anyway.
        let state = rusqlite::Connection::open(berth.home().join("state.db")).unwrap();
        let sql = "SELECT value ->> '$' FROM store WHERE plugin = 'service' AND key = ?";
        let password: String =
            state.query_row(sql, [format!("v1/admin/{service}")], |row| row.get(0)).unwrap();
        berth.ok(&app, &["env", "set", "DB_USERNAME", superuser]);
        berth.ok(&app, &["env", "set", "DB_PASSWORD", &password]);
        for sql in writes {
            berth.fails(&app, &["probe", "sql", "site", sql]);
        }

        assert_denied(&berth.fails(&app, &["probe", "sql", "site", writes[1]]), "not a query");
        assert_eq!(berth.ok(&app, &["probe", "sql", "site", "SELECT * FROM notes"])["rows"], 1);
    }
    assert_denied(
        &berth.fails(&app, &["probe", "run", "--within", "service/postgres", "true"]),
        "containers of `service`",
    );
}
