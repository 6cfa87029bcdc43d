//! The placeholders of `fd` and `parallel` that stand for a part of each path, as `{/}` does for its name.

use crate::text::marked::{Marked, MarkedStr};

type Part = fn(&MarkedStr) -> &MarkedStr;

const PARTS: [(&str, Part); 4] = [
    ("{/}", MarkedStr::name),
    ("{//}", |path| path.parent().unwrap_or(MarkedStr::ascii("."))),
    ("{.}", without_extension),
    ("{/.}", |path| without_extension(path.name())),
];

const BESIDE: [(&str, &str); 4] =
    [("{//}/", "./"), ("cd {//}", "cd ."), ("cd \"{//}\"", "cd ."), ("cd '{//}'", "cd .")];

fn without_extension(path: &MarkedStr) -> &MarkedStr {
    path.rsplit_once('.').filter(|(_, end)| !end.contains('/')).map_or(path, |(stem, _)| stem)
}

pub fn names_a_part(text: &MarkedStr) -> bool {
    PARTS.iter().any(|&(placeholder, _)| text.contains(placeholder))
}

/// The text with those parts of `path` filled in, each as it is `spelled`.
pub fn with_parts(text: &MarkedStr, path: &MarkedStr, spelled: fn(&MarkedStr) -> Marked) -> Marked {
    let mut text = text.to_owned();
    if !path.is_literal() {
        // The command works beside each file, which is judged as `find -execdir` is.
        for (written, here) in BESIDE {
            text = text.replace(written, MarkedStr::ascii(here));
        }
        text = text.replace("{/}", path);
    }
    PARTS.iter().fold(text, |text, &(placeholder, part)| {
        let part = if path.is_literal() { spelled(part(path)) } else { path.blurred() };
        text.replace(placeholder, &part)
    })
}
