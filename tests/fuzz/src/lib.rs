//! What the fuzz targets share. Inputs are only ever data.

mod machine;

pub use machine::{HOME, Machine, PROJECT};

use hx_hook::call::{Action, Call};
use hx_hook::decision::{Decision, Verdict};
use hx_hook::host::{Event, HostName, Reply};
use hx_hook::judge::{Judgement, judge};
use hx_hook::log::Record;
use hx_hook::policy::{Policy, Sources};

/// Takes a payload the hook's own way, short of storing anything.
pub fn answer(name: HostName, text: &str, machine: &Machine) {
    let Ok(payload) = hx_hook::hook::parse(text.to_owned()) else { return };
    let host = name.adapter(&payload);
    let (mut call, abilities) = match host.decode(&payload, machine) {
        Ok(Event::Call(call, abilities)) => (*call, Some(abilities)),
        Ok(Event::AgentEnded(call) | Event::BrowserLost(call)) => (*call, None),
        _ => return expect_reply(&host.encode(&payload, &Reply::SILENT), Verdict::Allow),
    };
    let policy = Policy::load(&Sources::of(&call), machine);
    host.trace(&payload, &mut call, machine);
    host.delivery(&payload, machine);
    policy.name_dispatch(&mut call);
    let mut judgement = judge(&policy, &call, machine);
    let Some(abilities) = abilities else { return };
    hx_hook::hook::finish(&mut judgement.decision, abilities, &"0".repeat(64));
    let Record { verdict, report, .. } = log(&call, &judgement);
    let rewritten = judgement.decision.rewritten.as_ref().filter(|_| verdict < Verdict::Deny);
    let rewrite = rewritten.map(|after| (&call.action, after));
    expect_reply(&host.encode(&payload, &Reply { verdict, report: &report, rewrite }), verdict);
}

pub fn judge_command(command: &str, machine: &Machine) -> Decision {
    let action = Action::Shell(command.to_owned());
    let call = Call::new(HostName::ClaudeCode, "Bash".into(), PROJECT, action);
    let judgement = judge(&Policy::load(&Sources::of(&call), machine), &call, machine);
    log(&call, &judgement);
    judgement.decision
}

fn expect_reply(reply: &str, verdict: Verdict) {
    if !reply.is_empty() || verdict > Verdict::Allow {
        // A raw value, as a rewrite hands the host's own numbers and escapes back untouched.
        serde_json::from_str::<&serde_json::value::RawValue>(reply).expect("the reply is JSON");
    }
}

fn log(call: &Call, judgement: &Judgement) -> Record {
    let record = Record::new(&judgement.decision);
    let record = record.with_call(call.clone(), &judgement.analysis.file_text);
    assert!(!record.report.contains(char::is_control), "the report is one line of plain text");
    let line = serde_json::to_string(&record).expect("the record can be written");
    let read: Record = serde_json::from_str(&line).expect("the record can be read back");
    assert_eq!(read.verdict, record.verdict);
    record
}
