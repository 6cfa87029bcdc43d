//! Edits to a call: making them, and combining those of several rules.

use super::matching::Matcher;
use crate::data::format::condition::{self, Condition, Place};
use crate::data::format::policy::Rule;
use crate::model::call::{Action, Call, Model, Slot};
use crate::model::decision::{Edit, Finding, Rewrite, Verdict};
use crate::model::run::Run;
use crate::secrets::redact;
use crate::text::order;
use crate::text::shell_word;
use std::cell::Cell;
use std::collections::BTreeSet;
use std::ops::Range;

/// As a report quotes it.
const LONGEST_COMMAND: usize = 200;

/// What cannot be rewritten is stopped, with the finding's `instead`.
pub(super) fn or_stop(finding: Finding, rewrite: Option<Rewrite>) -> Finding {
    let verdict = if rewrite.is_some() { Verdict::Rewrite } else { Verdict::Deny };
    Finding { verdict, rewrite, ..finding }
}

pub(super) fn fill(call: &Call, slot: &Slot, value: &str) -> Option<Edit> {
    let word = shell_word(&[&slot.prefix, value].concat());
    splice(call, slot.range.clone(), if slot.range.is_empty() { format!(" {word}") } else { word })
}

/// A word with an expansion in it may mean something else in another round of a loop.
fn splice(call: &Call, range: Range<usize>, text: String) -> Option<Edit> {
    let Action::Shell(command) = &call.action else { return None };
    (!command.get(range.clone())?.contains(['$', '`'])).then_some(Edit::Splice(range, text))
}

/// A rule's `to` and `add`. `None` if the command already has what would be added.
pub(super) fn command(finding: Finding, rule: &Rule, matcher: Matcher) -> Option<Finding> {
    let run = matcher.effect.by.as_deref()?;
    if matcher.effect.place != Place::ThisMachine && !names_a_place(rule) {
        return None;
    }
    let missing: Vec<_> = rule
        .add
        .iter()
        .filter(|added| !run.words.iter().any(|word| word.text.plain() == added.0))
        .collect();
    if rule.to.is_none() && missing.is_empty() {
        return None;
    }
    let filled = |word| shell_word(&super::browser::with_session(word, matcher.scene.call));
    let added: String = missing.iter().map(|word| format!(" {}", filled(word))).collect();
    let replaced = replaced_words(rule, run, matcher);
    let kept =
        run.words.iter().enumerate().filter(|(at, _)| rule.to.is_none() || !replaced.contains(at));
    // The report is logged, and a tool's input must not be.
    let is_tool = matches!(matcher.scene.call.action, Action::Mcp(_) | Action::Other);
    let kept = kept.filter(|&(at, _)| !is_tool || at == 0);
    let kept = kept.map(|(_, word)| shell_word(&word.text.plain()));
    let kept = kept.chain(is_tool.then(|| "…".to_owned()));
    let words: Vec<_> = rule.to.map(|to| to.to_string()).into_iter().chain(kept).collect();
    let result = redact::excerpt(&(words.join(" ") + &added), LONGEST_COMMAND);

    let call = matcher.scene.call;
    let replacements = rule.to.iter().flat_map(|to| {
        replaced.iter().map(move |&at| {
            let span = run.words[at].span.clone()?;
            let after_previous = at
                .checked_sub(1)
                .and_then(|before| run.words[before].span.as_ref())
                .map(|before| before.end);
            // The blank before a removed word goes with it.
            let start = after_previous.filter(|&end| end + 1 == span.start).unwrap_or(span.start);
            splice(call, start..span.end, if at == 0 { to.to_string() } else { String::new() })
        })
    });
    let addition =
        (!added.is_empty()).then(|| run.options_end.map(|end| Edit::Splice(end..end, added)));
    let edits: Option<Vec<_>> = replacements.chain(addition).collect();
    let instead = format!("Run `{result}`. {}", finding.instead).trim_end().to_owned();
    let told = format!("It runs as `{result}`.");
    let rewrite = edits.map(|edits| Rewrite { edits, told, tier: None });
    Some(or_stop(Finding { instead, ..finding }, rewrite))
}

