//! The characters that marked text reserves: all of Unicode's last private-use plane.

const FIRST_RESERVED: u32 = 0x10_0000;
/// A reserved character that is meant literally is spelled with two of 256 digits.
const FIRST_DIGIT: u32 = 0x10_0100;
const FIRST_NUMBERED: u32 = 0x10_0200;
/// In UTF-8, only reserved characters have this byte.
const LEADING_BYTE: u8 = 0xF4;

/// Stands for something other than literal text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mark(pub(super) char);

impl Mark {
    /// Text that is only known when the call runs.
    pub const UNKNOWN: Self = Self('\u{100000}');
    /// Ends an element of a list.
    pub const SEPARATOR: Self = Self('\u{100001}');
    /// An unquoted `*`, `?` and `[`.
    pub const STAR: Self = Self('\u{100002}');
    pub const ANY_CHAR: Self = Self('\u{100003}');
    pub const CLASS: Self = Self('\u{100004}');
    /// An extended glob such as `!(a)`, which matches some of what `*` does.
    pub const SOME_NAMES: Self = Self('\u{100005}');
    /// In inline code, these start a list's `name=value` element, the value of `require("name")`,
    /// and a value that is each of the environment's names in turn.
    pub const NAMED: Self = Self('\u{100006}');
    pub const MODULE: Self = Self('\u{100007}');
    pub const EVERY_NAME: Self = Self('\u{100008}');
    /// While a word is parsed, these stand for a `(`, a `|` and a `)` that are part of it.
    pub const IN_WORD: [char; 3] = ['\u{100009}', '\u{10000A}', '\u{10000B}'];

    /// Unknown text whose provenance the analysis has recorded under this number.
    pub fn numbered(number: usize) -> Option<Self> {
        char::from_u32(FIRST_NUMBERED.checked_add(number.try_into().ok()?)?).map(Self)
    }

    pub fn number(self) -> Option<usize> {
        u32::from(self.0).checked_sub(FIRST_NUMBERED).map(|number| number as usize)
    }

    pub fn is_unknown(self) -> bool {
        self == Self::UNKNOWN || self.number().is_some()
    }

    pub fn is_wildcard(self) -> bool {
        (Self::STAR..=Self::SOME_NAMES).contains(&self)
    }

    /// What `c` means to the shell when it is not quoted.
    pub fn for_wildcard(c: char) -> Option<Self> {
        match c {
            '*' => Some(Self::STAR),
            '?' => Some(Self::ANY_CHAR),
            '[' => Some(Self::CLASS),
            _ => None,
        }
    }

    /// The mark that a character of a [view](super::MarkedStr::view) is.
    pub fn in_view(c: char) -> Option<Self> {
        (is_reserved(c) && digit(c).is_none()).then_some(Self(c))
    }

    pub(super) fn shown(self) -> Option<char> {
        match self {
            Self::STAR | Self::SOME_NAMES => Some('*'),
            Self::ANY_CHAR => Some('?'),
            Self::CLASS => Some('['),
            Self::SEPARATOR => Some(' '),
            _ => self.is_unknown().then_some('…'),
        }
    }
}

/// A mark, or one literal character.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unit {
    Literal(char),
    Mark(Mark),
}

pub(super) fn has_reserved(text: &str) -> bool {
    text.as_bytes().contains(&LEADING_BYTE)
}

fn is_reserved(c: char) -> bool {
    u32::from(c) >= FIRST_RESERVED
}

pub(super) fn digit(c: char) -> Option<u32> {
    u32::from(c).checked_sub(FIRST_DIGIT).filter(|&value| value < 0x100)
}

pub(super) fn push_escaped(view: &mut String, c: char) {
    if !is_reserved(c) {
        return view.push(c);
    }
    let [.., high, low] = u32::from(c).to_be_bytes();
    view.extend(
        [high, low].into_iter().filter_map(|it| char::from_u32(FIRST_DIGIT + u32::from(it))),
    );
}

pub(super) fn units(view: &str) -> impl Iterator<Item = Unit> {
    let mut chars = view.chars().peekable();
    std::iter::from_fn(move || {
        let c = chars.next()?;
        let Some(high) = digit(c) else {
            return Some(Mark::in_view(c).map_or(Unit::Literal(c), Unit::Mark));
        };
        let low = chars.next_if(|&next| digit(next).is_some()).and_then(digit);
        let literal = low.and_then(|low| char::from_u32(FIRST_RESERVED + (high << 8) + low));
        // Half of a pair is left where a program has cut the text.
        Some(literal.map_or(Unit::Mark(Mark::UNKNOWN), Unit::Literal))
    })
}
