//! Times the release binary beside its baselines. `tests/bench/run` sets up what this needs.

#![allow(clippy::unwrap_used)]

#[allow(dead_code)]
#[path = "../e2e/harness.rs"]
mod harness;
mod report;
#[allow(dead_code)]
#[path = "../e2e/wire.rs"]
mod wire;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

use self::harness::{Berth, Engine, eventually, lab, stdout};
use self::report::{Target, alone, compare, time};
use self::wire::Wire;

fn main() {
    let groups: [(&str, fn()); 4] =
        [("start", start), ("call", small_call), ("console", console), ("plugins", plugins)];
    let filter =
        std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    // Until what the build wrote is on disk, whoever syncs a file waits for all of it.
    stdout(&mut Command::new("sync"));
    report::header();
    groups.iter().filter(|(name, _)| name.contains(&filter)).for_each(|(_, group)| group());
}

/// A home whose plugins are compiled, so that no compiler competes for the cores.
fn settled(engine: Engine) -> (Berth, PathBuf) {
    let berth = Berth::new(engine);
    // lds is a runner of recipes, and this is a repository as its users have them.
    let repository = berth.project("repository", &[("justfile", "test:\n\ttrue\n")]);
    stdout(berth.program("git", &repository).args(["init", "-q"]));
    berth.ok(&repository, &["berth", "version"]);
    std::thread::sleep(Duration::from_millis(500));
    let daemon = berth.ok(&repository, &["daemon", "status"])["pid"].to_string();
    eventually("the plugins are compiled", || {
        (0..5).all(|_| {
            std::thread::sleep(Duration::from_millis(20));
            !Command::new("pgrep").args(["-P", &daemon]).output().unwrap().status.success()
        })
    });
    (berth, repository)
}

fn lds(berth: &Berth, folder: &Path) -> Wire {
    // It runs Python as it starts, and a version manager's shim would add 40 ms to the baseline.
    let path = format!("{}/just/bin:/usr/bin:/bin", lab().display());
    Wire::to(
        berth.program(lab().join("lds/bin/lds"), folder).env("PATH", path).stderr(Stdio::null()),
    )
}

fn listed(mut wire: Wire) -> (Wire, Value) {
    let tools = wire.request("tools/list", json!({}));
    assert!(tools["tools"].as_array().unwrap().len() > 5);
    (wire, tools)
}

fn call(wire: &mut Wire, tool: &str, arguments: Value) -> Value {
    let result = wire.request("tools/call", json!({ "name": tool, "arguments": arguments }));
    assert!(result.is_object() && result["isError"] != true, "{result}");
    result
}

fn start() {
    let (berth, folder) = settled(Engine::None);
    let ours = || time(|| listed(Wire::connect(&berth, &folder)));
    let theirs = || time(|| listed(lds(&berth, &folder)));
    compare(
        "`berth mcp` start until tools are listed",
        "lds",
        Target::Faster(2.0),
        (100, 1),
        ours,
        theirs,
    );
    alone("The same with no daemon", Target::Within(Duration::from_millis(50)), 20, || {
        berth.ok(&folder, &["daemon", "stop"]);
        ours()
    });
    alone("The same on the first run ever", Target::Within(Duration::from_secs(1)), 5, || {
        let fresh = Berth::new(Engine::None);
        std::fs::remove_dir_all(fresh.home().join("cache")).unwrap();
        time(|| listed(Wire::connect(&fresh, &folder)))
    });
}

fn small_call() {
    let (berth, folder) = settled(Engine::None);
    let (mut ours, mut theirs) = (Wire::connect(&berth, &folder), lds(&berth, &folder));
    let mut unladen =
        lds(&berth, &berth.project("no-recipes", &[(".git/HEAD", "ref: refs/heads/main")]));
    let mut linked = 0;
    for (count, target) in [(20, Target::Faster(5.0)), (200, Target::None)] {
        for index in linked..count {
            let site = berth.project(&format!("site-{index}"), &[("index.php", "")]);
            call(&mut ours, "site", json!({ "action": "link", "path": site }));
        }
        linked = count;
        let mut ours = || time(|| call(&mut ours, "site", json!({ "action": "list" })));
        let mut theirs = || time(|| call(&mut theirs, "session_list", json!({})));
        let (work, baseline) = (format!("`site list`, {count} sites, MCP"), "lds `session_list`");
        compare(&work, baseline, target, (1000, 100), &mut ours, &mut theirs);
        compare(
            "The same, each call after the other's",
            baseline,
            Target::None,
            (1000, 1),
            &mut ours,
            theirs,
        );
        // With a justfile, lds runs `just` on every call.
        let theirs = || time(|| call(&mut unladen, "session_list", json!({})));
        compare(
            "The same",
            "lds `session_list`, no justfile",
            Target::None,
            (1000, 100),
            ours,
            theirs,
        );
        alone(&format!("`site list`, {count} sites, CLI"), Target::None, 100, || {
            time(|| stdout(berth.command(&folder).args(["site", "list"])))
        });
    }
}

