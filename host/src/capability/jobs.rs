use crate::call::Call;
use crate::daemon::jobs::Jobs;
use crate::error::Result;
use crate::runtime::wit::jobs::Job;
use crate::runtime::{Instance, wit};
use crate::util::milliseconds;

impl wit::jobs::Host for Instance {
    async fn all(&mut self) -> Result<Vec<Job>> {
        jobs(&self.call)?.all(self.call.daemon)
    }

    async fn wait(&mut self, id: u64, timeout_ms: u32) -> Result<Job> {
        let call = &self.call;
        jobs(call)?.wait(call.daemon, id, milliseconds(timeout_ms), &call.conversation).await
    }

    async fn cancel(&mut self, id: u64) -> Result<Job> {
        jobs(&self.call)?.cancel(self.call.daemon, id).await
    }
}

fn jobs(call: &Call) -> Result<&'static Jobs> {
    call.require(call.grants().jobs, || ("see jobs".into(), "jobs = true".into()))?;
    Ok(&call.daemon.jobs)
}
