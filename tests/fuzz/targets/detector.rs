//! Any bytes, as a tool's output and as an env file.
#![no_main]

use hx_hook::secrets::detector::{Detector, masked};
use hx_hook_fuzz::{Machine, PROJECT};

const KNOWN: &str = "q7Z_kw/9Xv+2Jd4p";

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    let (env_file, output) = text.split_once('\0').unwrap_or(("", &text));
    let machine = Machine::default()
        .with("project/.env", format!("API_KEY={KNOWN}\n").as_bytes())
        .with("project/.env.local", env_file.as_bytes());
    let detector = Detector::new(&machine, PROJECT);
    let (before, after) = output.split_at(output.floor_char_boundary(output.len() / 2));
    for text in [output, &format!("{before}{KNOWN}{after}")] {
        let sightings = detector.find(text);
        assert!(sightings.iter().all(|one| !one.range.is_empty()));
        // This panics on ranges that overlap, are out of order, or split a character.
        let shown = masked(text, &sightings);
        assert!(!shown.contains(KNOWN), "the known value survived");
        assert_eq!(shown.matches('\n').count(), text.matches('\n').count(), "a line was lost");
    }
});
