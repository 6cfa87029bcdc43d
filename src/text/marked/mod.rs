//! Text of which some parts are not literal: unknown values, wildcards and separators.
//!
//! Each such part is one reserved character, so it follows a value through concatenation, `sh -c`
//! and `eval` with no further bookkeeping. Ordinary text is escaped as it enters, so no file name
//! and no command can pass for a mark.

mod mark;
mod paths;
mod slices;

pub use mark::{Mark, Unit};
pub use slices::Needle;

use ref_cast::{RefCastCustom, ref_cast_custom};
use std::borrow::{Borrow, Cow};
use std::ops::{Add, AddAssign, Deref};

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Marked(String);

/// What `str` is to `String`.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, RefCastCustom)]
#[repr(transparent)]
pub struct MarkedStr(str);

impl MarkedStr {
    pub const EMPTY: &Self = Self::wrap("");
    pub const UNKNOWN: &Self = Self::wrap("\u{100000}");

    #[ref_cast_custom]
    const fn wrap(view: &str) -> &Self;

    /// For a text that is written in the source.
    pub const fn ascii(text: &'static str) -> &'static Self {
        assert!(text.is_ascii());
        Self::wrap(text)
    }

    /// The characters as they are held, for looking at syntax. They are not the text itself.
    pub fn view(&self) -> &str {
        &self.0
    }

    /// The text as it would be typed, with `…` for each unknown part.
    pub fn plain(&self) -> Cow<'_, str> {
        if !mark::has_reserved(&self.0) {
            return self.0.into();
        }
        let shown = self.units().filter_map(|unit| match unit {
            Unit::Literal(c) => Some(c),
            Unit::Mark(mark) => mark.shown(),
        });
        shown.collect::<String>().into()
    }

    /// The text, if none of it is unknown.
    pub fn known(&self) -> Option<Cow<'_, str>> {
        self.is_known().then(|| self.plain())
    }

    /// The text, if it has no mark at all.
    pub fn literal(&self) -> Option<Cow<'_, str>> {
        self.is_literal().then(|| self.plain())
    }

    pub fn is_known(&self) -> bool {
        !self.marks().any(Mark::is_unknown)
    }

    pub fn is_literal(&self) -> bool {
        self.marks().next().is_none()
    }

    pub fn has_wildcards(&self) -> bool {
        self.marks().any(Mark::is_wildcard)
    }

    pub fn starts_unknown(&self) -> bool {
        self.0.chars().next().and_then(Mark::in_view).is_some_and(Mark::is_unknown)
    }

    pub fn units(&self) -> impl Iterator<Item = Unit> {
        mark::units(&self.0)
    }

    pub fn marks(&self) -> impl Iterator<Item = Mark> {
        let searched = if mark::has_reserved(&self.0) { &self.0 } else { "" };
        searched.chars().filter_map(Mark::in_view)
    }

    /// The mark that is all of the text, but for blanks.
    pub fn sole_mark(&self) -> Option<Mark> {
        let mut chars = self.0.trim_ascii().chars();
        chars.next().filter(|_| chars.next().is_none()).and_then(Mark::in_view)
    }

    /// What a program that changes it in some unknown way prints: only its provenances remain.
    pub fn blurred(&self) -> Marked {
        let mut numbered: Vec<_> = self.marks().filter(|mark| mark.number().is_some()).collect();
        numbered.sort_unstable();
        numbered.dedup();
        numbered.into_iter().chain([Mark::UNKNOWN]).collect()
    }

    /// With its `*`, `?` and `[` as wildcards.
    pub fn unquoted(&self) -> Marked {
        Marked(self.0.chars().map(|c| Mark::for_wildcard(c).map_or(c, |mark| mark.0)).collect())
    }

    /// The glob that matches what this shell pattern matches.
    pub fn to_glob(&self) -> String {
        let units: Vec<_> = self.units().collect();
        let last_bracket = units.iter().rposition(|&unit| unit == Unit::Literal(']'));
        let mut glob = String::new();
        for (at, unit) in units.into_iter().enumerate() {
            match unit {
                Unit::Mark(Mark::STAR | Mark::SOME_NAMES)
                    if glob.ends_with('*') && !glob.ends_with("\\*") => {}
                Unit::Mark(Mark::CLASS) if last_bracket < Some(at) => glob.push_str("\\["),
                Unit::Mark(mark) => glob.extend(mark.shown()),
                Unit::Literal('!') if at > 0 => glob.push('!'),
                Unit::Literal(c @ ('*' | '?' | '[' | '{' | '}' | '\\' | '!')) => {
                    glob.extend(['\\', c])
                }
                Unit::Literal(c) => glob.push(c),
            }
        }
        glob
    }

    /// Turns a position in the view into one in the text that was escaped.
    pub fn unescaped_positions(&self) -> impl Fn(usize) -> usize + use<> {
        let searched = if mark::has_reserved(&self.0) { &self.0 } else { "" };
        let digits = searched.char_indices().filter(|&(_, c)| mark::digit(c).is_some());
        let digits: Vec<_> = digits.map(|(at, _)| at).collect();
        // Two digits take four bytes more than their character.
        move |position| position - 2 * digits.partition_point(|&at| at < position)
    }
}

