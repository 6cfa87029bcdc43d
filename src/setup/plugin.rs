//! A JavaScript plugin from `adapters/`, one line of which names the binary.

use super::checkup::Checkup;
use super::edit::TextFile;
use super::machine::Machine;
use crate::text::{shell_word, without_bom};
use anyhow::{Context, Result};
use serde_json::json;

/// The line that names the binary, before and after the string.
const BINARY_LINE: (&str, &str) = ("const BINARY = resolve(homedir(), ", ");");

pub struct Plugin {
    pub host: &'static str,
    /// Its modules, one after another. They are installed as one, without the lines that link them.
    pub source: &'static str,
}

impl Plugin {
    /// The text to install, which calls this build.
    pub fn text(&self, machine: &Machine) -> Result<String> {
        let binary = machine.binary_to_register();
        let binary = binary.to_str().with_context(|| {
            format!("cannot register {}: the path is not valid UTF-8", binary.display())
        })?;
        Ok(self.calling(binary))
    }

    /// The shell command for what the installed plugin runs. Any other text than ours is a fault,
    /// since a host skips a plugin that does not load, without a word.
    pub fn examine(
        &self,
        file: &TextFile,
        machine: &Machine,
        checkup: &mut Checkup,
    ) -> Option<String> {
        let (before, after) = BINARY_LINE;
        let text = without_bom(file.text.as_deref()?);
        let string =
            text.lines().find_map(|line| line.strip_prefix(before)?.strip_suffix(after))?;
        let binary: String = serde_json::from_str(string).ok()?;
        if !text.lines().eq(self.calling(&binary).lines()) {
            checkup.needs_install(self.host, "the plugin was edited, or is another version's");
        }
        let program = shell_word(&machine.home().join(binary).to_string_lossy());
        Some(format!("{program} hook {}", self.host))
    }

    /// A JSON string is a JavaScript string too.
    fn calling(&self, binary: &str) -> String {
        let (before, after) = BINARY_LINE;
        let fill_in = |line: &str| {
            if line.starts_with(before) {
                format!("{before}{}{after}\n", json!(binary))
            } else {
                format!("{line}\n")
            }
        };
        let links = |line: &str| line.starts_with("export {") || line.contains(" from \"./");
        self.source.lines().filter(|line| !links(line)).map(fill_in).collect()
    }
}
