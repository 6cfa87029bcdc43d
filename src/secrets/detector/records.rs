//! Finds the value of a record that holds a secret's name in one field and the secret in another.

use super::cuts::{Cuts, parts};
use super::pairs::REACH;
use super::runs::{ALPHANUMERIC, NAME, TOKEN, head};

const NAME_FIELDS: &str = "name Name key Key ParameterKey OutputKey";
const VALUE_FIELDS: &str = "value Value default Default ParameterValue OutputValue SecretString";
const QUOTES: &str = "\"'`";

/// The text from the value on, for the name that stands between `before` and `after`.
pub fn value_of<'t>(before: &'t str, after: &'t str) -> Option<&'t str> {
    let rest = after.after_one(QUOTES).unwrap_or(after).after_all(" ");
    if let Some(fields) = rest.after_one(":=").unwrap_or(rest).after_all(" ").after_one("{") {
        return among(fields);
    }
    let before = before.on_from(before.ceil_char_boundary(before.len().saturating_sub(2 * REACH)));
    // The name may be the end of a path.
    let field = before.up_to(TOKEN.start(before, before.len())).before_all("\"'` ");
    let field = field.strip_suffix([':', '='])?.before_all("\"' ");
    if !is_one_of(NAME_FIELDS, field.on_from(ALPHANUMERIC.start(field, field.len()))) {
        return None;
    }
    let earlier = before.last_part("{}");
    let is_in_braces = before.up_to(before.len() - earlier.len()).ends_with('{');
    among(after).or_else(|| among(earlier).filter(|_| is_in_braces))
}

/// Reads a record's fields up to its end, or up to the next name.
fn among(fields: &str) -> Option<&str> {
    let (near, mut at, mut depth) = (head(fields, 2 * REACH), 0, 0_u8);
    while let Some(&byte) = near.as_bytes().get(at) {
        let end = NAME.end(near, at);
        match byte {
            b'{' => depth = depth.saturating_add(1),
            b'}' => depth = depth.checked_sub(1)?,
            // The next item of a list in YAML, or the next tag.
            b'-' if end == at + 1 && near.up_to(at).before_all(" ").ends_with(['\n', '\t']) => {
                return None;
            }
            b'>' if !near.up_to(at).ends_with('=') => return None,
            _ if end > at && depth == 0 => {
                let (word, rest) = (&near[at..end], fields.on_from(end));
                let value = rest.after_one(QUOTES).unwrap_or(rest).after_all(" ").after_one(":=");
                match value {
                    Some(_) if is_one_of(NAME_FIELDS, word) => return None,
                    Some(value) if is_one_of(VALUE_FIELDS, word) => {
                        return Some(value.after_all("> "));
                    }
                    _ => {}
                }
            }
            _ => {}
        }
        at = end.max(at + 1);
    }
    None
}

fn is_one_of(words: &str, word: &str) -> bool {
    parts(words, " ").any(|own| own == word)
}
