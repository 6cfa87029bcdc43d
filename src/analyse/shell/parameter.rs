//! `$name` and `${name…}`.

use super::expand::Quoting;
use super::{Shell, quotes, zsh};
use crate::analyse::provenance::Provenance;
use crate::analyse::state::Key;
use crate::secrets::HARMLESS_PREFIX;
use crate::text::is_variable_name;
use crate::text::marked::{Mark, Marked, MarkedStr};

pub enum Expansion<'t> {
    Text(Marked),
    Elements(Vec<Marked>),
    /// Split into words and globbed, even where zsh would not.
    Split(Marked),
    /// A default, still to be expanded in place.
    Word(&'t MarkedStr),
}

/// An array is one value, with a separator after each element.
pub fn array<T: AsRef<MarkedStr>>(elements: impl IntoIterator<Item = T>) -> Marked {
    let mut array = Marked::new();
    for element in elements {
        array.push(element.as_ref());
        array.push_mark(Mark::SEPARATOR);
    }
    array
}

fn name_length(text: &str) -> usize {
    let is_letter = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let starts_well = !text.starts_with(|c: char| c.is_ascii_digit());
    if starts_well { text.bytes().take_while(is_letter).count() } else { 0 }
}

/// The name at the start of `text`. Only in braces does a number have several digits.
fn leading_name(text: &str, braced: bool) -> &str {
    let length = match text.bytes().next() {
        Some(b'0'..=b'9') if braced => text.bytes().take_while(u8::is_ascii_digit).count(),
        Some(b'0'..=b'9' | b'@' | b'*' | b'#' | b'?' | b'$' | b'!' | b'-') => 1,
        _ => name_length(text),
    };
    &text[..length]
}

/// The variables that a word as written may use.
pub fn names_in(word: &MarkedStr) -> impl Iterator<Item = &str> {
    word.view().split('$').skip(1).map(|after| {
        let after = after.trim_start_matches(['{', '=', '~', '^']);
        let unflagged = after.strip_prefix('(').and_then(|rest| Some(rest.split_once(')')?.1));
        match leading_name(unflagged.unwrap_or(after), false) {
            name if is_variable_name(name) => name,
            _ => "@",
        }
    })
}

/// Splits the text after a `$` into the parameter's expression and the rest.
pub fn split(text: &MarkedStr, is_zsh: bool) -> Option<(&MarkedStr, &MarkedStr)> {
    let Some(body) = text.strip_prefix('{') else {
        let flag = usize::from(is_zsh && text.starts_with(['=', '~']));
        let name = leading_name(&text.view()[flag..], is_zsh);
        let end = flag + name.len();
        let tail = if is_zsh { zsh::unbraced_tail(&text.view()[end..]) } else { 0 };
        return (!name.is_empty()).then(|| text.split_at(end + tail));
    };
    quotes::closing_brace(body.view()).map(|end| (&body[..end], &body[end + 1..]))
}

impl Shell<'_, '_> {
    pub(super) fn elements_of(&mut self, name: &str) -> Vec<Marked> {
        let mut elements: Vec<_> =
            self.world.value_of(name).split(Mark::SEPARATOR).map(Marked::from).collect();
        elements.pop_if(|last| last.is_empty());
        self.world.spend(elements.len() / 2);
        elements
    }

