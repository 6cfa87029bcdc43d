//! Times saving for undo, one whole process a call, beside doover and `git status`.
//!
//! `cargo bench --bench undo -- [--binary PATH] [--doover PATH]`

#[allow(dead_code, reason = "it is shared with the other benchmark")]
#[path = "../hook/contenders.rs"]
mod contenders;
#[path = "../hook/peak_memory.rs"]
mod peak_memory;
mod project;

use anyhow::Result;
use clap::Parser;
use contenders::Contender;
use project::Project;
use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;

const UNKNOWN_PROGRAM: &str = "frobnicate --all";

#[derive(Parser)]
#[command(about = "Time saving for undo beside doover and git status")]
struct Options {
    /// The hx-hook to time [default: a fresh release build]
    #[arg(long)]
    binary: Option<PathBuf>,
    /// The doover to time [default: a pinned copy, installed under target/]
    #[arg(long)]
    doover: Option<PathBuf>,
    /// Passed by `cargo bench`, and not by `cargo test --all-targets`
    #[arg(long, hide = true)]
    bench: bool,
}

/// Sets up a run, which is not timed, and gives its command.
type Run<'a> = &'a dyn Fn() -> Result<Command>;

fn main() -> Result<()> {
    let options = Options::parse();
    if !options.bench {
        return Ok(());
    }
    let (ours, doover) = (Contender::hx_hook(options.binary)?, Contender::doover(options.doover)?);
    println!(
        "| Job | hx-hook ms | Peak MB | Beside | ms | Times as fast |\n|---|--:|--:|---|--:|--:|"
    );
    let project = Project::committed(20_000)?;
    let before =
        |program: &Contender, command: &str| project.hook(program, project.before(command));
    for (job, command, rounds) in [
        ("Before `rm` of a 4 kB file", "rm notes.md", 200),
        ("Before an unknown program, 20,000 files", UNKNOWN_PROGRAM, 5),
    ] {
        let of = |program| {
            project.write_anew("notes.md", 4 << 10).and_then(|()| before(program, command))
        };
        row(job, rounds, &|| of(&ours), Some(("doover", &|| of(&doover))))?;
    }
    for (files, project) in [("20,000", &project), ("200,000", &Project::committed(200_000)?)] {
        let scan = || project.hook(&ours, project.prompt());
        let status = || project.command("git", &["status", "--porcelain"]);
        row(
            &format!("Scan of {files} files, nothing new"),
            15,
            &scan,
            Some(("`git status`", &status)),
        )?;
    }
    for (files, count) in [("20,000", 20_000), ("200,000", 200_000)] {
        let project = Project::outside_git(count)?;
        let scan = || project.hook(&ours, project.prompt());
        let (started, mut scans) = (Instant::now(), 0);
        while project.copies() < count {
            scan()?.status()?;
            scans += 1;
        }
        let time = started.elapsed().as_secs_f64() * 1e3;
        println!(
            "| First copies of {files} files outside git; scans needed: {scans} | {time:.0} | | | | |"
        );
        row(&format!("Scan of {files} files outside git, nothing new"), 5, &scan, None)?;
    }
    for megabytes in [20, 200] {
        let of = |program| {
            project
                .write_anew("big.bin", megabytes * 1_000_000)
                .and_then(|()| before(program, "rm big.bin"))
        };
        row(
            &format!("Before `rm` of a {megabytes} MB file"),
            3,
            &|| of(&ours),
            Some(("doover", &|| of(&doover))),
        )?;
    }
    Ok(())
}

/// Medians of interleaved rounds, after one that warms up.
fn row(job: &str, rounds: usize, ours: Run, other: Option<(&str, Run)>) -> Result<()> {
    let mut times = [Vec::new(), Vec::new()];
    for round in 0..=rounds {
        for (run, times) in [ours].into_iter().chain(other.map(|(_, run)| run)).zip(&mut times) {
            let (mut command, started) = (run()?, Instant::now());
            anyhow::ensure!(command.status()?.success(), "{command:?} failed");
            times.extend((round > 0).then(|| started.elapsed().as_secs_f64() * 1e3));
        }
    }
    let [our_time, other_time] = times.map(|mut times| {
        times.sort_unstable_by(f64::total_cmp);
        times.get(times.len() / 2).copied().unwrap_or_default()
    });
    let memory = peak_memory::of(ours()?)?
        .map_or("n/a".into(), |bytes| format!("{:.1}", bytes as f64 / 1e6));
    let beside = other.map_or("| |".into(), |(name, _)| {
        format!("{name} | {other_time:.1} | {:.2}", other_time / our_time)
    });
    println!("| {job} | {our_time:.2} | {memory} | {beside} |");
    Ok(())
}
