//! Stores the tokens that each agent of a session has used.

use super::{LOST_TALLY, SESSION_LIFETIME, folder, stored};
use crate::machine::Facts;
use crate::model::budget::Meter;
use crate::store::{forget_older, record, team};
use crate::text::digest;
use std::io;

fn file(facts: &dyn Facts, session: &str) -> String {
    format!("{}/{}.tokens.json", folder(facts), digest([session]))
}

/// If the file is damaged, each agent's next call counts its tokens again. Those of agents that
/// have ended are lost, and a meter stands for them from then on.
pub fn of_session(facts: &dyn Facts, session: &str) -> Vec<Meter> {
    let Some(text) = stored(facts, &file(facts, session)) else { return Vec::new() };
    serde_json::from_str(&text)
        .unwrap_or_else(|_| vec![Meter { agent: Some(LOST_TALLY.into()), ..Meter::default() }])
}

pub fn of_agent(facts: &dyn Facts, session: &str, agent: &Option<String>) -> Meter {
    let known = of_session(facts, session).into_iter().find(|meter| meter.agent == *agent);
    known.unwrap_or_else(|| Meter { agent: agent.clone(), ..Meter::default() })
}

/// Changes one agent's meter under the lock.
pub fn change(
    facts: &dyn Facts,
    session: &str,
    agent: &Option<String>,
    change: &mut dyn FnMut(&mut Meter),
) -> io::Result<()> {
    let _lock = team::lock(facts)?;
    let mut meters = of_session(facts, session);
    if meters.is_empty() {
        forget_older(&folder(facts), SESSION_LIFETIME);
    }
    if !meters.iter().any(|meter| meter.agent == *agent) {
        meters.push(Meter { agent: agent.clone(), ..Meter::default() });
    }
    meters.iter_mut().filter(|meter| meter.agent == *agent).for_each(change);
    record(&file(facts, session), &serde_json::to_string(&meters)?)
}
