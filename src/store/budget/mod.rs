//! Stores what budgets are charged: a tally for each session, and one for the day. They share the
//! scopes' lock, and are replaced by a rename.

mod fates;
pub mod meters;

use super::{forget_older, record, team};
use crate::machine::{Facts, is_absent};
use crate::model::budget::{AgentNews, Charge, Per, Stage};
use crate::model::decision::TeamUpdate;
use crate::text::digest;
use std::io;
use std::time::{Duration, UNIX_EPOCH};

/// An agent that has been silent for this many seconds is taken to have crashed.
pub const SLOT_LIFETIME: u64 = team::SCOPE_LIFETIME;
/// The budget of the charge, or the agent of the meter, that stands for those of a damaged file.
pub const LOST_TALLY: &str = "lost";
const SESSION_LIFETIME: Duration = Duration::from_secs(30 * 24 * 3600);
/// Older charges are added up, since no news will come of them.
const KEPT_APART: usize = 128;

pub fn folder(facts: &dyn Facts) -> String {
    team::folder(facts) + "/budgets"
}

fn file(facts: &dyn Facts, session: &str, per: Per) -> String {
    let name = if per == Per::Day { "day".into() } else { digest([session]) };
    format!("{}/{name}.json", folder(facts))
}

/// A file that is there but cannot be read is empty, and so damaged.
fn stored(facts: &dyn Facts, file: &str) -> Option<String> {
    match facts.read(file) {
        Err(error) if is_absent(&error) => None,
        read => Some(read.unwrap_or_default()),
    }
}

/// The tally that holds the charges of this period. A damaged one frees nothing for a while.
pub fn tally(facts: &dyn Facts, session: &str, per: Per) -> Vec<Charge> {
    let file = file(facts, session, per);
    let Some(text) = stored(facts, &file) else { return Vec::new() };
    serde_json::from_str(&text).unwrap_or_else(|_| {
        let written = facts.modified(&file).and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        let until = written.unwrap_or_default().as_secs() + SLOT_LIFETIME;
        vec![Charge { budget: LOST_TALLY.into(), per: Per::Day, until, ..Charge::default() }]
    })
}

fn store(facts: &dyn Facts, file: &str, mut tally: Vec<Charge>) -> io::Result<()> {
    let now = facts.now();
    // What has lapsed is kept a little longer, for news that comes late.
    tally.retain(|charge| charge.until.saturating_add(SLOT_LIFETIME) > now);
    if !facts.exists(file) {
        forget_older(&folder(facts), SESSION_LIFETIME);
    }
    record(file, &serde_json::to_string(&tally)?)
}

/// The lock must be held since the decision that wants these charges.
pub fn charge(facts: &dyn Facts, charges: &[Charge]) -> io::Result<()> {
    for per in [Per::Session, Per::Day] {
        let mut own = charges.iter().filter(|one| (one.per == Per::Day) == (per == Per::Day));
        let Some(first) = own.next() else { continue };
        let mut tally = tally(facts, &first.session, per);
        tally.push(first.clone());
        tally.extend(own.cloned());
        store(facts, &file(facts, &first.session, per), added_up(tally))?;
    }
    Ok(())
}

fn added_up(mut tally: Vec<Charge>) -> Vec<Charge> {
    let recent = tally.split_off(tally.len().saturating_sub(KEPT_APART));
    let mut sums: Vec<Charge> = Vec::new();
    for charge in tally {
        let is_settled = |one: &Charge| one.per != Per::Live && one.stage == Stage::Made;
        let is_like = |sum: &&mut Charge| {
            is_settled(sum) && sum.budget == charge.budget && sum.until == charge.until
        };
        match sums.iter_mut().find(is_like).filter(|_| is_settled(&charge)) {
            Some(sum) => sum.count += charge.count,
            None => sums.push(charge),
        }
    }
    sums.extend(recent);
    sums
}

/// Frees the slots, charges and write scopes that the news ends. It takes the lock only if there
/// are any.
pub fn hear(facts: &dyn Facts, news: &AgentNews) -> io::Result<()> {
    let (session, now) = (&*news.session, facts.now());
    let changes = || {
        let (mut tallies, mut ended) = (Vec::new(), fates::named_as_ended(news));
        let periods = [Per::Session, Per::Day];
        for &per in &periods[..1 + usize::from(fates::may_settle_asks(news))] {
            let before = tally(facts, session, per);
            let mut after = before.clone();
            ended.extend(fates::apply(news, &mut after, now));
            tallies.extend((after != before).then_some((per, after)));
        }
        let before = if ended.is_empty() { Default::default() } else { team::scopes(facts) };
        let mut scopes = before.clone();
        ended.iter().for_each(|agent| scopes.release(session, agent, now));
        (tallies, Some(scopes).filter(|after| *after != before))
    };
    if matches!(changes(), (tallies, None) if tallies.is_empty()) {
        return Ok(());
    }
    let _lock = team::lock(facts)?;
    let (tallies, scopes) = changes();
    for (per, tally) in tallies {
        store(facts, &file(facts, session, per), tally)?;
    }
    team::update(facts, TeamUpdate { scopes, ..TeamUpdate::default() })
}
