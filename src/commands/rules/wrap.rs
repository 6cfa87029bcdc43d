//! Text that is broken between words, to fit a small terminal.

use super::style;
use crate::text::one_line;
use anstream::println;

const WIDTH: usize = 80;

/// Prints the text to the right of a label. Its further lines keep its own indent.
pub fn print(label: &str, text: &str) {
    let text = one_line(text);
    let words = text.trim_start_matches([' ', '-']);
    let indent = label.len() + text.len() - words.len();
    let mut line = [&style::dim(label), &text[..text.len() - words.len()]].concat();
    let mut used = indent;
    for word in words.split(' ') {
        let width = word.chars().count();
        if used > indent && used + width > WIDTH {
            println!("{}", line.trim_end());
            (line, used) = (" ".repeat(indent), indent);
        }
        line.extend([word, " "]);
        used += width + 1;
    }
    println!("{}", line.trim_end());
}
