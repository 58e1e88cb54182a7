//! Times things, and prints them as the rows of a Markdown table.

use std::time::{Duration, Instant};

pub enum Target {
    /// This many times faster than the baseline.
    Faster(f64),
    Within(Duration),
    /// At most this much slower than the baseline.
    Adds(Duration),
    None,
}

pub fn header() {
    println!("| Work | Berth | Baseline | | Ratio | Target | |\n|---|--:|---|--:|--:|---|---|");
}

/// How long `work` takes. What it returns is dropped off the clock.
pub fn time<T>(work: impl FnOnce() -> T) -> Duration {
    let start = Instant::now();
    let _result = work();
    start.elapsed()
}

pub fn median(mut samples: Vec<Duration>) -> Duration {
    samples.sort();
    samples[samples.len() / 2]
}

/// Takes samples of the two in turns of `turn` each, so that a change in the machine's load falls
/// on both.
pub fn compare(
    work: &str,
    baseline: &str,
    target: Target,
    (samples, turn): (usize, usize),
    mut ours: impl FnMut() -> Duration,
    mut theirs: impl FnMut() -> Duration,
) {
    let (mut our_times, mut their_times) = (Vec::new(), Vec::new());
    while our_times.len() < samples {
        our_times.extend((0..turn).map(|_| ours()));
        their_times.extend((0..turn).map(|_| theirs()));
    }
    row(work, median(our_times), Some((baseline, median(their_times))), target);
}

pub fn alone(work: &str, target: Target, samples: usize, mut ours: impl FnMut() -> Duration) {
    row(work, median((0..samples).map(|_| ours()).collect()), None, target);
}

fn row(work: &str, ours: Duration, baseline: Option<(&str, Duration)>, target: Target) {
    let milliseconds = |time: Duration| {
        format!("{:.*} ms", if time.as_millis() < 20 { 2 } else { 0 }, time.as_secs_f64() * 1000.0)
    };
    let added = baseline.map_or(ours, |(_, theirs)| ours.saturating_sub(theirs));
    let ratio = baseline.map_or(0.0, |(_, theirs)| theirs.div_duration_f64(ours));
    let baseline = baseline.map_or("| |".into(), |(name, theirs)| {
        format!("{name} | {} | {ratio:.1}x", milliseconds(theirs))
    });
    let verdict = |met| if met { "met" } else { "MISSED" };
    let target = match target {
        Target::Faster(times) => format!("{times}x | {}", verdict(ratio >= times)),
        Target::Within(limit) => format!("{} | {}", milliseconds(limit), verdict(ours <= limit)),
        Target::Adds(limit) => format!("+{} | {}", milliseconds(limit), verdict(added <= limit)),
        Target::None => "|".into(),
    };
    println!("| {work} | {} | {baseline} | {target} |", milliseconds(ours));
}
