//! The browser switch, and whose playwright-cli session a command names.

use super::matching::Scene;
use super::rewrite;
use crate::machine::Facts;
use crate::model::browser::{Browsing, PROGRAM, Step, session};
use crate::model::call::{Call, Route};
use crate::model::decision::{Edit, Finding, Rewrite, Verdict};
use crate::model::run::Run;
use crate::secrets::redact;
use crate::store;
use crate::text::path;

const SESSION_PLACEHOLDER: &str = "{browser_session}";
const LONGEST_COMMAND: usize = 2000;
const NEW_BROWSER: &str = "Tabs, refs and logins do not carry over.";

/// A rule's text, with the name of the caller's own session filled in.
pub(super) fn with_session(text: &str, call: &Call) -> String {
    if text.contains(SESSION_PLACEHOLDER) {
        text.replace(SESSION_PLACEHOLDER, &session::own_name(call))
    } else {
        text.to_owned()
    }
}

pub(super) fn switch(finding: Finding, browsing: &Browsing, scene: &Scene) -> Finding {
    let Scene { call, facts, .. } = *scene;
    let installed = installed_program(facts, &call.cwd);
    let name = session::own_name(call);
    let is_running = store::browser::is_running(facts, &name);
    let start = format!("{} -s={name}", installed.unwrap_or(PROGRAM));
    let run = |step: &Step| {
        let subcommand = if step.opens && !is_running { "open" } else { &step.subcommand };
        format!("{start} {subcommand}{}", step.arguments)
    };
    let command = browsing.steps.iter().map(run).collect::<Vec<_>>().join(" && ");
    let shown = redact::excerpt(&command, LONGEST_COMMAND);
    let has_page = is_running || browsing.steps.iter().any(|step| step.opens);

    let mut advice = Vec::new();
    if installed.is_none() {
        advice.push("Install playwright-cli with `npm install -g @playwright/cli`.".into());
    }
    if !has_page {
        advice.push(format!("Open the page with `{start} open <url>`."));
    }
    advice.push(format!("Run `{shown}`."));
    advice.extend((!is_running).then(|| NEW_BROWSER.into()));
    advice.push(finding.instead.clone());
    let finding = Finding { instead: advice.join(" ").trim_end().to_owned(), ..finding };
    if finding.verdict != Verdict::Rewrite {
        return finding;
    }
    let can_run = browsing.route == Route::Input && installed.is_some() && has_page;
    let told = format!("It runs as `{shown}`. {}", if is_running { "" } else { NEW_BROWSER });
    let rewrite =
        Rewrite { edits: vec![Edit::Shell(command)], told: told.trim_end().into(), tier: None };
    rewrite::or_stop(finding, can_run.then_some(rewrite))
}

/// The words that run playwright-cli here.
fn installed_program(facts: &dyn Facts, cwd: &str) -> Option<&'static str> {
    let is_in = |folder: &str| facts.exists(&path::join(folder, PROGRAM));
    if facts.env("PATH").unwrap_or_default().split(':').any(is_in) {
        return Some(PROGRAM);
    }
    let mut folders = path::ancestors(cwd).map(|folder| path::join(folder, "node_modules/.bin"));
    folders.any(|folder| is_in(&folder)).then_some("npx playwright-cli")
}

/// A session belongs to the agent that opened it. If none is known to have, its name decides.
pub(super) fn names_others_session(scene: &Scene, run: &Run) -> bool {
    let Scene { call, facts, effects, .. } = *scene;
    let Some(name) = &session::named_by(run).filter(|name| *name != session::own_name(call)) else {
        return false;
    };
    let is_own = store::browser::was_opened_by(facts, name, call)
        .unwrap_or_else(|| name.starts_with(&session::role_prefix(call)));
    let takes_free_name = || {
        session::opened_by(effects).any(|opened| opened == *name)
            && !store::browser::is_running(facts, name)
    };
    !is_own && !takes_free_name()
}
