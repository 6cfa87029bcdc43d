//! What `git clean` would remove. Only git knows how its patterns and its ignore files combine.

use crate::machine::Facts;
use crate::model::run::Run;
use crate::text::escapes::{Numbers, unescape};
use crate::text::marked::Marked;
use crate::text::path;

/// A command line has room for no more folders to leave out.
const MOST_LEFT_OUT: usize = 1_000;

/// The paths that a dry run of the command names. It may skip the folders in `left_out`, which are
/// relative to the repository's root. `None` if git gives no answer.
pub fn removed(
    facts: &dyn Facts,
    folder: &str,
    run: &Run,
    pathspecs: &[&str],
    left_out: &[&str],
) -> Option<Vec<String>> {
    let mut question = vec!["clean".to_owned(), "--dry-run".into()];
    for option in &run.options {
        let switch = ["-f", "-d", "-x", "-X"].into_iter().find(|name| option.is_named(name));
        question.extend(switch.map(str::to_owned));
    }
    for pattern in run.values("--exclude").filter(|pattern| pattern.is_known()) {
        question.push(["--exclude=", &pattern.plain()].concat());
    }
    // Any pathspec has the effect of `-d`.
    if run.has_flag("-d") || run.arguments().next().is_some() {
        question.push("--".into());
        pathspecs.iter().for_each(|&pathspec| question.push(pathspec.into()));
        for name in left_out.iter().take(MOST_LEFT_OUT) {
            question.push([":(top,exclude,literal)", name].concat());
        }
    }
    let report = facts.git(folder, &Vec::from_iter(question.iter().map(String::as_str)))?;
    let path_in = |line: &str| {
        let name = line.strip_prefix("Would remove ")?;
        let unquoted = name.strip_prefix('"').and_then(|name| name.strip_suffix('"'));
        let name = unescape(&Marked::from(unquoted.unwrap_or(name)), Numbers::Bytes);
        Some(path::normalise(&path::join(folder, &name.plain())))
    };
    Some(report.lines().filter_map(path_in).collect())
}
