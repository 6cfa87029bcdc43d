//! Each host's payloads and replies. Nothing outside this folder knows either.

pub(crate) mod claude_code;
mod codex;
mod common;
mod cursor;
mod dsh;
pub(crate) mod front_matter;
mod gemini;
mod opencode;
pub(crate) mod paseo;

use crate::call::{Action, Call, Route};
use crate::decision::{Decision, Verdict};
use crate::facts::Facts;
use crate::fault::Fault;
pub use crate::format::condition::HostName;
use crate::json::Object;

pub trait Host {
    fn decode(&self, payload: &Object, facts: &dyn Facts) -> Result<Event, Fault>;
    /// What goes to stdout, with status 0.
    fn encode(&self, payload: &Object, reply: &Reply) -> String;
    /// [`Call::delivery`], where that takes a look-up which only a stopped call should pay for.
    fn delivery(&self, _payload: &Object, _facts: &dyn Facts) -> Option<String> {
        None
    }
    /// Adds what only team rules need and takes further look-ups: how agents are related.
    fn trace(&self, _payload: &Object, _call: &mut Call, _facts: &dyn Facts) {}
}

pub enum Event {
    Call(Box<Call>, Abilities),
    /// A person typed an approval into this session.
    Approve {
        session: String,
        words: String,
    },
    /// A sub-agent's dispatch has ended. It may be told more than once.
    AgentEnded(Box<Call>),
    /// This call of the native browser has failed as not connected.
    BrowserLost(Box<Call>),
    /// The user has written to this root session.
    UserSpoke {
        host: HostName,
        session: String,
    },
    /// Something other than a call that must be blocked, with the report.
    Block(String),
    Ignored,
}

/// What the host can do with this call.
#[derive(Clone, Copy)]
pub struct Abilities {
    pub rewrites: bool,
    pub prompt: Prompt,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Prompt {
    Person,
    /// A person's, but there may be nobody to show it to.
    Unattended,
    /// A flag or another agent could answer it.
    Machine,
    None,
}

pub struct Reply<'a> {
    pub verdict: Verdict,
    /// Empty when there is nothing to say.
    pub report: &'a str,
    /// The action before and after a rewrite.
    pub rewrite: Option<(&'a Action, &'a Action)>,
}

impl Reply<'_> {
    pub const SILENT: Reply<'static> = Reply { verdict: Verdict::Allow, report: "", rewrite: None };
}

impl HostName {
    /// The host that a payload most likely comes from.
    pub fn guess(payload: &Object) -> Self {
        if cursor::is_its_payload(payload) {
            Self::Cursor
        } else if opencode::is_its_payload(payload) {
            Self::Opencode
        } else if gemini::is_its_payload(payload) {
            Self::Gemini
        } else if codex::is_its_payload(payload) {
            Self::Codex
        } else if dsh::is_its_payload(payload) {
            Self::Dsh
        } else if paseo::is_its_payload(payload) {
            Self::Paseo
        } else {
            Self::ClaudeCode
        }
    }

    /// Cursor runs Claude Code's hooks too, with its own payload.
    pub fn adapter(self, payload: &Object) -> &'static dyn Host {
        match self {
            Self::Opencode => &opencode::OpenCode,
            Self::Codex => &codex::Codex,
            Self::Paseo if paseo::is_its_payload(payload) => &paseo::Backstop,
            Self::Cursor => &cursor::Cursor,
            Self::Gemini => &gemini::Gemini,
            Self::Dsh => &dsh::Dsh,
            _ if cursor::is_its_payload(payload) => &cursor::Cursor,
            _ => &claude_code::ClaudeCode,
        }
    }
}

impl Abilities {
    /// What the host cannot do becomes a deny, whose report says what to do instead.
    pub fn limit(self, decision: &mut Decision) {
        for finding in &mut decision.findings {
            let is_possible = match finding.verdict {
                Verdict::Rewrite => self.rewrites,
                Verdict::Ask => {
                    self.prompt != Prompt::None
                        && !(finding.sealed && self.prompt == Prompt::Machine)
                }
                Verdict::Allow | Verdict::Deny => true,
            };
            if !is_possible {
                if finding.verdict == Verdict::Ask {
                    finding.instead += " It needs the user's approval.";
                }
                finding.verdict = Verdict::Deny;
            }
        }
    }
}

/// `None` unless `tool` is a native browser's, with an equivalent in playwright-cli.
fn browsing(
    call: &Call,
    tool: &str,
    input: &Object,
    route: Route,
    facts: &dyn Facts,
) -> Option<Action> {
    let mut browsing = crate::browser::translate(tool, input, route)?;
    browsing.disconnected = crate::state::browser::is_disconnected(facts, call);
    Some(Action::Browser(Box::new(browsing)))
}

/// The hook's own folder stands in when the payload names none.
fn cwd_or_own(named: Option<String>) -> String {
    let own = || std::env::current_dir().unwrap_or_default().to_string_lossy().into_owned();
    match named {
        Some(folder) if folder.starts_with('/') => folder,
        other => crate::path::join(&own(), &other.unwrap_or_default()),
    }
}
