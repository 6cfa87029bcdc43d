//! What `echo` and `printf` print.

use crate::model::fault::COMMAND_LIMIT;
use crate::text::escapes::{Numbers, unescape};
use crate::text::marked::{Marked, MarkedStr};

pub fn echo(words: &[&MarkedStr]) -> Marked {
    let is_option = |word: &&&MarkedStr| {
        word.view().strip_prefix('-').is_some_and(|letters| {
            !letters.is_empty() && letters.bytes().all(|letter| b"neE".contains(&letter))
        })
    };
    let (options, words) = words.split_at(words.iter().take_while(is_option).count());
    let has = |letter: char| options.iter().any(|option| option.contains(letter));
    let line = Marked::joined(words, " ");
    let line = if has('e') && !has('E') { unescape_line(&line) } else { line };
    if has('n') { line } else { line + MarkedStr::ascii("\n") }
}

/// Unlike `printf`, `echo` leaves a backslash before a quote.
fn unescape_line(line: &MarkedStr) -> Marked {
    let keep = |piece: &MarkedStr| {
        piece.replace("\\\"", MarkedStr::ascii("\\\\\"")).replace("\\'", MarkedStr::ascii("\\\\'"))
    };
    unescape(&Marked::joined(line.split("\\\\").map(keep), "\\\\"), Numbers::Bytes)
}

pub fn printf(words: &[&MarkedStr]) -> Marked {
    let [format, arguments @ ..] = words else { return Marked::new() };
    let (format, mut arguments) = (unescape(format, Numbers::Bytes), arguments);
    let mut printed = Marked::new();
    // The format is used again while arguments remain.
    loop {
        let remaining = arguments.len();
        let mut rest = &*format;
        while let Some((text, directive)) = rest.split_once('%') {
            printed.push(text);
            let end = directive.view().find(|c: char| c.is_ascii_alphabetic() || c == '%');
            let (directive, after) = directive.split_at(end.map_or(directive.len(), |end| end + 1));
            rest = after;
            if directive == "%" {
                printed.push_char('%');
                continue;
            }
            let argument = arguments.split_off_first().copied().unwrap_or(MarkedStr::EMPTY);
            match directive.view() {
                "s" | "d" | "i" => printed.push(argument),
                "b" => printed.push(&unescape(argument, Numbers::Bytes)),
                _ => printed.push(&argument.blurred()),
            }
        }
        printed.push(rest);
        if arguments.is_empty() || arguments.len() == remaining {
            return printed;
        }
        if printed.len() > COMMAND_LIMIT {
            return Marked::from_iter(words).blurred();
        }
    }
}
