//! The one path that every call takes, whichever client or plugin makes it.

mod arguments;
mod conversation;
mod project;

use std::panic::AssertUnwindSafe;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use self::arguments::Common;
pub use self::conversation::{Conversation, Remark};
use self::project::Target;
use crate::daemon::{Daemon, consents};
use crate::error::{ErrorKind, Result};
use crate::plugin::{Effect, Grants, Plugin, help};
use crate::protocol::{Caller, Invocation, Json, to_json};
use crate::runtime::{self, Event};

const DEEPEST: u8 = 8;
const LONGEST_READ: Duration = Duration::from_secs(20);
const LONGEST_EVENT: Duration = Duration::from_secs(10 * 60);
const LONGEST_CONTRIBUTION: Duration = Duration::from_secs(5);
const LARGEST_RESULT: usize = 16 << 20;

/// One action or event handler at work: what every capability checks and acts for.
pub struct Call {
    pub daemon: &'static Daemon,
    pub plugin: Arc<Plugin>,
    pub caller: Arc<Caller>,
    pub conversation: Arc<Conversation>,
    /// The outermost tool and action, such as `site up`.
    pub title: String,
    /// Shared by a call and those that it makes.
    pub chain: u64,
    pub depth: u8,
    confirmed: bool,
    /// The client is the command line.
    from_shell: bool,
    target: Target,
    /// Set once the project's root has been found and allowed.
    root: OnceLock<PathBuf>,
}

/// A call that has passed its checks.
pub struct Running {
    pub title: String,
    pub conversation: Arc<Conversation>,
    /// The caller asked for a job.
    pub detach: bool,
    /// Dropping this cancels the call.
    pub result: BoxFuture<'static, Result<Json>>,
}

/// Starts a client's call.
pub fn start(
    daemon: &'static Daemon,
    caller: Arc<Caller>,
    conversation: Arc<Conversation>,
    invocation: Invocation,
) -> Result<Running> {
    let Invocation { tool, mut arguments, root, from_shell, .. } = invocation;
    let plugin = resolve(daemon, &tool, &mut arguments)?;
    let target = Target::Around(root.unwrap_or_else(|| caller.place()));
    Call { from_shell, ..Call::outermost(daemon, plugin, caller, conversation, target) }
        .dispatch(arguments, true)
}

/// The plugin behind a tool. Where the tool is a single action, that joins the arguments.
fn resolve(daemon: &Daemon, tool: &str, arguments: &mut Map<String, Value>) -> Result<Arc<Plugin>> {
    let catalog = daemon.plugins.current();
    let (plugin, action) = catalog.resolve(tool)?;
    arguments.extend(action.map(|action| ("action".to_owned(), action.name.as_str().into())));
    Ok(plugin.clone())
}

/// Asks a plugin that is being installed for its actions.
pub async fn describe(daemon: &'static Daemon, plugin: Arc<Plugin>) -> Result<String> {
    runtime::describe(Call::unattended(daemon, plugin, Target::None)).await
}

/// Has a plugin handle an event.
pub async fn deliver(
    daemon: &'static Daemon,
    plugin: Arc<Plugin>,
    root: Option<PathBuf>,
    event: Event,
    depth: u8,
) -> Result<()> {
    let target = root.map_or(Target::None, Target::Folder);
    let call = Call::unattended(daemon, plugin, target);
    let call = Call { title: format!("{} {}", call.plugin.name(), event.name), depth, ..call };
    call.admit().await?;
    runtime::handle(call, event, LONGEST_EVENT).await
}

impl Call {
    fn outermost(
        daemon: &'static Daemon,
        plugin: Arc<Plugin>,
        caller: Arc<Caller>,
        conversation: Arc<Conversation>,
        target: Target,
    ) -> Self {
        let (title, root) = (String::new(), OnceLock::new());
        Self {
            daemon,
            plugin,
            caller,
            conversation,
            title,
            chain: new_chain(),
            depth: 0,
            confirmed: false,
            from_shell: false,
            target,
            root,
        }
    }

