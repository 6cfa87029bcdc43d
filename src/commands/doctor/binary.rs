//! Whether the registered binary is the build that is running, and a fast one.

use crate::setup::checkup::Checkup;
use crate::setup::kept_copy::is_this_build;
use crate::setup::machine::Machine;
use std::fs;

/// A program on Linux names its loader, if it needs one, within its first page.
const PAGE: usize = 4096;

pub fn examine(command: &str, machine: &Machine, checkup: &mut Checkup) {
    let Some(program) = machine.program_of(command) else { return };
    let Ok(bytes) = fs::read(&program) else { return };
    let shown = program.display();
    if !is_this_build(&program, machine) {
        checkup.note(format!(
            "{shown} is another build than this one; `hx-hook install` registers this one"
        ));
    } else if option_env!("HX_HOOK_UNORDERED").is_some() {
        checkup.note(format!(
            "{shown} was built outside a clone, which makes each call about a tenth slower; \
             `cargo install --locked --path .` in a clone gives the fastest build"
        ));
    }
    if String::from_utf8_lossy(&bytes[..bytes.len().min(PAGE)]).contains("/ld-linux") {
        checkup.note(format!(
            "{shown} is linked dynamically, which slows every call; use a prebuilt binary, or \
             build it with the default linker and the static C library (glibc-static on Fedora)"
        ));
    }
}
