//! From the parser crate's tree to ours.

use super::zsh::{REPEATED, restored};
use super::{Arm, Node, Positions, Redirect, SyntaxError};
use crate::model::fault::NESTING_LIMIT;
use crate::model::run::Word;
use crate::text::is_word;
use crate::text::marked::Marked;
use rable::{ListItem, ListOperator, NodeKind};
use std::rc::Rc;

pub fn lower(
    nodes: Vec<rable::Node>,
    source: &str,
    positions: Positions,
) -> Result<Vec<Node>, SyntaxError> {
    let offsets = (positions.is_some() && !source.is_ascii())
        .then(|| source.char_indices().map(|(at, _)| at).chain([source.len()]).collect());
    let mut lowering = Lowering { source, positions, offsets, ..Lowering::default() };
    let lowered = lowering.all(nodes);
    match lowering {
        Lowering { is_too_deep: true, .. } => Err(SyntaxError::TooDeep),
        Lowering { swallows_code: true, .. } => {
            Err(SyntaxError::Invalid("a `[` after an assignment is not closed".into()))
        }
        Lowering { loses_heredoc: true, .. } => super::reparse_as_while(source),
        _ => Ok(lowered),
    }
}

#[derive(Default)]
struct Lowering<'a> {
    source: &'a str,
    positions: Positions<'a>,
    /// The parser counts characters; this maps them to bytes where the two differ.
    offsets: Option<Vec<usize>>,
    loses_heredoc: bool,
    swallows_code: bool,
    depth: usize,
    is_too_deep: bool,
}

impl Lowering<'_> {
    fn all(&mut self, nodes: Vec<rable::Node>) -> Vec<Node> {
        nodes.into_iter().map(|node| self.node(node)).collect()
    }

    /// The inside of a compound command.
    fn boxed(&mut self, node: rable::Node) -> Box<Node> {
        self.depth += 1;
        self.is_too_deep |= self.depth > NESTING_LIMIT;
        let inner = Box::new(self.node(node));
        self.depth -= 1;
        inner
    }

    fn node(&mut self, node: rable::Node) -> Node {
        let nothing = || Node::Sequence(Vec::new());
        let (lowered, redirects) = match node.kind {
            NodeKind::Command { assignments, words, redirects } => {
                let words: Vec<_> = words.into_iter().map(|word| self.word(word)).collect();
                self.swallows_code |= words.windows(2).any(|pair| {
                    let may_follow_assignment = pair[0].text.contains('=') || !redirects.is_empty();
                    may_follow_assignment && is_false_subscript(pair[1].text.view())
                });
                (Node::Simple { assignments: texts(assignments), words }, redirects)
            }
            NodeKind::Pipeline { commands, .. } => return Node::Pipeline(self.all(commands)),
            NodeKind::List { items } => return self.list(items),
            NodeKind::If { condition, then_body, else_body, redirects } => {
                let otherwise = Box::new(else_body.map_or_else(nothing, |body| self.node(*body)));
                let (condition, then) = (self.boxed(*condition), self.boxed(*then_body));
                (Node::If { condition, then, otherwise }, redirects)
            }
            NodeKind::While { condition, body, redirects } => (
                Node::While { condition: self.boxed(*condition), body: self.boxed(*body) },
                redirects,
            ),
            NodeKind::Until { condition, body, redirects } => {
                let condition = Box::new(Node::Not(self.boxed(*condition)));
                (Node::While { condition, body: self.boxed(*body) }, redirects)
            }
            NodeKind::For { var, words, body, redirects }
            | NodeKind::Select { var, words, body, redirects } => {
                let words = words.map_or_else(|| vec!["\"$@\"".into()], texts);
                (Node::For { name: var, words, body: self.boxed(*body) }, redirects)
            }
            NodeKind::ForArith { init, cond, incr, body, redirects } => {
                self.loses_heredoc |= body.to_string().contains("(redirect \"<<");
                let condition =
                    Box::new(Node::Arithmetic(Marked::from_view([init, cond, incr].join(";"))));
                (Node::While { condition, body: self.boxed(*body) }, redirects)
            }
            NodeKind::Case { word, patterns, redirects } => {
                let falls_through = patterns.iter().any(|arm| arm.terminator.ends_with('&'));
                let arms = patterns.into_iter().map(|arm| Arm {
                    patterns: texts(arm.patterns),
                    body: arm.body.map_or_else(nothing, |body| *self.boxed(body)),
                });
                (Node::Case { word: text(*word), arms: arms.collect(), falls_through }, redirects)
            }
            NodeKind::Function { name, body } if name == REPEATED => {
                return Node::While { condition: Box::new(nothing()), body: self.boxed(*body) };
            }
            NodeKind::Function { name, body } => {
                return Node::Function { name, body: Rc::new(self.node(*body)) };
            }
            NodeKind::Subshell { body, redirects } => {
                (Node::Subshell(self.boxed(*body)), redirects)
            }
            NodeKind::BraceGroup { body, redirects } => (*self.boxed(*body), redirects),
            NodeKind::Coproc { command, .. } => return Node::Background(self.boxed(*command)),
            NodeKind::Negation { pipeline } => return Node::Not(self.boxed(*pipeline)),
            NodeKind::Time { pipeline, .. } => return self.node(*pipeline),
            NodeKind::ArithmeticCommand { raw_content, redirects, .. } => {
                (Node::Arithmetic(Marked::from_view(raw_content)), redirects)
            }
            NodeKind::ConditionalExpr { body, redirects } => {
                (Node::Test(test_words(*body)), redirects)
            }
            _ => return nothing(),
        };
        if redirects.is_empty() {
            return lowered;
        }
        Node::Redirected(Box::new(lowered), redirects.into_iter().filter_map(redirect).collect())
    }

    fn list(&mut self, items: Vec<ListItem>) -> Node {
        let mut sequence = Vec::new();
        let mut chain: Option<(Node, bool)> = None;
        for item in flatten(items) {
            let mut node = self.node(item.command);
            node = match chain.take() {
                Some((Node::AndOr(first, mut rest), and)) => {
                    rest.push((and, node));
                    Node::AndOr(first, rest)
                }
                Some((first, and)) => Node::AndOr(Box::new(first), vec![(and, node)]),
                None => node,
            };
            match item.operator {
                Some(ListOperator::And) => chain = Some((node, true)),
                Some(ListOperator::Or) => chain = Some((node, false)),
                Some(ListOperator::Background) => sequence.push(Node::Background(Box::new(node))),
                _ => sequence.push(node),
            }
        }
        sequence.extend(chain.map(|(node, _)| node));
        if sequence.len() == 1 { sequence.remove(0) } else { Node::Sequence(sequence) }
    }

    fn word(&self, node: rable::Node) -> Word {
        let start = match &self.offsets {
            Some(offsets) => offsets.get(node.span.start).copied(),
            None => Some(node.span.start),
        };
        let text = text(node);
        let start = start.filter(|&at| self.source.get(at..at + text.len()) == Some(text.view()));
        let span = start.zip(self.positions).map(|(at, place)| place(at)..place(at + text.len()));
        Word { span, text }
    }
}

