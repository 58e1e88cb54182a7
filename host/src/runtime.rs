//! Runs a plugin's code: a fresh instance for each call, within limits.

pub mod cache;
mod limits;

mod bindings {
    #![allow(unsafe_code)]
    wasmtime::component::bindgen!({
        path: "../wit",
        world: "plugin",
        imports: { default: async },
        exports: { default: async },
        with: {
            "berth:plugin/types.reader": crate::capability::Reader,
            "berth:plugin/db.connection": crate::sql::Connection,
        },
    });
}

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use wasmtime::component::{HasSelf, Linker, ResourceTable};
use wasmtime::{Config, Engine, Store, UpdateDeadline};
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};

pub use self::bindings::berth::plugin as wit;
pub use self::bindings::exports::berth::plugin::guest::Event;
use self::bindings::exports::berth::plugin::guest::Guest;
use self::cache::Cache;
use self::limits::{CpuMeter, MemoryLimit, Ticker};
use crate::call::Call;
use crate::error::{Error, ErrorKind, Result};
use crate::plugin::Plugin;
use crate::util::OnDrop;

/// Streams and connections that one call may hold open.
const MOST_RESOURCES: usize = 256;

/// A component that is compiled and linked, so that an instance takes microseconds.
pub type Prepared = bindings::PluginPre<Instance>;

/// The host's side of one instance. Each capability implements its interface on this.
pub struct Instance {
    pub call: Call,
    pub resources: ResourceTable,
    /// Locks and containers that go when the action returns.
    pub held: Vec<OnDrop>,
    pub cpu: Arc<CpuMeter>,
    /// Lines that it has written to the daemon's log.
    pub logged: u32,
    memory: MemoryLimit,
    /// Made on first use: most plugins import no WASI.
    wasi: Option<WasiCtx>,
}

impl WasiView for Instance {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        let nothing = || WasiCtx::builder().allow_tcp(false).allow_udp(false).build();
        WasiCtxView { ctx: self.wasi.get_or_insert_with(nothing), table: &mut self.resources }
    }
}

pub struct Runtime {
    cache: Cache,
    /// Made on first use, so that listing tools does not wait for it.
    linked: OnceLock<(Linker<Instance>, Ticker)>,
}

/// The same in the daemon and in the process that compiles for it.
fn engine() -> Engine {
    let mut config = Config::new();
    config.epoch_interruption(true);
    Engine::new(&config).expect("Wasmtime supports this machine")
}

impl Runtime {
    pub fn new(code_cache: PathBuf) -> Self {
        Self { cache: Cache::new(code_cache), linked: OnceLock::new() }
    }

    fn linked(&self) -> &(Linker<Instance>, Ticker) {
        self.linked.get_or_init(|| {
            let engine = engine();
            let mut linker = Linker::new(&engine);
            bindings::Plugin::add_to_linker::<_, HasSelf<_>>(&mut linker, |instance| instance)
                .and_then(|()| wasmtime_wasi::p2::add_to_linker_async(&mut linker))
                .expect("no import is defined twice");
            (linker, Ticker::start(engine))
        })
    }

    /// Fills the cache, so that a first call finds its machine code there.
    pub async fn compile_ahead(&self, plugins: impl Iterator<Item = &Arc<Plugin>>) {
        // The client that started the daemon is about to list its tools.
        tokio::time::sleep(Duration::from_millis(50)).await;
        for plugin in plugins {
            if let Err(error) = self.cache.fill(self.linked().0.engine(), plugin).await {
                tracing::warn!("compiling `{}`: {error:#}", plugin.name());
            }
        }
    }

    async fn prepare<'a>(&self, plugin: &'a Plugin) -> Result<&'a Prepared> {
        let prepare = async || {
            let (linker, _) = self.linked();
            Prepared::new(linker.instantiate_pre(&self.cache.load(linker.engine(), plugin).await?)?)
        };
        plugin.prepared.get_or_try_init(prepare).await.map_err(|error| {
            ErrorKind::Invalid
                .because(format_args!("the plugin `{}` cannot be loaded: {error:#}", plugin.name()))
        })
    }
}

/// Runs an action for at most `limit`.
pub async fn call(call: Call, action: &str, arguments: String, limit: Duration) -> Result<String> {
    let mut sandbox = Sandbox::new(call).await?;
    let (store, prepared) = (&mut sandbox.store, &sandbox.prepared);
    let work = async { guest(prepared, store).await?.call_call(store, action, &arguments).await };
    sandbox.limits.enforce(limit, work).await
}

pub async fn handle(call: Call, event: Event) -> Result<()> {
    let mut sandbox = Sandbox::new(call).await?;
    let (store, prepared) = (&mut sandbox.store, &sandbox.prepared);
    let work = async { guest(prepared, store).await?.call_handle(store, &event).await };
    sandbox.limits.enforce(Duration::MAX, work).await
}

async fn guest(prepared: &Prepared, store: &mut Store<Instance>) -> wasmtime::Result<Guest> {
    Ok(prepared.instantiate_async(store).await?.berth_plugin_guest().clone())
}

struct Sandbox {
    store: Store<Instance>,
    prepared: Prepared,
    limits: Limits,
}

struct Limits {
    plugin: Arc<Plugin>,
    ticker: &'static Ticker,
    cpu: Arc<CpuMeter>,
}

impl Sandbox {
    async fn new(call: Call) -> Result<Self> {
        let (daemon, plugin) = (call.daemon, call.plugin.clone());
        let prepared = daemon.runtime.prepare(&plugin).await?.clone();
        let (linker, ticker) = daemon.runtime.linked();
        let cpu = Arc::new(CpuMeter::new(daemon));
        let mut resources = ResourceTable::new();
        resources.set_max_capacity(MOST_RESOURCES);
        let memory = MemoryLimit::default();
        let instance = Instance {
            call,
            resources,
            held: Vec::new(),
            cpu: cpu.clone(),
            logged: 0,
            memory,
            wasi: None,
        };

        let mut store = Store::new(linker.engine(), instance);
        store.limiter(|instance| &mut instance.memory);
        store.set_epoch_deadline(1);
        // At each tick, a busy plugin lets other calls run and has its CPU time counted.
        store.epoch_deadline_callback(|_| {
            Ok(UpdateDeadline::YieldCustom(1, Box::pin(tokio::task::yield_now())))
        });
        Ok(Self { store, prepared, limits: Limits { plugin, ticker, cpu } })
    }
}

impl Limits {
    async fn enforce<T>(
        &self,
        limit: Duration,
        work: impl Future<Output = wasmtime::Result<Result<T>>>,
    ) -> Result<T> {
        let name = self.plugin.name();
        match tokio::time::timeout(limit, self.cpu.meter(self.ticker, work)).await {
            Ok(Ok(result)) => result,
            Ok(Err(trap)) => Err(blame(name, &trap)),
            Err(_) => Err(ErrorKind::Timeout
                .because(format_args!("`{name}` gave no answer in {} s", limit.as_secs()))),
        }
    }
}

fn blame(plugin: &str, trap: &wasmtime::Error) -> Error {
    if let Some(exceeded) = trap.downcast_ref::<limits::Exceeded>() {
        return ErrorKind::Limit
            .because(format_args!("the plugin `{plugin}` was stopped: {exceeded}"));
    }
    tracing::warn!("the plugin `{plugin}` crashed: {trap:?}");
    ErrorKind::Failed
        .because(format_args!("the plugin `{plugin}` crashed: {}", trap.root_cause()))
        .fix("This is a fault in that plugin. The daemon's log has its backtrace.")
}
