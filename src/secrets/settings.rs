//! Lines of an env file that plainly hold no secret. Whatever is in doubt is not plain.

use super::{names, values};
use crate::text::is_variable_name;

/// Longer runs of digits, or of letters with digits, may be keys.
const LONGEST_NUMBER: usize = 6;
const LONGEST_WORD: usize = 15;
const LONGEST_VALUE: usize = 120;

/// A blank line, a comment, or `NAME=value` with an ordinary name and an ordinary value.
pub fn is_plain(line: &str) -> bool {
    let line = line.trim();
    if let Some(comment) = line.strip_prefix('#') {
        return is_ordinary(comment);
    }
    let Some((name, value)) = line.trim_start_matches("export ").split_once('=') else {
        return line.is_empty();
    };
    let (name, value) = (name.trim(), value.trim());
    let is_empty = matches!(value, "" | "''" | "\"\"");
    // The last line of a key in base64 looks like a name with no value.
    let is_name = is_variable_name(name) && name.split('_').all(is_ordinary_word);
    // A database's address is secret only for the password in it.
    let is_address = value.contains("://") && !value.contains('@');
    let may_be_secret = || names::is_suspect(name) && !is_address;
    is_name
        && (is_empty
            || !may_be_secret() && is_ordinary(value) && values::credentials(line).is_empty())
}

fn is_ordinary(text: &str) -> bool {
    text.len() <= LONGEST_VALUE
        && text.split(|c: char| !c.is_alphanumeric()).all(is_ordinary_word)
        && values::suspects(text).is_empty()
}

fn is_ordinary_word(word: &str) -> bool {
    let is_in_one_case =
        !word.contains(char::is_lowercase) || !word.chars().skip(1).any(char::is_uppercase);
    let is_plain_word = word.chars().all(char::is_alphabetic) && is_in_one_case;
    word.chars().count() <= if is_plain_word { LONGEST_WORD } else { LONGEST_NUMBER }
}
