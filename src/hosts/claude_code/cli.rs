//! What the program table cannot say of a `claude` command.

use crate::analyse::Invocation;

/// Rules see a command's words, so a settings file that switches hooks off is spelled out.
pub fn read(claude: &mut Invocation) {
    if claude.json_value("--settings", "/disableAllHooks") == Some(true.into()) {
        claude.amounts_to(&["claude", "--settings", r#"{"disableAllHooks":true}"#]);
    }
}
