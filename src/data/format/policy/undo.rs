//! The `[undo]` table of the account's policy.

use super::Patterns;
use serde::Deserialize;

/// What is saved for `hx-hook undo`. Only the account's policy may have it.
#[derive(Clone, Copy, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct UndoSettings {
    /// With `false`, nothing is saved.
    pub enabled: bool,
    /// How many days a copy is kept.
    pub days: u32,
    /// The most that all copies together may take, in MiB.
    pub store_mib: u32,
    /// The largest file that is saved, in MiB.
    pub file_mib: u32,
    /// Paths that are never saved.
    pub skip: Patterns,
}

impl Default for UndoSettings {
    fn default() -> Self {
        Self { enabled: true, days: 7, store_mib: 2048, file_mib: 256, skip: Patterns::default() }
    }
}
