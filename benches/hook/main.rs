//! Times hx-hook as a host pays for it, one whole process an event, beside its peers and an empty program.
//!
//! `cargo bench --bench hook -- --help` lists the options.

mod calls;
mod cases;
mod contenders;
mod full_log;
mod hook;
mod peak_memory;
mod project;
mod sections;
mod session;
mod stage;
mod text;
mod timing;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::{Parser, ValueEnum};
use tempfile::TempDir;

use calls::Half;
use contenders::Contender;
use sections::Bench;
use stage::{Policy, Stage};
use timing::Limits;

const POLICIES: [Policy; 7] = [
    Policy::BuiltIn,
    Policy::Preset("layered-harness"),
    Policy::Preset("specialist-team"),
    Policy::Preset("orchestrated-plan"),
    Policy::Preset("test-first"),
    Policy::SmallTeam,
    Policy::LargeTeam,
];

#[derive(Clone, Copy, ValueEnum)]
enum Section {
    /// The hook before each call of the mix, beside ptuf
    Mix,
    /// All hooks around each call of the mix, beside ptuf, doover and redacted-cli together
    Job,
    /// Single calls and outputs, with peak memory
    Cases,
    /// `replay` of a full log
    Replay,
}

#[derive(Parser)]
#[command(about = "Time hx-hook beside its peers and an empty static program")]
struct Options {
    /// The sections to run
    #[arg(default_values = ["mix", "job", "cases", "replay"])]
    sections: Vec<Section>,
    /// Run only the tables of the mix and the job, the cases and the policies whose name contains this
    #[arg(long, value_name = "TEXT")]
    only: Option<String>,
    /// The calls of the mix to use. Tune on the first half, and publish the second
    #[arg(long, default_value = "first")]
    half: Half,
    /// List each call of the mix, the slowest against the peer first
    #[arg(long)]
    each: bool,
    #[command(flatten)]
    limits: Limits,
    /// The time that doover may take for one snapshot; its own default is 5000
    #[arg(long, default_value = "250")]
    doover_ms: u32,
    /// The size of the log that is replayed
    #[arg(long, default_value = "64")]
    log_mib: usize,
    /// Write projects, homes and payloads to this new folder and stop; with --binary, a log too
    #[arg(long, value_name = "FOLDER")]
    stage: Option<PathBuf>,
    /// The hx-hook to time; repeat it to compare several [default: a fresh release build]
    #[arg(long)]
    binary: Vec<PathBuf>,
    /// The ptuf to time [default: a pinned copy, installed under target/]
    #[arg(long)]
    ptuf: Option<PathBuf>,
    /// The doover to time [default: a pinned copy, installed under target/]
    #[arg(long)]
    doover: Option<PathBuf>,
    /// The redacted-cli to time [default: a pinned copy, installed under target/]
    #[arg(long)]
    redacted: Option<PathBuf>,
    /// Passed by `cargo bench`, and not by `cargo test --all-targets`
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let given = options.binary.iter().map(|binary| Contender::hx_hook(Some(binary.clone())));
    let ours = given.collect::<Result<Vec<_>>>()?;
    match &options.stage {
        Some(folder) => export(folder, &options, ours.first()),
        None if !ours.is_empty() => measure(&options, ours),
        None if options.bench => measure(&options, vec![Contender::hx_hook(None)?]),
        None => Ok(()),
    }
}

fn export(folder: &Path, options: &Options, ours: Option<&Contender>) -> Result<()> {
    fs::create_dir(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    let (stage, calls) = (Stage { root: folder.canonicalize()? }, calls::mix(options.half)?);
    stage.export(&calls, &cases::all(), &POLICIES)?;
    ours.map(|ours| full_log::write(ours, &stage, &calls, options.log_mib, true)).transpose()?;
    Ok(())
}

fn measure(options: &Options, ours: Vec<Contender>) -> Result<()> {
    // All are found first, since running a hook changes the current folder.
    let ptuf = Contender::ptuf(options.ptuf.clone())?;
    let doover = Contender::doover(options.doover.clone())?;
    let redacted = Contender::redacted(options.redacted.clone())?;
    let empty = Contender::empty_program()?;

    let names = Vec::from_iter(ours.iter().map(|ours| ours.program.to_string_lossy()));
    println!("hx-hook is {}. Half: {:?}. Times are in ms.", names.join(" / "), options.half);
    let folder = TempDir::new()?;
    let bench = Bench {
        stage: Stage { root: folder.path().canonicalize()? },
        ours,
        calls: calls::mix(options.half)?,
        limits: options.limits,
        lists_calls: options.each,
        filter: options.only.clone().unwrap_or_default(),
    };
    options.sections.iter().try_for_each(|section| match section {
        Section::Mix => bench.mix(&ptuf, &empty),
        Section::Job => bench.job([&ptuf, &doover, &redacted], options.doover_ms),
        Section::Cases => bench.cases(&cases::all(), [&ptuf, &redacted, &empty]),
        Section::Replay => [false, true]
            .into_iter()
            .try_for_each(|is_varied| bench.replay(&POLICIES, options.log_mib, is_varied)),
    })
}
