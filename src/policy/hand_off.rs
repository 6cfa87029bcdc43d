//! The labelled lines of a dispatch's prompt, however Markdown dresses them.

const SCOPE_LABEL: &str = "write_set";
/// What Markdown puts round a word, apart from the `*` that a glob has too.
const DECORATION: [char; 7] = ['`', '"', '\'', '[', ']', ' ', '\t'];

/// The rest of a line such as `- **label:** rest`.
fn labelled<'t>(line: &'t str, label: &str) -> Option<&'t str> {
    let (name, rest) = line.split_once(':')?;
    let is_it = name.trim_matches(|c: char| !c.is_alphanumeric()).eq_ignore_ascii_case(label);
    is_it.then(|| rest.strip_prefix("**").unwrap_or(rest).trim())
}

/// The word after `label` on the first line.
pub fn role<'t>(prompt: &'t str, label: &str) -> Option<&'t str> {
    let rest = labelled(prompt.trim_start().lines().next()?, label)?;
    Some(rest.split_whitespace().next()?.trim_matches(|c: char| !c.is_alphanumeric()))
}

/// The paths after `write_set:`, on its line or as a list below it. `None` without that label.
pub fn declared_paths(prompt: &str) -> Option<Vec<&str>> {
    let mut lines = prompt.lines().map(str::trim).filter(|line| !line.is_empty());
    let entries: Vec<_> = match lines.find_map(|line| labelled(line, SCOPE_LABEL))? {
        "" => lines.map_while(|line| line.strip_prefix("- ").or(line.strip_prefix("* "))).collect(),
        same_line => {
            let parts = same_line.split([',', ';']).flat_map(|part| part.split(" and "));
            let ends_a_remark =
                |part: &str| part.trim_end_matches('.').ends_with(')') && !part.contains('(');
            parts.filter(|part| !ends_a_remark(part)).collect()
        }
    };
    Some(entries.into_iter().filter_map(path).collect())
}

/// Without a remark or a full stop after it. A glob stands for its folder.
fn path(entry: &str) -> Option<&str> {
    let entry = entry.split(" (").next()?.trim_end();
    let entry = entry
        .strip_suffix('.')
        .filter(|rest| !rest.ends_with(['.', ' ']) && !rest.is_empty())
        .unwrap_or(entry);
    let entry = Some(entry.trim_matches(DECORATION)).filter(|entry| !entry.is_empty())?;
    let glob = entry.find(['*', '?', '{']);
    Some(&entry[..glob.map_or(entry.len(), |at| entry[..at].rfind('/').unwrap_or(0))])
}

#[test]
fn a_scope_is_read_however_it_is_written() {
    for prompt in [
        "write_set: src/api, docs/api.md",
        "write_set: src/api (code and tests) and docs/api.md",
        "write_set: `src/api`, and `docs/api.md`",
        "Do it.\r\n> **Write_set:** `src/api/**` (new), `docs/api.md`.\r\n",
        "write_set: [\"src/api\", \"docs/api.md\"]",
        "## write_set:\n\n* src/api/*.js\n* docs/api.md\n\nThen:\n- test",
    ] {
        assert_eq!(declared_paths(prompt), Some(vec!["src/api", "docs/api.md"]), "{prompt}");
    }
    assert_eq!(declared_paths("write_set: ."), Some(vec!["."]));
    assert_eq!(declared_paths("write_set:\nFix it."), Some(vec![]));
    assert_eq!(declared_paths("Mind the write_set: rule."), None);
}
