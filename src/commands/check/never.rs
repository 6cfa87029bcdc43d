//! Conditions that no effect can meet. The hook loads them all the same, since they harm nothing
//! but their own rule.

use super::spelling;
use crate::analyse::may_run_commands;
use crate::data::format::condition::{self, Condition, Conditions, Place, topic};
use crate::data::format::policy::{NEVER_TOGETHER, Origin, Rule};
use crate::data::format::team::ROLE_PREFIX;
use crate::policy::{Policy, Problem};
use crate::text::wildcard;
use serde_json::{Value, json};

/// Beyond this many ways through nested choices, the rest is not looked at.
const MOST_WAYS: usize = 1024;
const USE_INPUT: &str = "for a tool's arguments, write `input = { name = 'pattern' }`";

pub fn problems(policy: &Policy) -> Vec<Problem> {
    let mut problems = Vec::new();
    let mut examine = |what: String, origin: Origin, when: Conditions, rule: Option<&Rule>| {
        let names_programs =
            |when: &[Condition]| condition::has(when, |one| matches!(one, Condition::Command(_)));
        let mut keys = rule.and_then(|rule| rule.index_keys().ok()).unwrap_or_default();
        keys.retain(|key| key != topic::MASK);
        let scope = Scope {
            keys,
            names_programs: names_programs(&when)
                || rule.is_some_and(|it| names_programs(&it.when)),
        };
        if let Some(fault) = origin.file.starts_with('/').then(|| scope.fault(&when)).flatten() {
            problems.push(Problem { origin, message: format!("{fault} (in {what})") });
        }
    };
    for rule in policy.rules().map(|rule| rule.item).filter(|it| !it.id.starts_with(ROLE_PREFIX)) {
        examine(format!("rule `{}`", rule.id), rule.origin, rule.when, Some(rule));
    }
    for entry in policy.overrides().map(|entry| entry.item) {
        let rule = policy.rules().map(|rule| rule.item).find(|rule| rule.id == entry.rule);
        examine(format!("the override of `{}`", entry.rule), entry.origin, entry.when, rule);
    }
    for one in policy.milestones().map(|one| one.item) {
        examine(format!("milestone `{}`", one.name), one.origin, one.when, None);
    }
    problems
}

/// What conditions are held against.
struct Scope {
    /// The index keys of the effects that the rule sees. With none, it may see any.
    keys: Vec<String>,
    /// The tool table can turn an MCP tool into a command, which then has arguments of its own.
    names_programs: bool,
}

impl Scope {
    fn fault(&self, when: &[Condition]) -> Option<String> {
        let mut all = Vec::new();
        ways(when.to_vec(), &mut all);
        all.iter().find_map(|way| way.iter().find_map(|one| self.fault_of(one, way)))
    }

    fn fault_of(&self, one: &Condition, way: &[Condition]) -> Option<String> {
        let name = || written(one).0;
        if let Condition::Unless(exceptions) = one {
            if exceptions.iter().any(|set| set.iter().all(|part| way.contains(part))) {
                return Some("`unless` always holds, so nothing can match; narrow it".into());
            }
            return exceptions.iter().find_map(|set| self.fault(set));
        }
        if is_empty(one) {
            return Some(format!("`{}` is empty, and never holds; fill it or take it out", name()));
        }
        if let Some((wrong, right)) = spelling::mistake(one) {
            let (name, wrong) = (name(), json!(wrong));
            let key = if matches!(one, Condition::Typed(_)) { "env" } else { &name };
            return Some(format!("`{name}` is never {wrong}; write `{key} = {right}`"));
        }
        let (fault, use_any) = NEVER_TOGETHER.split_once("; ").unwrap_or_default();
        let is_about_records = way.iter().any(|other| other.topics() == Some(&[topic::RECORD]));
        for other in way {
            let fix = match other {
                Condition::Mcp(_) | Condition::Tool(_)
                    if self.takes_words_for_arguments(one, other) =>
                {
                    USE_INPUT
                }
                // Beside `records`, the text is the recorded one.
                _ if is_about_records
                    && [one, other].iter().any(|it| matches!(it, Condition::Contains(_))) =>
                {
                    continue;
                }
                _ if excludes(one, other) => use_any,
                _ => continue,
            };
            let fault = fault.trim_start_matches("has conditions that ");
            return Some(format!("`{}` and `{}` {fault}; {fix}", name(), written(other).0));
        }
        let is_seen = self.keys.is_empty() || self.keys.iter().any(|key| can_hold(one, key));
        (!is_seen).then(|| {
            let is_call = self.keys.iter().all(|key| key == topic::CALL);
            let fix = if is_call && is_about_a_program(one) {
                format!("give the rule a `command`, or {USE_INPUT}")
            } else {
                "that is another kind of effect, as `hx-hook test` shows".into()
            };
            format!("`{}` never holds for what the rule matches; {fix}", name())
        })
    }

