//! The branches of a script that its arguments rule out. `./dev.sh test` never reaches `reset)`.

use super::Shell;
use super::syntax::{Arm, Node};
use crate::analyse::trace::Code;
use crate::text::marked::MarkedStr;
use crate::text::wildcard;

impl Shell<'_, '_> {
    /// The bodies that may run. `None` stands for no arm matching.
    pub(super) fn possible_arms<'n>(
        &mut self,
        word: &MarkedStr,
        arms: &'n [Arm],
    ) -> Vec<Option<&'n Node>> {
        let word = self.expand_one(word);
        let is_known = self.is_in_script() && word.is_literal();
        let mut possible = Vec::new();
        for arm in arms {
            let patterns = arm.patterns.iter().map(|pattern| self.expand_one(pattern));
            let patterns: Vec<_> = patterns.collect();
            if !is_known || patterns.iter().any(|pattern| may_match(pattern, &word.plain())) {
                possible.push(Some(&arm.body));
            }
            if is_known && is_plain(word.view()) && patterns.contains(&word) {
                return possible;
            }
        }
        possible.insert(0, None);
        possible
    }

    /// The outcome of `[ a = b ]` or `[[ a != b ]]`, if it is certain.
    pub(super) fn outcome(&mut self, condition: &Node) -> Option<bool> {
        let (left, operator, right) = comparison(condition).filter(|_| self.is_in_script())?;
        // The caller expands them too, and a command in them must be followed only once.
        if [left, right].iter().any(|word| word.contains(['(', '`'])) {
            return None;
        }
        let (left, right) = (self.expand_one(left), self.expand_one(right));
        let (left, right) = (left.view(), right.view());
        let differ_in_case = left != right && left.eq_ignore_ascii_case(right);
        (is_plain(left) && is_plain(right) && !differ_in_case)
            .then(|| (left == right) != (operator == "!="))
    }

    /// What an agent types has no branch that it does not mean to run.
    fn is_in_script(&self) -> bool {
        matches!(self.world.trace.context.code, Code::Script(_))
    }
}

fn comparison(node: &Node) -> Option<(&MarkedStr, &str, &MarkedStr)> {
    let (left, operator, right) = match node {
        Node::Simple { words, .. } => match &words[..] {
            [open, left, operator, right, close] if open.text == "[" && close.text == "]" => {
                (&left.text, &operator.text, &right.text)
            }
            [test, left, operator, right] if test.text == "test" => {
                (&left.text, &operator.text, &right.text)
            }
            _ => return None,
        },
        Node::Test(words) if words.len() == 3 => (&words[0], &words[1], &words[2]),
        _ => return None,
    };
    matches!(operator.view(), "=" | "==" | "!=").then_some((left, operator.view(), right))
}

fn may_match(pattern: &MarkedStr, word: &str) -> bool {
    let pattern = pattern.known().map(|pattern| pattern.to_lowercase());
    pattern.is_none_or(|pattern| {
        !is_plain(&pattern.replace(['*', '?'], ""))
            || wildcard::matches(&pattern, &word.to_lowercase())
    })
}

/// It means itself, whether as a word or as a pattern.
fn is_plain(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.:=+".contains(&byte))
}
