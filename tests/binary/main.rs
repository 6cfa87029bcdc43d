//! Tests that run the real binary. They are one program, since each extra one costs a link.
#![allow(clippy::unwrap_used)]

mod against_bash;
mod cap;
mod claude_code;
mod faults;
mod judgement;
mod log_file;
mod paseo;
mod test_command;
mod world;
