//! Filters that keep only the names of `NAME=value` lines: the careful way to look at secrets.

use super::inline::tokens::{self, Token};
use super::scripts;
use crate::data::format::program::Language;
use crate::model::run::Run;
use crate::text::marked::{Marked, MarkedStr};

pub fn holds_for(run: &Run) -> bool {
    let mut programs = scripts::of(run).into_iter().map(MarkedStr::plain);
    match &*run.program {
        name if name.ends_with("awk") => {
            programs.all(|code| awk_prints_names(&code, run.has_flag("-F==")))
        }
        "sed" | "gsed" | "perl" => {
            let script = Vec::from_iter(programs).join(";");
            sed_prints_names(
                &Vec::from_iter(script.split([';', '\n']).map(str::trim)),
                run.has_flag("-n"),
            )
        }
        _ => {
            run.has_flag("--only-matching")
                && !run.has_any("--file --invert-match -A -B -C")
                && programs
                    .all(|pattern| is_name(pattern.trim_end_matches("(?==)").trim_end_matches('=')))
        }
    }
}

/// Whether a regular expression, anchored at the line's start, can never get past an `=`.
fn is_name(pattern: &str) -> bool {
    let Some(mut rest) = pattern.strip_prefix('^') else { return false };
    let mut outside = String::new();
    while let Some((before, class)) = rest.split_once('[') {
        let (class, after) = class.split_once(']').unwrap_or((class, ""));
        // Outside Perl's dialect, these are a backslash and a letter.
        let may_have_it =
            || has_equals(class) || ["\\S", "\\W", "\\D"].iter().any(|it| class.contains(it));
        let takes_equals = if class.starts_with('^') { !has_equals(class) } else { may_have_it() };
        if takes_equals {
            return false;
        }
        outside.extend([before, "["]);
        rest = after;
    }
    outside.push_str(rest);
    ![".", "=", "\\S", "\\W", "\\D"].iter().any(|part| outside.contains(part))
        && !has_loose_class(&outside)
}

/// Whether what stands between a class's brackets names `=` in every dialect.
fn has_equals(class: &str) -> bool {
    let mut rest = class.trim_start_matches('^').as_bytes();
    loop {
        rest = match rest {
            [..=b'=', b'-', b'='..=u8::MAX, ..] | [b'=', ..] => return true,
            [_, b'-', _, after @ ..] | [_, after @ ..] => after,
            [] => return [":print:", ":graph:", ":punct:"].iter().any(|name| class.contains(name)),
        };
    }
}

/// In `^A|[a-z]+`, the class is tied to no line's start, and so finds values too.
fn has_loose_class(pattern: &str) -> bool {
    let (mut depth, mut is_loose) = (0, false);
    pattern.replace("\\w", "[").chars().any(|c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        is_loose = if depth == 0 { c != '^' && is_loose || c == '|' } else { is_loose };
        is_loose && c == '['
    })
}

/// Whether a command cuts the values off before any other can show them.
fn sed_prints_names(commands: &[&str], is_quiet: bool) -> bool {
    let shows = |command: &&str| !cuts_off_values(command, false) && may_print(command);
    let first_shown = commands.iter().position(shows);
    let prints_all = !is_quiet || first_shown.is_some();
    let before = &commands[..first_shown.unwrap_or(commands.len())];
    before.iter().any(|command| cuts_off_values(command, prints_all))
}

/// The regular expression that picks a substitution's lines, if it has one, and the rest.
fn split_address(command: &str) -> (&str, &str) {
    let address = command.split_once("/s/").filter(|_| command.starts_with('/'));
    address.map_or(("", command), |(address, _)| command.split_at(address.len() + 1))
}

/// Whether it prints the line, or keeps it for later.
fn may_print(command: &str) -> bool {
    if let Some([pattern, _, flags]) = scripts::substitution(split_address(command).1) {
        // `s/=$/ is empty/p` prints only lines with no value.
        return flags.contains(['p', 'w']) && !pattern.ends_with("=$");
    }
    let action = command.trim_end_matches(['}', ' ']).rsplit(|c: char| !c.is_alphabetic()).next();
    matches!(action, Some("p" | "P" | "l" | "h" | "H" | "x" | "say" | "stdout"))
        || command.contains("print")
}

/// `s/=.*/=***/` and the like. If every line is printed, it must apply to every name.
fn cuts_off_values(command: &str, prints_all: bool) -> bool {
    let (address, command) = split_address(command);
    let Some([pattern, replacement, _]) = scripts::substitution(command) else { return false };
    let value = [".*", ".+", ".\\+"]
        .iter()
        .find_map(|rest| pattern.trim_end_matches('$').strip_suffix(rest));
    let name = value.and_then(|before| before.trim_end_matches([')', '\\']).strip_suffix('='));
    name.is_some_and(|name| {
        let mut unbracketed =
            [name, address].into_iter().flat_map(|it| it.split(['[', ']']).step_by(2));
        let is_general = unbracketed.all(|part| !part.contains(char::is_uppercase));
        let is_anchored = name.trim_start_matches(['(', '\\']).starts_with('^');
        let unanchored = name.replacen('^', "", usize::from(is_anchored));
        is_name(&format!("^{unanchored}"))
            && !replacement.contains('&')
            && (is_general || !prints_all)
    })
}

/// Whether every print is explicit, and shows no field but the name and lengths.
fn awk_prints_names(code: &str, splits_at_equals: bool) -> bool {
    let splits_at_equals = splits_at_equals || code.replace(' ', "").contains("FS=\"=\"");
    let marked = Marked::from(code);
    let tokens = tokens::without_positions(Language::Awk, &marked);
    let mut depth = 0;
    let is_safe = |(at, token): (usize, &Token)| {
        depth += i32::from(*token == Token::Symbol('{')) - i32::from(*token == Token::Symbol('}'));
        let is_compared = matches!(
            tokens[at + 1..],
            [Token::Symbol('='), Token::Symbol('='), ..] | [Token::Symbol('!' | '~' | '?'), ..]
        );
        let is_measured = tokens[..at].ends_with(&[Token::Name("length"), Token::Symbol('(')]);
        match token {
            Token::Name("print") => {
                !matches!(tokens.get(at + 1), None | Some(Token::Symbol(';' | '}' | '\n' | '>')))
            }
            Token::Name("$1") if splits_at_equals => true,
            Token::Name(name) if name.starts_with('$') => depth == 0 || is_compared || is_measured,
            // A pattern with no action prints its whole line.
            Token::Symbol(';' | '\n') if depth == 0 => {
                at == 0 || matches!(tokens[at - 1], Token::Symbol('}' | '\n'))
            }
            _ => true,
        }
    };
    tokens.iter().enumerate().all(is_safe) && code.trim_end().ends_with('}')
}
