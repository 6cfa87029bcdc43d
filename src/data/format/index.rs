//! Finds rules and programs by name without touching the memory of the others.

use super::list::List;

/// Pairs of a name's hash and a position, sorted. A hit may be a collision, so callers check it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Index(pub List<(u32, u32)>);

impl Index {
    pub fn new(entries: impl Iterator<Item = (String, usize)>) -> Self {
        let mut pairs: Vec<_> = entries.map(|(name, at)| (hash(&name), at as u32)).collect();
        pairs.sort_unstable();
        pairs.dedup();
        Self(List(pairs.leak()))
    }

    pub fn find(&self, name: &str) -> impl Iterator<Item = usize> + use<> {
        let (pairs, wanted) = (self.0.0, hash(name));
        let first = pairs.partition_point(|&(key, _)| key < wanted);
        pairs[first..]
            .iter()
            .take_while(move |&&(key, _)| key == wanted)
            .map(|&(_, at)| at as usize)
    }
}

/// FNV-1a, because the build and the binary must agree on it.
fn hash(name: &str) -> u32 {
    name.bytes().fold(0x811c_9dc5, |sum, byte| (sum ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

/// Spells out `{a,b} c` as `a c` and `b c`. Groups do not nest.
pub fn spellings(pattern: &str) -> Vec<String> {
    let group =
        pattern.split_once('{').and_then(|(head, rest)| Some((head, rest.split_once('}')?)));
    let Some((head, (choices, tail))) = group else { return vec![pattern.to_owned()] };
    let tails = spellings(tail);
    let spell = |choice| tails.iter().map(move |tail| format!("{head}{choice}{tail}"));
    choices.split(',').flat_map(spell).collect()
}
