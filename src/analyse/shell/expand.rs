//! From a word as written to the arguments it becomes: quotes, tildes, substitutions, splitting.

use super::parameter::{self, Expansion};
use super::{Shell, braces, syntax, zsh};
use crate::analyse::state::Key;
use crate::analyse::world::Actor;
use crate::text::escapes::{Numbers, unescape};
use crate::text::marked::{Mark, Marked, MarkedStr};
use crate::text::{is_variable_name, path};
use std::borrow::Cow;
use std::rc::Rc;

#[derive(Clone, Copy, PartialEq)]
pub enum Quoting {
    Bare,
    Double,
    /// As `Double`, but a quote is an ordinary character.
    Heredoc,
}

#[derive(Default)]
pub struct Fields {
    done: Vec<Marked>,
    current: Option<Marked>,
    /// Where unquoted text is split. `None` where it is neither split nor globbed.
    separators: Option<Marked>,
}

impl Fields {
    fn push(&mut self, text: &MarkedStr) {
        self.current.get_or_insert_default().push(text);
    }

    fn push_mark(&mut self, mark: Mark) {
        self.current.get_or_insert_default().push_mark(mark);
    }

    /// `unit` is one character, which is `c` in the view.
    fn push_unquoted(&mut self, c: char, unit: &MarkedStr) {
        match Mark::for_wildcard(c) {
            Some(wildcard) => self.push_mark(wildcard),
            None => self.push(unit),
        }
    }

    fn end(&mut self) {
        self.done.extend(self.current.take());
    }

    fn push_value(&mut self, value: &MarkedStr, quoting: Quoting) {
        let Some(separators) = self.separators.clone().filter(|_| quoting == Quoting::Bare) else {
            return self.push(value);
        };
        let mut rest = value;
        while let Some((c, unit, after)) = rest.split_first() {
            if separators.contains(c) {
                self.end()
            } else {
                self.push_unquoted(c, unit)
            }
            rest = after;
        }
    }

    fn push_elements(&mut self, elements: &[Marked], quoting: Quoting) {
        if elements.is_empty() && self.current.as_deref() == Some(MarkedStr::EMPTY) {
            self.current = None;
        }
        for (at, element) in elements.iter().enumerate() {
            match self.separators {
                _ if at == 0 => {}
                Some(_) => self.end(),
                None => self.push(MarkedStr::ascii(" ")),
            }
            self.push_value(element, quoting);
        }
    }
}

/// Further groups of a zsh pattern are read as bash reads them.
const MOST_GROUPS: usize = 8;
const SPECIAL: [char; 14] =
    ['\\', '\'', '"', '$', '`', '~', '*', '?', '[', '(', '{', ' ', '\t', '\n'];

impl Shell<'_, '_> {
    pub(super) fn expand(&mut self, word: &MarkedStr) -> Vec<Marked> {
        if !word.contains(SPECIAL) {
            return vec![word.to_owned()];
        }
        let separators = self
            .world
            .state
            .certain(&Key::variable("IFS"))
            .unwrap_or(MarkedStr::ascii(" \t\n"))
            .to_owned();
        let mut fields = Fields { separators: Some(separators), ..Fields::default() };
        let mut word = Cow::Borrowed(word);
        for _ in 0..MOST_GROUPS {
            let Some(plainer) = self.is_zsh().then(|| zsh::without_groups(&word)).flatten() else {
                break;
            };
            self.session.dialects_differ = true;
            word = Cow::Owned(plainer);
        }
        let Some(words) = braces::expand(&word) else {
            self.world.trace.give_up();
            return vec![Marked::unknown()];
        };
        for word in words {
            self.scan(&word, Quoting::Bare, &mut fields);
            fields.end();
        }
        self.world.spend(fields.done.len());
        fields.done
    }

    /// As in an assignment: one value, with no splitting or globbing.
    pub(super) fn expand_one(&mut self, word: &MarkedStr) -> Marked {
        self.expand_unsplit(word, Quoting::Bare)
    }

    pub(super) fn expand_heredoc(&mut self, text: &MarkedStr) -> Marked {
        self.expand_unsplit(text, Quoting::Heredoc)
    }

    pub(super) fn expand_unsplit(&mut self, text: &MarkedStr, quoting: Quoting) -> Marked {
        let mut fields = Fields::default();
        self.scan(text, quoting, &mut fields);
        fields.current.unwrap_or_default()
    }

