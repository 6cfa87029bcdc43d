//! The steps that are the same for each host with one JSON file of hooks.

use super::checkup::{Checkup, PROBE_COMMAND};
use super::edit::Plan;
use super::hook_file::HookFile;
use super::json_file::JsonFile;
use super::machine::Machine;
use super::nested_hooks::NestedHooks;
use anyhow::Result;
use serde_json::json;

/// Well past the hook's own deadline, so that its deny, which names the cause, comes first.
pub const TIMEOUT_SECONDS: u32 = 10;

/// How one host calls its hooks.
pub struct Contract {
    pub host: &'static str,
    pub event: &'static str,
    /// The events for the user's prompt and for a call's result.
    pub informing_events: [&'static str; 2],
    /// The events on which an agent is briefed.
    pub start_events: &'static [&'static str],
    pub shell_tool: &'static str,
    /// The field by which a reply rewrites a call, if one can.
    pub rewrite_field: Option<&'static str>,
}

impl Contract {
    pub fn events(&self) -> [&'static str; 3] {
        [self.event, self.informing_events[0], self.informing_events[1]]
    }

    pub fn hooks<'a>(&self, file: &'a JsonFile, machine: &'a Machine) -> NestedHooks<'a> {
        NestedHooks::new(file, machine, self.host)
    }

    pub fn uninstall(&self, file: JsonFile, machine: &Machine) -> Result<Plan> {
        self.hooks(&file, machine).remove()?;
        Ok(saving(file))
    }

    /// Reports the registration and rival hooks. Returns our entry, for the host's own checks.
    pub fn examine<'f>(
        &self,
        file: &'f HookFile,
        machine: &Machine,
        checkup: &mut Checkup,
    ) -> Option<&'f serde_json::Value> {
        let ours = file.ours(self.event, machine, self.host)?;
        let probe = json!({
            "hook_event_name": self.event,
            "tool_name": self.shell_tool,
            "tool_input": { "command": PROBE_COMMAND },
        });
        checkup.registered(&file.path, ours.command(), probe);
        if !ours.sees_every_tool() {
            checkup.needs_install(self.host, format!("{} is hooked only in part", self.event));
        }
        if self.informing_events.iter().any(|event| file.ours(event, machine, self.host).is_none())
        {
            checkup.lacks_events(self.host);
        }
        if self.start_events.iter().any(|event| file.ours(event, machine, self.host).is_none()) {
            checkup.lacks_start_events(self.host);
        }
        for hook in file.hooks(self.event) {
            if let Some(field) = self.rewrite_field
                && hook.sees(self.shell_tool)
                && !hook.is_ours(machine, self.host)
            {
                hook.report_as_rival(field, machine, checkup);
            }
        }
        Some(ours.entry)
    }
}

pub fn saving(file: JsonFile) -> Plan {
    let mut plan = Plan::default();
    plan.add(file.into_edit());
    plan
}
