//! What the fuzz targets share. Inputs are only ever data.

mod machine;

pub use machine::{HOME, Machine, PROJECT};

use hx_hook::data::format::condition::HostName;
use hx_hook::engine::{self, Judgement, Request};
use hx_hook::hosts::{Event, Host, Reply};
use hx_hook::model::call::{Action, Call};
use hx_hook::model::decision::{Decision, Verdict};
use hx_hook::store::log::Record;

/// Takes a payload the hook's own way, short of storing anything.
pub fn answer(name: HostName, text: &str, machine: &Machine) {
    let Ok(payload) = engine::parse_payload(text.to_owned()) else { return };
    let host = Host::named(name).sender_of(&payload);
    let encode = |reply: &Reply| host.protocol.encode(&payload, reply);
    let mut request = match host.decode(&payload, machine) {
        Ok(Event::Call(call, abilities)) => Request::new(*call, abilities, Some(&payload)),
        Ok(Event::AgentEnded(call) | Event::BrowserLost(call)) => {
            let mut request = Request::recalled(*call);
            return drop(request.judge(&request.policy(machine), machine));
        }
        _ => return expect_reply(&encode(&Reply::SILENT), Verdict::Allow),
    };
    host.protocol.delivery(&payload, machine);
    let judgement = request.judge(&request.policy(machine), machine);
    let Record { verdict, report, .. } = log(&request.call, &judgement, machine);
    let rewritten = judgement.decision.rewritten.as_ref().filter(|_| verdict < Verdict::Deny);
    let rewrite = rewritten.map(|after| (&request.call.action, after));
    expect_reply(&encode(&Reply { verdict, report: &report, rewrite, ..Reply::SILENT }), verdict);
}

pub fn judge_command(command: &str, machine: &Machine) -> Decision {
    let action = Action::Shell(command.to_owned());
    let call = Call::new(HostName::ClaudeCode, "Bash".into(), PROJECT, action);
    let mut request = Request::recalled(call);
    let judgement = request.judge(&request.policy(machine), machine);
    log(&request.call, &judgement, machine);
    judgement.decision
}

fn expect_reply(reply: &str, verdict: Verdict) {
    assert!(!reply.is_empty() || verdict == Verdict::Allow, "an objection has a reply");
    // Copilot takes a line for the user before the reply itself.
    let parts = serde_json::Deserializer::from_str(reply).into_iter();
    // Raw values, as a rewrite hands the host's own numbers and escapes back untouched.
    let parts: Result<Vec<&serde_json::value::RawValue>, _> = parts.collect();
    assert!(parts.expect("the reply is JSON").len() <= 2);
}

fn log(call: &Call, judgement: &Judgement, machine: &Machine) -> Record {
    let record = Record::new(&judgement.decision);
    let record = record.with_call(call.clone(), &judgement.analysis.effects, machine);
    assert!(!record.report.contains(char::is_control), "the report is one line of plain text");
    let line = serde_json::to_string(&record).expect("the record can be written");
    let read: Record = serde_json::from_str(&line).expect("the record can be read back");
    assert_eq!(read.verdict, record.verdict);
    record
}
