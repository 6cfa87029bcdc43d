//! `hx-hook test` on the event after a call: shows what would be masked.

use super::{screen, style};
use crate::engine::Masking;
use crate::model::decision::Verdict;
use crate::model::output::Reading;
use crate::secrets::detector::PLACEHOLDER_START;
use crate::text::{json_line, one_line};
use anstream::println;
use serde_json::json;

const MOST_LINES: usize = 50;
/// How much of a line is shown on each side of its first placeholder.
const CONTEXT: usize = 160;

#[derive(serde::Serialize)]
struct Shown<'a> {
    verdict: Verdict,
    report: &'a str,
    rule: Option<&'a str>,
    masked: &'a [String],
    lines: &'a [String],
}

pub fn show(masking: Option<&Masking>, as_json: bool) -> Verdict {
    let verdict = masking.map_or(Verdict::Allow, |masking| masking.verdict);
    let report = masking.map(|masking| masking.report.as_str());
    let output = masking.and_then(|masking| masking.output.as_ref());
    let text = output.map(|output| Reading::of(output).text).unwrap_or_default();
    let mut lines = Vec::new();
    for line in text.lines().filter_map(excerpt) {
        if lines.len() < MOST_LINES && !lines.contains(&line) {
            lines.push(line);
        }
    }
    if as_json {
        let (rule, masked) = masking.map_or((None, &[][..]), |it| (Some(it.rule), &it.names));
        let fields =
            Shown { verdict, report: report.unwrap_or_default(), rule, masked, lines: &lines };
        println!("{}", json_line(&json!(fields)));
    } else {
        screen::say_row(&style::verdict(verdict), report.unwrap_or("nothing would be masked"));
        lines.iter().for_each(|line| screen::say(&format!("        {}", one_line(line))));
    }
    verdict
}

fn excerpt(line: &str) -> Option<String> {
    let at = line.find(PLACEHOLDER_START)?;
    let start = line.floor_char_boundary(at.saturating_sub(CONTEXT));
    Some(line[start..line.floor_char_boundary(at + CONTEXT)].to_owned())
}
