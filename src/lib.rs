//! A guard for coding agents. `docs/architecture.md` shows how the modules fit together.

pub mod analyse;
mod built_in;
pub mod call;
pub mod cli;
mod consent;
pub mod decision;
mod dotenv;
pub mod effect;
pub mod facts;
pub mod fault;
pub mod format;
pub mod hook;
pub mod host;
pub mod json;
pub mod judge;
pub mod log;
mod marks;
mod path;
pub mod policy;
mod redact;
pub mod run;
pub mod sample;
mod setup;
mod state;
pub mod system;
mod text;
mod wildcard;
