//! One regular expression for every path that some rule could forbid reading, so that a large tree
//! need not be held against the rules file by file. It lets through too much, never too little.

use crate::data::format::condition::{Condition, Named, Patterns, topic};
use crate::data::format::policy::Rule;
use crate::policy::matching::DEEPEST_LIST;
use crate::policy::{Placed, Policy};
use regex::bytes::{Regex, RegexBuilder};

/// `None` if any file may be forbidden.
pub fn build(policy: &Policy, is_sent: bool) -> Option<Regex> {
    let mut globs = Vec::new();
    for rule in policy.rules_under(topic::FILE) {
        globs.extend(Needs { policy, rule, is_sent }.of(&rule.item.when)?);
    }
    let choices: Option<Vec<_>> = globs.into_iter().map(as_regex).collect();
    let whole = format!("/(?:{})(?:/|$)", choices?.join("|"));
    let mut builder = RegexBuilder::new(&whole);
    builder.unicode(false).case_insensitive(true).dot_matches_new_line(true).build().ok()
}

struct Needs<'a> {
    policy: &'a Policy,
    rule: Placed<Rule>,
    is_sent: bool,
}

impl Needs<'_> {
    /// The patterns of which a file must match one to meet the conditions.
    fn of(&self, conditions: &[Condition]) -> Option<Vec<&'static str>> {
        conditions.iter().find_map(|condition| match *condition {
            Condition::Sent(wanted) if wanted != self.is_sent => Some(Vec::new()),
            Condition::Hosts(_) if !self.is_sent => Some(Vec::new()),
            Condition::Variables(_)
            | Condition::Reveals(_)
            | Condition::Writes(_)
            | Condition::Overwrites(_)
            | Condition::Deletes(_) => Some(Vec::new()),
            Condition::Reads(patterns) => self.spelled_out(patterns, 0),
            Condition::Any(choices) | Condition::Meets(Named { choices, .. }) => {
                let each: Option<Vec<_>> = choices.iter().map(|choice| self.of(choice)).collect();
                Some(each?.concat())
            }
            _ => None,
        })
    }

    fn spelled_out(&self, patterns: Patterns, depth: usize) -> Option<Vec<&'static str>> {
        let wanted = patterns.iter().map(|pattern| pattern.0).filter(|one| !one.starts_with('!'));
        let spell = |pattern: &'static str| match pattern.strip_prefix("list:") {
            Some(name) => {
                let list = self.policy.list(name, self.rule.layer, self.rule.item.origin)?;
                self.spelled_out(Some(list).filter(|_| depth < DEEPEST_LIST)?, depth + 1)
            }
            None => Some(vec![pattern]),
        };
        let each: Vec<_> = wanted.map(spell).collect::<Option<_>>()?;
        (!each.is_empty() || patterns.is_empty()).then(|| each.concat())
    }
}

/// It leaves out the pattern's anchor, and so matches at any depth.
fn as_regex(glob: &str) -> Option<String> {
    let glob = match glob.split_once('/') {
        Some(("$STATE", _)) => "hx-hook",
        Some(("" | "~" | "$HOMES" | "." | "$PROJECT" | "$TEMP", rest)) => rest,
        _ if glob.starts_with(['$', '~']) => return None,
        _ => glob,
    };
    let glob = glob.trim_end_matches("/**").trim_end_matches('/').replace("**/", "\0");
    let (mut regex, mut open) = (String::new(), 0);
    let mut chars = glob.chars().peekable();
    while let Some(c) = chars.next() {
        open += i32::from(c == '{') - i32::from(c == '}');
        match c {
            '\0' => regex += "(?:.*/)?",
            '*' if chars.next_if_eq(&'*').is_some() => regex += ".*",
            '*' | '?' => regex += "[^/]*",
            '[' => regex += chars.find(|&c| c == ']').map(|_| "[^/]+")?,
            '{' => regex += "(?:",
            ',' if open > 0 => regex += "|",
            '}' => regex += ")",
            '\\' => return None,
            _ => regex += &regex::escape(c.encode_utf8(&mut [0; 4])),
        }
    }
    (!regex.is_empty()).then_some(regex)
}
