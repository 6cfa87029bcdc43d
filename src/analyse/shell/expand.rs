//! From a word as written to the arguments it becomes: quotes, tildes, substitutions, splitting.

use super::parameter::{self, Expansion};
use super::{braces, syntax, unescape};
use crate::analyse::files::Made;
use crate::analyse::{Analyser, unknown};
use crate::text::marks::{self, STAR, UNKNOWN};
use crate::text::path;

#[derive(Clone, Copy, PartialEq)]
pub enum Quoting {
    Bare,
    Double,
    /// As `Double`, but a quote is an ordinary character.
    Heredoc,
}

#[derive(Default)]
pub struct Fields {
    done: Vec<String>,
    current: Option<String>,
    /// Where unquoted text is split. `None` where it is neither split nor globbed.
    separators: Option<String>,
}

impl Fields {
    fn push(&mut self, text: &str) {
        self.current.get_or_insert_default().push_str(text);
    }

    fn push_char(&mut self, c: char) {
        self.current.get_or_insert_default().push(c);
    }

    fn end(&mut self) {
        self.done.extend(self.current.take());
    }

    fn push_value(&mut self, value: &str, quoting: Quoting) {
        let Some(separators) = self.separators.clone().filter(|_| quoting == Quoting::Bare) else {
            return self.push(value);
        };
        for c in value.chars() {
            if separators.contains(c) { self.end() } else { self.push_char(marks::wildcard(c)) }
        }
    }

    fn push_elements(&mut self, elements: &[String], quoting: Quoting) {
        if elements.is_empty() && self.current.as_deref() == Some("") {
            self.current = None;
        }
        for (at, element) in elements.iter().enumerate() {
            match self.separators {
                _ if at == 0 => {}
                Some(_) => self.end(),
                None => self.push(" "),
            }
            self.push_value(element, quoting);
        }
    }
}

const SPECIAL: [char; 14] =
    ['\\', '\'', '"', '$', '`', '~', '*', '?', '[', '(', '{', ' ', '\t', '\n'];