    fn scan(&mut self, word: &MarkedStr, outer: Quoting, fields: &mut Fields) {
        let mut quoting = outer;
        let mut rest = word;
        let last_bracket = word.view().rfind(']');
        while let Some((c, unit, after)) = rest.split_first() {
            let before = &word[..word.len() - rest.len()];
            rest = after;
            let is_bare = quoting == Quoting::Bare;
            let splits = is_bare && fields.separators.is_some();
            match c {
                '\\' => rest = escape(rest, quoting, fields),
                '$' => rest = self.dollar(rest, quoting, fields),
                '`' => rest = self.backticks(rest, quoting, fields),
                '"' if quoting != Quoting::Heredoc => {
                    quoting = if is_bare { Quoting::Double } else { outer };
                    if is_bare {
                        fields.push(MarkedStr::EMPTY);
                    }
                }
                '\'' if is_bare => {
                    let (quoted, after) = rest.split_around('\'');
                    fields.push(quoted);
                    rest = after;
                }
                '~' if is_bare && may_start_tilde(before) => rest = self.tilde(rest, fields),
                '<' | '>' if is_bare && rest.starts_with('(') => {
                    rest = self.process_substitution(c == '<', &rest[1..], fields);
                }
                // Any depth of folders in zsh and under `globstar`, and some of those otherwise.
                '*' if splits && rest.starts_with("*/") => {
                    [Mark::SOME_NAMES; 2].into_iter().for_each(|mark| fields.push_mark(mark));
                    rest = &rest[1..];
                }
                '!' | '@' | '+' | '*' | '?' if splits && rest.starts_with('(') => {
                    fields.push_mark(Mark::SOME_NAMES);
                    rest = rest.split_around(')').1;
                }
                // Only `${x:-a b}` brings bare blanks.
                ' ' | '\t' | '\n' if splits => fields.end(),
                '[' if last_bracket < Some(before.len()) => fields.push(unit),
                _ if splits => fields.push_unquoted(c, unit),
                _ => fields.push(unit),
            }
        }
    }

