//! What one call may use.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::task::Poll;
use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};
use wasmtime::{Engine, ResourceLimiter};

use crate::daemon::Daemon;

const MEMORY: usize = 256 << 20;
const CPU_SECONDS: u64 = 30;
const TICK: Duration = Duration::from_millis(10);

#[derive(Debug)]
pub enum Exceeded {
    Memory,
    Cpu(u64),
}

impl std::fmt::Display for Exceeded {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Memory => write!(formatter, "it wanted more than {} MiB of memory", MEMORY >> 20),
            Self::Cpu(seconds) => write!(formatter, "it used more than {seconds} s of CPU time"),
        }
    }
}

impl std::error::Error for Exceeded {}

/// Counts all of an instance's memories and tables together.
#[derive(Default)]
pub struct MemoryLimit {
    used: usize,
}

impl MemoryLimit {
    fn grow(&mut self, bytes: usize) -> wasmtime::Result<bool> {
        self.used = self.used.saturating_add(bytes);
        // A trap rather than a refusal, which the plugin would turn into a nameless crash.
        if self.used > MEMORY { Err(Exceeded::Memory.into()) } else { Ok(true) }
    }
}

impl ResourceLimiter for MemoryLimit {
    fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.grow(desired - current)
    }

    fn table_growing(
        &mut self,
        current: usize,
        desired: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.grow((desired - current).saturating_mul(size_of::<usize>()))
    }

    /// Each memory reserves gigabytes of address space, however small it is.
    fn memories(&self) -> usize {
        16
    }
}

/// Adds up the CPU time that a call takes. Its waits cost nothing.
pub struct CpuMeter {
    daemon: &'static Daemon,
    nanoseconds: AtomicU64,
}

impl CpuMeter {
    pub fn new(daemon: &'static Daemon) -> Self {
        Self { daemon, nanoseconds: AtomicU64::new(0) }
    }

    pub fn renew(&self) {
        self.nanoseconds.store(0, Ordering::Relaxed);
    }

    /// Runs `work` until it ends or has used its budget.
    pub async fn meter<T>(
        &self,
        ticker: &Ticker,
        work: impl Future<Output = wasmtime::Result<T>>,
    ) -> wasmtime::Result<T> {
        let mut work = std::pin::pin!(work);
        let mut budget = None;
        std::future::poll_fn(|context| {
            let start = thread_time();
            let poll = ticker.during(|| work.as_mut().poll(context));
            if poll.is_ready() {
                return poll;
            }
            let spent = thread_time() - start;
            let seconds =
                (self.nanoseconds.fetch_add(spent, Ordering::Relaxed) + spent) / 1_000_000_000;
            // Nearly every call ends within a second, and never reads the settings.
            let configured = || self.daemon.config().ok().and_then(|config| config.cpu_seconds);
            if seconds > 0
                && seconds >= *budget.get_or_insert_with(|| configured().unwrap_or(CPU_SECONDS))
            {
                return Poll::Ready(Err(Exceeded::Cpu(seconds).into()));
            }
            Poll::Pending
        })
        .await
    }
}

fn thread_time() -> u64 {
    let time = clock_gettime(ClockId::ThreadCPUTime);
    (time.tv_sec * 1_000_000_000 + time.tv_nsec).cast_unsigned()
}

/// Advances the engine's epoch while any plugin's code runs, and sleeps otherwise.
pub struct Ticker {
    shared: Arc<Shared>,
    thread: std::thread::Thread,
}

#[derive(Default)]
struct Shared {
    running: AtomicU64,
    parked: AtomicBool,
}

impl Ticker {
    pub fn start(engine: Engine) -> Self {
        let shared = Arc::new(Shared::default());
        let state = shared.clone();
        let thread = std::thread::spawn(move || {
            loop {
                state.parked.store(true, Ordering::SeqCst);
                if state.running.load(Ordering::SeqCst) == 0 {
                    std::thread::park();
                }
                state.parked.store(false, Ordering::SeqCst);
                std::thread::sleep(TICK);
                engine.increment_epoch();
            }
        });
        Self { shared, thread: thread.thread().clone() }
    }

    fn during<T>(&self, run: impl FnOnce() -> T) -> T {
        self.shared.running.fetch_add(1, Ordering::SeqCst);
        if self.shared.parked.load(Ordering::SeqCst) {
            self.thread.unpark();
        }
        let result = run();
        self.shared.running.fetch_sub(1, Ordering::SeqCst);
        result
    }
}
