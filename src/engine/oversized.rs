//! A payload that is over the limit or damaged. If it holds a call's output, its shape is needed to
//! withhold that.

use crate::hosts::may_hold_output;
use crate::model::fault::PAYLOAD_LIMIT;
use std::io::Read;

const LONGEST_STRING: usize = 4 << 10;
/// A host names its event within so many bytes.
const HEADER: usize = 64 << 10;

/// The payload with each long string cut down to a dot.
pub fn abridged(mut chunk: Vec<u8>, rest: &mut dyn Read) -> Option<String> {
    if !may_hold_output(chunk.get(..HEADER)?) {
        return None;
    }
    let (mut kept, mut string_start, mut is_escaped) = (Vec::new(), None, false);
    while !chunk.is_empty() && kept.len() <= PAYLOAD_LIMIT {
        for &byte in &chunk {
            let is_quote = byte == b'"' && !is_escaped;
            is_escaped = byte == b'\\' && !is_escaped;
            match string_start {
                Some(start) if kept.len() - start > LONGEST_STRING => {
                    if !is_quote {
                        continue;
                    }
                    kept.truncate(start);
                    kept.push(b'.');
                }
                _ => {}
            }
            kept.push(byte);
            if is_quote {
                string_start = string_start.is_none().then_some(kept.len());
            }
        }
        chunk.resize(HEADER, 0);
        let length = rest.read(&mut chunk).ok()?;
        chunk.truncate(length);
    }
    String::from_utf8(kept).ok()
}

/// The payload without the bytes and the escapes that a JSON string may not have.
pub fn mended(payload: &[u8]) -> String {
    let mut is_escaped = false;
    let mend = |c: char| {
        let follows_backslash = is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        match c {
            '"' | '\\' => c,
            _ if follows_backslash => 'n',
            ..' ' => ' ',
            _ => c,
        }
    };
    String::from_utf8_lossy(payload).chars().map(mend).collect()
}
