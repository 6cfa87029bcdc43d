//! Text of any size, for outputs, files and scripts.

const REAL: &str = concat!(
    include_str!("../../src/engine/answer.rs"),
    include_str!("../../docs/policy.md"),
    include_str!("../../adapters/opencode/v2.js"),
    include_str!("../../Cargo.lock"),
);

/// A cut from source, prose and a lock file.
pub fn real(start: usize, bytes: usize) -> String {
    let text = REAL.repeat((start + bytes).div_ceil(REAL.len()));
    text[text.floor_char_boundary(start)..text.floor_char_boundary(start + bytes)].to_owned()
}

pub fn lines_of(bytes: usize, line: impl Fn(usize) -> String) -> String {
    let mut text = String::new();
    let mut number = 0;
    while text.len() < bytes {
        text += &line(number);
        text.push('\n');
        number += 1;
    }
    text
}

pub fn prose_line(number: usize) -> String {
    format!("{number}. The \"parser\" keeps each token's span, so errors point at the right place.")
}

pub fn script_line(number: usize) -> String {
    match number % 4 {
        0 => format!(
            "mkdir -p build/step{number} && echo \"step {number}\" > build/step{number}/name"
        ),
        1 => format!("grep -n 'item{number}' README.md | sort | head -n 5"),
        2 => format!("if [ -f build/out{number} ]; then wc -l build/out{number}; fi"),
        _ => format!("printf '%s\\n' \"$(date +%s) {number}\" >> build/times"),
    }
}
