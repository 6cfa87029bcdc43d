//! A guard for coding agents. `docs/architecture.md` shows how the folders fit together.
//!
//! They are declared in the order of the pipeline, and each may use only those before it.
//! `tests/binary/layout.rs` holds them to that.

pub mod text;

pub mod data;

pub mod model;

pub mod machine;

pub mod secrets;

pub mod analyse;

pub mod store;

pub mod policy;

pub mod setup;

pub mod hosts;

pub mod engine;

pub mod commands;