    pub(super) fn parameter<'t>(
        &mut self,
        expression: &'t MarkedStr,
        quoting: Quoting,
    ) -> Expansion<'t> {
        if let Some(flagged) =
            self.is_zsh().then(|| self.flagged_parameter(expression, quoting)).flatten()
        {
            return flagged;
        }
        if let Some(reference) = expression.strip_prefix('!').filter(|name| !name.is_empty()) {
            let name = self.world.value_of(leading_name(reference.view(), true));
            let name = name.view();
            return Expansion::Text(if is_variable_name(name) {
                self.world.value_of(name)
            } else {
                Marked::unknown()
            });
        }
        let name = leading_name(expression.view(), true);
        let mut operation = &expression[name.len()..];
        let mut subscript = None;
        if let Some((inside, after)) =
            operation.strip_prefix('[').and_then(|rest| rest.split_once(']'))
        {
            (subscript, operation) = (Some(self.expand_heredoc(inside)), after);
        }
        if name.is_empty() || matches!(name, "#" | "?" | "$" | "!" | "-") {
            self.expand_heredoc(operation);
            return Expansion::Text(Marked::unknown());
        }
        let mut position = name.parse::<usize>().ok().and_then(|number| number.checked_sub(1));
        let is_positional = position.is_some() || matches!(name, "@" | "*");
        let all = self.elements_of(if is_positional { "@" } else { name });
        let is_whole_array =
            !is_positional && subscript.is_none() && all.len() > 1 && self.differs_as_zsh();
        let selector = match subscript.as_deref() {
            Some(subscript) => subscript.view(),
            None if is_positional => name,
            None if is_whole_array && quoting == Quoting::Bare => "@",
            None if is_whole_array => "*",
            None => "0",
        };
        if subscript.is_some() && !matches!(selector, "@" | "*") && self.differs_as_zsh() {
            // The subscript of a plain variable picks characters.
            let is_array = is_positional || self.world.value_of(name).contains(Mark::SEPARATOR);
            position = zsh::index(selector, all.len()).filter(|_| is_array);
            if position.is_none() {
                return Expansion::Text(Marked::from_iter(all).blurred());
            }
        }
        let value = match position.map_or_else(|| selector.parse(), Ok) {
            Ok(index) if index < all.len() => all[index].clone(),
            Ok(_) if all.iter().all(|element| element.is_known()) => Marked::new(),
            Ok(_) => Marked::unknown(),
            Err(_) if selector == "@" && operation.is_empty() => return Expansion::Elements(all),
            Err(_)
                if matches!(selector, "@" | "*")
                    && !operation.starts_with([':', '#', '%', '/']) =>
            {
                Marked::joined(all, " ")
            }
            Err(_) => Marked::from_iter(all).blurred(),
        };
        self.operate(name, value, operation, quoting)
    }

    fn operate<'t>(
        &mut self,
        name: &str,
        value: Marked,
        operation: &'t MarkedStr,
        quoting: Quoting,
    ) -> Expansion<'t> {
        if let Some(modified) = self.modified(&value, operation) {
            return Expansion::Text(modified);
        }
        let test = operation.strip_prefix(':').unwrap_or(operation);
        let Some(word) = test.strip_prefix(['-', '=', '+', '?']) else {
            return Expansion::Text(self.transform(value, operation));
        };
        // Without a colon, an empty value counts as set; here it cannot be told from an unset one.
        let is_certain = value.is_known() && (!value.is_empty() || operation.starts_with(':'));
        let text = match (test.view().as_bytes()[0], is_certain, value.is_empty()) {
            (b'-', true, true) | (b'+', true, false) => return Expansion::Word(word),
            (b'=', true, true) => self.expand_unsplit(word, quoting),
            (_, true, _) | (b'?', ..) => value,
            (b'+', ..) => self.expand_unsplit(word, quoting).blurred(),
            _ => {
                let default = self.expand_unsplit(word, quoting);
                match self.world.provenances.sole(&value).cloned() {
                    Some(Provenance::Data { data, hint, .. }) => self
                        .world
                        .mark_data(data, hint.or(Some(default).filter(|text| !text.is_empty())))
                        .into(),
                    _ if default.is_known() && !value.is_empty() => value,
                    _ => (value + &default).blurred(),
                }
            }
        };
        if test.starts_with('=') {
            self.world.state.set(Key::variable(name), text.clone());
        }
        Expansion::Text(text)
    }

    fn transform(&mut self, value: Marked, operation: &MarkedStr) -> Marked {
        let Some((operator, _, argument)) = operation.split_first() else { return value };
        let (is_doubled, argument) =
            argument.strip_prefix(operator).map_or((false, argument), |rest| (true, rest));
        let is_literal = !argument.contains(['\'', '"', '\\', '{']);
        let argument = self.expand_one(argument);
        if operator == ':' {
            let length =
                argument.view().rsplit(':').next().filter(|_| is_doubled || argument.contains(':'));
            let length = length.or_else(|| argument.view().trim().strip_prefix('-'));
            if length
                .and_then(|length| length.parse().ok())
                .is_some_and(|n: usize| n <= HARMLESS_PREFIX)
            {
                return Marked::unknown();
            }
        }
        let known =
            value.literal().zip(argument.known()).filter(|_| is_literal && value.len() < 4096);
        let computed =
            known.and_then(|(value, argument)| compute(&value, operator, is_doubled, &argument));
        computed.map_or_else(|| (value + &argument).blurred(), Marked::from)
    }
}

fn compute(value: &str, operator: char, is_doubled: bool, argument: &str) -> Option<String> {
    let matches = |part: &str| {
        let without_slashes = |text: &str| text.replace('/', "\u{1}");
        !argument.starts_with('!')
            && fast_glob::glob_match(without_slashes(argument), without_slashes(part))
    };
    let mut cuts: Vec<_> = value.char_indices().map(|(at, _)| at).chain([value.len()]).collect();
    if (operator == '#') == is_doubled {
        cuts.reverse();
    }
    let mut cuts = cuts.into_iter();
    Some(match operator {
        '#' => cuts.find(|&cut| matches(&value[..cut])).map_or(value, |cut| &value[cut..]).into(),
        '%' => cuts.find(|&cut| matches(&value[cut..])).map_or(value, |cut| &value[..cut]).into(),
        '^' if is_doubled && argument.is_empty() => value.to_uppercase(),
        ',' if is_doubled && argument.is_empty() => value.to_lowercase(),
        '/' if !argument.contains(['*', '?', '[', '#', '%', '&']) => {
            let (from, to) = argument.split_once('/').unwrap_or((argument, ""));
            value.replacen(
                Some(from).filter(|from| !from.is_empty())?,
                to,
                if is_doubled { usize::MAX } else { 1 },
            )
        }
        _ => return None,
    })
}
