//! What the installed Paseo says about itself, through its own program.

use crate::setup::machine::{Machine, wait_at_most};
use serde_json::Value;
use std::io::{Read, Seek};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

const PATIENCE: Duration = Duration::from_secs(20);

/// The major and the minor number.
pub type Release = (u32, u32);

/// It is asked in an empty home, since an old Paseo does not start on a config with plugins.
pub fn version(machine: &Machine) -> Option<Release> {
    let empty = tempfile::tempdir().ok()?;
    let printed = run(machine, &["--version"], Some(empty.path()))?;
    printed.split_whitespace().find_map(|word| {
        let mut numbers = word.trim_start_matches('v').split('.').map(str::parse);
        Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
    })
}

/// The plugins with their `id`, `status` and `error`. `None` if the daemon does not answer.
pub fn plugins(machine: &Machine) -> Option<Vec<Value>> {
    serde_json::from_str(&run(machine, &["plugin", "ls", "--json"], None)?).ok()
}

/// What `paseo` prints, if it is there and succeeds.
pub fn run(machine: &Machine, arguments: &[&str], home: Option<&Path>) -> Option<String> {
    let mut output = tempfile::tempfile().ok()?;
    let mut paseo = Command::new(machine.find_program("paseo")?);
    paseo.args(arguments).envs(home.map(|home| ("PASEO_HOME", home)));
    paseo.stdin(Stdio::null()).stdout(output.try_clone().ok()?).stderr(Stdio::null());
    wait_at_most(paseo.spawn().ok()?, PATIENCE).ok()?.filter(|status| status.success())?;
    let mut printed = String::new();
    output.rewind().and_then(|()| output.read_to_string(&mut printed)).ok()?;
    Some(printed)
}
