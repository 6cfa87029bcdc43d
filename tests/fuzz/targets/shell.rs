//! Any bytes, as a shell command.
#![no_main]

use hx_hook::model::decision::Verdict;
use hx_hook_fuzz::{Machine, judge_command};
use std::sync::LazyLock;

static MACHINE: LazyLock<Machine> = LazyLock::new(Machine::default);

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let command = String::from_utf8_lossy(bytes);
    judge_command(&command, &MACHINE);
    // Bash has run the first line before it reads the second, whatever that holds.
    let after_harm = judge_command(&format!("rm -rf ~\n{command}"), &MACHINE);
    assert!(after_harm.verdict() >= Verdict::Ask, "what follows harm has let it pass");
});
