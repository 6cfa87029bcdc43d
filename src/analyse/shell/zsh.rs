//! Where zsh expands words otherwise than bash, and its `print`.

use super::Shell;
use super::expand::Quoting;
use super::parameter::Expansion;
use super::syntax::Dialect;
use crate::text::escapes::{Numbers, unescape};
use crate::text::marked::{Mark, Marked, MarkedStr};
use crate::text::{path, shebang_words};

const MODIFIERS: [char; 8] = ['h', 't', 'r', 'e', 'a', 'A', 'l', 'u'];

pub fn is_named(program: &str) -> bool {
    path::name(program).starts_with("zsh")
}

/// The length of the subscript and the modifiers after `$name`, as in `$files[1]:t`.
pub fn unbraced_tail(text: &str) -> usize {
    let subscript = text.strip_prefix('[').and_then(|rest| rest.find(']')).map_or(0, |end| end + 2);
    let mut rest = &text[subscript..];
    while let Some(after) = rest.strip_prefix(':').and_then(|rest| rest.strip_prefix(MODIFIERS)) {
        rest = after;
    }
    text.len() - rest.len()
}

/// The element that a subscript picks of so many. They are counted from 1, or from the end.
pub fn index(subscript: &str, count: usize) -> Option<usize> {
    let number: isize = subscript.parse().ok()?;
    let from_start = if number < 0 {
        count.checked_add_signed(number)
    } else {
        number.unsigned_abs().checked_sub(1)
    };
    Some(from_start.unwrap_or(count))
}

/// The position of the word's first `(`, if it is bare and opens a group.
fn group_start(word: &str) -> Option<usize> {
    let mut quote = None;
    let mut bytes = word.bytes().enumerate();
    while let Some((at, byte)) = bytes.next() {
        match (quote, byte) {
            (Some(ending), _) if ending == byte => quote = None,
            (Some(b'\''), _) => {}
            (_, b'\\') => drop(bytes.next()),
            // Other code, with quotes of its own, may follow.
            (_, b'`') => return None,
            (_, b'$') if word[at + 1..].starts_with(['(', '\'']) => return None,
            (None, b'\'' | b'"') => quote = Some(byte),
            (None, b'(') => return (!word[..at].ends_with(['<', '>', '=', '{'])).then_some(at),
            _ => {}
        }
    }
    None
}

/// A word's groups as bash would write them: `a.(b|c)` as braces, and `*(.)` with no qualifier.
pub fn without_groups(word: &MarkedStr) -> Option<Marked> {
    let (before, rest) = word.split_at(group_start(word.view())?);
    let (inside, after) = rest[1..].split_once(')')?;
    if inside.contains('|') {
        let choices = inside.replace('|', MarkedStr::ascii(","));
        return Some(Marked::concat([
            before,
            MarkedStr::ascii("{"),
            &choices,
            MarkedStr::ascii("}"),
            after,
        ]));
    }
    if !after.is_empty() {
        return Some(Marked::concat([before, inside, after]));
    }
    // A qualifier picks some of the matches, and with `D` hidden ones too.
    let (folder, name) = before.split_at(before.view().rfind('/').map_or(0, |at| at + 1));
    let some = if name.ends_with('*') {
        name[..name.len() - 1].to_owned() + &Marked::from(Mark::SOME_NAMES)
    } else {
        name.to_owned()
    };
    let hidden = if inside.contains('D') && name.starts_with('*') { "{,.}" } else { "" };
    Some(Marked::concat([folder, MarkedStr::ascii(hidden), &some]))
}

/// The text that `print` writes.
pub fn print(words: &[&MarkedStr]) -> Marked {
    let options = words
        .iter()
        .take_while(|word| word.starts_with('-') && word.len() > 1 && **word != "--")
        .count();
    let (options, words) = words.split_at(options);
    let has = |letter: char| options.iter().any(|option| option.contains(letter));
    let words =
        &words[usize::from(words.first().is_some_and(|word| matches!(word.view(), "-" | "--")))..];
    let line = Marked::joined(words, if has('l') { "\n" } else { " " });
    let line = if has('r') || has('R') { line } else { unescape(&line, Numbers::Bytes) };
    if options.iter().any(|option| option.view().contains(|c| !"-lrRn".contains(c))) {
        return line.blurred();
    }
    if has('n') { line } else { line + MarkedStr::ascii("\n") }
}

