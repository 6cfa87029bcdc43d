//! The results that tell whether Claude in Chrome is connected.

use crate::text::json::Object;
use serde_json::Value;

/// The start of the name of each of its tools.
const TOOL_PREFIX: &str = "mcp__claude-in-chrome__";
const NOT_CONNECTED: &str = "Browser extension is not connected";

/// The tools report a missing extension as an error or as their result. Only the start of the
/// text counts, since a page can hold any words.
pub fn tells_of_disconnect(payload: &Object) -> bool {
    if !payload.text("tool_name").is_some_and(|tool| tool.starts_with(TOOL_PREFIX)) {
        return false;
    }
    let outcome = payload.get("error").or(payload.get("tool_response"));
    let outcome: Value = outcome.and_then(|outcome| outcome.decode().ok()).unwrap_or_default();
    let text =
        ["", "/0/text", "/content/0/text"].iter().find_map(|at| outcome.pointer(at)?.as_str());
    text.is_some_and(|text| text.starts_with(NOT_CONNECTED))
}
