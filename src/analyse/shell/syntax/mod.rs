//! The shell's grammar. The only module that knows the parser crate.

mod lower;
mod zsh;

use crate::model::fault::NESTING_LIMIT;
use crate::model::run::Word;
use crate::text::marked::{Marked, MarkedStr};
use lower::{lower, text};
use rable::{NodeKind, RableError};
use std::rc::Rc;

/// The parser's tree is hundreds of times the size of its text, so long code is read in pieces.
const PIECE: usize = 8 << 10;
/// The search for the lines before a syntax error parses at most this many bytes.
const MOST_REPARSED: usize = 1 << 20;
/// Far more than any real line leaves open.
const MOST_OPEN_BRACKETS: usize = 1000;

const QUOTED_AROUND_ERROR: usize = 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    Bash,
    Zsh,
}

/// Words are kept as written, quotes and all.
#[derive(Debug)]
pub enum Node {
    Simple {
        assignments: Vec<Marked>,
        words: Vec<Word>,
    },
    Sequence(Vec<Node>),
    /// `&&` (true) and `||` (false), left to right.
    AndOr(Box<Node>, Vec<(bool, Node)>),
    Pipeline(Vec<Node>),
    Subshell(Box<Node>),
    Background(Box<Node>),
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
        words: Vec<Marked>,
        body: Box<Node>,
    },
    Case {
        word: Marked,
        arms: Vec<Arm>,
        falls_through: bool,
    },
    Function {
        name: String,
        body: Rc<Node>,
    },
    /// The words of `[[ … ]]`.
    Test(Vec<Marked>),
    Arithmetic(Marked),
    Redirected(Box<Node>, Vec<Redirect>),
}

#[derive(Debug)]
pub struct Arm {
    pub patterns: Vec<Marked>,
    pub body: Node,
}

#[derive(Debug)]
pub enum Redirect {
    File { descriptor: Option<i32>, operator: String, word: Marked },
    Heredoc { text: Marked, expands: bool },
}

/// For code in the call's own command: from a position in the code to the one in the command.
pub type Positions<'p> = Option<&'p dyn Fn(usize) -> usize>;

pub enum SyntaxError {
    /// With the cause.
    Invalid(String),
    TooDeep,
}

/// Some whole commands from the start of `source`, and the code after them.
pub fn parse_piece<'c>(
    code: &'c MarkedStr,
    positions: Positions,
    dialect: Dialect,
) -> Result<(Vec<Node>, &'c MarkedStr), SyntaxError> {
    let source = code.view();
    let mut window = PIECE;
    while let Some(end) = likely_end(source, window) {
        // The last command may have been cut short, so it begins the next piece.
        if let Ok(mut nodes) = parse_as(&source[..end], dialect)
            && let Some(last) = nodes.pop().filter(|_| !nodes.is_empty())
            && let Some((cut, _)) = source.char_indices().nth(last.span.start)
            && source[..cut].trim_end_matches([' ', '\t']).ends_with('\n')
        {
            return Ok((lower(nodes, &source[..cut], positions)?, &code[cut..]));
        }
        window = end * 4;
    }
    Ok((parse(source, positions, dialect)?, MarkedStr::EMPTY))
}

/// The first line break after `from` that looks as if it were outside any block.
fn likely_end(source: &str, from: usize) -> Option<usize> {
    let inside = [" ", "\t", "\n", "}", ")", "fi", "el", "do", "then", "esac"];
    let from = source.ceil_char_boundary(from);
    let mut ends = source[from..].match_indices('\n').map(|(at, _)| from + at + 1);
    ends.find(|&end| !inside.iter().any(|start| source[end..].starts_with(start)))
        .filter(|&end| end < source.len() / 2)
}