    fn unattended(daemon: &'static Daemon, plugin: Arc<Plugin>, target: Target) -> Self {
        Self::outermost(
            daemon,
            plugin,
            daemon.environment.clone(),
            Conversation::new(false),
            target,
        )
    }

    /// A call that this one makes, on the same project.
    fn inner(&self, plugin: Arc<Plugin>) -> Self {
        let target = self.target.clone();
        let inner = Self::outermost(
            self.daemon,
            plugin,
            self.caller.clone(),
            self.conversation.clone(),
            target,
        );
        Self {
            title: self.title.clone(),
            chain: self.chain,
            depth: self.depth + 1,
            root: self.root.clone(),
            confirmed: self.confirmed,
            ..inner
        }
    }

    /// Whether the user's own shell asked for exactly this, rather than an assistant or a plugin.
    pub fn is_typed_in_a_shell(&self) -> bool {
        self.from_shell && self.plugin.is_built_in()
    }

    /// Asks the plugins that provide one of this plugin's extension points.
    pub async fn gather(&self, point: &str, arguments: &str) -> Vec<(String, Result<Json>)> {
        let point = format!("{}.{point}", self.plugin.name());
        let catalog = self.daemon.plugins.current();
        let providers = catalog
            .all()
            .filter_map(|plugin| Some((plugin, plugin.manifest.provides.get(&point)?)));
        let answers =
            providers.filter(|(plugin, _)| self.is_open_to(plugin)).map(|(plugin, action)| {
                let call = Self {
                    conversation: Conversation::new(false),
                    confirmed: false,
                    ..self.inner(plugin.clone())
                };
                call.run(action.clone(), arguments.into(), LONGEST_CONTRIBUTION)
                    .map(|answer| (plugin.name().to_owned(), answer))
            });
        futures_util::future::join_all(answers.collect::<Vec<_>>()).await
    }

    /// A plugin that a project carries works on that project alone.
    pub fn is_open_to(&self, plugin: &Plugin) -> bool {
        plugin
            .project()
            .is_none_or(|root| self.find_project().is_ok_and(|project| project.root == root))
    }

    /// Calls another tool for this call's plugin.
    pub async fn call_tool(&self, tool: &str, mut arguments: Map<String, Value>) -> Result<Json> {
        let plugin = resolve(self.daemon, tool, &mut arguments)?;
        let (tool, action) =
            (plugin.name(), arguments.get("action").and_then(Value::as_str).unwrap_or_default());
        let granted = |name: &str| self.grants().tools.iter().any(|granted| granted == name);
        let relays = granted("*");
        self.require(
            relays || granted(&format!("{tool}.*")) || granted(&format!("{tool}.{action}")),
            || (format!("call `{tool} {action}`"), format!("tools = [\"{tool}.{action}\"]")),
        )?;
        let inner = self.inner(plugin);
        let running = inner.dispatch(arguments, relays)?;
        if running.detach {
            self.daemon.jobs.adopt(self.daemon, running)
        } else {
            running.result.await
        }
    }

