//! The lists of calls and of a file's versions.

use super::{Here, READING, ago};
use crate::commands::busy::Busy;
use crate::commands::screen::cut;
use crate::commands::style;
use crate::machine::Facts;
use crate::model::decision::Verdict;
use crate::store::log::timestamp;
use crate::store::undo::{
    self, Displaced, Fate, Incident, Register, Sharing, Tracker, Unsavable, Wanted,
};
use crate::text::{json, json_line, one_line, path};
use anyhow::Result;
use serde_json::json;
use std::collections::BTreeSet;
use std::io::Write;
use std::time::{Duration, Instant, UNIX_EPOCH};

const WIDTH: usize = 80;
const MOST_LOSSES: usize = 8;
/// Edits are so many that they would push the losses off the screen.
const MOST_EDITS: usize = 3;
const INDENT: &str = "        ";
const NO_CALL: &str = "changed by you, or by no known call";

impl Here {
    pub(super) fn list_incidents(&self, is_all: bool, as_json: bool) -> Result<()> {
        let mut out = anstream::stdout().lock();
        let (mut losses, mut edits, mut left_out) = (MOST_LOSSES, MOST_EDITS, 0);
        let incidents = self.incidents();
        for incident in &incidents {
            let is_loss = incident.files.iter().any(Displaced::is_loss);
            let room = if is_loss { &mut losses } else { &mut edits };
            if as_json {
                writeln!(out, "{}", json_line(&as_value(incident)))?;
            } else if is_all || *room > 0 {
                *room = room.saturating_sub(1);
                self.print(incident, &mut out)?;
            } else {
                left_out += 1;
            }
        }
        match incidents.first().filter(|_| !as_json) {
            None if as_json => {}
            None if self.policy.undo().enabled => {
                writeln!(out, "Nothing has been lost or replaced here.")?
            }
            None => writeln!(out, "Undo is switched off in ~/.agents/policy.toml.")?,
            Some(_) => {
                let more = (left_out > 0).then(|| format!(" --all lists {left_out} more."));
                let hint = format!(
                    "`hx-hook undo <id>` brings a call's files back.{}",
                    more.unwrap_or_default()
                );
                writeln!(out, "\n{}", style::dim(hint))?;
            }
        }
        Ok(())
    }

    /// Those of this project or below this folder, with the files that are not as they were saved.
    fn incidents(&self) -> Vec<Incident> {
        let _busy = Busy::with(READING);
        let project = self
            .policy
            .projects
            .last()
            .map_or(self.folder.clone(), |root| self.system.real_path(root));
        let is_inside = |file: &str| path::below(&project, file).is_some();
        let registers = Register::all(self.system.state());
        let is_related = |root: &str| {
            is_inside(root) || root.is_empty() || path::below(root, &project).is_some()
        };
        for register in registers.iter().filter(|register| is_related(&register.root)) {
            // An agent's sandbox may not let it write there, and the rest can still be listed.
            let _ = self.catch_up(&register.root);
        }
        let is_own = |register: &&Register| {
            if self.policy.projects.is_empty() {
                register.root.is_empty()
            } else {
                register.root == project
            }
        };
        let mut own = BTreeSet::new();
        for register in registers.iter().filter(is_own) {
            own.extend(register.history().lines().filter_map(undo::id_in).map(str::to_owned));
        }
        let clue = json::inside_quotes(&project);
        let may_matter = |line: &str| {
            undo::id_in(line).is_some_and(|id| own.contains(id)) || line.contains(&clue)
        };
        let (mut incidents, mut seen) = (undo::incidents(&registers, &may_matter), BTreeSet::new());
        for Incident { id, files, split_from, .. } in &mut incidents {
            let is_own = own.contains(split_from.as_ref().unwrap_or(id));
            files.retain(|Displaced { path, fate, version, .. }| {
                (is_own || is_inside(path))
                    && *fate != Fate::Committed
                    && seen.insert((path.clone(), version.content.clone()))
                    && !version.is_at(path)
            });
        }
        incidents.retain(|incident| !incident.files.is_empty());
        incidents
    }

