//! Where the settings are, and keeping out a change to them that would switch the hook off.

use crate::hosts::Event;
use crate::machine::Facts;
use crate::text::json::{Json, Object};

/// The settings that no user or project can override.
pub const MANAGED_SETTINGS: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/ClaudeCode/managed-settings.json"
} else {
    "/etc/claude-code/managed-settings.json"
};

pub fn user_folder(facts: &dyn Facts) -> String {
    facts.host_folder("CLAUDE_CONFIG_DIR", ".claude")
}

pub fn change(payload: &Object, facts: &dyn Facts) -> Event {
    let source = payload.text("source").unwrap_or_default();
    let Some(file) = payload.text("file_path").filter(|_| source.ends_with("_settings")) else {
        return Event::Ignored;
    };
    let settings = read(facts, &file);
    if registers_hook(&read(facts, MANAGED_SETTINGS)) {
        return Event::Ignored;
    }
    let cause = if settings.is_true("disableAllHooks") {
        "sets disableAllHooks"
    } else if source == "user_settings" && !registers_hook(&settings) {
        "no longer registers hx-hook, or does not parse"
    } else {
        return Event::Ignored;
    };
    Event::Block(format!(
        "hx-hook: deny guard.hooks-off (sealed): {file} {cause}, so this session keeps its \
         settings. Restart it to apply the change."
    ))
}

fn read(facts: &dyn Facts, file: &str) -> Object {
    Json::new(facts.read(file).unwrap_or_default()).object().unwrap_or_default()
}

fn registers_hook(settings: &Object) -> bool {
    settings.get("hooks").is_some_and(|hooks| hooks.raw().contains("hook claude-code"))
}
