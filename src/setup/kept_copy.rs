//! The copy of the binary that `install` registers when the running one may vanish, as those in
//! npx's cache, nvm's folders and Homebrew's Cellar do. A missing hook blocks every call.

use super::edit::draft_for;
use super::machine::Machine;
use anyhow::Result;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

/// Below the home, and off PATH, where it would hide the upgrade that should replace it.
pub const PLACE: &str = ".local/share/hx-hook/bin/hx-hook";

pub fn is_due(machine: &Machine) -> bool {
    !machine.binary_lasts() && !is_this_build(&machine.kept_copy(), machine)
}

pub fn is_this_build(program: &Path, machine: &Machine) -> bool {
    let is_runnable = program.metadata().is_ok_and(|it| it.permissions().mode() & 0o100 != 0);
    is_runnable && fs::read(program).ok() == fs::read(machine.binary()).ok()
}

/// In one rename, so that an agent at work always finds a whole binary.
pub fn write(machine: &Machine) -> Result<()> {
    let copy = machine.kept_copy();
    let draft = draft_for(&copy, &fs::read(machine.binary())?)?;
    draft.as_file().set_permissions(Permissions::from_mode(0o755))?;
    draft.as_file().sync_all()?;
    // Closed first, since a file that is open for writing cannot be run.
    Ok(draft.into_temp_path().persist(copy)?)
}