impl Analyser<'_> {
    pub(super) fn expand(&mut self, word: &str) -> Vec<String> {
        if !word.contains(SPECIAL) {
            return vec![word.to_owned()];
        }
        let separators = self.shell.scope.certain("IFS").unwrap_or(" \t\n").to_owned();
        let mut fields = Fields { separators: Some(separators), ..Fields::default() };
        let Some(words) = braces::expand(word) else {
            self.spend(usize::MAX);
            return vec![unknown()];
        };
        for word in words {
            self.scan(&word, Quoting::Bare, &mut fields);
            fields.end();
        }
        self.spend(fields.done.len());
        fields.done
    }

    /// As in an assignment: one value, with no splitting or globbing.
    pub(super) fn expand_one(&mut self, word: &str) -> String {
        self.expand_unsplit(word, Quoting::Bare)
    }

    pub(super) fn expand_heredoc(&mut self, text: &str) -> String {
        self.expand_unsplit(text, Quoting::Heredoc)
    }

    pub(super) fn expand_unsplit(&mut self, text: &str, quoting: Quoting) -> String {
        let mut fields = Fields::default();
        self.scan(text, quoting, &mut fields);
        fields.current.unwrap_or_default()
    }

    fn scan(&mut self, word: &str, outer: Quoting, fields: &mut Fields) {
        let mut quoting = outer;
        let mut rest = word;
        let last_bracket = word.rfind(']');
        while let Some(c) = rest.chars().next() {
            let before = &word[..word.len() - rest.len()];
            rest = &rest[c.len_utf8()..];
            let is_bare = quoting == Quoting::Bare;
            let splits = is_bare && fields.separators.is_some();
            match c {
                '\\' => rest = escape(rest, quoting, fields),
                '$' => rest = self.dollar(rest, quoting, fields),
                '`' => rest = self.backticks(rest, quoting, fields),
                '"' if quoting != Quoting::Heredoc => {
                    quoting = if is_bare { Quoting::Double } else { outer };
                    if is_bare {
                        fields.push("");
                    }
                }
                '\'' if is_bare => {
                    let (quoted, after) = rest.split_once('\'').unwrap_or((rest, ""));
                    fields.push(quoted);
                    rest = after;
                }
                '~' if is_bare && may_start_tilde(before) => rest = self.tilde(rest, fields),
                '<' | '>' if is_bare && rest.starts_with('(') => {
                    rest = self.process_substitution(c == '<', &rest[1..], fields);
                }
                // An extended glob may match anything that `*` does.
                '!' | '@' | '+' | '*' | '?' if splits && rest.starts_with('(') => {
                    fields.push_char(STAR);
                    rest = rest.split_once(')').map_or("", |(_, after)| after);
                }
                // Only `${x:-a b}` brings bare blanks.
                ' ' | '\t' | '\n' if splits => fields.end(),
                '[' if last_bracket < Some(before.len()) => fields.push_char(c),
                _ if splits => fields.push_char(marks::wildcard(c)),
                _ => fields.push_char(c),
            }
        }
    }

    fn dollar<'t>(&mut self, rest: &'t str, quoting: Quoting, fields: &mut Fields) -> &'t str {
        let is_bare = quoting == Quoting::Bare;
        if let Some(end) = arithmetic_end(rest) {
            self.nested(|this| this.arithmetic(&rest[1..end]));
            fields.push_char(UNKNOWN);
            return &rest[end + 1..];
        }
        if let Some(body) = rest.strip_prefix('(') {
            let (code, after) = split_substitution(body);
            self.push_output(code, quoting, fields);
            return after;
        }
        if let Some(body) = rest.strip_prefix('\'').filter(|_| is_bare) {
            let (quoted, after) = until_unescaped(body, '\'');
            fields.push(&unescape(quoted));
            return after;
        }
        if is_bare && rest.starts_with('"') {
            return rest;
        }
        let Some((expression, after)) = parameter::split(rest) else {
            fields.push("$");
            // The search for a closing bracket has gone through all the rest.
            let searched = if rest.starts_with(['{', '[']) { rest.len() } else { 0 };
            return if self.spend(searched / 16) { rest } else { "" };
        };
        match self.nested(|this| Some(this.parameter(expression, quoting))) {
            Some(Expansion::Text(text)) => {
                self.spend(text.len() / 16);
                fields.push_value(&text, quoting);
            }
            Some(Expansion::Elements(elements)) => fields.push_elements(&elements, quoting),
            Some(Expansion::Word(word)) => self.nested(|this| this.scan(word, quoting, fields)),
            None => {}
        }
        after
    }

    fn backticks<'t>(&mut self, rest: &'t str, quoting: Quoting, fields: &mut Fields) -> &'t str {
        let (body, after) = until_unescaped(rest, '`');
        let pieces = body.split("\\\\").map(|piece| {
            let piece = piece.replace("\\`", "`").replace("\\$", "$");
            if quoting == Quoting::Double { piece.replace("\\\"", "\"") } else { piece }
        });
        self.push_output(&pieces.collect::<Vec<_>>().join("\\"), quoting, fields);
        after
    }

    fn push_output(&mut self, code: &str, quoting: Quoting, fields: &mut Fields) {
        let printed = self.substitute(code, &self.shell.input.clone());
        fields.push_value(printed.trim_end_matches('\n'), quoting);
    }

    fn process_substitution<'t>(
        &mut self,
        reads: bool,
        body: &'t str,
        fields: &mut Fields,
    ) -> &'t str {
        let (code, after) = split_substitution(body);
        let file = format!("/dev/fd/{}", 63 + self.made.len());
        let printed = self.substitute(code, &unknown());
        if !reads {
            self.reveal(&printed, None);
            self.shell.consumers.insert(file.clone(), code.to_owned());
        }
        self.made.insert(file.clone(), Made::Text(printed));
        fields.push(&file);
        after
    }

    fn tilde<'t>(&mut self, rest: &'t str, fields: &mut Fields) -> &'t str {
        let (user, after) = rest.split_at(rest.find(['/', ':']).unwrap_or(rest.len()));
        let home = self.facts.home();
        let folder = match user {
            "" => self.value_of("HOME"),
            "+" => self.cwd().to_owned(),
            "-" => self.value_of("OLDPWD"),
            _ if user == path::name(home) => home.to_owned(),
            "root" => "/root".into(),
            _ if user.starts_with(char::is_alphabetic) && !user.contains(SPECIAL) => path::join(
                path::parent(home).filter(|&above| above != "/").unwrap_or("/home"),
                user,
            ),
            _ => ["~", user].concat(),
        };
        if folder.starts_with('~') {
            fields.push("~");
            return rest;
        }
        fields.push(&folder);
        after
    }

    /// Runs the substitutions in an expression, and forgets the variables that it may assign.
    pub(super) fn arithmetic(&mut self, expression: &str) {
        self.expand_heredoc(expression);
        if ["=", "++", "--"].iter().any(|operator| expression.contains(operator)) {
            let names = expression.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
            for name in names.filter(|name| parameter::is_name(name)) {
                self.shell.scope.set(name, &unknown(), false);
            }
        }
    }
}

fn escape<'t>(rest: &'t str, quoting: Quoting, fields: &mut Fields) -> &'t str {
    let escapable = |c: &char| match quoting {
        Quoting::Bare => true,
        Quoting::Double => "$`\"\\\n".contains(*c),
        Quoting::Heredoc => "$`\\\n".contains(*c),
    };
    let Some(c) = rest.chars().next().filter(escapable) else {
        fields.push("\\");
        return rest;
    };
    if c != '\n' {
        fields.push_char(c);
    }
    &rest[c.len_utf8()..]
}

fn may_start_tilde(before: &str) -> bool {
    before.is_empty() || before.strip_suffix('=').is_some_and(parameter::is_name)
}

fn split_substitution(body: &str) -> (&str, &str) {
    syntax::substitution_end(body).map_or((body, ""), |end| (&body[..end], &body[end + 1..]))
}

fn until_unescaped(text: &str, ending: char) -> (&str, &str) {
    let mut chars = text.char_indices();
    while let Some((at, c)) = chars.next() {
        if c == ending {
            return (&text[..at], &text[at + 1..]);
        } else if c == '\\' {
            chars.next();
        }
    }
    (text, "")
}

/// For text that starts with `((` or `[`, the position of the last closing bracket.
fn arithmetic_end(text: &str) -> Option<usize> {
    if text.starts_with('[') {
        return text.find(']');
    }
    let mut depth = 0;
    for (at, bracket) in text.strip_prefix("((")?.match_indices(['(', ')']) {
        depth += if bracket == "(" { 1 } else { -1 };
        if depth < 0 {
            // `$((a) | b)` is a command substitution.
            return text[at + 3..].starts_with(')').then_some(at + 3);
        }
    }
    None
}
