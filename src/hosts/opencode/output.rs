//! The plugin hands over a result or an error, and withholds it itself on a deny.

use super::protocol::Version;
use super::{OpenCode, event};
use crate::hosts::outputs::{Outputs, Replacement, quoted};
use crate::machine::Facts;
use crate::model::call::Call;
use crate::model::output::Output;
use crate::text::json::{Json, Object};

impl Outputs for OpenCode {
    fn output(&self, payload: &Object) -> Option<Output> {
        let json = match Version::of(payload) {
            Version::One => {
                payload.require_object("input").ok()?.get("args").and(payload.get("output"))?
            }
            Version::Two => {
                ["history", "result", "error"].iter().find_map(|key| payload.get(key))?
            }
        };
        Some(Output { json: json.clone(), is_replaceable: true })
    }

    fn past_call(&self, payload: &Object, facts: &dyn Facts) -> Box<Call> {
        event::past_call(payload, facts)
    }

    fn replace(&self, _: &Object, replacement: &Replacement) -> String {
        let report = quoted(&replacement.notes());
        match replacement.output.map(Json::raw) {
            Some(output) => {
                format!(r#"{{"verdict":"rewrite","report":{report},"output":{output}}}"#)
            }
            None => format!(r#"{{"verdict":"deny","report":{report}}}"#),
        }
    }
}
