//! Bedrock: WordPress installed by Composer into `web/wp`, with its settings in `.env`.

use berth_sdk::{Error, Event, Project, Result, Value, action, fs, json, projects};

const NAME: &str = "bedrock";
const LOG: &str = "web/app/debug.log";
const LARGEST_LOG: u64 = 4 << 20;
const KEPT: usize = 1 << 20;

/// Bedrock's definition.
#[action(read)]
fn definitions() -> Result<Value> {
    let salts = ["AUTH", "SECURE_AUTH", "LOGGED_IN", "NONCE"]
        .into_iter()
        .flat_map(|purpose| [format!("{purpose}_KEY"), format!("{purpose}_SALT")])
        .map(|key| {
            json!({ "env_key": key, "bytes": 48, "encoding": "base64", "placeholder": "generateme" })
        });
    Ok(json!({ "definitions": [{
        "name": NAME,
        "label": "Bedrock",
        "public_dir": "web",
        "logs": [{ "path": LOG }],
        "env": {
            "example_file": ".env.example",
            "url_key": "WP_HOME",
            "vars": ["WP_SITEURL={{url}}/wp"],
            "key_generation": salts.collect::<Value>(),
            "default_service": "mariadb",
            "connection": {
                "urls": ["DATABASE_URL"],
                "host": "DB_HOST",
                "database": "DB_NAME",
                "user": "DB_USER",
                "password": "DB_PASSWORD",
            },
            "services": { "mysql": { "vars": [
                "DB_HOST={{host}}:{{port}}",
                "DB_NAME={{database}}",
                "DB_USER={{user}}",
                "DB_PASSWORD={{password}}",
            ] } },
        },
    }] }))
}

/// Tells Bedrock by where Composer puts WordPress. No rule could: other layouts require the same
/// packages, and `web/wp` does not exist until the first install.
#[action(read)]
fn detect(_project: &Project) -> Result<Value> {
    let text = fs::read_text("composer.json")?.unwrap_or_else(|| "{}".into());
    let manifest: Value = serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|error| Error::invalid(format!("composer.json: {error}")))?;
    let folder = manifest["extra"]["wordpress-install-dir"].as_str().unwrap_or_default();
    Ok(json!({ "framework": (folder.trim_matches(['.', '/']) == "web/wp").then_some(NAME) }))
}

/// WordPress never rotates its log.
fn trim_log(_: Event) -> Result<()> {
    if projects::current()?.attributes::<Value>()?["framework"] != NAME {
        return Ok(());
    }
    let Some(log) = fs::stat(LOG)?.filter(|log| log.size > LARGEST_LOG) else { return Ok(()) };
    let end = fs::open(LOG, log.size - KEPT as u64)?.read(KEPT)?;
    let whole_lines = end.splitn(2, |byte| *byte == b'\n').last();
    fs::write(LOG, whole_lines.unwrap_or_default())
}

berth_sdk::plugin!(definitions, detect; on_event = trim_log);
