//! The `*** Begin Patch` format, in which OpenAI's models edit several files at once.

use super::call::{Change, FileChange};
use crate::text::json::Json;

/// A move deletes one file and replaces another. Text that is not a patch changes nothing.
pub fn changes(patch: &str) -> Vec<FileChange> {
    let mut sections: Vec<Section> = Vec::new();
    let mut is_in_update = false;
    for line in patch.lines() {
        // Hosts accept an indented header, except where it could be a line of context.
        let unindented = if is_in_update { line } else { line.trim_start() };
        let header = unindented.strip_prefix("*** ").and_then(|header| header.split_once(':'));
        let (how, path) = match header {
            Some(("Add File", path)) => (Change::Replace, path),
            Some(("Update File", path)) => (Change::Edit, path),
            Some(("Delete File", path)) => (Change::Delete, path),
            Some(("Move to", path)) => {
                if let Some(source) = sections.last_mut() {
                    source.how = Change::Delete;
                }
                sections.push(Section::new(path, Change::Replace));
                continue;
            }
            _ => {
                match (sections.last_mut(), line.split_at_checked(1)) {
                    (Some(section), Some(("+", rest))) => section.added.extend([rest, "\n"]),
                    (Some(section), Some(("-", rest))) => section.removed.extend([rest, "\n"]),
                    _ => {}
                }
                continue;
            }
        };
        is_in_update = how == Change::Edit;
        sections.push(Section::new(path, how));
    }
    sections.into_iter().map(Section::into_change).collect()
}

struct Section<'a> {
    path: &'a str,
    how: Change,
    added: String,
    removed: String,
}

impl<'a> Section<'a> {
    fn new(path: &'a str, how: Change) -> Self {
        Self { path: path.trim(), how, added: String::new(), removed: String::new() }
    }

    fn into_change(self) -> FileChange {
        let text = (self.how != Change::Delete).then(|| Json::from_value(self.added));
        FileChange { path: self.path.to_owned(), how: self.how, text, removed: self.removed }
    }
}

#[cfg(test)]
mod tests {
    fn summary(patch: &str) -> Vec<String> {
        let summarise = |change: crate::model::call::FileChange| {
            format!("{:?} {} {:?}", change.how, change.path, change.text)
        };
        super::changes(patch).into_iter().map(summarise).collect()
    }

    #[test]
    fn every_file_is_found_with_its_added_text() {
        let patch = "*** Begin Patch\n*** Add File: new file\n+one\n+*** Delete File: text\n  \
                     *** Delete File: old\n*** Update File: a\n@@\n *** Delete File: context\n\
                     -x\n+y\n\
                     *** Update File: b\n*** Move to: c\n@@\n+z\n*** End Patch";
        let expected = [
            r#"Replace new file Some("one\n*** Delete File: text\n")"#,
            "Delete old None",
            r#"Edit a Some("y\n")"#,
            "Delete b None",
            r#"Replace c Some("z\n")"#,
        ];
        assert_eq!(summary(patch), expected);
        assert_eq!(summary(&patch.replace('\n', "\r\n")), expected);
    }
}
