//! What in Claude Code's settings keeps the hook from doing its job.

use super::protocol::APPROVE_SKILL;
use super::setup::{APPROVE_EVENT, EVENTS, INFORMING_EVENTS, Installation, NAME};
use crate::hosts::common::START_EVENTS;
use crate::setup::checkup::{Checkup, PROBE_COMMAND};
use crate::setup::hook_file::HookFile;
use crate::setup::machine::Machine;
use serde_json::json;
use std::path::{Path, PathBuf};

const REWRITTEN_TOOLS: [&str; 6] =
    ["Bash", "Monitor", "Agent", "Workflow", "Grep", "mcp__paseo__create_agent"];
const SIMPLE_MODE: &str = "CLAUDE_CODE_SIMPLE";
const INSTALL_MANAGED: &str = "`sudo hx-hook install --managed`";

pub fn examine(config_folder: &Path, machine: &Machine, checkup: &mut Checkup) {
    let (for_machine, for_user) = (Installation::managed(), Installation::within(config_folder));
    let has_skill = for_machine.skill.is_file() || for_user.skill.is_file();
    let paths = [for_machine.settings, for_user.settings].into_iter().chain(project_files(machine));
    let files: Vec<_> = paths.map(|path| HookFile::read(path, checkup)).collect();
    let (managed, user) = (&files[0], &files[1]);

    let is_managed = registration(managed, machine, checkup);
    if registration(user, machine, checkup) && is_managed {
        checkup
            .note("it is registered twice; `hx-hook uninstall claude-code` leaves the managed one");
    }
    if checkup.is_registered() && !has_skill {
        checkup.needs_install(NAME, format!("the /{APPROVE_SKILL} skill is missing"));
    }
    let is_heard = |event: &&str| {
        let mut hooks = files[..2].iter().filter_map(|file| file.ours(event, machine, NAME));
        hooks.any(|hook| hook.sees_every_tool())
    };
    if checkup.is_registered() && !INFORMING_EVENTS.iter().all(is_heard) {
        checkup.lacks_events(NAME);
    }
    if checkup.is_registered() && !START_EVENTS.iter().all(is_heard) {
        checkup.lacks_start_events(NAME);
    }
    let can_switch_it_off = if is_managed { &files[..1] } else { &files[..] };
    can_switch_it_off.iter().for_each(|file| switches(file, is_managed, checkup));
    if !is_managed && std::env::var_os(SIMPLE_MODE).is_some_and(|value| value == "1") {
        checkup.fault(format!("{SIMPLE_MODE} is set, which skips the hook"), "unset it");
    }

    let plugins = plugin_files(config_folder, &files).into_iter();
    let plugins: Vec<_> = plugins.map(|path| HookFile::read(path, checkup)).collect();
    for hook in files.iter().chain(&plugins).flat_map(|file| file.hooks("PreToolUse")) {
        let is_command = hook.entry["command"].is_string();
        if is_command
            && !hook.is_ours(machine, NAME)
            && REWRITTEN_TOOLS.iter().any(|tool| hook.sees(tool))
        {
            hook.report_as_rival("updatedInput", machine, checkup);
        }
    }
}

/// Returns whether the file registers the hook.
fn registration(file: &HookFile, machine: &Machine, checkup: &mut Checkup) -> bool {
    let Some(main) = file.ours("PreToolUse", machine, NAME) else { return false };
    let probe = json!({
        "hook_event_name": "PreToolUse",
        "tool_name": "Bash",
        "tool_input": { "command": PROBE_COMMAND },
    });
    checkup.registered(&file.path, main.command(), probe);

    let install = if file.path == Installation::managed().settings { "--managed" } else { NAME };
    for &event in EVENTS.iter().chain([&APPROVE_EVENT]) {
        let flaw = match file.ours(event, machine, NAME) {
            None => "is not hooked",
            Some(hook) if hook.entry["onFailure"] != "block" => "goes on if the hook fails",
            Some(hook) if hook.entry["async"] == true => "does not wait for the hook",
            Some(hook) if hook.command() != main.command() => "runs another copy of hx-hook",
            Some(hook) if event == APPROVE_EVENT && hook.sees(APPROVE_SKILL) => continue,
            Some(hook) if hook.sees_every_tool() && hook.entry["if"].is_null() => continue,
            Some(_) => "is hooked only in part",
        };
        checkup.needs_install(install, format!("{event} {flaw}"));
    }
    mistyped_values(file, checkup);
    true
}

/// One value of the wrong type makes the client drop the hooks beside it, without a word.
fn mistyped_values(file: &HookFile, checkup: &mut Checkup) {
    let path = file.path.display();
    let is_mistyped = |timeout: &serde_json::Value| !timeout.is_number();
    if file
        .hooks("PreToolUse")
        .iter()
        .any(|hook| hook.entry.get("timeout").is_some_and(is_mistyped))
    {
        let problem = format!("a `timeout` in {path} is no number, so the client drops the hooks");
        checkup.fault(problem, "write it as a number, without quotes");
    }
    if file.settings.get("model").is_some_and(|model| !model.is_string()) {
        let problem = format!("`model` in {path} is no string, so the client drops the hooks");
        checkup.fault(problem, "write it in quotes, or remove it");
    }
}

fn switches(file: &HookFile, is_managed: bool, checkup: &mut Checkup) {
    let (path, settings) = (file.path.display(), &file.settings);
    let is_the_machines = file.path == Installation::managed().settings;
    if settings["disableAllHooks"] == true {
        let or_else = format!(", or run {INSTALL_MANAGED}, which no project can switch off");
        let fix = format!("remove that setting{}", if is_the_machines { "" } else { &or_else });
        checkup.fault(format!("{path} sets `disableAllHooks`"), fix);
    }
    if is_managed {
        return;
    }
    if is_the_machines && settings["allowManagedHooksOnly"] == true {
        let problem = format!("{path} sets `allowManagedHooksOnly`");
        checkup.fault(problem, format!("run {INSTALL_MANAGED}"));
    }
    if settings["env"][SIMPLE_MODE] == "1" {
        checkup.fault(format!("{path} sets {SIMPLE_MODE}"), "remove it from `env`");
    }
}

/// The settings that a session started in this folder would read.
fn project_files(machine: &Machine) -> Vec<PathBuf> {
    let here = std::env::current_dir().unwrap_or_default();
    let root = here.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(&here);
    let mut files = vec![
        here.join(".claude/settings.json"),
        here.join(".claude/settings.local.json"),
        root.join(".claude/settings.local.json"),
    ];
    files.dedup();
    files.retain(|file| *file != machine.home().join(".claude/settings.json"));
    files
}

fn plugin_files(config_folder: &Path, files: &[HookFile]) -> Vec<PathBuf> {
    let declared = super::plugins::hook_files(config_folder, files);
    let mut found: Vec<_> = declared.into_iter().map(|file| file.path).collect();
    found.sort_unstable();
    found.dedup();
    found
}
