//! Judges a rule's examples in the sample project, by that rule alone.

use crate::data::format::condition::{Condition, HostName};
use crate::data::format::policy::{ExampleCall, Origin, PolicyFile, Rule};
use crate::data::format::team::ROLE_PREFIX;
use crate::data::sources::examples_of;
use crate::engine::{Masking, Request};
use crate::machine::sample::Sample;
use crate::machine::system::System;
use crate::machine::{Facts, Tree};
use crate::model::abilities::Abilities;
use crate::model::budget::{AgentFate, AgentNews, Subagent};
use crate::model::call::{Action, Call, Caller};
use crate::model::decision::{Decision, Verdict};
use crate::model::fault::FAULT_RULE;
use crate::model::output::Output;
use crate::policy::example::NotOneCall;
use crate::policy::{Layer, Placed, Policy, Problem};
use crate::store::{budget, team};
use crate::text::json::Json;
use crate::text::path;
use std::{fs, io};

#[derive(Debug, thiserror::Error)]
enum Unjudged {
    #[error(transparent)]
    Shape(#[from] NotOneCall),
    #[error(transparent)]
    Files(#[from] io::Error),
    #[error("{0}")]
    Fault(String),
}

pub struct ExampleJudge<'a> {
    sample: &'a Sample,
    /// Shared by the examples that add no files, so that git is asked each question once.
    system: System,
}

impl<'a> ExampleJudge<'a> {
    pub fn new(sample: &'a Sample) -> Self {
        Self { sample, system: System::isolated(&sample.home) }
    }

    pub fn failures(&self, policy: &Policy, rule: Placed<Rule>, host: HostName) -> Vec<Problem> {
        let (Rule { id, origin, when, .. }, examples) = (*rule.item, examples_of(rule.item));
        let own_host = when.iter().find_map(|condition| match condition {
            Condition::Host(hosts) if !hosts.contains(&host) => hosts.first().copied(),
            _ => None,
        });
        let policy = self.alone(policy, rule.item);
        let matching = examples.matching.iter().map(|example| (example.described(), true));
        let passing = examples.passing.iter().map(|example| (example.described(), false));
        let failure = |(example, should_match): (ExampleCall, bool)| {
            let own_role = policy.roles().find(|role| role.origin == origin).map(|role| role.name);
            let example = ExampleCall { role: example.role.or(own_role), ..example };
            let call = example.call(own_host.unwrap_or(host), &self.sample.project);
            let shown = call.as_ref().map_or("{ … }".into(), |call| call.action.to_string());
            let outcome = call
                .map_err(Unjudged::from)
                .and_then(|call| self.matches(&policy, rule.item, &example, &call));
            let message = match outcome {
                Ok(matches) if matches == should_match => return None,
                Ok(false) => format!(
                    "the example `{shown}` should match rule `{id}`, but does not; `hx-hook \
                     test` shows a call's effects"
                ),
                Ok(true) => format!(
                    "the example `{shown}` should pass, but rule `{id}` matches it; narrow the \
                     rule, as with `unless`"
                ),
                Err(cause) => {
                    format!("the example `{shown}` of rule `{id}` cannot be judged: {cause}")
                }
            };
            Some(Problem { origin, message })
        };
        matching.chain(passing).filter_map(failure).collect()
    }

    /// The same lists, but no override and no other rule, and as if it were trusted.
    fn alone(&self, policy: &Policy, rule: &Rule) -> Policy {
        // A search is narrowed by what other rules forbid, and a placeholder stands for what they mask.
        let is_kept = |other: &&Rule| {
            is_part_of(rule, other.origin, &other.id)
                || other.origin.is_built_in()
                    && (rule.narrow_search || rule.mask.is_empty() && !other.mask.is_empty())
        };
        // A preset's examples are about the preset as it is shipped, and not as it is adapted.
        let is_preset = rule.origin.file.starts_with("preset:");
        let reduced = |file: &PolicyFile| {
            if is_preset && !file.is_shipped() {
                return None;
            }
            let rules = file.rules.iter().filter(is_kept).copied().collect();
            PolicyFile { rules, overrides: Default::default(), ..*file }.indexed().ok()
        };
        let layers = policy.layers.iter().map(|layer| Layer {
            files: layer.files.iter().filter_map(reduced).collect(),
            trusted: true,
            ..layer.clone()
        });
        let projects = vec![self.sample.project.clone()];
        Policy { layers: layers.collect(), broken: Vec::new(), projects }
    }

