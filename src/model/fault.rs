//! Why a call could not be judged. Every fault is a deny.

use crate::text::json::FieldError;

pub const MIB: usize = 1 << 20;
pub const PAYLOAD_LIMIT: usize = 64 * MIB;
pub const COMMAND_LIMIT: usize = 4 * MIB;
/// For policy files and for scripts that a call runs.
pub const FILE_LIMIT: usize = 4 * MIB;
pub const NESTING_LIMIT: usize = 32;
pub const EFFECT_LIMIT: usize = 400_000;
pub const DEADLINE_SECONDS: u32 = 3;

pub const FAULT_RULE: &str = "guard.fault";
pub const FAULT_ADVICE: &str =
    "The call was not judged. Make it smaller or simpler, or tell the user.";

/// How the report on an output starts that could not be scanned. The cause follows.
pub const WITHHELD: &str =
    "hx-hook: the output is withheld, since it could not be checked for secrets: ";
pub const WITHHELD_ADVICE: &str = "The call itself ran. Print less, or tell the user.";

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("the payload cannot be read: {0}")]
    Unreadable(#[from] std::io::Error),
    #[error("the payload is not a JSON object: {0}")]
    Malformed(#[from] serde_json::Error),
    #[error("the payload is malformed: {0}")]
    Field(#[from] FieldError),
    #[error("the payload is over the limit of {} MiB", PAYLOAD_LIMIT / MIB)]
    PayloadTooLarge,
    #[error("the command is over the limit of {} MiB", COMMAND_LIMIT / MIB)]
    CommandTooLarge,
    #[error("the script {0} is over the limit of {limit} MiB", limit = FILE_LIMIT / MIB)]
    ScriptTooLarge(String),
    #[error("the shell code nests deeper than the limit of {NESTING_LIMIT}")]
    NestedTooDeep,
    #[error("the call runs programs and touches files over the limit of {EFFECT_LIMIT} times")]
    TooManyEffects,
    #[error("no decision within the limit of {DEADLINE_SECONDS} seconds")]
    Deadline,
    #[error("hx-hook crashed (stack overflow or out of memory)")]
    Crash,
    #[error("hx-hook panicked at {0}")]
    Panic(String),
}
