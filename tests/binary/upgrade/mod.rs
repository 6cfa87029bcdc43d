//! What users stored with a released version opens whole in this one.
//!
//! The homes are in `fixtures/releases/`. A later version may add to what it registers, logs and
//! syncs, so these tests ask only that nothing old is lost.

mod digests;
mod home;
mod hooks;
mod log;
mod policy;
mod state;
mod sync;
