//! File names are bytes, and ours are strings. A byte that is not UTF-8 becomes a private-use
//! character, which turns back into that byte on its way to the system.

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStringExt;

const FIRST_ESCAPE: u32 = 0xF_FE00;
/// Every escape starts with this byte, and next to no real name holds it.
const LEADING_BYTE: u8 = 0xF3;

fn escape(byte: u8) -> char {
    char::from_u32(FIRST_ESCAPE + u32::from(byte)).unwrap_or(char::REPLACEMENT_CHARACTER)
}

fn unescape(c: char) -> Option<u8> {
    u32::from(c).checked_sub(FIRST_ESCAPE)?.try_into().ok()
}

pub fn from_bytes(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        let valid = chunk.valid();
        if valid.as_bytes().contains(&LEADING_BYTE) {
            for c in valid.chars() {
                match unescape(c) {
                    Some(_) => text.extend(c.encode_utf8(&mut [0; 4]).bytes().map(escape)),
                    None => text.push(c),
                }
            }
        } else {
            text.push_str(valid);
        }
        text.extend(chunk.invalid().iter().copied().map(escape));
    }
    text
}

pub fn from_system(name: impl AsRef<OsStr>) -> String {
    from_bytes(name.as_ref().as_encoded_bytes())
}

pub fn for_system(text: &str) -> Cow<'_, OsStr> {
    if !text.as_bytes().contains(&LEADING_BYTE) {
        return OsStr::new(text).into();
    }
    let mut bytes = Vec::new();
    for c in text.chars() {
        match unescape(c) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend(c.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
    OsString::from_vec(bytes).into()
}
