//! Cuts text at any of a few ASCII characters. Each use of `str`'s own patterns would add its own
//! code to the binary.

pub trait Cuts {
    fn starts_in(&self, set: &str) -> bool;
    fn has_any(&self, set: &str) -> bool;
    /// Without its first character, if that is in the set.
    fn after_one(&self, set: &str) -> Option<&str>;
    fn after_all(&self, set: &str) -> &str;
    fn before_all(&self, set: &str) -> &str;
    /// What stands before and after the first character from the set.
    fn cut(&self, set: &str) -> Option<(&str, &str)>;
    fn first_part(&self, set: &str) -> &str;
    fn last_part(&self, set: &str) -> &str;
    /// Whether it holds one of some words with blanks between.
    fn has_one_of(&self, words: &str) -> bool;
    fn on_from(&self, at: usize) -> &str;
    fn up_to(&self, at: usize) -> &str;
}

#[inline(always)]
fn is_in(set: &str, byte: u8) -> bool {
    set.bytes().any(|own| own == byte)
}

impl Cuts for str {
    #[inline(never)]
    fn starts_in(&self, set: &str) -> bool {
        self.bytes().next().is_some_and(|first| is_in(set, first))
    }

    #[inline(never)]
    fn has_any(&self, set: &str) -> bool {
        self.cut(set).is_some()
    }

    #[inline(never)]
    fn after_one(&self, set: &str) -> Option<&str> {
        self.get(1..).filter(|_| self.starts_in(set))
    }

    #[inline(never)]
    fn after_all(&self, set: &str) -> &str {
        self.on_from(self.bytes().take_while(|&byte| is_in(set, byte)).count())
    }

    #[inline(never)]
    fn before_all(&self, set: &str) -> &str {
        self.up_to(self.bytes().rposition(|byte| !is_in(set, byte)).map_or(0, |last| last + 1))
    }

    #[inline(never)]
    fn cut(&self, set: &str) -> Option<(&str, &str)> {
        let at = match *set.as_bytes() {
            [only] => memchr::memchr(only, self.as_bytes())?,
            _ => self.bytes().position(|byte| is_in(set, byte))?,
        };
        Some((self.up_to(at), self.on_from(at + 1)))
    }

    #[inline(never)]
    fn first_part(&self, set: &str) -> &str {
        self.cut(set).map_or(self, |(first, _)| first)
    }

    #[inline(never)]
    fn last_part(&self, set: &str) -> &str {
        self.on_from(self.bytes().rposition(|byte| is_in(set, byte)).map_or(0, |at| at + 1))
    }

    #[inline(never)]
    fn has_one_of(&self, words: &str) -> bool {
        parts(words, " ").any(|word| self.contains(word))
    }

    #[inline(never)]
    fn on_from(&self, at: usize) -> &str {
        &self[at..]
    }

    #[inline(never)]
    fn up_to(&self, at: usize) -> &str {
        &self[..at]
    }
}

/// What lies between the characters from the set.
pub fn parts<'t>(text: &'t str, set: &'static str) -> Parts<'t> {
    Parts { rest: Some(text), set }
}

pub struct Parts<'t> {
    rest: Option<&'t str>,
    set: &'static str,
}

impl<'t> Iterator for Parts<'t> {
    type Item = &'t str;

    #[inline(never)]
    fn next(&mut self) -> Option<&'t str> {
        let text = self.rest?;
        let cut = text.cut(self.set);
        self.rest = cut.map(|(_, rest)| rest);
        Some(cut.map_or(text, |(first, _)| first))
    }
}
