//! Other people's text: as they save it, and made safe to show or to put into a command.

pub mod clues;
pub mod dotenv;
pub mod escapes;
pub mod file_name;
pub mod json;
pub mod loopback;
pub mod marked;
pub mod order;
pub mod packed;
pub mod path;
pub mod wildcard;
pub mod yaml;

const ALPHABET: &[u8; 32] = b"abcdefghjkmnpqrstuvwxyz123456789";
const DIGEST_LENGTH: usize = 32;
pub const BYTE_ORDER_MARK: char = '\u{feff}';

/// `String::from_utf8_lossy`, which is ten times as slow on valid text.
pub fn lossy(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|torn| String::from_utf8_lossy(torn.as_bytes()).into())
}

pub fn without_bom(text: &str) -> &str {
    text.trim_start_matches(BYTE_ORDER_MARK)
}

/// The words of a text's `#!` line, if it starts with one.
pub fn shebang_words(text: &str) -> impl Iterator<Item = &str> {
    let line = without_bom(text).strip_prefix("#!").and_then(|rest| rest.lines().next());
    line.unwrap_or_default().split_whitespace()
}

/// What a line that is added to `text` should end with.
pub fn line_end(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}

/// No control character survives, so it cannot move a cursor, reorder a line or forge another.
pub fn one_line(text: &str) -> String {
    if text.as_bytes().iter().all(|byte| matches!(byte, b' '..=b'~')) {
        return text.to_owned();
    }
    let mut line = String::with_capacity(text.len());
    for c in text.chars() {
        if steers_a_terminal(c) {
            line.extend(c.escape_default());
        } else {
            line.push(c);
        }
    }
    line
}

/// At most `limit` bytes of it, and an ellipsis if there were more.
pub fn cut(text: &str, limit: usize) -> String {
    [&text[..text.floor_char_boundary(limit)], if text.len() > limit { "…" } else { "" }].concat()
}

/// JSON that is as safe to show as [`one_line`].
pub fn json_line(value: &serde_json::Value) -> String {
    safe_json(value.to_string())
}

/// The same for JSON that is already written on one line.
pub fn safe_json(json: String) -> String {
    if json.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        return json;
    }
    let mut line = String::with_capacity(json.len());
    for c in json.chars() {
        if steers_a_terminal(c) {
            line += &format!("\\u{:04x}", u32::from(c));
        } else {
            line.push(c);
        }
    }
    line
}

fn steers_a_terminal(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

pub fn shell_word(text: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_=./:@+,".contains(&byte);
    if !text.is_empty() && text.bytes().all(is_plain) {
        return text.to_owned();
    }
    shlex::Quoter::new().allow_nul(true).quote(text).unwrap_or_default().into_owned()
}

/// A digest of several texts, in an alphabet that is easy to read out and type.
pub fn digest<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
    let mut digester = Digester::default();
    for part in parts {
        digester.add(&(part.len() as u64).to_le_bytes());
        digester.add(part.as_bytes());
    }
    digester.finish()
}

/// The same for bytes that come in parts.
#[derive(Default)]
pub struct Digester(blake2::Blake2b512);

impl Digester {
    pub fn add(&mut self, bytes: &[u8]) {
        blake2::Digest::update(&mut self.0, bytes);
    }

    pub fn finish(self) -> String {
        let letter = |&byte: &u8| char::from(ALPHABET[usize::from(byte) % ALPHABET.len()]);
        blake2::Digest::finalize(self.0).iter().take(DIGEST_LENGTH).map(letter).collect()
    }
}

/// It has only the characters of a variable's name.
pub fn is_word(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

pub fn is_variable_name(text: &str) -> bool {
    is_word(text) && text.starts_with(|c: char| !c.is_ascii_digit())
}

/// The `NAME=value` that a command starts with.
pub fn leading_assignment(command: &str) -> Option<&str> {
    let first = command.split(' ').next()?;
    is_variable_name(first.split_once('=')?.0).then_some(first)
}