fn console() {
    for engine in [Engine::Podman, Engine::Docker] {
        let (berth, _) = settled(engine);
        let app = berth.app("laravel", "shop");
        berth.ok(&app, &["up", "--yes"]);
        let mut wire = Wire::connect(&berth, &app);
        let container = format!("berth-{}-site-shop", berth.id());
        for command in ["--version", "route:list"] {
            let theirs = || {
                let mut exec = engine.command();
                exec.args(["exec", "-w"]).arg(&app).args([&container, "php", "artisan", command]);
                time(|| stdout(&mut exec))
            };
            let baseline = format!("`{} exec php artisan`", engine.name());
            let over_mcp = || {
                time(|| call(&mut wire, "exec", json!({ "action": "artisan", "args": [command] })))
            };
            compare(
                &format!("`exec artisan {command}`, MCP"),
                &baseline,
                Target::Faster(2.0),
                (30, 1),
                over_mcp,
                theirs,
            );
            let over_cli =
                || time(|| stdout(berth.command(&app).args(["exec", "artisan", "--", command])));
            compare(
                &format!("`exec artisan {command}`, CLI"),
                &baseline,
                Target::Faster(2.0),
                (30, 1),
                over_cli,
                theirs,
            );
        }
    }
}

fn plugins() {
    let [(bare, folder), (full, _)] = [(); 2].map(|()| settled(Engine::None));
    let full = full.with_toolchains();
    let source = full.project("greeter", &[]);
    full.ok(&source, &["plugin", "new", "greeter"]);
    full.ok(&source, &["plugin", "install"]);

    let mut wire = Wire::connect(&full, &folder);
    let hello = |wire: &mut Wire| call(wire, "greeter_hello", json!({ "name": "you" })).to_string();
    let (file, mut edits) = (source.join("src/lib.rs"), 0);
    let original = std::fs::read_to_string(&file).unwrap();
    alone("A Rust edit until its tool answers", Target::Within(Duration::from_secs(5)), 5, || {
        edits += 1;
        let greeting = format!("Edit {edits},");
        time(|| {
            std::fs::write(&file, original.replace("Hello,", &greeting)).unwrap();
            full.ok(&source, &["plugin", "install"]);
            assert!(hello(&mut wire).contains(&greeting));
        })
    });

    let mut other = Wire::connect(&full, &folder);
    let ours = || time(|| hello(&mut wire));
    // Equal, to within the noise of such a measurement.
    let theirs = || time(|| call(&mut other, "berth", json!({ "action": "version" })));
    compare(
        "A user's Rust tool, MCP",
        "the built-in `berth version`",
        Target::Faster(0.95),
        (3000, 1),
        ours,
        theirs,
    );

    let manifest = std::fs::read_to_string(source.join("plugin.toml")).unwrap();
    for index in 1..100 {
        let name = format!("greeter{index}");
        let copy = full.project(&name, &[("plugin.toml", &manifest.replace("greeter", &name))]);
        std::fs::copy(source.join("plugin.wasm"), copy.join("plugin.wasm")).unwrap();
        full.ok(&copy, &["plugin", "install"]);
    }
    drop((wire, other));
    for (work, stops) in
        [("Start until 100 plugins' tools are listed", false), ("The same with no daemon", true)]
    {
        let start = |berth: &Berth| {
            stops.then(|| berth.ok(&folder, &["daemon", "stop"]));
            time(|| listed(Wire::connect(berth, &folder)))
        };
        compare(
            work,
            "no plugins",
            Target::Adds(Duration::from_millis(10)),
            (30, 1),
            || start(&full),
            || start(&bare),
        );
    }
}
