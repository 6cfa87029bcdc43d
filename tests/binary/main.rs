//! Tests that run the real binary. They are one program, since each extra one costs a link.
#![allow(clippy::unwrap_used)]

mod against_bash;
mod approval;
mod browser;
mod cap;
mod check;
mod claude_code;
mod docs;
mod doctor;
mod faults;
mod file_flow;
mod history;
mod host_details;
mod host_setup;
mod hosts;
mod install;
mod judgement;
mod layers;
mod layout;
mod log_file;
mod long_code;
mod opencode;
mod override_lines;
mod paseo;
mod precedence;
mod readme;
mod rewrites;
mod secret_shapes;
mod surroundings;
mod sync;
mod sync_roles;
mod team_authoring;
mod teams;
mod terminal;
mod test_command;
mod world;
