//! `fd`, as the `find` command that does the same.

use crate::model::run::{Run, Word};
use crate::text::marked::{Marked, MarkedStr};

pub fn as_find(run: &Run) -> Vec<Word> {
    let is_exec = |word: &Word| matches!(word.text.view(), "-x" | "-X" | "--exec" | "--exec-batch");
    let exec = run.words.iter().position(is_exec).unwrap_or(run.words.len());
    let mut operands =
        run.operands.iter().filter(|&&at| at < exec).map(|&at| run.words[at].text.view());
    let pattern = operands.next().unwrap_or_default();
    let mut words: Vec<String> = ["find"].into_iter().chain(operands).map(str::to_owned).collect();
    let mut add = |more: &[&str]| words.extend(more.iter().map(|&word| word.to_owned()));
    add(&["-mindepth", "1"]);
    let own = || run.options.iter().filter(|option| option.word < exec);
    if !own().any(|option| option.is_named("--hidden") || option.is_named("--unrestricted")) {
        add(&["-name", ".*", "-prune", "-o"]);
    }
    let extensions = own()
        .filter(|option| option.is_named("--extension"))
        .filter_map(|option| option.value.as_deref().map(MarkedStr::view));
    let by_extension: Vec<_> = extensions.map(|extension| format!("*.{extension}")).collect();
    for (at, name) in by_extension.iter().enumerate() {
        add(&[if at == 0 { "(" } else { "-o" }, "-name", name]);
    }
    add(if by_extension.is_empty() { &[] } else { &[")"] });
    for option in own() {
        match option.value.as_deref().map(MarkedStr::view) {
            Some(kind) if option.is_named("--type") && kind.starts_with('e') => add(&["-empty"]),
            Some(kind) if option.is_named("--type") => {
                add(&["-type", kind.get(..1).unwrap_or("f")])
            }
            Some(depth) if option.is_named("--max-depth") => add(&["-maxdepth", depth]),
            Some(name) if option.is_named("--exclude") => add(&["!", "-name", name]),
            Some(age) if option.is_named("--changed-within") => add(&["-mtime", age]),
            _ => {}
        }
    }
    add(&["-name", &if run.has_flag("--glob") { pattern.to_owned() } else { as_glob(pattern) }]);
    if let Some(command) = run.words.get(exec + 1..) {
        add(&["-exec"]);
        command.iter().for_each(|word| add(&[word.text.view()]));
        add(if command.iter().any(|word| word.text.contains('{')) { &[] } else { &["{}"] });
    }
    words.into_iter().map(|word| Marked::from_view(word).into()).collect()
}

/// Only a plain regular expression has one; any other may match anything.
fn as_glob(regex: &str) -> String {
    let inside = regex.trim_start_matches('^').trim_end_matches('$');
    let glob = inside.replace("\\.", "\0").replace(".*", "*").replace('.', "?").replace('\0', ".");
    if glob.contains(['\\', '(', '|', '+', '{']) {
        return MarkedStr::UNKNOWN.view().into();
    }
    let open = |is_anchored| if is_anchored { "" } else { "*" };
    [open(regex.starts_with('^')), &glob, open(regex.ends_with('$') || glob.is_empty())].concat()
}