impl Marked {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn unknown() -> Self {
        MarkedStr::UNKNOWN.into()
    }

    /// For what a parser has made of a [view](MarkedStr::view), with the marks still in it.
    pub fn from_view(view: String) -> Self {
        Self(view)
    }

    pub fn concat<const N: usize>(parts: [&MarkedStr; N]) -> Self {
        Self(parts.map(MarkedStr::view).concat())
    }

    pub fn joined<T: AsRef<MarkedStr>>(
        parts: impl IntoIterator<Item = T>,
        between: impl Into<Self>,
    ) -> Self {
        let (mut all, between) = (Self::new(), between.into());
        for (at, part) in parts.into_iter().enumerate() {
            all.push(if at == 0 { MarkedStr::EMPTY } else { &between });
            all.push(part.as_ref());
        }
        all
    }

    pub fn push(&mut self, text: &MarkedStr) {
        self.0.push_str(&text.0);
    }

    pub fn push_mark(&mut self, mark: Mark) {
        self.0.push(mark.0);
    }

    pub fn push_char(&mut self, c: char) {
        mark::push_escaped(&mut self.0, c);
    }

    pub fn push_literal(&mut self, text: &str) {
        if mark::has_reserved(text) {
            text.chars().for_each(|c| self.push_char(c));
        } else {
            self.0.push_str(text);
        }
    }
}

impl From<&str> for Marked {
    fn from(text: &str) -> Self {
        let mut marked = Self::new();
        marked.push_literal(text);
        marked
    }
}

impl From<String> for Marked {
    fn from(text: String) -> Self {
        if mark::has_reserved(&text) { text.as_str().into() } else { Self(text) }
    }
}

impl From<Mark> for Marked {
    fn from(mark: Mark) -> Self {
        Self(mark.0.into())
    }
}

impl From<&MarkedStr> for Marked {
    fn from(text: &MarkedStr) -> Self {
        Self(text.0.to_owned())
    }
}

impl Deref for Marked {
    type Target = MarkedStr;

    fn deref(&self) -> &MarkedStr {
        MarkedStr::wrap(&self.0)
    }
}

impl Borrow<MarkedStr> for Marked {
    fn borrow(&self) -> &MarkedStr {
        self
    }
}

impl ToOwned for MarkedStr {
    type Owned = Marked;

    fn to_owned(&self) -> Marked {
        self.into()
    }
}

impl AsRef<MarkedStr> for Marked {
    fn as_ref(&self) -> &MarkedStr {
        self
    }
}

impl AsRef<MarkedStr> for MarkedStr {
    fn as_ref(&self) -> &Self {
        self
    }
}

impl AddAssign<&MarkedStr> for Marked {
    fn add_assign(&mut self, text: &MarkedStr) {
        self.push(text);
    }
}

impl Add<&MarkedStr> for Marked {
    type Output = Self;

    fn add(mut self, text: &MarkedStr) -> Self {
        self.push(text);
        self
    }
}

impl<T: AsRef<MarkedStr>> FromIterator<T> for Marked {
    fn from_iter<I: IntoIterator<Item = T>>(parts: I) -> Self {
        parts.into_iter().fold(Self::new(), |all, part| all + part.as_ref())
    }
}

impl FromIterator<Mark> for Marked {
    fn from_iter<I: IntoIterator<Item = Mark>>(marks: I) -> Self {
        Self(marks.into_iter().map(|mark| mark.0).collect())
    }
}

#[test]
fn any_text_comes_back_as_it_entered_and_holds_no_mark() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..2000 {
        let ranges = ['a'..='c', '\u{100000}'..='\u{100210}', '\u{fffff}'..='\u{10ffff}'];
        let count = random.usize(..6);
        let mut any_char = |_| {
            let range = ranges[random.usize(..ranges.len())].clone();
            random.char(range)
        };
        let text: String = (0..count).map(&mut any_char).collect();
        let marked = Marked::from(text.as_str());
        assert_eq!(marked.literal().as_deref(), Some(text.as_str()));
        assert_eq!(marked.unescaped_positions()(marked.len()), text.len());
        assert_eq!((marked + MarkedStr::UNKNOWN).plain(), format!("{text}…"));
    }
}