    fn matches(
        &self,
        policy: &Policy,
        rule: &Rule,
        example: &ExampleCall,
        call: &Call,
    ) -> Result<bool, Unjudged> {
        let mut added = AddedFiles::default();
        for (file, text) in example.files.entries() {
            added.add(self.sample, file, text)?;
        }
        if let Some(branch) = example.branch {
            let commit =
                self.system.read(&path::join(&self.sample.project, ".git/refs/heads/main"))?;
            added.add(self.sample, &format!(".git/refs/heads/{branch}"), &commit)?;
            added.add(self.sample, ".git/HEAD", &format!("ref: refs/heads/{branch}\n"))?;
        }
        if let Some(context) = example.kube_context {
            let config = format!("current-context: {}\n", Json::from_value(context.0).raw());
            added.add(self.sample, "../.kube/config", &config)?;
        }
        let fresh = (!added.0.is_empty()).then(|| System::isolated(&self.sample.home));
        let system = fresh.as_ref().unwrap_or(&self.system);
        system.next_call();
        if !rule.mask.is_empty() {
            let json = Json::from_value(example.text.or(example.command).unwrap_or_default().0);
            let masking = Masking::of(&Output { json, is_replaceable: true }, call, policy, system);
            return Ok(masking.is_some_and(|masking| masking.output.is_some()));
        }
        let judge = |call: Call| {
            let decision = Request::new(call, Abilities::ALL, None).judge(policy, system).decision;
            match decision.findings.iter().find(|finding| finding.rule == FAULT_RULE) {
                Some(fault) => Err(Unjudged::Fault(fault.reason.trim_end_matches('.').into())),
                None => Ok(decision),
            }
        };
        for earlier in example.after.iter() {
            let earlier = earlier.described();
            let call = earlier.call(call.host, &call.cwd)?;
            use_tokens(&earlier, &call, system)?;
            for _ in 0..earlier.times.unwrap_or(1) {
                remember(&call, judge(call.clone())?, system)?;
            }
        }
        use_tokens(example, call, system)?;
        let decision = judge(call.clone());
        if !example.after.is_empty() || example.tokens.is_some() {
            let _ = fs::remove_dir_all(team::folder(system));
        }
        let decision = decision?;
        Ok(decision.findings.iter().any(|finding| is_part_of(rule, finding.origin, finding.rule)))
    }
}

fn use_tokens(example: &ExampleCall, call: &Call, system: &System) -> io::Result<()> {
    let Some(tokens) = example.tokens else { return Ok(()) };
    budget::meters::change(system, &call.session, &call.caller.agent, &mut |it| it.rise_to(tokens))
}

/// Stores in the sample what the hook would.
fn remember(call: &Call, decision: Decision, system: &System) -> io::Result<()> {
    if decision.verdict() != Verdict::Deny {
        budget::charge(system, &decision.team.charges)?;
    }
    team::update(system, decision.team)?;
    let Caller { agent, role, .. } = call.caller.clone();
    let ended = AgentFate::Ended(Subagent { call: None, agent, role });
    let fates = Vec::from_iter(matches!(call.action, Action::End(_)).then_some(ended));
    budget::hear(system, &AgentNews::of(call, fates))
}

/// Each path with what it held before. Dropping it puts the sample back as it was.
#[derive(Default)]
struct AddedFiles(Vec<(String, Option<Vec<u8>>)>);

impl AddedFiles {
    fn add(&mut self, sample: &Sample, file: &str, text: &str) -> io::Result<()> {
        let full = path::normalise(&path::join(&sample.project, file));
        let system = System::isolated(&sample.home);
        let first_new = path::ancestors(&full).take_while(|path| !system.exists(path)).last();
        let before = match first_new {
            Some(path) => (path.to_owned(), None),
            None if path::below(&sample.home, &full).is_none() => (full.clone(), None),
            None => (full.clone(), Some(fs::read(&full)?)),
        };
        // This refuses a path outside the sample, so none is ever put back or removed.
        sample.write(file, text)?;
        self.0.push(before);
        Ok(())
    }
}

impl Drop for AddedFiles {
    fn drop(&mut self) {
        for (path, before) in self.0.drain(..).rev() {
            let _ = match before {
                Some(bytes) => fs::write(path, bytes),
                None => fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path)),
            };
        }
    }
}

/// A role's rules share its examples.
fn is_part_of(rule: &Rule, origin: Origin, id: &str) -> bool {
    origin == rule.origin && (*id == *rule.id || id.starts_with(ROLE_PREFIX))
}
