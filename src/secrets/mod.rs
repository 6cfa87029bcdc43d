//! What a secret looks like.

pub mod redact;
