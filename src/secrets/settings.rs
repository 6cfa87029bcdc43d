//! Lines of an env file that plainly hold no secret, and files that hold a single one.
//! Whatever is in doubt is neither.

use super::{names, values};
use crate::data::built_in::SECRETS;
use crate::text::{dotenv, is_variable_name, loopback, path, without_bom};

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
    let Some((name, value)) = dotenv::assignment(line) else {
        return line.is_empty();
    };
    let is_empty = matches!(value, "" | "''" | "\"\"");
    // The last line of a key in base64 looks like a name with no value.
    let is_name = is_variable_name(name) && name.split('_').all(is_ordinary_word);
    // A database's address is secret only for the password in it.
    let is_address = value.contains("://") && !value.contains('@');
    let may_be_secret = || names::is_suspect(name) && !is_address;
    is_name
        && (is_empty
            || is_stock_login(value)
            || !may_be_secret() && is_ordinary(value) && values::credentials(line).is_empty())
}

/// Whether a file holds one bare token. If it cannot be read, its name has to say so.
pub fn is_one_token(file: &str, content: Option<&str>) -> bool {
    let name = path::name(file).to_ascii_lowercase();
    let Some(content) = content.map(without_bom) else {
        return name.ends_with("token") || name.ends_with(".key") || file.contains("/run/secrets/");
    };
    let token = content.trim().trim_start_matches("Bearer ");
    // Base64 ends in `=`, and so looks like a name with no value.
    let has_entry = dotenv::entries(token).any(|(_, value)| !matches!(value, "" | "="));
    let is_ssh_key = name.starts_with("id_") && !name.contains("token");
    !has_entry && !is_ssh_key && !token.contains(|c: char| c.is_whitespace() || ",@".contains(c))
}

/// Such as `postgres://postgres:postgres@localhost/shop`, which every developer has.
fn is_stock_login(value: &str) -> bool {
    let parts = || {
        let (login, address) = value.split_once("://")?.1.split_once('@')?;
        Some((login.split_once(':')?, address))
    };
    parts().is_some_and(|((user, password), address)| {
        let is_everyday = SECRETS.values.everyday.iter().any(|word| word == password);
        (is_everyday || password == user)
            && is_ordinary(user)
            && is_ordinary(address)
            && address.split([':', '/']).next().is_some_and(loopback::is_loopback)
    })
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
