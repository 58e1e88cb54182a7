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

use wasmtime::component::types::ComponentItem;
use wasmtime::component::{Component, HasSelf, Linker, ResourceTable, ResourceType};
use wasmtime::{Config, Engine, Store, UpdateDeadline};
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};

pub use self::bindings::berth::plugin as wit;
pub use self::bindings::exports::berth::plugin::guest::Event;
use self::bindings::exports::berth::plugin::guest::Guest;
use self::cache::Cache;
use self::limits::{CpuMeter, MemoryLimit, Ticker};
use crate::call::Call;
use crate::error::{Error, ErrorKind, Result};
use crate::plugin::{Catalog, Plugin};
use crate::util::OnDrop;

/// Streams and connections that one call may hold open.
const MOST_RESOURCES: usize = 256;
const LONGEST_DESCRIBE: Duration = Duration::from_secs(10);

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
    /// The last error among them, which explains a trap that follows.
    pub last_error: Option<String>,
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
    pub async fn compile_ahead(&self, catalog: Arc<Catalog>) {
        // The client that started the daemon is about to list its tools.
        tokio::time::sleep(Duration::from_millis(50)).await;
        for plugin in catalog.all() {
            if let Err(error) = self.cache.fill(self.linked().0.engine(), plugin).await {
                tracing::warn!("compiling `{}`: {error:#}", plugin.name());
            }
        }
    }

    pub fn code_file(&self, digest: &str) -> PathBuf {
        self.cache.file(self.linked().0.engine(), digest)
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
    let prepared = call.daemon.runtime.prepare(&call.plugin).await?.clone();
    let work = async |guest: Guest, store: &mut Store<Instance>| {
        guest.call_call(store, action, &arguments).await
    };
    run(call, prepared, limit, work).await?
}

pub async fn handle(call: Call, event: Event, limit: Duration) -> Result<()> {
    let prepared = call.daemon.runtime.prepare(&call.plugin).await?.clone();
    let work =
        async |guest: Guest, store: &mut Store<Instance>| guest.call_handle(store, &event).await;
    run(call, prepared, limit, work).await?
}

/// Asks a plugin for its actions. Nobody has allowed its grants yet, so every capability traps.
pub async fn describe(call: Call) -> Result<String> {
    let component = call.daemon.runtime.prepare(&call.plugin).await?.instance_pre().component();
    let link = || {
        let mut linker = Linker::new(component.engine());
        deny_capabilities(&mut linker, component)?;
        wasmtime_wasi::p2::add_to_linker_async(&mut linker)?;
        Prepared::new(linker.instantiate_pre(component)?)
    };
    let powerless =
        link().map_err(|error| ErrorKind::Invalid.because(format_args!("{error:#}")))?;
    let work = async |guest: Guest, store: &mut Store<Instance>| guest.call_describe(store).await;
    run(call, powerless, LONGEST_DESCRIBE, work).await
}

/// Wasmtime's own `define_unknown_imports_as_traps` would also replace resources of WASI's.
fn deny_capabilities(linker: &mut Linker<Instance>, component: &Component) -> wasmtime::Result<()> {
    let (engine, kind) = (component.engine(), component.component_type());
    for (name, import) in kind.imports(engine).filter(|(name, _)| name.starts_with("berth:")) {
        let ComponentItem::ComponentInstance(interface) = import.ty else { continue };
        let mut stubs = linker.instance(name)?;
        for (member, export) in interface.exports(engine) {
            let called = format!("{name}#{member}");
            match export.ty {
                ComponentItem::ComponentFunc(_) => stubs.func_new(member, move |_, _, _, _| {
                    wasmtime::bail!("`describe` may call no import, but called `{called}`")
                })?,
                ComponentItem::Resource(_) => {
                    stubs.resource(member, ResourceType::host::<()>(), |_, _| Ok(()))?;
                }
                _ => {}
            }
        }
    }
    Ok(())
}

/// Does `work` with a fresh instance, within the limits.
async fn run<T>(
    call: Call,
    prepared: Prepared,
    limit: Duration,
    work: impl AsyncFnOnce(Guest, &mut Store<Instance>) -> wasmtime::Result<T>,
) -> Result<T> {
    let (linker, ticker) = call.daemon.runtime.linked();
    let cpu = Arc::new(CpuMeter::new(call.daemon));
    let mut store = Store::new(linker.engine(), Instance::new(call, cpu.clone()));
    store.limiter(|instance| &mut instance.memory);
    store.set_epoch_deadline(1);
    // At each tick, a busy plugin lets other calls run and has its CPU time counted.
    store.epoch_deadline_callback(|_| {
        Ok(UpdateDeadline::YieldCustom(1, Box::pin(tokio::task::yield_now())))
    });

    let instance = async {
        let guest = prepared.instantiate_async(&mut store).await?.berth_plugin_guest().clone();
        work(guest, &mut store).await
    };
    match tokio::time::timeout(limit, cpu.meter(ticker, instance)).await {
        Ok(result) => result.map_err(|trap| store.data().blame(&trap)),
        Err(_) => {
            let (name, seconds) = (store.data().call.plugin.name(), limit.as_secs());
            Err(ErrorKind::Timeout.because(format_args!("`{name}` gave no answer in {seconds} s")))
        }
    }
}

impl Instance {
    fn new(call: Call, cpu: Arc<CpuMeter>) -> Self {
        let mut resources = ResourceTable::new();
        resources.set_max_capacity(MOST_RESOURCES);
        let memory = MemoryLimit::default();
        Self {
            call,
            resources,
            held: Vec::new(),
            cpu,
            logged: 0,
            last_error: None,
            memory,
            wasi: None,
        }
    }

    fn blame(&self, trap: &wasmtime::Error) -> Error {
        let plugin = self.call.plugin.name();
        if let Some(exceeded) = trap.downcast_ref::<limits::Exceeded>() {
            return ErrorKind::Limit
                .because(format_args!("the plugin `{plugin}` was stopped: {exceeded}"));
        }
        tracing::warn!("the plugin `{plugin}` crashed: {trap:?}");
        let logged = self.last_error.as_ref().map(|error| format!("{error}; ")).unwrap_or_default();
        ErrorKind::Failed
            .because(format_args!("the plugin `{plugin}` crashed: {logged}{}", trap.root_cause()))
            .fix("This is a fault in that plugin. The daemon's log has its backtrace.")
    }
}