/// The parser nests `a && b || c; d` to the left, two items to a list. Recursion would run out of
/// stack on a long one.
fn flatten(mut items: Vec<ListItem>) -> Vec<ListItem> {
    let mut reversed = Vec::new();
    while let Some(item) = items.pop() {
        match item.command.kind {
            NodeKind::List { items: inner } if items.is_empty() => {
                items = inner;
                if let Some(last) = items.last_mut() {
                    last.operator = last.operator.or(item.operator);
                }
            }
            _ => reversed.push(item),
        }
    }
    reversed.reverse();
    reversed
}

/// After an argument such as `a=b`, the parser reads `c[` as far as the next `]`. The shell does not.
fn is_false_subscript(word: &str) -> bool {
    let Some((name, rest)) = word.split_once('[') else { return false };
    let subscript = rest.split_once("]=").or_else(|| rest.split_once("]+="));
    let breaks_word = |text: &str| text.contains([';', '&', '|', '\n', '<', '>']);
    !name.is_empty()
        && is_word(name)
        && match subscript {
            Some((inside, _)) => breaks_word(inside),
            None => breaks_word(rest) || shlex::split(rest).is_some_and(|parts| parts.len() > 1),
        }
}

pub fn text(node: rable::Node) -> Marked {
    match node.kind {
        NodeKind::Word { value, .. } | NodeKind::CondTerm { value, .. } => restored(value),
        _ => Marked::new(),
    }
}

fn texts(nodes: Vec<rable::Node>) -> Vec<Marked> {
    nodes.into_iter().map(text).collect()
}

/// An empty word stands for each `&&` and `||`.
fn test_words(node: rable::Node) -> Vec<Marked> {
    let (mut words, mut waiting) = (Vec::new(), vec![node]);
    while let Some(node) = waiting.pop() {
        match node.kind {
            NodeKind::UnaryTest { op, operand } => words.extend([op.into(), text(*operand)]),
            NodeKind::CondNot { operand } => {
                words.push("!".into());
                waiting.push(*operand);
            }
            NodeKind::CondParen { inner } => waiting.push(*inner),
            NodeKind::BinaryTest { op, left, right } => {
                words.extend([text(*left), op.into(), text(*right)])
            }
            NodeKind::CondAnd { left, right } | NodeKind::CondOr { left, right } => {
                waiting.extend([*right, rable::Node::empty(NodeKind::Empty), *left]);
            }
            _ => words.push(text(node)),
        }
    }
    words
}

fn redirect(node: rable::Node) -> Option<Redirect> {
    match node.kind {
        NodeKind::Redirect { op, target, fd, varfd } => {
            let descriptor = varfd.map(|_| 10).or((fd >= 0).then_some(fd));
            Some(Redirect::File { descriptor, operator: op, word: text(*target) })
        }
        NodeKind::HereDoc { content, quoted, .. } => {
            Some(Redirect::Heredoc { text: restored(content), expands: !quoted })
        }
        _ => None,
    }
}
