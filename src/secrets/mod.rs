//! What a secret looks like, for rules, reports and the log alike. The words and issuers are in
//! `policies/secrets.toml`. It runs on every call, so it compiles no pattern.

mod arguments;
pub mod detector;
pub mod names;
mod phrases;
pub mod redact;
pub mod settings;
pub mod values;

/// In a rule's patterns, this stands for every name that [`names::is_secret`] accepts.
pub const NAME_PATTERN: &str = "built-in:secret-name";
/// In place of a regular expression, this finds what [`values::credentials`] does.
pub const CREDENTIAL_PATTERN: &str = "built-in:credential";
/// In place of a regular expression, this holds if each affected line is [`settings::is_plain`].
pub const PLAIN_PATTERN: &str = "built-in:only-plain-settings";
/// This much of a secret identifies it without giving it away.
pub const HARMLESS_PREFIX: usize = 8;