    /// Adds to the history what has changed since a hook last looked.
    fn catch_up(&self, root: &str) -> Result<(), Unsavable> {
        let deadline = Instant::now() + super::PATIENCE;
        let mut tracker = Tracker::open(
            self.system.state(),
            root,
            self.policy.undo(),
            Sharing::Shared,
            deadline,
        )?;
        for mut known in tracker.register.watched().into_values() {
            if tracker.check(&mut known).is_some() {
                tracker.note(known);
            }
        }
        tracker.commit()
    }

    fn print(&self, incident: &Incident, out: &mut impl Write) -> std::io::Result<()> {
        let agent =
            incident.cause.as_ref().map(|cause| one_line(&cause.agent) + "  ").unwrap_or_default();
        let when = format!("{:9}  {agent}", ago(incident.time));
        let call = incident.cause.as_ref().map_or(NO_CALL, |cause| &cause.call);
        let call =
            cut(&on_one_line(call), WIDTH.saturating_sub(INDENT.len() + when.chars().count()));
        writeln!(out, "{}  {}{call}", style::bold(one_line(&incident.id)), style::dim(when))?;
        for (label, colour) in [
            ("deleted", Verdict::Deny),
            ("replaced", Verdict::Ask),
            ("edited", Verdict::Rewrite),
            ("moved", Verdict::Rewrite),
        ] {
            let files = incident.files.iter().filter(|file| state_of(file) == label);
            let names: Vec<_> = files.map(|file| self.name(&file.path)).collect();
            if !names.is_empty() {
                let label = format!("{label:9}  ");
                let names = fitted(&names, WIDTH - INDENT.len() - label.len());
                writeln!(out, "{INDENT}{}{names}", style::verdict_as(colour, label))?;
            }
        }
        Ok(())
    }

    pub(super) fn list_versions(&self, wanted: &Wanted, as_json: bool) -> Result<()> {
        let mut out = anstream::stdout().lock();
        for (file, versions) in &wanted.files {
            if !as_json {
                writeln!(out, "{}", style::bold(self.name(file)))?;
            }
            for kept in versions {
                let (version, is_there) = (&kept.version, kept.version.is_at(file));
                if as_json {
                    let value = json!({ "path": file, "id": kept.incident, "time": rfc3339(version.seen), "size": version.status.size, "is_there": is_there });
                    writeln!(out, "{}", json_line(&value))?;
                    continue;
                }
                let (id, size) = (
                    one_line(kept.incident.as_deref().unwrap_or("-")),
                    style::size(version.status.size),
                );
                let remark = match &kept.call {
                    _ if is_there => "  as it is now".into(),
                    Some(call) => cut(&format!("  before {}", on_one_line(call)), WIDTH - 31),
                    None => String::new(),
                };
                writeln!(
                    out,
                    "  {id:6}  {:9}  {size:>10}{}",
                    ago(version.seen),
                    style::dim(remark)
                )?;
            }
        }
        Ok(())
    }
}

fn state_of(file: &Displaced) -> &'static str {
    match (file.fate, file.is_removed) {
        (Fate::Destroyed, true) => "deleted",
        (Fate::Destroyed, false) => "replaced",
        (_, true) => "moved",
        (_, false) => "edited",
    }
}

fn as_value(incident: &Incident) -> serde_json::Value {
    let file = |file: &Displaced| json!({ "path": file.path, "state": state_of(file), "size": file.version.status.size });
    let cause = incident.cause.as_ref();
    json!({
        "id": incident.id,
        "time": rfc3339(incident.time),
        "agent": cause.map(|cause| &cause.agent),
        "session": cause.map(|cause| &cause.session),
        "call": cause.map(|cause| &cause.call),
        "files": incident.files.iter().map(file).collect::<Vec<_>>(),
    })
}

fn rfc3339(time: u64) -> String {
    timestamp(UNIX_EPOCH + Duration::from_nanos(time))
}

/// As many names as fit, and how many more there are.
fn fitted(names: &[String], width: usize) -> String {
    let line = |count: usize| match names.len() - count {
        0 => names.join(", "),
        more => format!("{} and {more} more", names[..count].join(", ")),
    };
    let mut lines = (2..=names.len().min(width)).rev().map(line);
    lines.find(|line| console::measure_text_width(line) <= width).unwrap_or_else(|| line(1))
}

fn on_one_line(call: &str) -> String {
    one_line(&call.replace('\n', " "))
}
