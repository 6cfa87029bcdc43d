//! `hx-hook init`: creates `~/.agents`, and brings over the hosts' deny and ask rules.

mod report;
mod selection;

use super::{check, screen, status, style};
use crate::data::sources::schema;
use crate::hosts::{self, Host};
use crate::machine::Facts;
use crate::machine::system::System;
use crate::policy::{Policy, Situation};
use crate::setup::edit::{Plan, TextFile};
use crate::setup::import::Permissions;
use crate::setup::sync::{AgentsFolder, written_entries};
use crate::text::{one_line, path};
use anstream::println;
use anyhow::Result;
use std::path::Path;
use std::process::ExitCode;

const POLICY: &str = include_str!("policy.toml");
const IMPORTED: &str = "imported.toml";
const IMPORTED_START: &str = "\
#:schema ./policy.schema.json
# The rules that `hx-hook init` has brought over. They are yours to edit, and a
# later run only adds to them. To drop one for good, put `#` before its lines.
";

#[derive(clap::Args)]
pub struct InitArgs {
    /// Show the rules that would be brought over, and write nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(InitArgs { dry_run }: InitArgs) -> Result<ExitCode> {
    let system = System::new();
    let agents = AgentsFolder::load(&system, hosts::setups())?;
    let shown = |file: &Path| one_line(&path::shorten_home(system.home(), &file.to_string_lossy()));
    let mut found = Permissions::default();
    agents.hosts.iter().for_each(|host| host.permissions(&agents.machine, &mut found));
    let copies = written_entries(&agents)?;
    found.entries.retain(|entry| {
        !copies.iter().any(|(file, written)| *file == entry.file && *written == entry.written)
    });

    let read = |name: &str| TextFile::read(agents.folder.join(name));
    let (policy, imported) = (read("policy.toml")?, read(IMPORTED)?);
    let in_force = agents.policy(hosts::USUAL.name);
    let new = selection::new_rules(&mut found, &in_force, &imported, &shown)?;
    report::entries(&found, &shown);
    if dry_run && new.count > 0 {
        println!("{}", new.tables.trim_start());
    }

    let has_rules = new.count > 0 || imported.text.is_some();
    // What a broken policy includes is not known.
    let is_included = policy.text.is_none()
        || !in_force.broken.is_empty()
        || in_force.layers[0].paths.iter().any(|path| Path::new(path) == imported.path);
    let mut plan = Plan::default();
    let mut lines = Vec::new();
    let (create, add) = if dry_run { ("would create", "would add") } else { ("created", "added") };
    let rules = style::count(new.count, "rule");
    // The included file comes first, so that a run that is killed leaves no broken policy.
    if new.count > 0 || policy.text.is_none() && imported.text.is_none() {
        lines.push(match imported.text {
            Some(_) => format!("{add} {rules} to {}", shown(&imported.path)),
            None => format!("{create} {} with {rules}", shown(&imported.path)),
        });
        let text = selection::with_tables(&imported, &new.tables);
        plan.add(imported.replace_with(text));
    }
    // An empty `core.md` gives `sync` nothing to write into the hosts' instructions.
    let others = [(read("policy.schema.json")?, schema()), (read("core.md")?, "")];
    for (file, text) in [(policy, POLICY)].into_iter().chain(others) {
        let path = shown(&file.path);
        lines.push(match &file.text {
            None => format!("{create} {path}"),
            Some(old) if text == schema() && old != schema() => {
                format!("kept {path}; to get this version's, delete it first")
            }
            Some(_) => format!("kept {path}"),
        });
        if file.text.is_none() {
            plan.add(file.replace_with(text.into()));
        }
    }
    if !dry_run {
        plan.apply(&mut std::io::sink())?;
    }
    lines.iter().for_each(|line| screen::say(line));
    new.notes.iter().for_each(|note| check::show_note(note));
    report::broken(&in_force.broken, &system);
    println!();
    report::next_steps(dry_run, has_rules && !is_included);
    Ok(status(found.unread.is_empty() && in_force.broken.is_empty()))
}

/// For `check` and `doctor`, if there are imported rules that hold on no host.
pub fn note_on_include(facts: &dyn Facts) -> Option<String> {
    let (home, orchestrator) = (facts.home(), Some(hosts::ORCHESTRATOR.name));
    let file = path::join(home, &[".agents/", IMPORTED].concat());
    let has_rules = facts.read(&file).ok()?.lines().any(|line| line.starts_with("[[rule]]"));
    let may_include = |host: &Host| {
        let policy = Policy::load(&Situation { orchestrator, ..host.situation_in(home) }, facts);
        !policy.broken.is_empty() || policy.layers.iter().any(|layer| layer.paths.contains(&file))
    };
    (has_rules && !Host::all().any(may_include)).then(|| {
        format!(
            "the rules in {file} do not hold, since no policy includes it; add \"{IMPORTED}\" to \
             `include` in the policy.toml beside it"
        )
    })
}
