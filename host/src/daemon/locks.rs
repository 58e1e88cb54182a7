//! Named locks, each held by one chain of calls at a time.

use std::collections::HashMap;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::{Instant, timeout_at};

use crate::call::Call;
use crate::error::{ErrorKind, Result};
use crate::util::OnDrop;

/// Long enough to outlast an image build, and the end of any deadlock.
const LONGEST_WAIT: Duration = Duration::from_secs(15 * 60);

#[derive(Default)]
pub struct Locks {
    held: Mutex<HashMap<String, Holder>>,
    released: Notify,
}

struct Holder {
    chain: u64,
    title: String,
    /// How many calls of the chain have taken it.
    depth: usize,
}

impl Locks {
    /// Waits for a lock, which is held until the guard is dropped.
    pub async fn take(&'static self, call: &Call, name: String) -> Result<OnDrop> {
        let deadline = Instant::now() + LONGEST_WAIT;
        loop {
            let released = self.released.notified();
            let Some(holder) = self.try_take(call, &name) else {
                return Ok(OnDrop::new(move || self.release(&name)));
            };
            call.conversation.progress(format!("Waiting for `{holder}`, which holds {name}"));
            timeout_at(deadline, released).await.map_err(|_| {
                ErrorKind::Conflict
                    .because(format_args!("`{holder}` still holds {name}"))
                    .fix("Wait for it to end, or cancel its job.")
            })?;
        }
    }

    /// Takes the lock, or says who has it.
    fn try_take(&self, call: &Call, name: &str) -> Option<String> {
        let mut held = self.held.lock();
        let holder = held.entry(name.into()).or_insert_with(|| Holder {
            chain: call.chain,
            title: call.title.clone(),
            depth: 0,
        });
        if holder.chain != call.chain {
            return Some(holder.title.clone());
        }
        holder.depth += 1;
        None
    }

    fn release(&self, name: &str) {
        let mut held = self.held.lock();
        match held.get_mut(name) {
            Some(holder) if holder.depth > 1 => holder.depth -= 1,
            _ => {
                held.remove(name);
                self.released.notify_waiters();
            }
        }
    }
}
