//! `hx-hook test`: judges one call and explains.

use super::{absolute, screen, status, style, test_output};
use crate::data::format::condition::HostName;
use crate::engine::{self, Judgement, Masking, Request};
use crate::hosts::{self, Event, Host};
use crate::machine::process;
use crate::machine::system::System;
use crate::model::call::{Call, ROOT_ROLE};
use crate::model::decision::{Finding, Verdict};
use crate::model::effect::Kind;
use crate::model::fault::Fault;
use crate::policy::Policy;
use crate::secrets::redact;
use crate::text::json::{Json, Object};
use crate::text::{self, file_name, without_bom};
use anstream::println;
use anyhow::Context;
use serde_json::json;
use std::path::PathBuf;
use std::process::ExitCode;

const LONGEST_LINE: usize = 400;

#[derive(clap::Args)]
pub struct TestArgs {
    /// A shell command, a payload as JSON (from before or after a call), a .json file, or `-` for stdin
    payload: String,
    /// The host that makes the call
    #[arg(long)]
    host: Option<HostName>,
    /// The caller's role
    #[arg(long)]
    role: Option<String>,
    /// The caller's model
    #[arg(long)]
    model: Option<String>,
    /// The folder that the call runs in
    #[arg(long)]
    cwd: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Exit with 1 unless this is the verdict: allow, warn, rewrite, ask or deny
    #[arg(long, value_name = "VERDICT", value_parser = parse_verdict)]
    expect: Option<Verdict>,
}

pub fn parse_verdict(word: &str) -> serde_json::Result<Verdict> {
    serde_json::from_value(word.to_lowercase().into())
}

pub fn run(arguments: TestArgs) -> anyhow::Result<ExitCode> {
    let system = System::new();
    let verdict = arguments.judge(&system).map_err(without_repeats)?;
    let mismatch = arguments.expect.filter(|&expected| expected != verdict);
    if let Some(expected) = mismatch {
        eprintln!("hx-hook: expected {expected}, got {verdict}");
    }
    Ok(status(mismatch.is_none()))
}

impl TestArgs {
    fn names_a_file(&self) -> bool {
        self.payload.to_lowercase().ends_with(".json")
            && (!self.payload.contains(' ') || std::path::Path::new(&self.payload).exists())
    }

    fn text(&self) -> anyhow::Result<String> {
        Ok(match self.payload.as_str() {
            "-" => process::read_payload()?,
            file if self.names_a_file() => {
                std::fs::read_to_string(file).with_context(|| format!("cannot read {file}"))?
            }
            text => text.to_owned(),
        })
    }

    /// A shell command goes through the host's own payload, so that it is judged as the hook would.
    fn judge(&self, system: &System) -> anyhow::Result<Verdict> {
        let cwd = absolute(self.cwd.as_ref().map(file_name::from_system).as_deref())?;
        let text = self.text()?;
        let named = self.host.map(Host::named);
        let (mut payload, host);
        if self.names_a_file() || is_meant_as_json(&text) {
            payload = engine::parse_payload(text)?;
            host = named.unwrap_or_else(|| Host::guess(&payload));
        } else {
            host = named.unwrap_or(hosts::USUAL);
            payload = Json::from_value(host.protocol.shell_payload(&text, &cwd)).object()?;
        }
        self.amend(&mut payload, &cwd);
        let sender = host.sender_of(&payload);
        if let Some((outputs, output)) = sender.output_in(&payload) {
            let call = self.placed(*outputs.past_call(&payload, system), host, cwd);
            let policy = Policy::load(&hosts::situation_of(&call), system);
            let masking = Masking::of(&output, &call, &policy, system);
            return Ok(test_output::show(masking.as_ref(), self.json));
        }
        let mut judgement = Judgement::default();
        if let Event::Call(call, abilities) = sender.decode(&payload, system)? {
            let mut request =
                Request::new(self.placed(*call, host, cwd), abilities, Some(&payload));
            judgement = request.judge(&request.policy(system), system);
        }
        if self.json {
            print_json(&judgement)
        } else {
            explain(&judgement)
        }
        Ok(judgement.decision.verdict())
    }

