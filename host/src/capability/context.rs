use std::time::Duration;

use crate::daemon::consents;
use crate::error::{ErrorKind, Result};
use crate::runtime::wit::context::{About, ConsentRequest, Level};
use crate::runtime::{Instance, wit};
use crate::util;

const LONGEST_SLEEP: Duration = Duration::from_secs(60);
const LONGEST_TEXT: usize = 4096;
const MOST_LOCKS: usize = 256;
const MOST_LOG_LINES: u32 = 1000;
const MOST_RANDOM_BYTES: u32 = 1024;

impl wit::context::Host for Instance {
    async fn host(&mut self) -> About {
        About {
            version: env!("CARGO_PKG_VERSION").into(),
            os: std::env::consts::OS.into(),
            config_file: self.call.daemon.home.config_file().to_string_lossy().into_owned(),
        }
    }

    async fn settings(&mut self) -> Result<String> {
        let table = self.call.daemon.config()?.plugins.remove(self.call.plugin.name());
        Ok(serde_json::to_string(&table.unwrap_or_default())?)
    }

    async fn variable(&mut self, name: String) -> Result<Option<String>> {
        self.call.require(self.call.grants().environment.matches(&name), || {
            (format!("read the variable {name}"), format!("environment = [\"{name}\"]"))
        })?;
        Ok(self.call.caller.variable(&name).map(Into::into))
    }

    async fn secret(&mut self, name: String) -> Result<String> {
        let (call, home) = (&self.call, &self.call.daemon.home);
        call.require(call.grants().secrets.contains(&name), || {
            (format!("read the secret {name}"), format!("secrets = [\"{name}\"]"))
        })?;
        call.daemon.config()?.secrets.remove(&name).ok_or_else(|| {
            ErrorKind::NotFound.because(format_args!("the secret {name} is not set")).fix(
                format_args!(
                    "The user must add it under [secrets] in {}.",
                    home.config_file().display()
                ),
            )
        })
    }

    async fn progress(&mut self, message: String) {
        self.call.conversation.progress(message);
    }

    async fn advance(&mut self, done: u32, total: u32) {
        self.call.conversation.advance(done, total);
    }

    async fn log(&mut self, level: Level, message: String) {
        self.logged += 1;
        if self.logged > MOST_LOG_LINES {
            return;
        }
        let plugin = self.call.plugin.name();
        let text = &message[..message.floor_char_boundary(LONGEST_TEXT)];
        let message = text.escape_debug();
        match level {
            Level::Debug => tracing::debug!("{plugin}: {message}"),
            Level::Info => tracing::info!("{plugin}: {message}"),
            Level::Warn => tracing::warn!("{plugin}: {message}"),
            Level::Error => {
                tracing::error!("{plugin}: {message}");
                self.last_error = Some(text.replace('\n', " "));
            }
        }
    }

    async fn confirm(&mut self, preview: String) -> Result<()> {
        self.call.confirm(readable(&preview)?).await
    }

    async fn consent(&mut self, request: ConsentRequest) -> Result<()> {
        util::check_name("kind of consent", &request.kind)?;
        consents::require(&self.call, &request.kind, &request.subject, readable(&request.question)?)
            .await
    }

    async fn lock(&mut self, name: String) -> Result<()> {
        if self.held.len() >= MOST_LOCKS {
            return Err(
                ErrorKind::Limit.because(format_args!("a call holds {MOST_LOCKS} locks at most"))
            );
        }
        readable(&name)?;
        // Otherwise any plugin could hold up every site.
        let plugin = &self.call.plugin;
        let name =
            if plugin.is_built_in() { name } else { format!("{name} of `{}`", plugin.name()) };
        self.held.push(self.call.daemon.locks.take(&self.call, name).await?);
        Ok(())
    }

    async fn now(&mut self) -> u64 {
        util::now()
    }

    async fn sleep(&mut self, milliseconds: u32) {
        tokio::time::sleep(util::milliseconds(milliseconds).min(LONGEST_SLEEP)).await;
    }

    async fn random(&mut self, length: u32) -> Vec<u8> {
        util::random(length.min(MOST_RANDOM_BYTES) as usize)
    }
}

/// A person must be able to read all of a question, and see it as it is.
fn readable(text: &str) -> Result<&str> {
    if text.len() > LONGEST_TEXT
        || text.contains(|character: char| character.is_control() && character != '\n')
    {
        return Err(ErrorKind::Invalid.because(format_args!(
            "text for a person is at most {LONGEST_TEXT} bytes, without control characters"
        )));
    }
    Ok(text)
}
