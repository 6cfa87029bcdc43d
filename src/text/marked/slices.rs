//! The parts of `str`'s interface that the analysis needs, giving marked text back.

use super::{Mark, Marked, MarkedStr};
use std::ops::{Index, Range};
use std::slice::SliceIndex;

/// Something to look for. `str`'s own trait for this is not stable.
pub trait Needle: Copy {
    fn first_in(self, view: &str) -> Option<Range<usize>>;
    fn after_start_of(self, view: &str) -> Option<&str>;
    fn before_end_of(self, view: &str) -> Option<&str>;
}

macro_rules! needle {
    ($([$($generics:tt)*] $type:ty, $this:ident => $pattern:expr;)*) => {$(
        impl<$($generics)*> Needle for $type {
            fn first_in($this, view: &str) -> Option<Range<usize>> {
                view.match_indices($pattern).next().map(|(at, found)| at..at + found.len())
            }

            fn after_start_of($this, view: &str) -> Option<&str> {
                view.strip_prefix($pattern)
            }

            fn before_end_of($this, view: &str) -> Option<&str> {
                view.strip_suffix($pattern)
            }
        }
    )*};
}

needle! {
    [] char, self => self;
    [const N: usize] [char; N], self => self;
    [] &'static str, self => self;
    [] Mark, self => self.0;
    [] &MarkedStr, self => self.view();
}

impl<R: SliceIndex<str, Output = str>> Index<R> for MarkedStr {
    type Output = Self;

    fn index(&self, range: R) -> &Self {
        Self::wrap(&self.0[range])
    }
}

impl MarkedStr {
    /// In bytes of the view, as all positions are.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The part that `pick` takes out of the view.
    pub fn part<'t>(&'t self, pick: impl FnOnce(&'t str) -> &'t str) -> &'t Self {
        Self::wrap(pick(&self.0))
    }

    /// The parts that `pick` takes out of the view.
    pub fn parts<'t, I: Iterator<Item = &'t str>>(
        &'t self,
        pick: impl FnOnce(&'t str) -> I,
    ) -> impl Iterator<Item = &'t Self> {
        pick(&self.0).map(Self::wrap)
    }

    /// The view's first character, the same as a text, and the rest.
    pub fn split_first(&self) -> Option<(char, &Self, &Self)> {
        let c = self.0.chars().next()?;
        let (first, rest) = self.split_at(c.len_utf8());
        Some((c, first, rest))
    }

    pub fn split_at(&self, at: usize) -> (&Self, &Self) {
        (&self[..at], &self[at..])
    }

    /// Up to the first `needle`, and from there on.
    pub fn split_before(&self, needle: impl Needle) -> (&Self, &Self) {
        self.split_at(needle.first_in(&self.0).map_or(self.len(), |found| found.start))
    }

    pub fn split_once(&self, needle: impl Needle) -> Option<(&Self, &Self)> {
        needle.first_in(&self.0).map(|found| (&self[..found.start], &self[found.end..]))
    }

    /// With no `needle`, all of it comes before.
    pub fn split_around(&self, needle: impl Needle) -> (&Self, &Self) {
        self.split_once(needle).unwrap_or((self, Self::EMPTY))
    }

    pub fn rsplit_once(&self, c: char) -> Option<(&Self, &Self)> {
        self.0.rsplit_once(c).map(|(before, after)| (Self::wrap(before), Self::wrap(after)))
    }

    pub fn split(&self, needle: impl Needle) -> impl Iterator<Item = &Self> {
        let mut rest = Some(self);
        std::iter::from_fn(move || {
            let whole = rest.take()?;
            let found = whole.split_once(needle).filter(|(_, after)| after.len() < whole.len());
            rest = found.map(|(_, after)| after);
            Some(found.map_or(whole, |(before, _)| before))
        })
    }

    pub fn contains(&self, needle: impl Needle) -> bool {
        needle.first_in(&self.0).is_some()
    }

    pub fn starts_with(&self, needle: impl Needle) -> bool {
        self.strip_prefix(needle).is_some()
    }

    pub fn ends_with(&self, needle: impl Needle) -> bool {
        self.strip_suffix(needle).is_some()
    }

    pub fn strip_prefix(&self, needle: impl Needle) -> Option<&Self> {
        needle.after_start_of(&self.0).map(Self::wrap)
    }

    pub fn strip_suffix(&self, needle: impl Needle) -> Option<&Self> {
        needle.before_end_of(&self.0).map(Self::wrap)
    }

    pub fn trim(&self) -> &Self {
        self.part(str::trim)
    }

    pub fn replace(&self, needle: impl Needle, with: &Self) -> Marked {
        Marked::joined(self.split(needle), with)
    }

    /// As the shell would split it into words, if its quotes are closed.
    pub fn shell_words(&self) -> Option<Vec<Marked>> {
        Some(shlex::split(&self.0)?.into_iter().map(Marked).collect())
    }
}

impl PartialEq<&'static str> for Marked {
    fn eq(&self, other: &&'static str) -> bool {
        self.0 == *other
    }
}

impl PartialEq<str> for MarkedStr {
    fn eq(&self, other: &str) -> bool {
        self.0 == *other
    }
}
