//! An agent's own words, from the end of its transcript. The client writes that in batches, so the
//! response that makes a call is often not there yet when the hook starts.

use super::protocol::NOTICES;
use crate::machine::{Facts, FileKind, appended};
use crate::model::call::{Heard, Said};
use crate::text::json::Object;
use serde_json::Value;
use std::time::{Duration, Instant};

const FIRST_LOOK: u64 = 64 << 10;
const FURTHEST_LOOK: u64 = 16 << 20;
const PATIENCE: Duration = Duration::from_millis(1500);
const PAUSE: Duration = Duration::from_millis(10);

pub fn read(payload: &Object, may_wait: bool, facts: &dyn Facts) -> Said {
    let Some(session) = payload.text("transcript_path") else { return Said::default() };
    let field = |key, id| format!("\"{key}\":\"{}\"", payload.text(id).unwrap_or_default());
    let (call, prompt) = (field("id", "tool_use_id"), field("promptId", "prompt_id"));
    let started = Instant::now();
    let mut length = FIRST_LOOK;
    loop {
        let file = own_file(&session, payload.text("agent_id"), facts);
        let end = file.and_then(|file| appended::end_of(&file, length));
        let has_call = end.as_ref().is_some_and(|(rows, _)| rows.contains(&call));
        if may_wait && !has_call && started.elapsed() < PATIENCE {
            std::thread::sleep(PAUSE);
            // A large call's own row may be longer than the look.
            if end.is_some_and(|(rows, is_all)| !is_all && !words_in(&rows).1) {
                length = FURTHEST_LOOK.min(length * 4);
            }
            continue;
        }
        // A session that is not saved has no transcript.
        let Some((rows, is_all)) = end else { return Said::default() };
        let (text, has_start) = words_in(&rows);
        if may_wait && !has_start && !is_all && length < FURTHEST_LOOK {
            length *= 4;
        } else if may_wait || has_call || rows.contains(&prompt) {
            let is_whole = (has_start || is_all) && (has_call || may_wait);
            return Said::new(text, if is_whole { Heard::Whole } else { Heard::Part });
        } else {
            // These may be the words of the turn before.
            return Said::default();
        }
    }
}

fn own_file(session: &str, agent: Option<String>, facts: &dyn Facts) -> Option<String> {
    let is_file = |file: &String| facts.kind(&facts.real_path(file)) == Some(FileKind::File);
    let Some(agent) = agent else { return Some(session.to_owned()).filter(is_file) };
    let folder = format!("{}/subagents", session.strip_suffix(".jsonl")?);
    let runs = facts.list(&format!("{folder}/workflows"));
    let places = runs.iter().map(|(run, _)| format!("/workflows/{run}")).chain([String::new()]);
    places.map(|place| format!("{folder}{place}/agent-{agent}.jsonl")).find(is_file)
}

/// What the agent says after the last prompt, and whether that prompt is among the rows.
fn words_in(rows: &str) -> (String, bool) {
    let (mut words, mut has_start) = (Vec::new(), false);
    // A quote inside a text is escaped, so these find a row's own fields, and spare parsing most rows.
    let matters = |row: &&str| {
        [r#""type":"assistant""#, r#""type":"user""#, r#""type":"queued_command""#]
            .iter()
            .any(|field| row.contains(field))
            && !row.contains(r#""type":"tool_result""#)
    };
    for row in rows.lines().rev().filter(matters) {
        let Ok(row) = serde_json::from_str::<Value>(row) else { continue };
        let text = text_of(&row["message"]["content"]);
        if row["type"] == "assistant" {
            words.push(text);
        } else if is_prompt(&row, &text) {
            has_start = true;
            break;
        }
    }
    words.reverse();
    (words.join("\n"), has_start)
}

/// The client also writes as the user: notices, a skill's text, a summary. What a person types
/// while the agent works is an attachment.
fn is_prompt(row: &Value, text: &str) -> bool {
    let is_the_clients = row["isMeta"] == true
        || row["isCompactSummary"] == true
        || NOTICES.iter().any(|start| text.starts_with(start));
    row["type"] == "user" && !is_the_clients || row["attachment"]["commandMode"] == "prompt"
}

fn text_of(content: &Value) -> String {
    let blocks = content.as_array().into_iter().flatten();
    let texts = blocks.filter_map(|block| block["text"].as_str()).chain(content.as_str());
    Vec::from_iter(texts).join("\n")
}
