//! A log for `replay`, made of what hx-hook logs for the mix.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::calls::Call;
use crate::contenders::Contender;
use crate::hook::Hook;
use crate::project::{Size, append};
use crate::session::{BEFORE, Session};
use crate::stage::Stage;
use crate::timing::{self, Limits};

const FILE_BYTES: usize = 8 << 20;

/// Repeats one session's lines until the log is full. Gives its folder and the number of calls.
/// `replay` judges a repeated line only once, so for `is_varied` each line gets a note of its own.
pub fn write(
    ours: &Contender,
    stage: &Stage,
    calls: &[Call],
    mib: usize,
    is_varied: bool,
) -> Result<(PathBuf, usize)> {
    let (hooks, project) = ([Hook::on(BEFORE, ours, stage)?], &stage.project(Size::Small)?);
    let session = Session { project, number: 0 };
    let events = |_| calls.iter().enumerate().map(|(at, call)| session.before(at, call)).collect();
    timing::run(&hooks, stage, Limits { rounds: 0, seconds: 0 }, events)?;
    let lines = hooks[0].log()?;
    ensure!(lines.lines().count() == calls.len(), "the log lacks a line for each call");

    let folder = stage.root.join(if is_varied { "varied-log" } else { "log" });
    let sessions = (mib << 20) / lines.len();
    for number in 0..sessions {
        let mut text = lines.clone();
        if is_varied {
            let noted = |(at, line): (usize, &str)| {
                format!("{},\"note\":\"{number}.{at}\"}}\n", line.strip_suffix('}').unwrap_or(line))
            };
            text = lines.lines().enumerate().map(noted).collect();
        }
        append(&folder.join(format!("{}.jsonl", number * lines.len() / FILE_BYTES)), &text)?;
    }
    Ok((folder, sessions * calls.len()))
}
