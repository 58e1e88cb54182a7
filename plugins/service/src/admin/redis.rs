//! Accounts on Redis, made with the `redis-cli` in its container.

use std::time::Duration;

use berth_sdk::process::{Command, Target};
use berth_sdk::{Error, ErrorKind, Result};

use super::Admin;
use crate::preset::Preset;
use crate::tenant::{Names, Tenant};

const TIMEOUT: Duration = Duration::from_secs(15);
/// Room for the names of as many accounts as there are databases.
const OUTPUT_BYTES: u32 = 64 * 1024;

/// Redis has no rights per database, so a site is kept to its own by losing every way to another.
const RULES: &[&str] = &[
    "~* &* +@all -@admin -@dangerous",
    // Counted as dangerous for being slow, but apps use them and they stay within one database.
    "+keys +flushdb +sort +sort_ro +restore +info",
    "-select -move -copy",
    // Tracking reports the keys of all databases, and all accounts share functions and scripts.
    "-client|tracking -function -fcall -fcall_ro -script|flush -script|kill -script|debug",
];

pub struct Redis {
    client: Command,
    version: String,
}

impl Redis {
    pub fn connect(preset: &Preset, password: &str) -> Result<Self> {
        let target = Target::Container(preset.name.clone());
        let client = Command::new(target, ["redis-cli", "--user", &preset.admin])
            .env("REDISCLI_AUTH", password);
        // INFO is answered while the data is still loading; PING is not.
        let reply = send(&client, "PING\nINFO server\n")?;
        let version = reply.lines().find_map(|line| line.strip_prefix("redis_version:"));
        match version {
            Some(version) if reply.starts_with("PONG") => {
                Ok(Self { client, version: version.into() })
            }
            _ => {
                let refused = reply.contains("WRONGPASS");
                let kind = if refused { ErrorKind::Denied } else { ErrorKind::Unavailable };
                Err(Error::new(kind, reply.lines().next().unwrap_or("no answer")))
            }
        }
    }
}

impl Admin for Redis {
    fn version(&self) -> Result<String> {
        Ok(self.version.clone())
    }

    fn names(&self) -> Result<Names> {
        let users = send(&self.client, "ACL USERS\n")?.lines().map(Into::into).collect();
        Ok(Names { users, databases: Vec::new() })
    }

    fn admit(&self, tenant: &Tenant) -> Result<()> {
        let Tenant { user, password, databases } = tenant;
        let own: String = databases.iter().map(|number| format!(" +select|{number}")).collect();
        let rules = RULES.join(" ");
        let commands = format!("ACL SETUSER {user} reset on >{password} {rules}{own}\nACL SAVE\n");
        let reply = send(&self.client, &commands)?;
        if reply.lines().eq(["OK", "OK"]) {
            return Ok(());
        }
        Err(Error::failed(format!("Redis did not save the account `{user}`: {}", reply.trim()))
            .fix("Use an image of Redis 7 or later, and check that the engine's disk has room."))
    }
}

/// Commands go in on standard input, which keeps passwords out of the list of processes. The
/// client then exits with 0 whatever the replies are.
fn send(client: &Command, commands: &str) -> Result<String> {
    Ok(client.clone().input(commands).run_keeping(TIMEOUT, OUTPUT_BYTES)?.text())
}
