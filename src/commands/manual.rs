//! Shell completions and man pages, made from the commands' own definitions.

use super::Cli;
use anyhow::Context;
use clap::CommandFactory;
use std::io::Write;
use std::{path::Path, process::ExitCode};

pub fn completions(shell: clap_complete::Shell) -> anyhow::Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "hx-hook", &mut script);
    std::io::stdout().write_all(&script)?;
    Ok(ExitCode::SUCCESS)
}

pub fn pages(folder: &Path) -> anyhow::Result<ExitCode> {
    let written = std::fs::create_dir_all(folder)
        .and_then(|()| clap_mangen::generate_to(Cli::command(), folder));
    written.with_context(|| format!("cannot write into {}", folder.display()))?;
    Ok(ExitCode::SUCCESS)
}
