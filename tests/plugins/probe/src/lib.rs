//! A plugin that hands each capability to the tests, and misbehaves on request. The tests install
//! it under different names and grants.

use std::hint::black_box;
use std::time::Duration;

use berth_sdk::container::{Mount, Port, Scope, Spec};
use berth_sdk::db::{Access, Address};
use berth_sdk::process::{Command, Target};
use berth_sdk::store::STATE;
use berth_sdk::{
    Event, Place, Project, Result, Value, action, container, context, data, db, edge, fs, http,
    jobs, json, projects, tools,
};
use serde_json::Map;

#[data]
enum Fault {
    Panic,
    Loop,
    Memory,
    Stack,
    NotAnObject,
    Flood,
}

/// Fail badly.
#[action(write)]
fn misbehave(#[positional] fault: Fault) -> Result<Value> {
    fn descend(depth: u64) -> u64 {
        if black_box(true) { black_box(descend(depth + 1)) + 1 } else { depth }
    }
    match fault {
        Fault::Panic => panic!("on request"),
        Fault::Loop => loop {
            black_box(());
        },
        Fault::Memory => loop {
            black_box(Vec::<u8>::with_capacity(32 << 20).leak());
        },
        Fault::Stack => Ok(json!({ "depth": descend(0) })),
        Fault::Flood => loop {
            context::log(context::Level::Info, "flood");
            context::progress("flood");
        },
        Fault::NotAnObject => Ok(json!([])),
    }
}

/// Give the arguments back, with `text` repeated.
#[action(read)]
fn echo(
    #[positional] words: Vec<String>,
    text: Option<String>,
    times: Option<u32>,
    loud: bool,
) -> Result<Value> {
    let text = text.map(|text| text.repeat(times.unwrap_or(1) as usize));
    Ok(json!({ "words": words, "text": text, "times": times, "loud": loud }))
}

/// Count the calls that this instance has seen.
#[action(read)]
fn count() -> Result<Value> {
    use std::sync::atomic::{AtomicU32, Ordering};
    static CALLS: AtomicU32 = AtomicU32::new(0);
    Ok(json!({ "calls": CALLS.fetch_add(1, Ordering::Relaxed) + 1 }))
}

/// Name the project.
#[action(read)]
fn project(project: &Project) -> Result<Value> {
    Ok(json!({ "root": project.root, "name": project.name }))
}

/// `data:x` and `host:x` are places outside the project.
fn place(text: &str) -> Place {
    match text.split_once(':') {
        Some(("data", path)) => Place::Data(path.into()),
        Some(("host", path)) => Place::Host(path.into()),
        _ => text.into(),
    }
}

/// Read a file as a stream.
#[action(read)]
fn read(#[positional] file: String) -> Result<Value> {
    let bytes = fs::open(place(&file), 0)?.collect::<Result<Vec<_>>>()?.concat();
    Ok(json!({ "text": String::from_utf8_lossy(&bytes) }))
}

/// Write a file.
#[action(write)]
fn write(#[positional] file: String, #[positional] text: String) -> Result<Value> {
    fs::write(place(&file), text).map(|()| json!({}))
}

/// List the project's files.
#[action(read)]
fn glob(#[positional] pattern: String) -> Result<Value> {
    Ok(
        json!({ "paths": fs::glob(".", &pattern)?.into_iter().map(|entry| entry.path).collect::<Value>() }),
    )
}

/// Run a command, here or in a container.
#[action(write)]
fn run(
    #[positional] words: Vec<String>,
    within: Option<String>,
    text: Option<String>,
    times: Option<u32>,
    seconds: Option<u64>,
) -> Result<Value> {
    context::progress("running");
    let input = text.unwrap_or_default().repeat(times.unwrap_or(1) as usize);
    let command = Command::new(within.map_or(Target::Local, Target::Container), words).input(input);
    let outcome = command.run(Duration::from_secs(seconds.unwrap_or(600)))?;
    Ok(
        json!({ "text": outcome.text(), "code": outcome.exit_code, "timed_out": outcome.timed_out, "omitted": outcome.omitted }),
    )
}

/// Keep a local command running.
#[action(write)]
fn supervise(#[positional] words: Vec<String>) -> Result<Value> {
    Command::new(Target::Local, words).supervise("kept").map(|()| json!({}))
}

/// Start an idle container.
#[action(write)]
fn contain(
    #[positional] name: String,
    image: String,
    mount: Option<String>,
    runner: bool,
    port: Option<u16>,
) -> Result<Value> {
    container::pull(&image)?;
    let state = container::ensure(&Spec {
        command: vec!["sleep".into(), "infinity".into()],
        mounts: mount.iter().map(|mount| Mount::writable(place(mount), "/mounted")).collect(),
        ports: port.map(|host| Port { container: 80, host }).into_iter().collect(),
        runner,
        ..Spec::new(name, image, Scope::Project)
    })?;
    Ok(json!({ "running": state.running, "port": state.ports.first().map(|port| port.host) }))
}