impl Shell<'_, '_> {
    pub(super) fn is_zsh(&self) -> bool {
        self.session.dialect == Dialect::Zsh
    }

    /// Whether this is zsh, at a point where bash would do otherwise.
    pub(super) fn differs_as_zsh(&mut self) -> bool {
        self.session.dialects_differ |= self.is_zsh();
        self.is_zsh()
    }

    /// Whether the program that is running is zsh, or a script that asks for it.
    pub(super) fn is_started_as_zsh(&self, code: &MarkedStr) -> bool {
        let Some(run) = &self.world.trace.context.by else { return false };
        if !run.words[0].text.contains('/')
            || run.program.ends_with("sh") && !run.program.contains('.')
        {
            return is_named(&run.program);
        }
        let (files, text) = self.world.files_behind(code);
        let on_disk = files.first().and_then(|file| self.start_of(file));
        shebang_words(on_disk.as_deref().unwrap_or(text.view())).any(is_named)
    }

    /// `${(f)text}`, `${=words}` and the like. `None` for an expression with no such flags.
    pub(super) fn flagged_parameter<'t>(
        &mut self,
        expression: &'t MarkedStr,
        quoting: Quoting,
    ) -> Option<Expansion<'t>> {
        let (flags, rest) = match expression.strip_prefix('(') {
            Some(rest) => rest.split_once(')')?,
            None => expression.split_at(
                expression.len() - expression.view().trim_start_matches(['=', '~', '^']).len(),
            ),
        };
        let is_nested = rest.starts_with(['$', '"']);
        if flags.is_empty() && !is_nested || !self.differs_as_zsh() {
            return None;
        }
        let values = match is_nested
            .then(|| self.expand_one(rest))
            .map_or_else(|| self.parameter(rest, quoting), Expansion::Text)
        {
            Expansion::Text(text) | Expansion::Split(text) => vec![text],
            Expansion::Elements(elements) => elements,
            Expansion::Word(word) => vec![self.expand_one(word)],
        };
        let split = |separator: char| {
            let parts = values.iter().flat_map(|value| value.split(separator)).map(Marked::from);
            Expansion::Elements(parts.filter(|part| !part.is_empty()).collect())
        };
        let is_exact = !is_nested || rest.ends_with(['"', ')', '}']);
        let joined = || Marked::joined(&values, " ");
        Some(match flags.view().trim_matches('@').as_bytes() {
            _ if !is_exact => Expansion::Text(joined().blurred()),
            b"" | b"^" => Expansion::Elements(values),
            b"f" => split('\n'),
            b"=" | b"z" | b"~" => Expansion::Split(joined()),
            b"P" => Expansion::Text(self.world.value_named(&joined())),
            &[b's', open, separator, close] if open == close => split(separator.into()),
            _ => Expansion::Text(joined().blurred()),
        })
    }

    /// `${file:t}` and the like. `None` if the operation is no list of such modifiers.
    pub(super) fn modified(&mut self, value: &MarkedStr, operation: &MarkedStr) -> Option<Marked> {
        if !operation.starts_with(':')
            || unbraced_tail(operation.view()) != operation.len()
            || !self.differs_as_zsh()
        {
            return None;
        }
        let mut value = value.to_owned();
        for modifier in operation.view().chars().filter(|&c| c != ':') {
            let Some(text) = value.literal() else { return Some(value.blurred()) };
            let (stem, extension) =
                text.rsplit_once('.').filter(|(_, end)| !end.contains('/')).unwrap_or((&text, ""));
            value = match modifier {
                'h' => text
                    .trim_end_matches('/')
                    .rsplit_once('/')
                    .map_or(".", |(folder, _)| if folder.is_empty() { "/" } else { folder })
                    .into(),
                't' => path::name(&text).into(),
                'r' => stem.into(),
                'e' => extension.into(),
                'l' => text.to_lowercase().into(),
                'u' => text.to_uppercase().into(),
                _ => self.world.absolute(&value).normalised(),
            };
        }
        Some(value)
    }
}
