//! Tests that run the real binary. They are one program, since each extra one costs a link.
#![allow(clippy::unwrap_used)]

mod judgement;
mod world;
