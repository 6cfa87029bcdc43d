//! How a host shows a call's output to the hook, and takes another in its place.

use super::{Event, Host, common};
use crate::data::format::condition::HostName;
use crate::machine::Facts;
use crate::model::call::{Action, Call};
use crate::model::output::{self, Output};
use crate::text::json::{Json, Object};

/// Endings for [`Replacement::as_refusal`].
pub(super) const FAILED: &str = " and failed.";
pub(super) const SUCCEEDED: &str = " and reported no error.";

pub trait Outputs: Sync {
    /// What the event is about to show the model, if anything.
    fn output(&self, payload: &Object) -> Option<Output>;
    /// The call that it comes from, as far as that can be decoded.
    fn past_call(&self, payload: &Object, facts: &dyn Facts) -> Box<Call>;
    /// What goes to stdout, with status 0.
    fn replace(&self, payload: &Object, replacement: &Replacement) -> String;
}

pub struct Replacement<'a> {
    /// In the shape that it came in. `None` withholds it.
    pub output: Option<&'a Json>,
    /// Tells the model what a placeholder means, or why there is no output.
    pub note: &'a str,
    /// As [`super::Reply::report`].
    pub report: &'a str,
}

impl Replacement<'_> {
    /// The lines beside the output, for the model.
    pub(super) fn notes(&self) -> String {
        [self.note, self.report].join(" ").trim_end().to_owned()
    }

    /// For a host that takes another result only as the reason of a refusal, of at most `longest`
    /// bytes. `ending` finishes the sentence "it ran".
    pub(super) fn as_refusal(&self, decision: &str, ending: &str, longest: usize) -> String {
        let mut reason = format!("The call was not blocked: it ran{ending} {}", self.notes());
        if let Some(output) = self.output {
            reason += " Its output:\n";
            reason += &shortened(as_text(output), longest.saturating_sub(reason.len()));
        }
        let (message, reason) = (message_field(self.report), quoted(&reason));
        format!(r#"{{{message}"decision":"{decision}","reason":{reason}}}"#)
    }
}

/// As a JSON string. These replies are put together as text, since an output may be large.
pub(super) fn quoted(text: &str) -> String {
    Json::from_value(text).raw().to_owned()
}

/// The field that shows a line to the user, with its comma.
pub(super) fn message_field(text: &str) -> String {
    if text.is_empty() { String::new() } else { format!(r#""systemMessage":{},"#, quoted(text)) }
}

/// Whether the start of a payload that is too large to read may be that of an event after a call.
pub fn may_hold_output(start: &[u8]) -> bool {
    let holds = |key: &&str| start.windows(key.len()).any(|bytes| bytes == key.as_bytes());
    ["\"tool_response\"", "\"tool_output\"", "\"PostToolUse\""].iter().any(holds)
}

/// For a host whose event after a call repeats the fields of the one before it.
pub(super) fn as_before(
    host: HostName,
    event: &str,
    payload: &Object,
    facts: &dyn Facts,
) -> Box<Call> {
    let mut before = payload.clone();
    before.set("hook_event_name", event);
    match Host::named(host).decode(&before, facts) {
        Ok(Event::Call(call, _)) => call,
        _ => {
            let mut call = common::by_caller(host, payload, Action::Other, facts);
            call.tool = payload.text("tool_name").unwrap_or_default();
            call
        }
    }
}

/// The text of a string, a list of parts or an MCP result.
fn as_text(result: &Json) -> String {
    let fields = result.object().unwrap_or_default();
    let content = fields.get("content").unwrap_or(result);
    let parts: Vec<&serde_json::value::RawValue> =
        serde_json::from_str(content.raw()).unwrap_or_default();
    let mut parts: Vec<_> = parts.iter().map(|part| Json::new(part.get().to_owned())).collect();
    if parts.is_empty() {
        parts.push(result.clone());
    } else {
        parts.extend(fields.get("structuredContent").cloned());
    }
    let mut text = String::new();
    for part in parts {
        let fields = part.object().unwrap_or_default();
        let is_plain = fields.fields().all(|(key, _)| ["type", "text"].contains(&key));
        if output::has_binary_data(&part) {
            text += "(An image or other binary data is left out here.)";
        } else {
            output::push_decoded(
                fields.get("text").filter(|_| is_plain).unwrap_or(&part).raw(),
                &mut text,
            );
        }
        text.push('\n');
    }
    text.pop();
    text
}

/// Keeps both ends, since a failure shows at the last.
fn shortened(text: String, room: usize) -> String {
    if text.len() <= room {
        return text;
    }
    let (start, _) = text.split_at(text.floor_char_boundary(room / 2));
    let (_, end) = text.split_at(text.floor_char_boundary(text.len() - room / 2));
    let gap = text.len() - start.len() - end.len();
    format!("{start}\n[hx-hook: {gap} bytes are left out; print a smaller part]\n{end}")
}
