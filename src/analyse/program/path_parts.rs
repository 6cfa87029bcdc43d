//! The placeholders of `fd` and `parallel` that stand for a part of each path, as `{/}` does for its name.

use crate::text::marked::{Marked, MarkedStr};

type Part = fn(&MarkedStr) -> &MarkedStr;

const PARTS: [(&str, Part); 4] = [
    ("{/}", MarkedStr::name),
    ("{//}", |path| path.parent().unwrap_or(MarkedStr::ascii("."))),
    ("{.}", without_extension),
    ("{/.}", |path| without_extension(path.name())),
];

fn without_extension(path: &MarkedStr) -> &MarkedStr {
    path.rsplit_once('.').filter(|(_, end)| !end.contains('/')).map_or(path, |(stem, _)| stem)
}

pub fn names_a_part(text: &MarkedStr) -> bool {
    PARTS.iter().any(|&(placeholder, _)| text.contains(placeholder))
}

/// The text with those parts of `path` filled in, each as it is `spelled`.
pub fn with_parts(text: &MarkedStr, path: &MarkedStr, spelled: fn(&MarkedStr) -> Marked) -> Marked {
    PARTS.iter().fold(text.to_owned(), |text, &(placeholder, part)| {
        let part = if path.is_literal() { spelled(part(path)) } else { path.blurred() };
        text.replace(placeholder, &part)
    })
}
