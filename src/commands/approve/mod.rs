//! `hx-hook approve`: a person lifts a refusal.

mod lasting_override;

use super::approve::lasting_override::LastingOverride;
use super::person::Person;
use super::{log, screen, status, style, trust};
use crate::machine::system::System;
use crate::store::approval::Approval;
use crate::store::consent::{self, Refusal};
use crate::text::one_line;
use anstream::println;
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct ApproveArgs {
    /// The code in the refusal; without one, the last day's refusals are listed
    code: Option<String>,
}

pub fn run(ApproveArgs { code }: ApproveArgs) -> anyhow::Result<ExitCode> {
    let person = Person::at_terminal("approve")?;
    let system = System::new();
    let Some(code) = code else {
        list(&system);
        return Ok(ExitCode::SUCCESS);
    };
    let refusal = consent::find(&system, &code, None)?;
    show(&refusal);
    let lasts = refusal.may_last_a_session();
    let lasting = LastingOverride::for_refusal(&refusal, &system);
    println!("\n  y  once, within ten minutes");
    if lasts {
        let rule = one_line(refusal.rule());
        screen::say_row("  s ", &format!("lift {rule} for the rest of that session"));
    }
    if let Some(lasting) = &lasting {
        let file = screen::with_short_home(&one_line(&lasting.file));
        screen::say_row("  o ", &format!("always: add an override for this call to {file}"));
    }
    let approval = match (&*person.ask("Approve? [N]")?.to_lowercase(), lasting) {
        ("y" | "yes", _) => Approval::Once,
        ("s", _) if lasts => Approval::Session,
        ("o", Some(lasting)) => return write(&person, &lasting, &refusal, &system),
        _ => return Ok(declined()),
    };
    screen::say(&one_line(&refusal.grant(&system, approval)?));
    Ok(ExitCode::SUCCESS)
}

fn declined() -> ExitCode {
    println!("Nothing is approved.");
    ExitCode::FAILURE
}

fn list(system: &System) {
    let refusals = consent::standing(system);
    if refusals.is_empty() {
        println!("No call of the last day waits for an approval.");
    }
    for refusal in refusals.into_iter().rev() {
        let code = style::bold(one_line(refusal.code()));
        let record = crate::store::log::Record { call: Some(refusal.call), ..refusal.record };
        let label = format!("{code} {} {}", log::time(&record), style::verdict(record.verdict));
        screen::say_row(&label, &log::subject(&record));
    }
}

fn show(Refusal { call, record, .. }: &Refusal) {
    let role = call.caller.role().unwrap_or("a sub-agent");
    let mut rows = vec![
        ("when", log::local_time(record)),
        ("agent", format!("{role} on {}, session {}", call.host.name(), call.session)),
        ("folder", call.cwd.clone()),
        ("tool", call.tool.clone()),
        ("call", call.action.to_string()),
        ("refusal", record.report.clone()),
    ];
    if record.redacted {
        rows.push((
            "note",
            "Part of this call is not in the log. Read it whole in the agent.".into(),
        ));
    }
    for (title, text) in rows {
        screen::say_rows(title, &[one_line(&text)]);
    }
}

fn write(
    person: &Person,
    lasting: &LastingOverride,
    refusal: &Refusal,
    system: &System,
) -> anyhow::Result<ExitCode> {
    let reason = person.ask("Why does the rule not fit here?")?;
    if reason.is_empty() {
        return Ok(declined());
    }
    let table = lasting.write(&reason, system)?;
    println!();
    screen::say_of_files(&format!("Added to {}:", one_line(&lasting.file)));
    table.lines().for_each(|line| println!("  {}", one_line(line)));
    if !lasting.needs_trust {
        return Ok(ExitCode::SUCCESS);
    }
    println!();
    trust::review(person, &crate::hosts::situation_of(&refusal.call), system).map(status)
}
