//! Times hx-hook as a host pays for it, one whole process a call, beside a peer and an empty program.
//! The peer is ptuf before a call, and redacted-cli after it.
//!
//! `cargo bench --bench hook -- [FILTER] [--rounds N] [--binary PATH] [--ptuf PATH] [--redacted PATH]`

mod cases;
#[allow(dead_code, reason = "it is shared with the other benchmark")]
mod contenders;
mod peak_memory;
mod stage;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use clap::Parser;

use cases::{Case, Verdict};
use contenders::Contender;
use stage::Stage;

const WARM_UP_ROUNDS: usize = 10;
/// A slow case gets fewer rounds.
const LONGEST_CASE: Duration = Duration::from_secs(10);

#[derive(Parser)]
#[command(about = "Time hx-hook beside a peer and an empty static program")]
struct Options {
    /// Run only the cases whose name contains this
    filter: Option<String>,
    /// How many times each program runs each case
    #[arg(long, default_value = "500")]
    rounds: NonZeroUsize,
    /// The hx-hook to time [default: a fresh release build]
    #[arg(long)]
    binary: Option<PathBuf>,
    /// The ptuf to time [default: a pinned copy, installed under target/]
    #[arg(long)]
    ptuf: Option<PathBuf>,
    /// The redacted-cli to time [default: a pinned copy, installed under target/]
    #[arg(long)]
    redacted: Option<PathBuf>,
    /// Passed by `cargo bench`, and not by `cargo test --all-targets`
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<()> {
    let options = Options::parse();
    if !options.bench {
        return Ok(());
    }
    let filter = options.filter.unwrap_or_default();
    let cases: Vec<Case> =
        cases::all().into_iter().filter(|case| case.name.contains(&filter)).collect();
    ensure!(!cases.is_empty(), "no case has {filter:?} in its name");
    let (ours, empty) = (Contender::hx_hook(options.binary)?, Contender::empty_program()?);
    let (before, after) = (Contender::ptuf(options.ptuf)?, Contender::redacted(options.redacted)?);

    println!(
        "Medians of up to {} interleaved rounds; memory is the peak resident set.\n",
        options.rounds
    );
    println!(
        "| Case | Verdict (hx-hook, peer) | hx-hook ms | Peer ms | Empty ms \
         | Peer ÷ hx-hook | hx-hook ÷ empty | hx-hook MB | Peer MB | Empty MB |"
    );
    println!("|---|---|--:|--:|--:|--:|--:|--:|--:|--:|");
    for case in &cases {
        let peer = if case.output.is_some() { &after } else { &before };
        let row = measure(case, [&ours, peer, &empty], options.rounds.get());
        println!("{}", row.with_context(|| format!("case {:?}", case.name))?);
    }
    Ok(())
}

/// One row of the table.
fn measure(case: &Case, [ours, peer, empty]: [&Contender; 3], rounds: usize) -> Result<String> {
    let stages = [Stage::new(ours, case)?, Stage::new(peer, case)?, Stage::new(empty, case)?];
    let [our_stage, peer_stage, _] = &stages;
    let (verdict, reply) = our_stage.verdict()?;
    ensure!(verdict == case.verdict, "expected {:?}, but hx-hook replied {reply:?}", case.verdict);
    // A hook that fails also denies, and would be timed doing less work.
    ensure!(
        verdict == Verdict::Allow || reply.contains(case.rule),
        "not by {}: {reply}",
        case.rule
    );
    let is_clean_output = case.output.is_some() && verdict == Verdict::Allow;
    ensure!(is_clean_output || our_stage.has_log()?, "hx-hook wrote no log");
    let (peer_verdict, _) = peer_stage.verdict()?;

    let [ours, peer, empty] = median_times(&stages, rounds)?.map(|time| time.as_secs_f64() * 1e3);
    let memory = stages.iter().map(peak_megabytes).collect::<Result<Vec<_>>>()?.join(" | ");
    let verdicts = format!("{verdict:?}, {peer_verdict:?}").to_lowercase();
    Ok(format!(
        "| {} | {verdicts} | {ours:.3} | {peer:.3} | {empty:.3} | {:.2} | {:.2} | {memory} |",
        case.name,
        peer / ours,
        ours / empty,
    ))
}

/// Each round runs every program once, so that noise falls on all alike, and in a new order, so
/// that none always finds the caches as the same neighbour left them.
fn median_times(stages: &[Stage; 3], rounds: usize) -> Result<[Duration; 3]> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut order = [0, 1, 2];
    let mut times = [const { Vec::new() }; 3];
    let started = Instant::now();
    for round in 0..WARM_UP_ROUNDS + rounds {
        if started.elapsed() > LONGEST_CASE && round > 3 * WARM_UP_ROUNDS {
            break;
        }
        random.shuffle(&mut order);
        for index in order {
            let time = stages[index].time()?;
            times[index].extend((round >= WARM_UP_ROUNDS).then_some(time));
        }
    }
    Ok(times.map(|mut times| {
        times.sort_unstable();
        times[times.len() / 2]
    }))
}

fn peak_megabytes(stage: &Stage) -> Result<String> {
    let bytes = peak_memory::of(stage.command()?)?;
    Ok(bytes.map_or("n/a".to_owned(), |bytes| format!("{:.1}", bytes as f64 / 1e6)))
}
