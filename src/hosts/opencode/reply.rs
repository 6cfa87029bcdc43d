//! The answer that the plugin applies.

use super::dispatch::Child;
use super::protocol::Version;
use crate::hosts::{Reply, paseo};
use crate::model::call::Action;
use crate::model::decision::Verdict;
use crate::text::json::Object;
use serde::Serialize;

#[derive(Serialize)]
struct Output<'a> {
    verdict: Verdict,
    report: &'a str,
    /// The caller is to be ended, and its parent told this.
    #[serde(skip_serializing_if = "Option::is_none")]
    ends: Option<&'a str>,
    #[serde(flatten)]
    rewrite: Rewrite,
}

#[derive(Default, Serialize)]
struct Rewrite {
    /// The tool to call instead.
    #[serde(skip_serializing_if = "Option::is_none")]
    tool: Option<&'static str>,
    /// The tool's whole new input.
    #[serde(skip_serializing_if = "Option::is_none")]
    input: Option<Object>,
    /// A child's new model, for the routes whose input has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    model: Option<String>,
}

pub fn encode(payload: &Object, reply: &Reply) -> String {
    if reply.report.is_empty() {
        return String::new();
    }
    let rewrite =
        reply.rewrite.map(|(before, after)| rewrite(payload, before, after)).unwrap_or_default();
    let (verdict, ends) = (reply.plugin_verdict(), reply.ends_agent);
    serde_json::to_string(&Output { verdict, report: reply.report, ends, rewrite })
        .unwrap_or_default()
}

fn rewrite(payload: &Object, before: &Action, after: &Action) -> Rewrite {
    let tool = matches!(before, Action::Browser(_)).then_some("shell");
    let version = Version::of(payload);
    let mut input = version.tool_input(payload).ok().filter(|_| tool.is_none()).unwrap_or_default();
    let mut model = None;
    match after {
        Action::Shell(command) => input.set("command", command.as_str()),
        Action::Search(search) => {
            let left_out = search.globs.iter().filter_map(|glob| glob.strip_prefix('!'));
            input.set("include", format!("!{{{}}}", left_out.collect::<Vec<_>>().join(",")));
        }
        Action::Orchestrate(tool) => input = paseo::updated_input(&input, tool),
        Action::Start(starts) => {
            model = starts.first().and_then(|start| Child::of(payload).reference(start));
            if version == Version::Two {
                input.set("model", model.clone());
            }
        }
        _ => {}
    }
    Rewrite { tool, input: Some(input), model }
}
