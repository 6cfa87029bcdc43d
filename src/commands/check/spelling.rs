//! Patterns in a form that the thing which they are held against never has.

use crate::analyse::host_of;
use crate::data::format::condition::Condition;
use crate::text::{leading_assignment, marked::Marked};
use serde_json::{Value, json};

/// The first such pattern, and what was probably meant.
pub fn mistake(condition: &Condition) -> Option<(&'static str, Value)> {
    condition.patterns()?.iter().find_map(|pattern| {
        let (sign, bare) = pattern.0.split_at(usize::from(pattern.starts_with('!')));
        let right = corrected(condition, bare).filter(|_| !bare.starts_with("list:"))?;
        Some((bare, json!([sign, &right].concat())))
    })
}

fn corrected(condition: &Condition, pattern: &str) -> Option<String> {
    match condition {
        Condition::Mcp(_) if !pattern.contains('/') => {
            let name = pattern.strip_prefix("mcp__");
            let name = name.or(Some(pattern).filter(|it| !it.contains(['*', '?', '['])))?;
            let (server, tool) = name.split_once("__").unwrap_or((name, "*"));
            Some([server, "/", tool].concat())
        }
        // One colon stands before a port, and an IPv6 address has more.
        Condition::Hosts(_) if pattern.contains('/') || pattern.matches(':').count() == 1 => {
            let may_be_ipv6 = !pattern.contains(['/', '.']) && pattern.contains('*');
            (!may_be_ipv6).then(|| host_of(&Marked::from(pattern)).plain().into())
        }
        Condition::Flags(_) if pattern.starts_with(char::is_alphanumeric) => {
            let is_letter = pattern.len() == 1 || pattern.find('=') == Some(1);
            Some([if is_letter { "-" } else { "--" }, pattern].concat())
        }
        Condition::Branch(_) => pattern.strip_prefix("refs/heads/").map(str::to_owned),
        // The text of a command starts after its assignments.
        Condition::Typed(_) => leading_assignment(pattern).map(str::to_owned),
        _ => None,
    }
}
