//! Reports that wait for the end of their call, since only then can the host tell its agent.

use super::{forget_older, record};
use crate::machine::Facts;
use crate::model::call::Call;
use crate::text::digest;
use std::fs;
use std::time::Duration;

/// A call that the user declines has no end.
const LIFETIME: Duration = Duration::from_secs(24 * 3600);

fn folder(facts: &dyn Facts) -> String {
    [facts.state(), "/warnings"].concat()
}

/// Not every host gives a call an id, and a rewrite changes its input.
fn file(facts: &dyn Facts, call: &Call) -> String {
    let id = call.id.as_deref().unwrap_or(&call.tool);
    format!("{}/{}", folder(facts), digest([call.host.name(), &call.session, id]))
}

pub fn keep(facts: &dyn Facts, call: &Call, report: &str) {
    forget_older(&folder(facts), LIFETIME);
    let file = file(facts, call);
    let waiting = facts.read(&file).unwrap_or_default();
    if !waiting.contains(report) {
        let _ = record(&file, [&waiting, report].join(" ").trim_start());
    }
}

pub fn take(facts: &dyn Facts, call: &Call) -> Option<String> {
    let file = file(facts, call);
    facts.read(&file).ok().filter(|_| fs::remove_file(&file).is_ok())
}