    /// With the folder and the caller that the options name.
    fn placed(&self, mut call: Call, host: &Host, cwd: String) -> Call {
        if self.cwd.is_some() {
            (call.cwd, call.started_in) = (cwd, None);
        }
        call.caller.orchestrated |= host.orchestrates();
        call.caller.model = self.model.clone().or(call.caller.model);
        if let Some(role) = &self.role {
            call.caller.agent = (role != ROOT_ROLE)
                .then(|| call.caller.agent.take().unwrap_or_else(|| "test".into()));
            call.caller.role = Some(role.clone());
        }
        call
    }

    /// Decoding already resolves an inherited model and looks for definitions.
    fn amend(&self, payload: &mut Object, cwd: &str) {
        if let Some(model) = &self.model {
            payload.set("model", model.as_str());
        }
        if self.cwd.is_some() {
            payload.set("cwd", cwd);
        }
    }
}

/// A fault's message already holds its cause.
fn without_repeats(error: anyhow::Error) -> anyhow::Error {
    if error.is::<Fault>() { anyhow::Error::msg(error.to_string()) } else { error }
}

/// It starts as an object does, however its key is quoted. `{ ls; }` and `{ echo :a; }` are shell.
fn is_meant_as_json(text: &str) -> bool {
    let is_blank_or = |signs: &'static str| move |c: char| c.is_whitespace() || signs.contains(c);
    let start = without_bom(text).trim_start_matches(is_blank_or("['"));
    let Some(inside) = start.strip_prefix('{').map(str::trim_start) else { return false };
    let has_key = inside.split_once(':').is_some_and(|(key, value)| {
        text::is_variable_name(key.trim_matches(is_blank_or("\\\"'`“”‘’")))
            && (!key.ends_with(' ') || value.starts_with(is_blank_or("\"'{")))
    });
    has_key || inside.starts_with(['"', '}'])
}

fn shown(text: impl ToString) -> String {
    text::one_line(&redact::excerpt(&text.to_string(), LONGEST_LINE))
}

fn effects(judgement: &Judgement) -> Vec<String> {
    let effects =
        judgement.analysis.effects.iter().filter(|effect| !matches!(effect.kind, Kind::Call));
    let mut seen = std::collections::BTreeSet::new();
    effects.map(shown).filter(|effect| seen.insert(effect.clone())).collect()
}

fn print_json(judgement: &Judgement) {
    let decision = &judgement.decision;
    let rule = |finding: &Finding| {
        let (file, line) = (finding.origin.file.0, finding.origin.line);
        json!({
            "id": finding.rule,
            "verdict": finding.verdict,
            "sealed": finding.sealed,
            "matched": finding.subject,
            "file": file,
            "line": line,
        })
    };
    let output = json!({
        "verdict": decision.verdict(),
        "report": decision.report(),
        "rule": decision.deciding().map(|finding| finding.rule),
        "rules": decision.findings.iter().map(rule).collect::<Vec<_>>(),
        "effects": effects(judgement),
        "rewritten": decision.rewritten,
        "notes": decision.notes,
    });
    println!("{output}");
}

fn explain(judgement: &Judgement) {
    let decision = &judgement.decision;
    let report = Some(decision.report()).filter(|report| !report.is_empty());
    let verdict = style::verdict(decision.verdict());
    screen::say_row(&verdict, report.as_deref().unwrap_or("no rule objects"));
    let rules = decision.findings.iter().map(|finding| {
        let place =
            (finding.origin.line > 0).then(|| style::dim(format!("  {}", shown(finding.origin))));
        format!(
            "{} {}{}",
            style::verdict_as(finding.verdict, finding.verdict),
            style::bold(shown(finding.rule)),
            place.unwrap_or_default()
        )
    });
    let sections = [
        ("effects", effects(judgement)),
        ("rules", rules.collect()),
        ("becomes", decision.rewritten.iter().map(shown).collect()),
        ("notes", decision.notes.iter().map(shown).collect()),
    ];
    for (title, lines) in sections {
        screen::say_rows(title, &lines);
    }
}
