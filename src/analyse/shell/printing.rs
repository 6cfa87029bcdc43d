//! What `echo` and `printf` print.

use crate::text::marks;

pub fn echo(words: &[&str]) -> String {
    let is_option = |word: &&&str| {
        word.strip_prefix('-').is_some_and(|letters| {
            !letters.is_empty() && letters.bytes().all(|letter| b"neE".contains(&letter))
        })
    };
    let (options, words) = words.split_at(words.iter().take_while(is_option).count());
    let has = |letter| options.iter().any(|option| option.contains(letter));
    let line = if has('e') { unescape(&words.join(" ")) } else { words.join(" ") };
    if has('n') { line } else { line + "\n" }
}

pub fn printf(words: &[&str]) -> String {
    let [format, arguments @ ..] = words else { return String::new() };
    let (format, mut arguments) = (unescape(format), arguments);
    let mut printed = String::new();
    // The format is used again while arguments remain.
    loop {
        let remaining = arguments.len();
        let mut rest = format.as_str();
        while let Some((text, directive)) = rest.split_once('%') {
            printed.push_str(text);
            let end = directive.find(|c: char| c.is_ascii_alphabetic() || c == '%');
            let (directive, after) = directive.split_at(end.map_or(directive.len(), |end| end + 1));
            rest = after;
            if directive == "%" {
                printed.push('%');
                continue;
            }
            let argument = arguments.split_off_first().copied().unwrap_or_default();
            match directive {
                "s" | "d" | "i" => printed.push_str(argument),
                "b" => printed.push_str(&unescape(argument)),
                _ => printed.push_str(&marks::blur(argument)),
            }
        }
        printed.push_str(rest);
        if arguments.is_empty() || arguments.len() == remaining {
            return printed;
        }
        if printed.len() > crate::model::fault::COMMAND_LIMIT {
            return marks::blur(&words.concat());
        }
    }
}

/// Decodes backslash escapes, as in `$'…'`.
pub fn unescape(text: &str) -> String {
    let mut decoded = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((plain, escape)) = rest.split_once('\\') {
        decoded.push_str(plain);
        let (c, after) = escaped(escape).unwrap_or(('\\', escape));
        decoded.push(c);
        rest = after;
    }
    decoded + rest
}

fn escaped(text: &str) -> Option<(char, &str)> {
    let number = |digits: &'_ str, radix: u32, most: usize| {
        let length = digits.chars().take(most).take_while(|digit| digit.is_digit(radix)).count();
        let code = char::from_u32(u32::from_str_radix(&digits[..length], radix).ok()?)?;
        Some((code, &text[text.len() - digits.len() + length..]))
    };
    let first = text.chars().next()?;
    let rest = &text[first.len_utf8()..];
    let simple = match first {
        'x' => return number(rest, 16, 2),
        'u' => return number(rest, 16, 4),
        'U' => return number(rest, 16, 8),
        '0'..='7' => return number(text, 8, 3),
        'n' => '\n',
        't' => '\t',
        'r' => '\r',
        'a' => '\x07',
        'b' => '\x08',
        'e' | 'E' => '\x1b',
        'f' => '\x0c',
        'v' => '\x0b',
        '\\' | '\'' | '"' => first,
        _ => return None,
    };
    Some((simple, rest))
}