/// A container or another machine may lack the program that a rewrite names.
fn names_a_place(rule: &Rule) -> bool {
    let mut is_named = false;
    condition::for_each(&rule.when, &mut |one| is_named |= matches!(one, Condition::Place(_)));
    is_named
}

/// The positions of the program and of the subcommands that the rule's `command` names.
fn replaced_words(rule: &Rule, run: &Run, matcher: Matcher) -> Vec<usize> {
    let last = Cell::new(0);
    condition::for_each(&rule.when, &mut |condition| {
        if let Condition::Command(patterns) = condition
            && last.get() == 0
        {
            matcher.any(*patterns, &|pattern| {
                run.match_command(pattern).map(|end| last.set(end)).is_some()
            });
        }
    });
    let subcommands = run
        .operands
        .iter()
        .copied()
        .filter(|&at| at == last.get() || at < last.get() && !run.may_be_a_value(at));
    [0].into_iter().chain(subcommands).collect()
}

/// Applies the findings' edits. Of two that collide, the lower cap and then the earlier id wins;
/// the other finding is dropped, to be judged again on the result.
pub fn apply(action: &Action, findings: &mut Vec<Finding>) -> Option<Action> {
    order::sort_by_key(findings, |finding| {
        let rewrite = finding.rewrite.as_ref();
        // The text settles it between two rules that wrongly share an id.
        let told = rewrite.map(|rewrite| rewrite.told.clone());
        (rewrite.and_then(|rewrite| rewrite.tier), finding.rule, told)
    });
    let mut splices = Splices::new();
    let mut others: Vec<Edit> = Vec::new();
    findings.retain(|finding| {
        let Some(Rewrite { edits, tier, .. }) = &finding.rewrite else { return true };
        let collides = |edit: &Edit| match edit {
            Edit::Splice(range, text) => overlaps(&splices, range, text, tier.is_some()),
            _ => others.iter().any(|known| sets_the_same(known, edit)),
        };
        if edits.iter().any(collides) {
            return false;
        }
        for edit in edits {
            match edit {
                Edit::Splice(range, text) => {
                    splices.extend([(range.start, range.end, text.clone())])
                }
                _ => others.push(edit.clone()),
            }
        }
        true
    });
    (!splices.is_empty() || !others.is_empty()).then(|| edited(action.clone(), splices, others))
}

/// Start, end and new text.
type Splices = BTreeSet<(usize, usize, String)>;

/// Different insertions can share a place, unless both name a model.
fn overlaps(splices: &Splices, range: &Range<usize>, text: &str, names_model: bool) -> bool {
    let before = splices.range(..=(range.end, usize::MAX, String::new())).rev();
    before.take_while(|(_, end, _)| *end >= range.start).any(|(start, end, known)| {
        *start < range.end && *end > range.start
            || (*start..*end) == *range && (known == text || names_model)
    })
}

fn sets_the_same(one: &Edit, other: &Edit) -> bool {
    match (one, other) {
        (Edit::Model(a, _), Edit::Model(b, _)) | (Edit::Effort(a, _), Edit::Effort(b, _)) => a == b,
        _ => false,
    }
}

fn edited(mut action: Action, splices: Splices, others: Vec<Edit>) -> Action {
    if let Action::Shell(command) = &mut action {
        let (mut result, mut from) = (String::new(), 0);
        for (start, end, text) in splices {
            result.extend([&command[from..start], &text]);
            from = end;
        }
        *command = result + &command[from..];
    }
    for edit in others {
        match (edit, &mut action) {
            (Edit::Model(at, model), Action::Start(starts)) => {
                (starts[at].model, starts[at].names_no_model) = (Model::Known(model), false)
            }
            (Edit::Effort(at, effort), Action::Start(starts)) => starts[at].effort = Some(effort),
            (Edit::Model(at, model), Action::Orchestrate(tool)) => {
                tool.starts[at].model = Model::Known(model)
            }
            (Edit::Effort(at, effort), Action::Orchestrate(tool)) => {
                tool.starts[at].effort = Some(effort)
            }
            (Edit::Shell(command), _) => action = Action::Shell(command),
            (Edit::LeaveOut(glob), Action::Search(search)) => search.globs.push(format!("!{glob}")),
            _ => {}
        }
    }
    action
}
