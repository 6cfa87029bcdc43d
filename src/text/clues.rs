//! Words of which a text must hold one to match a regular expression. Looking for them costs far
//! less than compiling it.

use regex_syntax::hir::{Hir, HirKind};

/// In lower case. `None` if the expression needs no word, or is not valid.
pub fn of(pattern: &str) -> Option<Vec<String>> {
    let pattern = pattern.strip_prefix("(?i)").unwrap_or(pattern);
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"|_- =:,/'\"<>@".contains(&byte);
    let words = if pattern.bytes().all(is_plain) {
        pattern.split('|').map(str::to_ascii_lowercase).collect()
    } else {
        needed_by(&regex_syntax::parse(pattern).ok()?)
    };
    (shortest(&words) > 0).then_some(words)
}

fn needed_by(expression: &Hir) -> Vec<String> {
    match expression.kind() {
        HirKind::Literal(literal) => {
            let start = literal.0.iter().take_while(|byte| byte.is_ascii());
            vec![start.map(|byte| char::from(byte.to_ascii_lowercase())).collect()]
        }
        HirKind::Capture(group) => needed_by(&group.sub),
        HirKind::Repetition(repeated) if repeated.min > 0 => needed_by(&repeated.sub),
        HirKind::Concat(parts) => {
            parts.iter().map(needed_by).max_by_key(|words| shortest(words)).unwrap_or_default()
        }
        HirKind::Alternation(choices) => choices.iter().flat_map(needed_by).collect(),
        _ => vec![String::new()],
    }
}

fn shortest(words: &[String]) -> usize {
    words.iter().map(String::len).min().unwrap_or(0)
}

/// The text in which to look for the words.
pub fn folded(text: &str) -> String {
    // Eight letters at a time, which a build for size does not do by itself.
    const EACH: u64 = u64::from_ne_bytes([1; 8]);
    let mut bytes = text.as_bytes().to_vec();
    let (chunks, rest) = bytes.as_chunks_mut::<8>();
    for chunk in chunks {
        let all = u64::from_ne_bytes(*chunk);
        let from = |first: u8| (all & (EACH * 0x7f)) + EACH * u64::from(0x80 - first);
        let capitals = from(b'A') & !from(b'Z' + 1) & !all & (EACH * 0x80);
        *chunk = (all | capitals >> 2).to_ne_bytes();
    }
    rest.make_ascii_lowercase();
    let lower = super::lossy(bytes);
    // Where case is ignored, the long s and the Kelvin sign stand for letters.
    if lower.is_ascii() { lower } else { lower.replace("\u{17f}", "s").replace("\u{212a}", "k") }
}

/// Several times as fast as `str::contains` on a whole file.
pub fn is_in(folded: &str, word: &str) -> bool {
    memchr::memmem::find(folded.as_bytes(), word.as_bytes()).is_some()
}

/// False only if the expression is valid, and surely does not match.
pub fn may_match(pattern: &str, text: &str) -> bool {
    of(pattern).is_none_or(|words| {
        let folded = folded(text);
        words.iter().any(|word| is_in(&folded, word))
    })
}

#[test]
fn no_match_and_no_invalid_expression_is_ruled_out() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut text = |parts: &str, most| -> String {
        let parts: Vec<_> = parts.split(' ').collect();
        (0..random.usize(..most)).map(|_| parts[random.usize(..parts.len())]).collect()
    };
    let mut ruled_out = 0;
    for _ in 0..3000 {
        let pattern =
            text("(?i) ", 2) + &text(r"a k S é ak | ? + * ( ) [ak] [^a] \b \. . {2} ^ (?i)", 6);
        let regex = regex::Regex::new(&pattern);
        for _ in 0..20 {
            let text = text("a A k K \u{212a} s \u{17f} é É .", 6);
            if !may_match(&pattern, &text) {
                assert!(
                    regex.as_ref().is_ok_and(|regex| !regex.is_match(&text)),
                    "{pattern} {text}"
                );
                ruled_out += 1;
            }
        }
    }
    assert!(ruled_out > 5000);
}

#[test]
fn only_capitals_are_folded() {
    let text: String = ('\0'..'\u{17f}').collect();
    assert_eq!(folded(&text), text.to_ascii_lowercase());
}