    fn takes_words_for_arguments(&self, one: &Condition, tool: &Condition) -> bool {
        if let (Condition::Typed(_), Condition::Mcp(names)) = (one, tool) {
            let is_open = |name: &str| wildcard::has_special(name) || name.contains(['!', ':']);
            return !names.iter().any(|name| is_open(name) || may_run_commands(name));
        }
        let is_mcp = match tool {
            Condition::Tool(names) => names.iter().all(|name| name.starts_with("mcp__")),
            _ => true,
        };
        is_mcp && !self.names_programs && matches!(one, Condition::Args(_) | Condition::Flags(_))
    }
}

/// Spells out the choices, so that each way is a set of conditions that must all hold.
fn ways(mut conditions: Vec<Condition>, found: &mut Vec<Vec<Condition>>) {
    let has_choices = |one: &Condition| one.choices().is_some_and(|all| !all.is_empty());
    let Some(at) = conditions.iter().position(has_choices) else { return found.push(conditions) };
    for choice in conditions.remove(at).choices().unwrap_or_default().iter() {
        if found.len() < MOST_WAYS {
            ways([&conditions[..], choice].concat(), found);
        }
    }
}

/// Its key and its value.
fn written(condition: &Condition) -> (String, Value) {
    let table = json!(condition);
    let entry = table.as_object().and_then(|table| table.iter().next());
    entry.map(|(key, value)| (key.clone(), value.clone())).unwrap_or_default()
}

/// An empty text matches any as a regular expression, and may be a role or an operand.
fn is_empty(condition: &Condition) -> bool {
    use Condition::{Args, Ends, Starts};
    let may_be_blank =
        condition.regexes().is_some() || matches!(condition, Starts(_) | Ends(_) | Args(_));
    let is_blank = |item: &Value| !may_be_blank && item.as_str() == Some("");
    written(condition).1.as_array().is_some_and(|items| items.iter().all(is_blank))
}

fn is_about_a_program(condition: &Condition) -> bool {
    use Condition::*;
    matches!(
        condition,
        Command(_)
            | Typed(_)
            | Flags(_)
            | Args(_)
            | Env(_)
            | InTask(_)
            | KubeContext(_)
            | OthersSession(_)
    )
}

/// Whether it can hold for an effect that is filed under this key.
fn can_hold(condition: &Condition, key: &str) -> bool {
    match (condition, key) {
        (Condition::Contains(_), topic::RECORD) | (Condition::Hosts(_), topic::CALL) => true,
        (Condition::Sent(_), topic::CONNECT) => false,
        _ if condition.is_about_placeholders() => true,
        (_, topic::CALL | topic::END | topic::BROWSE) if is_about_a_program(condition) => false,
        _ => condition.topics().is_none_or(|topics| topics.contains(&key)),
    }
}

fn excludes(one: &Condition, other: &Condition) -> bool {
    use Condition::*;
    let is_outside = |topics: &[&str]| !topics.iter().any(|key| can_hold(one, key));
    match (one, other) {
        (Mcp(_) | Input(_) | Subagent(false), Ends(_))
        | (Mcp(_) | Ends(_), Skill(_))
        | (Typed(_), InTask(true))
        | (Sent(false), Hosts(_))
        | (Exists(false), Contains(_) | Committed(true))
        | (Subagent(false), Depth(1..)) => true,
        (Host(these), Host(those)) => !these.iter().any(|host| those.contains(host)),
        (Place(these), Place(those)) => !these.iter().any(|place| those.contains(place)),
        // Only this machine's files are looked at.
        (Contains(_) | Committed(_), Place(places)) => !places.contains(&self::Place::ThisMachine),
        (_, Skill(_)) => is_about_a_program(one) || is_outside(&[topic::CALL, topic::START]),
        _ if std::mem::discriminant(one) == std::mem::discriminant(other) => {
            one != other && written(one).1.is_boolean()
        }
        _ => !other.is_about_placeholders() && other.topics().is_some_and(is_outside),
    }
}
