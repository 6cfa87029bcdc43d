//! Sends the same events to several hooks, round after round.

use std::fs;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;

use crate::hook::{Hook, Reply};
use crate::project::append;
use crate::session::Event;
use crate::stage::Stage;

#[derive(Clone, Copy, clap::Args)]
pub struct Limits {
    /// The most rounds for one row, after one that warms up
    #[arg(long, default_value = "300")]
    pub rounds: usize,
    /// A row starts no further round after this long
    #[arg(long, default_value = "20")]
    pub seconds: u64,
}

/// What one hook did with each event.
#[derive(Default)]
pub struct Timing {
    /// In milliseconds.
    pub medians: Vec<f64>,
    /// Those of the last round.
    pub replies: Vec<Reply>,
    pub rounds: usize,
}

/// Each event goes to every hook before the next does, so that noise falls on all alike, and in a
/// new order, so that none always finds the caches as the same neighbour left them.
pub fn run(
    hooks: &[Hook],
    stage: &Stage,
    limits: Limits,
    events_of_round: impl Fn(usize) -> Result<Vec<Event>>,
) -> Result<Vec<Timing>> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut order = Vec::from_iter(0..hooks.len());
    let mut timings = Vec::from_iter(hooks.iter().map(|_| Timing::default()));
    let mut samples: Vec<Vec<Vec<f64>>> = vec![Vec::new(); hooks.len()];
    let started = Instant::now();
    for round in 0..=limits.rounds {
        if round > 1 && started.elapsed().as_secs() >= limits.seconds {
            break;
        }
        hooks.iter().try_for_each(Hook::forget_budgets)?;
        timings.fill_with(|| Timing { rounds: round, ..Timing::default() });
        for (number, event) in events_of_round(round)?.iter().enumerate() {
            // The call is not run, but undo must find new content to save.
            event.changed.iter().try_for_each(|file| append(file, "\n"))?;
            let payload = write_payload(event, stage)?;
            random.shuffle(&mut order);
            for &hook in &order {
                let (time, reply) = hooks[hook].answer(event, &payload)?;
                timings[hook].replies.push(reply);
                match round {
                    0 => samples[hook].push(Vec::new()),
                    _ => samples[hook][number].push(time),
                }
            }
        }
    }
    for (timing, samples) in timings.iter_mut().zip(samples) {
        timing.medians = samples.iter().map(|times| quantile(times, 0.5)).collect();
    }
    Ok(timings)
}

pub fn write_payload(event: &Event, stage: &Stage) -> Result<PathBuf> {
    let file = stage.root.join("payload.json");
    // Replacing a file's content can make the file system flush it while a hook runs.
    fs::remove_file(&file).ok();
    fs::write(&file, format!("{}\n", event.payload))?;
    Ok(file)
}

/// By the nearest rank.
pub fn quantile(values: &[f64], share: f64) -> f64 {
    let mut values = values.to_vec();
    values.sort_unstable_by(f64::total_cmp);
    let rank = (values.len() as f64 * share).ceil() as usize;
    values.get(rank.saturating_sub(1)).copied().unwrap_or(f64::NAN)
}
