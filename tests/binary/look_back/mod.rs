//! What a person reads: the log's lines, its summary, and every command on a narrow terminal.

mod listing;
mod narrow;
mod summary;

use crate::terminal::{Terminal, shows};
use crate::world::World;
use serde_json::{Value, json};
use std::time::{Duration, SystemTime};

const LOG: &str = "~/.local/state/hx-hook/log";
const DAY: Duration = Duration::from_secs(24 * 3600);

/// A line of the log, with its fields in the hook's own order.
fn line(world: &World, time: &str, changes: Value) -> Value {
    let mut line = json!({
        "time": time, "host": "claude-code", "session": "session-1", "tool": "Bash",
        "cwd": world.project, "action": { "shell": "ls" }, "verdict": "allow",
    });
    line.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    line
}

fn days_ago(days: u32) -> String {
    hx_hook::store::log::timestamp(SystemTime::now() - DAY * days)
}

/// Writes the lines, each into the file of its day.
fn plant(world: &World, lines: &[Value]) {
    let day = |line: &Value| line["time"].as_str().unwrap()[..10].to_owned();
    for of_a_day in lines.chunk_by(|one, other| day(one) == day(other)) {
        let text: String = of_a_day.iter().map(|line| format!("{line}\n")).collect();
        world.file(&format!("{LOG}/{}.jsonl", day(&of_a_day[0])), text);
    }
}

/// What a terminal of 80 by 24 is sent, without its colours. No line may be wider than it is.
#[track_caller]
fn on_screen(world: &World, arguments: &[&str]) -> String {
    let sized = "stty cols 80 rows 24; TZ=UTC exec \"$0\" \"$@\"";
    let command = [&["sh", "-c", sized, env!("CARGO_BIN_EXE_hx-hook")], arguments].concat();
    let sent = Terminal::start(world, &command).ends();
    let text = console::strip_ansi_codes(&sent).replace("\r\n", "\n");
    let is_too_wide = |line: &&str| console::measure_text_width(line) > 80;
    assert_eq!(text.lines().find(is_too_wide), None, "{arguments:?}:\n{text}");
    text.split("[status ").next().unwrap().trim().to_owned()
}