    /// Checks the arguments. `from_client` says whether those that steer the call itself, such as
    /// `confirm`, are a client's word rather than a plugin's.
    fn dispatch(mut self, mut arguments: Map<String, Value>, from_client: bool) -> Result<Running> {
        let plugin = self.plugin.clone();
        let name = arguments::take_action(&plugin, &mut arguments)?;
        if self.depth == 0 {
            self.title = format!("{} {name}", plugin.name());
        }
        let (title, conversation) = (self.title.clone(), self.conversation.clone());
        if name == help::ACTION {
            let help = help::answer(&plugin, &arguments).and_then(|help| to_json(&help));
            return Ok(Running {
                title,
                conversation,
                detach: false,
                result: async { help }.boxed(),
            });
        }

        let action = plugin.action(&name)?;
        let common = arguments::check(&plugin, action, &mut arguments)?;
        if !from_client && common != Common::default() {
            return Err(ErrorKind::Denied
                .because("a plugin cannot pass `site`, `path`, `confirm` or `async`"));
        }
        self.confirmed |= common.confirm;
        if common.detach {
            self.chain = new_chain();
        }
        match (common.site, common.path) {
            (Some(_), Some(_)) => {
                return Err(ErrorKind::Invalid.because("give `site` or `path`, not both"));
            }
            (Some(site), None) => self.retarget(Target::Site(site)),
            (None, Some(path)) => self.retarget(Target::Folder(self.expand(&path))),
            (None, None) => {}
        }

        let limit = if action.effect == Effect::Read { LONGEST_READ } else { Duration::MAX };
        let log = self.daemon.home.log_file();
        let result = AssertUnwindSafe(self.run(name, Value::Object(arguments).to_string(), limit))
            .catch_unwind()
            .map(move |result| {
                result.unwrap_or_else(|_| {
                    let error = ErrorKind::Failed.because("Berth itself failed during this call");
                    Err(error.fix(format_args!("See {}.", log.display())))
                })
            });
        Ok(Running { title, conversation, detach: common.detach, result: result.boxed() })
    }

    async fn run(self, action: String, arguments: String, limit: Duration) -> Result<Json> {
        self.admit().await?;
        let plugin = self.plugin.clone();
        let name = plugin.name();
        let result = runtime::call(self, &action, arguments, limit).await?;
        if result.len() > LARGEST_RESULT {
            return Err(
                ErrorKind::Limit.because(format_args!("`{name} {action}` gave more than 16 MiB"))
            );
        }
        RawValue::from_string(result)
            .ok()
            .filter(|result| result.get().starts_with('{'))
            .ok_or_else(|| {
                ErrorKind::Failed.because(format_args!(
                    "the plugin `{name}` answered `{action}` with no JSON object"
                ))
            })
    }

    /// A plugin that is not built in runs with grants only once a person has seen them.
    async fn admit(&self) -> Result<()> {
        if self.depth > DEEPEST {
            let name = self.plugin.name();
            return Err(ErrorKind::Limit.because(format_args!(
                "calls nest {DEEPEST} deep at most, and `{name}` went deeper"
            )));
        }
        if let Some(root) = self.plugin.project().filter(|_| !self.is_open_to(&self.plugin)) {
            let (name, root) = (self.plugin.name(), root.display());
            return Err(ErrorKind::Denied.because(format_args!(
                "the plugin `{name}` works only on {root}, which carries it"
            )));
        }
        match self.plugin.approval() {
            Some(approval) => consents::obtain(self, &approval).await,
            None => Ok(()),
        }
    }

    pub fn grants(&self) -> &Grants {
        &self.plugin.manifest.grants
    }

    /// Refuses unless `granted`. `lacking` gives what was tried, and the grant that would allow it.
    pub fn require(&self, granted: bool, lacking: impl FnOnce() -> (String, String)) -> Result<()> {
        if granted {
            return Ok(());
        }
        let ((attempt, grant), name) = (lacking(), self.plugin.name());
        Err(ErrorKind::Denied.because(format_args!("the plugin `{name}` may not {attempt}")).fix(
            format_args!(
                "Its plugin.toml needs `{grant}` under [grants], which the user must then allow."
            ),
        ))
    }

    /// Succeeds if the call came with `confirm`, or the user agrees to `preview` now.
    pub async fn confirm(&self, preview: &str) -> Result<()> {
        if self.confirmed {
            return Ok(());
        }
        match self.conversation.ask(preview.into()).await {
            Some(true) => Ok(()),
            Some(false) => Err(ErrorKind::Denied.because(format_args!("declined, so not done: {preview}"))),
            None => Err(ErrorKind::NeedsConfirmation
                .because(format_args!("not done yet: {preview}"))
                .fix("To go ahead, repeat the call with `confirm: true` (`--yes` on the command line).")),
        }
    }
}

fn new_chain() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}
