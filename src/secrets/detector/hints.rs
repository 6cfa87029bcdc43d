//! Finds the few places in a text that may name a secret, at a cost that does not depend on them.

use crate::data::built_in::SECRETS;

/// The hints side by side, a bit for each of their letters: the shift-and method.
pub struct Hints {
    places_of: [u64; 256],
    firsts: u64,
    lasts: u64,
}

impl Hints {
    pub fn new() -> Box<Self> {
        let mut hints = Box::new(Self { places_of: [0; 256], firsts: 0, lasts: 0 });
        let mut bit = 1;
        // The blank and the dash before a short option are the last hint.
        for hint in SECRETS.scan.hints.iter().chain([" -"]) {
            hints.firsts |= bit;
            for byte in hint.bytes() {
                hints.places_of[usize::from(byte)] |= bit;
                hints.places_of[usize::from(byte.to_ascii_uppercase())] |= bit;
                bit <<= 1;
            }
            hints.lasts |= bit >> 1;
        }
        for letter in SECRETS.scan.options.bytes() {
            hints.places_of[usize::from(letter)] |= bit;
        }
        hints.lasts = hints.lasts & !(bit >> 1) | bit;
        hints
    }

    /// The place of the last byte of the next hint.
    pub fn next(&self, text: &str, from: usize) -> Option<usize> {
        let mut begun = 0;
        let ends_one = |&byte: &u8| {
            begun = (begun << 1 | self.firsts) & self.places_of[usize::from(byte)];
            begun & self.lasts != 0
        };
        Some(from + text.as_bytes().get(from..)?.iter().position(ends_one)?)
    }
}

#[test]
fn the_hints_fit_and_every_secret_name_holds_one() {
    assert!(SECRETS.scan.hints.iter().map(str::len).sum::<usize>() + " -p".len() <= 64);
    let (hints, names) = (Hints::new(), SECRETS.names);
    let shapes = [names.secret, names.telling].map(|shapes| [shapes.endings, shapes.parts]);
    // Addresses and connection strings are found by what is in them, and a one-time code is short.
    let needs_none =
        |name: &&str| ["URL", "URI", "STRING", "OTP"].iter().any(|e| name.ends_with(e));
    for name in shapes.iter().flatten().flat_map(|list| list.iter()).filter(|n| !needs_none(n)) {
        assert!(hints.next(name, 0).is_some() || name == "_SIG_", "{name}");
    }
}
