//! Any bytes, as a tool's output and as an env file.
#![no_main]

use hx_hook::data::format::condition::HostName;
use hx_hook::engine::Masking;
use hx_hook::hosts::situation_of;
use hx_hook::model::call::{Action, Call};
use hx_hook::model::output::Output;
use hx_hook::policy::Policy;
use hx_hook::text::json::Json;
use hx_hook_fuzz::{Machine, PROJECT};

const KNOWN: &str = "q7Z_kw/9Xv+2Jd4p";

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    let (env_file, output) = text.split_once('\0').unwrap_or(("", &text));
    let machine = Machine::default()
        .with("project/.env", format!("API_KEY={KNOWN}\n").as_bytes())
        .with("project/.env.local", env_file.as_bytes());
    let call =
        Call::new(HostName::ClaudeCode, "Bash".into(), PROJECT, Action::Shell("make".into()));
    let policy = Policy::load(&situation_of(&call), &machine);
    let (before, after) = output.split_at(output.floor_char_boundary(output.len() / 2));
    for text in [output, &format!("{before}{KNOWN}{after}")] {
        // The first word keeps it from passing for a picture, which is left alone.
        let text = format!("output: {text}");
        let output = Output { json: Json::from_value(&*text), is_replaceable: true };
        let masking = Masking::of(&output, &call, &policy, &machine);
        let json = masking.map_or(Some(output.json), |masking| masking.output);
        let shown: String = json.expect("it is scanned").decode().expect("it is still a string");
        assert!(!shown.contains(KNOWN), "the known value survived");
        assert_eq!(shown.matches('\n').count(), text.matches('\n').count(), "a line was lost");
    }
});
