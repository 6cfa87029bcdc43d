//! The formats of policies, programs and tiers, and the built-in tables that are written in them.

pub mod built_in;
pub mod format;
pub mod sources;
