//! The data formats: policies, the program table and model tiers.
//!
//! `build.rs` compiles this module too. It parses the built-in files and prints them with
//! `Debug`, which for these types is the Rust source of a static table. So one set of types
//! serves built-in and users' data, and this module may use nothing else from the crate.

pub mod browser;
pub mod condition;
pub mod index;
pub mod list;
pub mod parse;
pub mod policy;
pub mod program;
#[cfg(test)]
mod schema;
pub mod secrets;
pub mod selector;
pub mod team;
pub mod tiers;
pub mod tool;
