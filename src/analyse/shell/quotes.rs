//! Finding one's way through shell text that has quotes in it.

/// Given the text after a `{`, finds the `}` that closes it.
pub fn closing_brace(body: &str) -> Option<usize> {
    let (mut depth, mut quote) = (0, None);
    let mut bytes = body.bytes().enumerate();
    while let Some((at, byte)) = bytes.next() {
        match (quote, byte) {
            (Some(ending), _) if ending == byte => quote = None,
            (None | Some(b'"'), b'\\') => drop(bytes.next()),
            (Some(_), _) => {}
            (_, b'\'' | b'"') if body[at + 1..].contains(char::from(byte)) => quote = Some(byte),
            (_, b'{') => depth += 1,
            (_, b'}') if depth == 0 => return Some(at),
            (_, b'}') => depth -= 1,
            _ => {}
        }
    }
    None
}
