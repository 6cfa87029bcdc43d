//! The shell's grammar. The only module that knows the parser crate.

use crate::fault::NESTING_LIMIT;
use crate::run::Word;
use rable::{ListOperator, NodeKind, RableError};
use std::rc::Rc;

/// Words are kept as written, quotes and all.
#[derive(Debug)]
pub enum Node {
    Simple {
        assignments: Vec<String>,
        words: Vec<Word>,
    },
    Sequence(Vec<Node>),
    /// `&&` (true) and `||` (false), left to right.
    AndOr(Box<Node>, Vec<(bool, Node)>),
    Pipeline(Vec<Node>),
    Subshell(Box<Node>),
    Not(Box<Node>),
    If {
        condition: Box<Node>,
        then: Box<Node>,
        otherwise: Box<Node>,
    },
    While {
        condition: Box<Node>,
        body: Box<Node>,
    },
    For {
        name: String,
        words: Vec<String>,
        body: Box<Node>,
    },
    Case {
        words: Vec<String>,
        arms: Vec<Node>,
        falls_through: bool,
    },
    Function {
        name: String,
        body: Rc<Node>,
    },
    /// The words of `[[ … ]]`.
    Test(Vec<String>),
    Arithmetic(String),
    Redirected(Box<Node>, Vec<Redirect>),
}

#[derive(Debug)]
pub enum Redirect {
    File { descriptor: Option<i32>, operator: String, word: String },
    Heredoc { text: String, expands: bool },
}

pub enum SyntaxError {
    Invalid,
    TooDeep,
}

/// With `spans`, words remember their place in `source`.
pub fn parse(source: &str, spans: bool) -> Result<Node, SyntaxError> {
    if nests_too_deep(source) {
        return Err(SyntaxError::TooDeep);
    }
    let nodes = parse_raw(source).map_err(|error| match error.message() {
        "maximum parsing depth exceeded" => SyntaxError::TooDeep,
        _ => SyntaxError::Invalid,
    })?;
    let offsets = (spans && !source.is_ascii())
        .then(|| source.char_indices().map(|(at, _)| at).chain([source.len()]).collect());
    let mut lowering = Lowering { source: spans.then_some(source), offsets, ..Lowering::default() };
    let tree = Node::Sequence(lowering.all(nodes));
    match lowering {
        Lowering { is_too_deep: true, .. } => Err(SyntaxError::TooDeep),
        Lowering { loses_heredoc: true, .. } => reparse_as_while(source),
        _ => Ok(tree),
    }
}

/// The parser leaves heredocs in a `for ((…))` body empty, and hands their text to later ones.
fn reparse_as_while(source: &str) -> Result<Node, SyntaxError> {
    let changed = source.replace("for ((", "while ((").replace("for((", "while ((");
    if changed == source { Err(SyntaxError::Invalid) } else { parse(&changed, false) }
}

fn parse_raw(source: &str) -> Result<Vec<rable::Node>, RableError> {
    rable::parse(source, false).or_else(|error| {
        let may_use_extglob =
            ["!(", "@(", "+(", "*(", "?("].iter().any(|open| source.contains(open));
        if may_use_extglob { rable::parse(source, true) } else { Err(error) }
    })
}

/// The parser's time is cubic in the depth of `$(`, so that is bounded before it starts.
fn nests_too_deep(source: &str) -> bool {
    let (mut open, mut depth) = (Vec::new(), 0);
    for (at, parenthesis) in source.match_indices(['(', ')']) {
        if parenthesis == "(" {
            let substitutes = source[..at].ends_with(['$', '<', '>']);
            open.push(substitutes);
            depth += usize::from(substitutes);
        } else {
            depth -= usize::from(open.pop() == Some(true));
        }
        if depth > NESTING_LIMIT {
            return true;
        }
    }
    false
}

/// The words inside an array literal's brackets.
pub fn elements(inside: &str) -> Option<Vec<String>> {
    let mut all = Vec::new();
    for line in inside.lines() {
        let NodeKind::Command { words, .. } = parse_raw(&format!(": {line}")).ok()?.pop()?.kind
        else {
            return None;
        };
        all.extend(words.into_iter().skip(1).map(text));
    }
    Some(all)
}

