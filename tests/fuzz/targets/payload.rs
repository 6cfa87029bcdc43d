//! Any bytes, as every host's payload.
#![no_main]

use hx_hook::data::format::condition::HostName;
use hx_hook_fuzz::{Machine, answer};
use std::sync::LazyLock;

const POLICY: &[u8] = br#"include = ["preset:specialist-team"]"#;
static MACHINE: LazyLock<Machine> =
    LazyLock::new(|| Machine::default().with(".agents/policy.toml", POLICY));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    HostName::ALL.into_iter().for_each(|host| answer(host, &text, &MACHINE));
});
