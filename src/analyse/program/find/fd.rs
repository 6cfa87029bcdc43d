//! `fd`, as the `find` command that does the same.

use crate::analyse::program::path_parts::with_parts;
use crate::model::run::{Run, Word};
use crate::text::marked::{Marked, MarkedStr};

pub fn as_find(run: &Run) -> Vec<Word> {
    let is_exec = |word: &Word| matches!(word.text.view(), "-x" | "-X" | "--exec" | "--exec-batch");
    let exec = run.words.iter().position(is_exec).unwrap_or(run.words.len());
    let own = || run.options.iter().filter(|option| option.word < exec);
    let has = |name| own().any(|option| option.is_named(name));
    let values = |name| -> Vec<_> {
        let named = own().filter(|option| option.is_named(name));
        named.filter_map(|option| Some(option.value.as_ref()?.view())).collect()
    };
    let mut operands =
        run.operands.iter().filter(|&&at| at < exec).map(|&at| run.words[at].text.view());
    let pattern = operands.next().unwrap_or_default();
    let mut words = Vec::new();
    let mut add = |more: &[&str]| {
        words.extend(more.iter().map(|&word| Word::from(Marked::from_view(word.into()))))
    };
    add(&["find"]);
    operands.chain(values("--search-path")).for_each(|root| add(&[root]));
    add(&["-mindepth", values("--min-depth").pop().unwrap_or("1")]);
    values("--max-depth").iter().for_each(|depth| add(&["-maxdepth", depth]));
    if !has("--hidden") && !has("--unrestricted") {
        add(&["-name", ".*", "-prune", "-o"]);
    }
    let extensions = values("--extension");
    for (at, extension) in extensions.iter().enumerate() {
        add(&[
            if at == 0 { "(" } else { "-o" },
            "-name",
            &["*.", extension.trim_start_matches('.')].concat(),
        ]);
    }
    add(if extensions.is_empty() { &[] } else { &[")"] });
    let mut letters = String::new();
    for kind in values("--type") {
        match kind {
            "e" | "empty" => add(&["-empty"]),
            "x" | "executable" => add(&["-executable"]),
            "symlink" => letters.push('l'),
            _ => letters.extend(kind.chars().next()),
        }
    }
    if letters.is_empty() && values("--type").iter().any(|kind| matches!(*kind, "x" | "executable"))
    {
        letters.push('f');
    }
    if !letters.is_empty() {
        add(&["-type", &letters]);
    }
    values("--exclude").iter().for_each(|name| add(&["!", "-name", name]));
    values("--changed-within").iter().for_each(|age| add(&["-mtime", age]));
    let glob = if has("--glob") && !pattern.is_empty() { pattern.into() } else { as_glob(pattern) };
    add(&[if has("--full-path") { "-path" } else { "-name" }, &glob]);
    if let Some(command) = run.words.get(exec + 1..) {
        add(&["-exec"]);
        for word in command {
            let word = word.text.replace("{/}", MarkedStr::ascii("{}"));
            add(&[with_parts(&word, MarkedStr::UNKNOWN, |part| part.into()).view()]);
        }
        add(if command.iter().any(|word| word.text.contains('{')) { &[] } else { &["{}"] });
    }
    words
}

/// A glob that matches at least what a plain regular expression does. Any other may match anything.
fn as_glob(regex: &str) -> String {
    let inside = regex.trim_start_matches('^').trim_end_matches('$').replace("\\.", "\0");
    let (mut parts, mut rest) = (Vec::new(), &*inside);
    while let Some(c) = rest.chars().next() {
        let (written, after) =
            rest.split_at(if c == '[' { class_length(rest) } else { c.len_utf8() });
        let part = match c {
            '\0' => ".",
            '.' => "?",
            // A glob's class means the same, unless it holds a class or an escape of its own.
            '[' if written[1..].contains(['[', '\0']) => "?",
            // What stands before it may be missing.
            '*' | '?' => {
                parts.pop();
                "*"
            }
            _ => written,
        };
        parts.push(part);
        rest = after;
    }
    let glob = parts.concat();
    if inside.contains(['\\', '(', '|', '+', '{']) {
        return MarkedStr::UNKNOWN.view().into();
    }
    let open = |is_anchored| if is_anchored { "" } else { "*" };
    [open(regex.starts_with('^')), &glob, open(regex.ends_with('$') || glob.is_empty())].concat()
}

/// Of the class that the text starts with, which may hold others such as `[:alpha:]`.
fn class_length(text: &str) -> usize {
    let mut depth = 0;
    let closes_it = |byte: u8| {
        depth += i32::from(byte == b'[') - i32::from(byte == b']');
        depth == 0
    };
    text.bytes().position(closes_it).map_or(text.len(), |end| end + 1)
}
