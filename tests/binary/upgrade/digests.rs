//! The stored names that are digests over the home's path, computed as release 0.1.0 did.
//!
//! This is a frozen copy. It must not follow the program, or the tests would prove nothing.

use super::home::{Files, RECORDED_HOME};
use blake2::{Blake2b512, Digest};

const ALPHABET: &[u8; 32] = b"abcdefghjkmnpqrstuvwxyz123456789";

/// Each recorded name, with the one that the release would have written in `home`.
pub fn moved_to(home: &str, files: &Files) -> Vec<(String, String)> {
    let recorded = digests(RECORDED_HOME, files);
    for digest in &recorded {
        let is_stored =
            files.iter().any(|(name, text)| name.ends_with(digest) || text.contains(digest));
        assert!(is_stored, "the release did not write {digest}; it needs recipes of its own here");
    }
    recorded.into_iter().zip(digests(home, files)).collect()
}

fn digests(home: &str, files: &Files) -> [String; 4] {
    let project = format!("{home}/project");
    let policy = |name| &files[&format!("project/.agents/{name}.toml")];
    let included_preset = "";
    let trust_pin = digest(&[
        &format!("{project}/.git"),
        policy("policy"),
        included_preset,
        policy("previews"),
    ]);

    let (host, session, agent) = ("claude-code", "work", "");
    let fingerprint = |call: &[&str]| digest(&[&[host, session, agent, &project], call].concat());
    let file = format!(r#""{project}/gen/api.js""#);
    let action = format!(r#"{{"change":[{{"path":{file},"how":"replace"}}]}}"#);
    [
        trust_pin,
        fingerprint(&["Bash", "shopctl eu deploy"]),
        fingerprint(&["Bash", "shopctl asia deploy"]),
        fingerprint(&["Write", &action, "content", r#""x""#, "file_path", &file]),
    ]
}

fn digest(parts: &[&str]) -> String {
    let mut hasher = Blake2b512::new();
    for part in parts {
        hasher.update((part.len() as u64).to_le_bytes());
        hasher.update(part);
    }
    let letter = |byte: &u8| char::from(ALPHABET[usize::from(byte % 32)]);
    hasher.finalize().iter().take(32).map(letter).collect()
}
