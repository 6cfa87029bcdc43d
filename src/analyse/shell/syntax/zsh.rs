//! zsh's own syntax, respelled for a parser of bash. Each character keeps its position.

use crate::text::marked::{Mark, Marked};
use std::borrow::Cow;

const GROUPING: [char; 3] = ['(', '|', ')'];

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
    let last_word =
        before.trim_end_matches([' ', '\t']).rsplit([' ', '\t']).next().unwrap_or_default();
    let starts_command = last_word.is_empty()
        || last_word.ends_with(['\n', ';', '&', '|', '(', '{', '!'])
        || matches!(
            last_word,
            "if" | "then" | "else" | "elif" | "while" | "until" | "do" | "in" | "time"
        );
    let is_argument = before.ends_with([' ', '\t']) && !starts_command && inside.contains('|');
    !inside.is_empty() && inside.chars().all(is_plain) && (continues_word || is_argument)
}

pub fn restored(mut text: String) -> Marked {
    if !text.is_ascii() {
        for (mark, written) in Mark::IN_WORD.into_iter().zip(GROUPING) {
            text = text.replace(mark, written.encode_utf8(&mut [0]));
        }
    }
    Marked::from_view(text)
}
