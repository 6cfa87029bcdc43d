//! Brace expansion, on a word as written.

use super::syntax::substitution_end;
use crate::text::marked::{Marked, MarkedStr};

const MOST_WORDS: usize = 4096;
/// A longer `{1..n}` is one unknown number.
const LONGEST_RANGE: i64 = 32;

/// `None` if there would be too many words.
pub fn expand(word: &MarkedStr) -> Option<Vec<Marked>> {
    let mut done = Vec::new();
    let mut waiting = vec![word.view().to_owned()];
    let mut bytes = 0;
    while let Some(word) = waiting.pop() {
        bytes += word.len();
        if done.len() + waiting.len() > MOST_WORDS || bytes > 16 << 20 {
            return None;
        }
        match first_group(&word) {
            Some((open, close, choices)) => waiting.extend(
                choices
                    .iter()
                    .rev()
                    .map(|choice| [&word[..open], choice, &word[close + 1..]].concat()),
            ),
            None => done.push(Marked::from_view(word)),
        }
    }
    Some(done)
}

pub fn multiplies(word: &MarkedStr) -> bool {
    first_group(word.view()).is_some()
}

/// The leftmost outermost group: its braces' positions and its choices.
fn first_group(word: &str) -> Option<(usize, usize, Vec<String>)> {
    if !word.contains('{') || !word.contains(',') && !word.contains("..") {
        return None;
    }
    // Each open brace, with its commas. `None` for a `${`, inside which nothing expands.
    let mut open: Vec<Option<Vec<usize>>> = Vec::new();
    let mut opaque = 0;
    let mut best: Option<(usize, usize, Vec<String>)> = None;
    let mut quote = None;
    let mut bytes = word.bytes().enumerate();
    while let Some((at, byte)) = bytes.next() {
        match (quote, byte) {
            (Some(ending), _) if ending == byte => quote = None,
            (Some(b'\''), _) => {}
            (_, b'\\') => drop(bytes.next()),
            (_, b'(')
                if word[..at].ends_with('$')
                    || quote.is_none() && word[..at].ends_with(['<', '>']) =>
            {
                let is_arithmetic = word[at + 1..].starts_with('(');
                if let Some(end) = substitution_end(&word[at + 1..]).filter(|_| !is_arithmetic) {
                    bytes.nth(end);
                }
            }
            (Some(_), _) => {}
            (_, b'\'' | b'"' | b'`') => quote = Some(byte),
            (_, b'{') if opaque == 0 && !word[..at].ends_with('$') => open.push(Some(vec![at])),
            (_, b'{') => {
                opaque += 1;
                open.push(None);
            }
            (_, b',') => open.last_mut().into_iter().flatten().for_each(|cuts| cuts.push(at)),
            (_, b'}') => match open.pop() {
                Some(Some(cuts)) if best.as_ref().is_none_or(|best| cuts[0] < best.0) => {
                    best = choices(word, &cuts, at).map(|choices| (cuts[0], at, choices)).or(best);
                }
                Some(None) => opaque -= 1,
                _ => {}
            },
            _ => {}
        }
    }
    best
}

fn choices(word: &str, cuts: &[usize], close: usize) -> Option<Vec<String>> {
    if let [open] = cuts {
        return range(&word[open + 1..close]);
    }
    let ends = cuts[1..].iter().chain([&close]);
    Some(cuts.iter().zip(ends).map(|(&cut, &end)| word[cut + 1..end].to_owned()).collect())
}

fn range(inside: &str) -> Option<Vec<String>> {
    let (from, to) = Some(inside).filter(|inside| inside.len() < 64)?.split_once("..")?;
    let is_plain = |number: &str| number == "0" || !number.starts_with('0');
    Some(match (from.parse::<i32>().map(i64::from), to.parse::<i32>().map(i64::from)) {
        (Ok(first), Ok(last))
            if (0..LONGEST_RANGE).contains(&(last - first)) && is_plain(from) && is_plain(to) =>
        {
            (first..=last).map(|number| number.to_string()).collect()
        }
        _ => match (from.as_bytes(), to.as_bytes()) {
            (&[first], &[last]) if first.is_ascii_lowercase() && (first..=b'z').contains(&last) => {
                (first..=last).map(|letter| char::from(letter).to_string()).collect()
            }
            _ if inside
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b".-".contains(&byte)) =>
            {
                vec![MarkedStr::UNKNOWN.view().into()]
            }
            _ => return None,
        },
    })
}
