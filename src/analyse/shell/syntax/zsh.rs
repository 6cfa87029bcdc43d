//! zsh's own syntax, respelled for a parser of bash. Each character keeps its position.

use crate::analyse::shell::quotes::closing_brace;
use crate::text::marked::{Mark, Marked};
use std::borrow::Cow;

const GROUPING: [char; 3] = ['(', '|', ')'];
/// `repeat 3 { … }` is parsed as the definition of a function of this name.
pub const REPEATED: &str = "_rpt_";
/// Each one costs a search for its end.
const MOST_REPEATS: usize = 64;

/// Respells each `repeat` whose body is more than a simple command.
pub fn with_bash_loops(source: &str) -> Cow<'_, str> {
    let mut respelled = Cow::Borrowed(source);
    let starts = source.match_indices("repeat ").map(|(at, _)| at);
    for start in starts.filter(|&at| starts_command(&source[..at])).take(MOST_REPEATS) {
        let is_count = |c: char| c.is_ascii_alphanumeric() || "$_\"".contains(c);
        let count = source[start + "repeat".len()..].trim_start_matches(' ');
        let after_count = match count.strip_prefix("${") {
            Some(name) => name.trim_start_matches(is_count).trim_start_matches('}'),
            None => count.trim_start_matches(is_count),
        };
        let body = after_count.trim_start_matches([' ', '\t', '\n', ';']);
        let end = source.len() - body.len();
        let head = match body.split(char::is_whitespace).next().unwrap_or_default() {
            _ if end - start < "repeat 1 ".len() => continue,
            "do" => "while :;".to_owned(),
            word if word.starts_with(['{', '('])
                || matches!(word, "if" | "for" | "while" | "case") =>
            {
                [REPEATED, "()"].concat()
            }
            _ => continue,
        };
        respelled.to_mut().replace_range(start..end, &format!("{head:0$}", end - start));
        // zsh needs no `;` before the closing brace.
        if let Some(inside) =
            body.strip_prefix('{').and_then(|rest| Some(&rest[..closing_brace(rest)?]))
            && inside.ends_with(' ')
            && !inside.trim_end_matches(' ').ends_with([';', '&', '\n'])
        {
            let blank = end + inside.len();
            respelled.to_mut().replace_range(blank..=blank, ";");
        }
    }
    respelled
}

/// Bash would read these as something else.
pub fn with_bash_redirections(source: &str) -> Cow<'_, str> {
    let pairs = [
        (">>!", ">> "),
        (">>|", ">> "),
        ("&>!", "&> "),
        ("&>|", "&> "),
        (">!", ">|"),
        (" =(", " <("),
    ];
    pairs.into_iter().fold(source.into(), |source, (zsh, bash)| {
        if source.contains(zsh) { source.replace(zsh, bash).into() } else { source }
    })
}

/// For code that bash cannot parse. Groups such as `*.js(.)` and `a.(b|c)` become plain parts of
/// their words, until [`restored`].
pub fn with_bash_words(source: &str) -> String {
    let source = source.replace(" &!", " & ").replace(" &|", " & ");
    let mut parts = source.split('(');
    let mut respelled = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let group = part.split_once(')').filter(|(inside, _)| is_group(&respelled, inside));
        let Some((inside, after)) = group else {
            respelled.extend(["(", part]);
            continue;
        };
        let [open, bar, close] = Mark::IN_WORD;
        respelled.push(open);
        respelled.extend(inside.chars().map(|c| if c == '|' { bar } else { c }));
        respelled.push(close);
        respelled.push_str(after);
    }
    respelled
}

fn is_group(before: &str, inside: &str) -> bool {
    let is_plain = |c: char| c.is_alphanumeric() || "._-+/@*?^,:|[]%=#~".contains(c);
    let continues_word =
        before.ends_with(|c: char| !c.is_whitespace() && !"$<>=(;&|{`".contains(c));
    let is_argument =
        before.ends_with([' ', '\t']) && !starts_command(before) && inside.contains('|');
    !inside.is_empty() && inside.chars().all(is_plain) && (continues_word || is_argument)
}

fn starts_command(before: &str) -> bool {
    let last_word =
        before.trim_end_matches([' ', '\t']).rsplit([' ', '\t']).next().unwrap_or_default();
    last_word.is_empty()
        || last_word.ends_with(['\n', ';', '&', '|', '(', '{', '!'])
        || matches!(
            last_word,
            "if" | "then" | "else" | "elif" | "while" | "until" | "do" | "in" | "time"
        )
}

pub fn restored(mut text: String) -> Marked {
    if !text.is_ascii() {
        for (mark, written) in Mark::IN_WORD.into_iter().zip(GROUPING) {
            text = text.replace(mark, written.encode_utf8(&mut [0]));
        }
    }
    Marked::from_view(text)
}