/// The most whole lines that parse, of code that does not.
pub fn parse_before_error(code: &MarkedStr, dialect: Dialect) -> Vec<Node> {
    let source = &code.view()[..code.view().floor_char_boundary(MOST_REPARSED / 4)];
    let mut reparsed = 0;
    let mut ends = source.rmatch_indices('\n').map(|(at, _)| at).take_while(|end| {
        reparsed += end;
        reparsed <= MOST_REPARSED
    });
    ends.find_map(|end| parse(&source[..end], None, dialect).ok()).unwrap_or_default()
}

fn parse(source: &str, positions: Positions, dialect: Dialect) -> Result<Vec<Node>, SyntaxError> {
    lower(parse_as(source, dialect)?, source, positions)
}

fn parse_as(source: &str, dialect: Dialect) -> Result<Vec<rable::Node>, SyntaxError> {
    if dialect == Dialect::Bash {
        return parse_guarded(source);
    }
    let source = zsh::with_bash_loops(source);
    let source = zsh::with_bash_redirections(&source);
    parse_guarded(&source)
        .or_else(|error| parse_guarded(&zsh::with_bash_words(&source)).or(Err(error)))
}

/// Whether zsh may read the code in a way that bash does not, before anything is expanded.
pub fn has_zsh_redirections(code: &MarkedStr) -> bool {
    zsh::with_bash_redirections(code.view()) != code.view()
}

fn parse_guarded(source: &str) -> Result<Vec<rable::Node>, SyntaxError> {
    let has_long_line = || source.lines().any(|line| line.len() > MOST_OPEN_BRACKETS);
    if nests_too_deep(source)
        || has_long_line() && [b"{}", b"()"].iter().any(|pair| opens_too_many(source, pair))
    {
        return Err(SyntaxError::TooDeep);
    }
    parse_raw(source).map_err(|error| match error.message() {
        "maximum parsing depth exceeded" => SyntaxError::TooDeep,
        _ => SyntaxError::Invalid(cause(source, &error)),
    })
}

fn cause(source: &str, error: &RableError) -> String {
    let at = source.char_indices().nth(error.pos()).map_or(source.len(), |(at, _)| at);
    let line = source[..at].rsplit('\n').next().map_or(0, str::len);
    let start = source.floor_char_boundary(at - line.min(QUOTED_AROUND_ERROR));
    let near: String = source[start..]
        .lines()
        .next()
        .unwrap_or_default()
        .chars()
        .take(2 * QUOTED_AROUND_ERROR)
        .collect();
    let cause = Marked::from_view(match near.trim() {
        "" => error.message().to_owned(),
        near => format!("{}, near `{near}`", error.message()),
    });
    cause.plain().into_owned()
}

/// The parser leaves heredocs in a `for ((…))` body empty, and hands their text to later ones.
fn reparse_as_while(source: &str) -> Result<Vec<Node>, SyntaxError> {
    let changed = source.replace("for ((", "while ((").replace("for((", "while ((");
    if changed == source {
        return Err(SyntaxError::Invalid("a heredoc in a counting loop cannot be read".into()));
    }
    parse(&changed, None, Dialect::Bash)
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
    let mut before = b' ';
    for &byte in source.as_bytes() {
        if byte == b'(' {
            let substitutes = matches!(before, b'$' | b'<' | b'>');
            open.push(substitutes);
            depth += usize::from(substitutes);
        } else if byte == b')' {
            depth -= usize::from(open.pop() == Some(true));
        }
        if depth > NESTING_LIMIT {
            return true;
        }
        before = byte;
    }
    false
}

/// The parser searches the rest of a word for the end of each open bracket, and recurses for a `${`.
fn opens_too_many(source: &str, &[opening, closing]: &[u8; 2]) -> bool {
    let mut open = 0_usize;
    source.bytes().any(|byte| {
        open = match byte {
            b'\n' => 0,
            _ if byte == opening => open + 1,
            _ if byte == closing => open.saturating_sub(1),
            _ => open,
        };
        open > MOST_OPEN_BRACKETS
    })
}

/// The words inside an array literal's brackets.
pub fn elements(inside: &MarkedStr) -> Option<Vec<Marked>> {
    let mut all = Vec::new();
    for line in inside.view().lines() {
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
