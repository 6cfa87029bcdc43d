//! Base64 that may start or end anywhere, which no ordinary codec accepts.

const ALPHABET: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

/// The letters that depend on `value` alone, when it follows `offset` bytes (0 to 2) of a group.
pub fn core(value: &str, offset: usize) -> String {
    let mut letters = String::with_capacity(value.len() * 4 / 3 + 2);
    let (mut bits, mut count) = (0_u32, offset * 2);
    for byte in value.bytes() {
        (bits, count) = (bits << 8 | u32::from(byte), count + 8);
        while count >= 6 {
            count -= 6;
            letters.push(char::from(ALPHABET[(bits >> count) as usize % 64]));
        }
    }
    letters.split_off(usize::from(offset > 0))
}

/// What the start of `letters` encodes, if that is plain ASCII text.
pub fn decoded(letters: &str) -> Option<String> {
    let mut text = String::new();
    let (mut bits, mut count) = (0_u32, 0);
    for letter in letters.bytes() {
        let six = match letter {
            b'A'..=b'Z' => letter - b'A',
            b'a'..=b'z' => letter - b'a' + 26,
            b'0'..=b'9' => letter - b'0' + 52,
            b'+' | b'-' => 62,
            b'/' | b'_' => 63,
            _ => break,
        };
        (bits, count) = (bits << 6 | u32::from(six), count + 6);
        if count >= 8 {
            count -= 8;
            let byte = (bits >> count) as u8;
            if !byte.is_ascii_graphic() && !byte.is_ascii_whitespace() {
                return None;
            }
            text.push(char::from(byte));
        }
    }
    Some(text)
}