/// Given the text after `$(`, finds the `)` that closes it.
pub fn substitution_end(rest: &str) -> Option<usize> {
    let first = rest.find(')')?;
    let body = &rest[..first];
    if !body.contains(['(', '\'', '"', '`', '\\', '#', '{', '<']) && !body.contains("case") {
        return Some(first);
    }
    // The parser names the first `)` that closes nothing. A growing window keeps this linear.
    let mut window = first + 256;
    loop {
        let text = &rest[..rest.ceil_char_boundary(window)];
        match parse_raw(text) {
            Err(error) if error.message().ends_with("unexpected token ')'") => {
                return text.char_indices().nth(error.pos()).map(|(at, _)| at);
            }
            _ if text.len() == rest.len() => return rest.rfind(')'),
            _ => window *= 4,
        }
    }
}

#[derive(Default)]
struct Lowering<'a> {
    source: Option<&'a str>,
    /// The parser counts characters; this maps them to bytes where the two differ.
    offsets: Option<Vec<usize>>,
    loses_heredoc: bool,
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
                let words = words.into_iter().map(|word| self.word(word)).collect();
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
                let condition = Box::new(Node::Arithmetic([init, cond, incr].join(";")));
                (Node::While { condition, body: self.boxed(*body) }, redirects)
            }
            NodeKind::Case { word, patterns, redirects } => {
                let falls_through = patterns.iter().any(|arm| arm.terminator.ends_with('&'));
                let (mut words, mut arms) = (vec![text(*word)], vec![nothing()]);
                for arm in patterns {
                    words.extend(texts(arm.patterns));
                    arms.extend(arm.body.map(|body| *self.boxed(body)));
                }
                (Node::Case { words, arms, falls_through }, redirects)
            }
            NodeKind::Function { name, body } => {
                return Node::Function { name, body: Rc::new(self.node(*body)) };
            }
            NodeKind::Subshell { body, redirects } => {
                (Node::Subshell(self.boxed(*body)), redirects)
            }
            NodeKind::BraceGroup { body, redirects } => (*self.boxed(*body), redirects),
            NodeKind::Coproc { command, .. } => return Node::Subshell(self.boxed(*command)),
            NodeKind::Negation { pipeline } => return Node::Not(self.boxed(*pipeline)),
            NodeKind::Time { pipeline, .. } => return self.node(*pipeline),
            NodeKind::ArithmeticCommand { raw_content, redirects, .. } => {
                (Node::Arithmetic(raw_content), redirects)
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

    /// The parser nests `a && b || c; d` by precedence, two items to a list.
    fn list(&mut self, items: Vec<rable::ListItem>) -> Node {
        let mut sequence = Vec::new();
        let mut chain: Option<(Node, bool)> = None;
        for item in items {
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
                Some(ListOperator::Background) => sequence.push(Node::Subshell(Box::new(node))),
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
        let span = start.map(|start| start..start + text.len());
        let is_verbatim = |span: &std::ops::Range<usize>| {
            self.source.and_then(|source| source.get(span.clone())) == Some(&text)
        };
        Word { span: span.filter(is_verbatim), text }
    }
}

fn text(node: rable::Node) -> String {
    match node.kind {
        NodeKind::Word { value, .. } | NodeKind::CondTerm { value, .. } => value,
        _ => String::new(),
    }
}

fn texts(nodes: Vec<rable::Node>) -> Vec<String> {
    nodes.into_iter().map(text).collect()
}

fn test_words(node: rable::Node) -> Vec<String> {
    match node.kind {
        NodeKind::UnaryTest { op, operand } => vec![op, text(*operand)],
        NodeKind::CondNot { operand } => [vec!["!".into()], test_words(*operand)].concat(),
        NodeKind::CondParen { inner } => test_words(*inner),
        NodeKind::BinaryTest { left, right, .. }
        | NodeKind::CondAnd { left, right }
        | NodeKind::CondOr { left, right } => {
            [test_words(*left), vec![String::new()], test_words(*right)].concat()
        }
        _ => vec![text(node)],
    }
}

fn redirect(node: rable::Node) -> Option<Redirect> {
    match node.kind {
        NodeKind::Redirect { op, target, fd, varfd } => {
            let descriptor = varfd.map(|_| 10).or((fd >= 0).then_some(fd));
            Some(Redirect::File { descriptor, operator: op, word: text(*target) })
        }
        NodeKind::HereDoc { content, quoted, .. } => {
            Some(Redirect::Heredoc { text: content, expands: !quoted })
        }
        _ => None,
    }
}