    fn dollar<'t>(
        &mut self,
        rest: &'t MarkedStr,
        quoting: Quoting,
        fields: &mut Fields,
    ) -> &'t MarkedStr {
        let is_bare = quoting == Quoting::Bare;
        if let Some(end) = arithmetic_end(rest.view()) {
            self.nested(|this| this.arithmetic(&rest[1..end]));
            fields.push_mark(Mark::UNKNOWN);
            return &rest[end + 1..];
        }
        if let Some(body) = rest.strip_prefix('(') {
            let (code, after) = split_substitution(body);
            self.push_output(code, quoting, fields);
            return after;
        }
        if let Some(body) = rest.strip_prefix('\'').filter(|_| is_bare) {
            let (quoted, after) = until_unescaped(body, '\'');
            fields.push(&unescape(quoted, Numbers::Bytes));
            return after;
        }
        if is_bare && rest.starts_with('"') {
            return rest;
        }
        let Some((expression, after)) = parameter::split(rest, self.is_zsh()) else {
            fields.push(MarkedStr::ascii("$"));
            // The search for a closing bracket has gone through all the rest.
            let searched = if rest.starts_with(['{', '[']) { rest.len() } else { 0 };
            return if self.world.spend(searched / 16) { rest } else { MarkedStr::EMPTY };
        };
        match self.nested(|this| Some(this.parameter(expression, quoting))) {
            Some(Expansion::Text(text)) => {
                self.world.spend(text.len() / 16);
                fields.push_value(&text, self.quoting_of([&text], quoting));
            }
            Some(Expansion::Split(text)) => fields.push_value(&text, Quoting::Bare),
            Some(Expansion::Elements(mut elements)) => {
                elements.retain(|element| !is_bare || !element.is_empty());
                fields.push_elements(&elements, self.quoting_of(&elements, quoting));
            }
            Some(Expansion::Word(word)) => self.nested(|this| this.scan(word, quoting, fields)),
            None => {}
        }
        after
    }

    /// zsh neither splits nor globs a variable's value.
    fn quoting_of<'v>(
        &mut self,
        values: impl IntoIterator<Item = &'v Marked>,
        written: Quoting,
    ) -> Quoting {
        if written != Quoting::Bare || !self.is_zsh() {
            return written;
        }
        let has_own_separators = self.world.state.certain(&Key::variable("IFS")).is_some();
        let bash_would_change = |value: &Marked| {
            !value.is_empty() && has_own_separators
                || value.contains([' ', '\t', '\n', '*', '?', '['])
        };
        if values.into_iter().any(bash_would_change) && self.differs_as_zsh() {
            Quoting::Double
        } else {
            written
        }
    }

    fn backticks<'t>(
        &mut self,
        rest: &'t MarkedStr,
        quoting: Quoting,
        fields: &mut Fields,
    ) -> &'t MarkedStr {
        let (body, after) = until_unescaped(rest, '`');
        let pieces = body.view().split("\\\\").map(|piece| {
            let piece = piece.replace("\\`", "`").replace("\\$", "$");
            if quoting == Quoting::Double { piece.replace("\\\"", "\"") } else { piece }
        });
        self.push_output(
            &Marked::from_view(pieces.collect::<Vec<_>>().join("\\")),
            quoting,
            fields,
        );
        after
    }

    fn push_output(&mut self, code: &MarkedStr, quoting: Quoting, fields: &mut Fields) {
        let printed = self.substitute(code, &Rc::clone(&self.input));
        fields.push_value(printed.part(|all| all.trim_end_matches('\n')), quoting);
    }

    fn process_substitution<'t>(
        &mut self,
        reads: bool,
        body: &'t MarkedStr,
        fields: &mut Fields,
    ) -> &'t MarkedStr {
        let (code, after) = split_substitution(body);
        let printed = self.perhaps(|this| this.substitute(code, MarkedStr::UNKNOWN));
        if !reads {
            self.world.reveal(&printed, None);
        }
        let file = self.world.pipe_path(printed);
        fields.push(&file);
        self.session.consumers.extend((!reads).then(|| (file, code.to_owned())));
        after
    }

    fn tilde<'t>(&mut self, rest: &'t MarkedStr, fields: &mut Fields) -> &'t MarkedStr {
        let (user, after) = rest.split_before(['/', ':']);
        let home = self.world.facts.home();
        let folder = match user.view() {
            "" => self.world.value_of("HOME"),
            "+" => self.world.cwd().into_owned(),
            "-" => self.world.value_of("OLDPWD"),
            name if name == path::name(home) => home.into(),
            "root" => "/root".into(),
            name if name.starts_with(char::is_alphabetic) && !name.contains(SPECIAL) => {
                Marked::from(path::parent(home).filter(|&above| above != "/").unwrap_or("/home"))
                    .join(user)
            }
            _ => {
                fields.push(MarkedStr::ascii("~"));
                return rest;
            }
        };
        fields.push(&folder);
        after
    }

    /// Runs the substitutions in an expression, and forgets the variables that it may assign.
    pub(super) fn arithmetic(&mut self, expression: &MarkedStr) {
        self.expand_heredoc(expression);
        if ["=", "++", "--"].iter().any(|operator| expression.contains(*operator)) {
            let names = expression.view().split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
            for name in names.filter(|name| is_variable_name(name)) {
                self.world.state.set(Key::variable(name), Marked::unknown());
            }
        }
    }
}

fn escape<'t>(rest: &'t MarkedStr, quoting: Quoting, fields: &mut Fields) -> &'t MarkedStr {
    let escapable = |c: &char| match quoting {
        Quoting::Bare => true,
        Quoting::Double => "$`\"\\\n".contains(*c),
        Quoting::Heredoc => "$`\\\n".contains(*c),
    };
    let Some((c, unit, after)) = rest.split_first().filter(|(c, ..)| escapable(c)) else {
        fields.push(MarkedStr::ascii("\\"));
        return rest;
    };
    if c != '\n' {
        fields.push(unit);
    }
    after
}

fn may_start_tilde(before: &MarkedStr) -> bool {
    before.is_empty() || before.view().strip_suffix('=').is_some_and(is_variable_name)
}

fn split_substitution(body: &MarkedStr) -> (&MarkedStr, &MarkedStr) {
    syntax::substitution_end(body.view())
        .map_or((body, MarkedStr::EMPTY), |end| (&body[..end], &body[end + 1..]))
}

fn until_unescaped(text: &MarkedStr, ending: char) -> (&MarkedStr, &MarkedStr) {
    let mut chars = text.view().char_indices();
    while let Some((at, c)) = chars.next() {
        if c == ending {
            return (&text[..at], &text[at + 1..]);
        } else if c == '\\' {
            chars.next();
        }
    }
    (text, MarkedStr::EMPTY)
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
