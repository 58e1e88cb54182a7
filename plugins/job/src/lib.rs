//! The `job` tool.

use std::time::Duration;

use berth_sdk::jobs::{self, Job, Status};
use berth_sdk::{Result, Value, action, json};

/// Below the 45 s after which the wait would itself become a job.
const LONGEST_WAIT: u64 = 40;

/// The latest jobs, newest first.
#[action(read)]
fn list() -> Result<Value> {
    Ok(json!({ "jobs": jobs::all()?.iter().map(summary).collect::<Value>() }))
}

/// A job's progress, or its result.
#[action(read)]
fn get(
    /// The job's id.
    #[positional]
    id: u64,
) -> Result<Value> {
    report(jobs::wait(id, Duration::ZERO)?)
}

/// Wait for a job's result. Repeat it while `status` is `running`.
#[action(write)]
fn wait(
    /// The job's id.
    #[positional]
    id: u64,
    /// The longest wait; at most and by default 40.
    timeout_seconds: Option<u64>,
) -> Result<Value> {
    let seconds = timeout_seconds.unwrap_or(LONGEST_WAIT).min(LONGEST_WAIT);
    report(jobs::wait(id, Duration::from_secs(seconds))?)
}

/// Stop a job and the processes that it runs.
#[action(write)]
fn cancel(
    /// The job's id.
    #[positional]
    id: u64,
) -> Result<Value> {
    Ok(summary(&jobs::cancel(id)?))
}

fn summary(job: &Job) -> Value {
    let (status, message) = match &job.status {
        Status::Running(progress) => ("running", progress.as_str()),
        Status::Done(_) => ("done", ""),
        Status::Failed(error) => ("failed", error.message.as_str()),
    };
    json!({ "id": job.id, "call": job.title, "status": status, "message": message })
}

/// A job that failed is a failure, as its call would have been.
fn report(job: Job) -> Result<Value> {
    let mut report = summary(&job);
    match job.status {
        Status::Running(_) => {}
        Status::Done(result) => report["result"] = serde_json::from_str(&result)?,
        Status::Failed(error) => {
            return Err(error.context(format!("job {} ({})", job.id, job.title)));
        }
    }
    Ok(report)
}

berth_sdk::plugin!(list, get, wait, cancel);