/// Download an image.
#[action(write)]
fn pull(image: String) -> Result<Value> {
    container::pull(&image)?;
    Ok(json!({ "here": container::has_image(&image)? }))
}

/// Run a statement on a SQLite file, or with `site` on the site's database.
#[action(write)]
fn sql(#[positional] file: String, #[positional] text: String, writes: bool) -> Result<Value> {
    let access = if writes { Access::Write } else { Access::Read };
    let connection = match file.as_str() {
        "site" => db::connect_to_site(access)?.0,
        file => db::connect(&Address::Sqlite(place(file)), access)?,
    };
    let rows = connection.query(&text, &[])?;
    Ok(json!({ "rows": rows.rows.len() }))
}

/// Answer for a host with a fixed text.
#[action(write)]
fn serve(#[positional] name: String, #[positional] text: String) -> Result<Value> {
    let handler = edge::Handler::Notice(edge::Notice { status: 200, text });
    edge::set_routes(&[edge::Route { host: name.clone(), handler }])?;
    Ok(json!({ "url": format!("http://{name}:{}", edge::port()?) }))
}

/// Fetch a URL.
#[action(read)]
fn fetch(#[positional] url: String) -> Result<Value> {
    let mut response = http::Request::get(url).send()?;
    Ok(
        json!({ "status": response.status, "text": String::from_utf8_lossy(&response.body.read(1000)?) }),
    )
}

/// Use what only a grant allows.
#[action(read)]
fn peek(#[positional] name: String) -> Result<Value> {
    Ok(match name.as_str() {
        "projects" => json!({ "count": projects::all()?.len() }),
        "jobs" => json!({ "count": jobs::all()?.len() }),
        "token" | "other_token" => json!({ "text": context::secret(&name)? }),
        variable => json!({ "text": context::variable(variable)? }),
    })
}

/// Add one to a stored counter, and store `times` megabytes.
#[action(write)]
fn store(#[positional] name: String, times: Option<u32>) -> Result<Value> {
    for index in 0..times.unwrap_or(0) {
        STATE.set(&format!("bulk {index}"), &"x".repeat(1 << 20))?;
    }
    Ok(
        json!({ "count": STATE.update(&format!("count {name}"), |count: Option<u32>| count.unwrap_or(0) + 1)? }),
    )
}

/// Show the stored counters.
#[action(read)]
fn stored() -> Result<Value> {
    Ok(STATE
        .scan::<u32>("count ")?
        .into_iter()
        .map(|(key, count)| (key["count ".len()..].to_owned(), count))
        .collect())
}

/// Call a tool.
#[action(write)]
fn relay(#[positional] name: String, #[positional] arguments: Map<String, Value>) -> Result<Value> {
    tools::forward(&name, &arguments.into())
}

/// Never answer.
#[action(write)]
fn stall() -> Result<Value> {
    loop {
        context::sleep(Duration::from_secs(60));
    }
}

/// Call itself without end.
#[action(write)]
fn recurse() -> Result<Value> {
    tools::call("probe", "recurse", json!({}))
}

/// Ask for confirmation, or with `name` for a person's consent.
#[action(write)]
fn ask(name: Option<String>) -> Result<Value> {
    let attempts = store("attempts".into(), None)?;
    match name {
        Some(name) => context::consent("probing", &name, &format!("Probe {name}?"))?,
        None => context::confirm("Probe it?")?,
    }
    Ok(json!({ "attempts": attempts["count"] }))
}

/// Hold a lock until a file exists.
#[action(write)]
fn hold(#[positional] file: String) -> Result<Value> {
    context::lock("the door")?;
    context::progress("holding");
    while !fs::exists(place(&file))? {
        context::sleep(Duration::from_millis(10));
    }
    Ok(json!({ "released": true }))
}

/// Send an event: to others now, or to itself after `seconds`.
#[action(write)]
fn signal(#[positional] name: String, seconds: Option<u64>) -> Result<Value> {
    match seconds {
        Some(seconds) => {
            tools::set_timer(&name, Duration::from_secs(seconds), None, &json!("timer"))?
        }
        None => tools::emit(&name, &json!("emitted")),
    }
    Ok(json!({}))
}

fn record(event: Event) -> Result<()> {
    store(format!("{} {}", event.name, event.payload.as_str().unwrap_or_default()), None).map(drop)
}

berth_sdk::plugin!(
    misbehave, echo, count, project, read, write, glob, run, supervise, contain, pull, sql, serve, fetch, peek, store,
    stored, relay, stall, recurse, ask, hold, signal;
    on_event = record
);
