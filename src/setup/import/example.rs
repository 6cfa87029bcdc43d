//! Makes up calls that a pattern should match.

use super::{Aim, Stop};
use serde_json::{Value, json};

impl Stop {
    /// The most natural one comes first. An exception may rule it out.
    pub fn examples(&self) -> Vec<Value> {
        let pattern = self.patterns.first().map_or("", String::as_str);
        let texts = match self.aim {
            Aim::Command => {
                let spaced = pattern.strip_prefix('*').map(|rest| ["* ", rest.trim()].concat());
                let short = spaced.as_deref().unwrap_or(pattern).trim_end_matches(['*', ' ']);
                [instance(short, 'x'), instance(pattern, 'y')]
            }
            _ => {
                let shallow = pattern.replace("**/", "");
                ['x', 'y'].map(|filler| instance(shallow.trim_end_matches('/'), filler))
            }
        };
        let call = |text: String| match self.aim {
            Aim::Command => json!(text),
            Aim::Reads | Aim::ReadsAndWrites | Aim::ReadsAndEdits => json!({ "read": text }),
            Aim::Writes => json!({ "write": text }),
            Aim::Hosts => json!({ "fetch": format!("https://{text}/") }),
            Aim::Mcp => json!({ "mcp": text }),
            Aim::Skill => json!({ "skill": text }),
            Aim::Starts => json!({ "start": text }),
            Aim::Tool => json!({ "tool": text }),
        };
        self.example.clone().into_iter().chain(texts).map(call).collect()
    }
}

/// The pattern with `filler` for each wildcard, and the first of each choice.
fn instance(pattern: &str, filler: char) -> String {
    let (mut text, mut signs, mut in_choice) = (String::new(), pattern.chars().peekable(), false);
    while let Some(sign) = signs.next() {
        match sign {
            '\\' => text.extend(signs.next()),
            '*' if signs.peek() == Some(&'*') => {}
            '*' | '?' => text.push(filler),
            '[' => {
                text.extend(
                    signs.next().map(|first| if "!^".contains(first) { '_' } else { first }),
                );
                signs.find(|&sign| sign == ']');
            }
            '{' => in_choice = true,
            ',' | '}' if in_choice => {
                in_choice = false;
                if sign == ',' {
                    signs.find(|&sign| sign == '}');
                }
            }
            _ => text.push(sign),
        }
    }
    text
}
