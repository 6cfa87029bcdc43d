//! Whose native browser is not connected, and who opened each of playwright-cli's sessions.

use super::{forget_older, record};
use crate::data::format::condition::HostName;
use crate::machine::Facts;
use crate::model::browser::session;
use crate::model::call::Call;
use crate::model::effect::Effect;
use crate::text::digest;
use std::fs;
use std::time::Duration;

const LIFETIME: Duration = Duration::from_secs(7 * 24 * 3600);

fn folder(facts: &dyn Facts) -> String {
    [facts.state(), "/browser"].concat()
}

/// The start of the name of each record that the user's next word in this session clears.
fn disconnected_in(host: HostName, session: &str) -> String {
    format!("disconnected-{}-", digest([host.name(), session]))
}

fn disconnected_file(facts: &dyn Facts, call: &Call) -> String {
    format!("{}/{}{}", folder(facts), disconnected_in(call.host, &call.session), agent(call))
}

fn agent(call: &Call) -> String {
    digest([call.host.name(), &call.session, call.caller.agent.as_deref().unwrap_or_default()])
}

/// A record that cannot be written only means that the native browser fails once more.
pub fn note_disconnected(facts: &dyn Facts, call: &Call) {
    forget_older(&folder(facts), LIFETIME);
    let _ = record(&disconnected_file(facts, call), &session::own_name(call));
}

pub fn is_disconnected(facts: &dyn Facts, call: &Call) -> bool {
    facts.exists(&disconnected_file(facts, call))
}

/// The user may have connected a browser, so every agent of the session tries its own again.
pub fn forget_disconnected(facts: &dyn Facts, host: HostName, session: &str) {
    let (folder, start) = (folder(facts), disconnected_in(host, session));
    for (name, _) in facts.list(&folder).iter().filter(|(name, _)| name.starts_with(&start)) {
        let _ = fs::remove_file(format!("{folder}/{name}"));
    }
}

fn opener_file(facts: &dyn Facts, name: &str) -> String {
    format!("{}/opener-{}", folder(facts), digest([name]))
}

pub fn note_opened(facts: &dyn Facts, call: &Call, effects: &[Effect]) {
    let own = effects.iter().any(session::may_open_own).then(|| session::own_name(call));
    for name in session::opened_by(effects).chain(own) {
        forget_older(&folder(facts), LIFETIME);
        let _ = record(&opener_file(facts, &name), &agent(call));
    }
}

/// `None` if no agent is known to have opened the session.
pub fn was_opened_by(facts: &dyn Facts, name: &str, call: &Call) -> Option<bool> {
    facts.read(&opener_file(facts, name)).ok().map(|opener| opener == agent(call))
}

/// playwright-cli keeps a file for each running session, in a folder for each workspace.
pub fn is_running(facts: &dyn Facts, name: &str) -> bool {
    let home = facts.home();
    let cache = match facts.env("XDG_CACHE_HOME").filter(|folder| !folder.is_empty()) {
        _ if cfg!(target_os = "macos") => format!("{home}/Library/Caches"),
        Some(folder) => folder,
        None => format!("{home}/.cache"),
    };
    let folder = cache + "/ms-playwright/daemon";
    let workspaces = facts.list(&folder);
    workspaces
        .iter()
        .any(|(workspace, _)| facts.exists(&format!("{folder}/{workspace}/{name}.session")))
}
