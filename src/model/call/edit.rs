//! The text that a file would have after an edit tool's call.

use super::{Call, Change, FileChange};
use crate::model::fault::FILE_LIMIT;
use serde::Deserialize;

pub const OLD_TEXT_KEYS: [&str; 3] = ["old_string", "oldString", "old_str"];

#[derive(Deserialize)]
struct Replacement {
    old_string: String,
    new_string: String,
}

/// New text whose place is not known, as a patch's, goes at the end.
pub fn applied(call: &Call, change: &FileChange, before: String) -> String {
    let Some(text) = &change.text else { return before };
    let replacements = match text.decode::<String>() {
        Ok(whole) if change.how == Change::Replace => return whole,
        Ok(new_string) => {
            let old = OLD_TEXT_KEYS.into_iter().find_map(|key| call.input.text(key));
            vec![Replacement { old_string: old.unwrap_or_default(), new_string }]
        }
        Err(_) => text.decode().unwrap_or_default(),
    };
    replacements.into_iter().fold(before.replace("\r\n", "\n"), |text, one| {
        let Replacement { old_string: old, new_string: new } = one;
        // A hostile input could otherwise multiply its size by the file's.
        let fits = text.matches(&old).count().saturating_mul(new.len()) <= FILE_LIMIT;
        if !old.is_empty() && text.contains(&old) && fits {
            text.replace(&old, &new)
        } else {
            [text, new].join("\n")
        }
    })
}

/// `lines` are in the order of the text, as a patch removes them.
pub fn without_lines(text: String, lines: &str) -> String {
    if lines.is_empty() {
        return text;
    }
    let mut lines = lines.lines().peekable();
    let stays = |line: &&str| lines.next_if(|gone| gone.trim() == line.trim()).is_none();
    text.split_inclusive('\n').filter(stays).collect()
}
