//! Finds every fault in the policy files that can apply in a folder.

use super::{examples, never, team};
use crate::data::format::condition::{self, HostName};
use crate::data::format::parse::closest;
use crate::data::format::policy::Origin;
use crate::data::sources::examples_of;
use crate::hosts::{self, Host};
use crate::machine::Facts;
use crate::machine::sample::Sample;
use crate::policy::seat::SeatName;
use crate::policy::tiers::Tiers;
use crate::policy::{Policy, Problem, Situation};
use crate::text::order;
use crate::text::path;
use std::collections::BTreeSet;

#[derive(Default)]
pub struct Report {
    /// In the order of files and lines.
    pub problems: Vec<Problem>,
    /// Worth knowing, but no fault.
    pub notes: BTreeSet<String>,
    pub rules: usize,
    pub examples: usize,
}

pub fn check(cwd: &str, facts: &dyn Facts) -> std::io::Result<Report> {
    let mut report = Report::default();
    let sample = Sample::new()?;
    let judge = examples::ExampleJudge::new(&sample);
    let mut seen = BTreeSet::new();
    for host in Host::all() {
        let alone = host.situation_in(cwd);
        // A list that only the orchestrator defines is missing whenever it does not run the agent.
        report.problems.extend(Policy::load(&alone, facts).broken);
        let orchestrator = Some(hosts::ORCHESTRATOR.name);
        let policy = Policy::load(&Situation { orchestrator, ..alone }, facts);
        report.problems.extend(policy.broken.iter().cloned().chain(policy.contradictions()));
        report.problems.extend(invalid_regexes(&policy));
        report.problems.extend(never::problems(&policy));
        report.problems.extend(team::problems(&policy));
        report.problems.extend(policy.unknown_placeholders());
        check_seats(&policy, &Tiers::load(facts), &mut report);
        report.notes.extend(untrusted(&policy).chain(team::misspelt_lists(&policy)));
        for rule in policy.rules() {
            let (id, origin) = (rule.item.id, rule.item.origin);
            if !seen.insert((origin.file, origin.line, id)) {
                continue;
            }
            if rule.item.reason.trim().is_empty() {
                let message = format!("rule `{id}` has no `reason`; add one for the agent to read");
                report.problems.push(Problem { origin, message });
            }
            let own = examples_of(rule.item);
            report.examples += own.matching.len() + own.passing.len();
            report.problems.extend(judge.failures(&policy, rule, host.name));
        }
    }
    report.rules = seen.len();
    report.problems.extend(crate::setup::sync::tier_problems(&Tiers::load(facts), facts));
    report.problems.extend(crate::setup::sync::override_lines::problems(
        cwd,
        &hosts::setups(),
        facts,
    ));
    report.notes.extend(unread_runtime_files(facts));
    report.notes.extend(crate::commands::init::note_on_include(facts));
    let key =
        |problem: &Problem| (problem.origin.file, problem.origin.line, problem.message.clone());
    order::sort_by_key(&mut report.problems, key);
    report.problems.dedup_by_key(|problem| key(problem));
    Ok(report)
}

/// A preset may name a pair that the user has no need of.
fn check_seats(policy: &Policy, tiers: &Tiers, report: &mut Report) {
    for role in policy.roles().filter(|role| role.names_a_seat()) {
        let (name, model, origin) = (role.name, role.model.unwrap_or_default(), role.origin);
        if SeatName::parse(&model).is_none() {
            let message = format!(
                "the role `{name}` cannot run on `{model}`; write `tier:` and light, standard, \
                 high or top, or `routing:<pair>.work` or `routing:<pair>.lead`"
            );
            report.problems.push(Problem { origin, message });
        } else if tiers.seat(&model, Some("")).is_none() && origin.file.starts_with('/') {
            report.notes.insert(format!(
                "model-tiers.json has no pair for `{model}`, so the role `{name}` inherits its model"
            ));
        }
    }
}

/// The hook compiles a regex only when it needs it, so loading does not notice these.
fn invalid_regexes(policy: &Policy) -> Vec<Problem> {
    let rules = policy.rules().map(|rule| (rule.layer, rule.item.origin, rule.item.when));
    let overrides = policy.overrides().map(|one| (one.layer, one.item.origin, one.item.when));
    let milestones = policy.milestones().map(|one| (one.layer, one.item.origin, one.item.when));
    let mut problems = Vec::new();
    for file in policy.layers.iter().flat_map(|layer| &layer.files) {
        for rule in file.rules.iter() {
            rule.mask.iter().for_each(|shape| problems.extend(invalid_regex(shape, rule.origin)));
        }
    }
    for (layer, origin, when) in
        rules.chain(overrides).chain(milestones).filter(|found| !found.1.is_built_in())
    {
        condition::for_each(&when, &mut |condition| {
            if let Some(patterns) = condition.regexes() {
                let written = policy.spelled_out(patterns, layer, origin).into_iter().flatten();
                problems.extend(written.filter_map(|pattern| invalid_regex(pattern, origin)));
            }
        });
    }
    problems
}

fn invalid_regex(pattern: &str, origin: Origin) -> Option<Problem> {
    let error = regex::Regex::new(pattern).err()?.to_string();
    let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
    let message = format!(
        "the regular expression `{pattern}` is invalid: {cause}; put \\ before a sign that is \
         meant literally"
    );
    Some(Problem { origin, message })
}

fn untrusted(policy: &Policy) -> impl Iterator<Item = String> {
    policy.layers.iter().filter(|layer| !layer.trusted).map(|layer| {
        format!(
            "{} is not trusted: its overrides, rewrites and briefings wait for `hx-hook trust`",
            layer.file
        )
    })
}

fn unread_runtime_files(facts: &dyn Facts) -> Vec<String> {
    let folder = path::join(facts.home(), ".agents/adapters");
    let note = |name: String| {
        let host = name.strip_suffix(".toml").filter(|host| HostName::named(host).is_none())?;
        let hosts = || HostName::ALL.into_iter().map(HostName::name);
        let likely =
            closest(host, hosts()).or_else(|| hosts().find(|one| one.starts_with(host)))?;
        Some(format!("no host reads {folder}/{name}; did you mean {likely}.toml?"))
    };
    facts.list(&folder).into_iter().filter_map(|(name, _)| note(name)).collect()
}
