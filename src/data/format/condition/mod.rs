//! What a rule or an override can ask about an effect.

pub mod arguments;
mod host;
mod keys;
mod named;
mod values;

pub use host::HostName;
pub use keys::{choices, index_keys, topic};
pub use named::Named;
pub use values::{Database, Place, PushKind, Recorded, Secret, Unknown};

use super::list::{Keys, List, Table, Text};
use super::policy::Ceiling;
use super::team::{MarkedFile, Resumed};
use serde::{Deserialize, Serialize};

pub type Conditions = Keys<Condition>;
pub type Patterns = List<Text>;

/// Declared cheapest first, which is the order they are tested in.
#[derive(Clone, Copy, Debug, Deserialize, Serialize, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Condition {
    /// The agent host that makes the call.
    Host(List<HostName>),
    /// Whether the caller is a sub-agent.
    Subagent(bool),
    /// The caller is at least this many levels below the root agent.
    Depth(u32),
    /// The caller's role. The top-level agent has the role `main` unless its host names one.
    Role(Patterns),
    /// The host's own name for the tool.
    Tool(Patterns),
    /// An MCP tool, as `server/tool`.
    Mcp(Patterns),
    /// The skill that is loaded.
    Skill(Patterns),
    /// The whole call, letter for letter, as `hx-hook log` words it.
    Exactly(List<Text>),
    /// The folder that the call starts in.
    Cwd(Patterns),
    /// Where the effect happens.
    Place(List<Place>),
    /// A program and its subcommands, through any wrapper.
    Command(Patterns),
    /// An option of the command, as `--name` or `--name=value`.
    Flags(Patterns),
    /// An operand of the command.
    Args(Patterns),
    /// A variable that the call sets for the command, as `NAME=value`.
    Env(Patterns),
    /// Whether the command is a step of a named task, such as a script in `package.json`.
    InTask(bool),
    /// The text of a command that the call itself holds, and not a script or a task.
    Typed(Patterns),
    /// Whether the data goes to the network, and not to the agent.
    Sent(bool),
    /// Whether a delete takes a whole tree.
    Recursive(bool),
    /// Whether the path is fully known before the call runs.
    Known(bool),
    /// A part of the call that cannot be analysed.
    Unknown(List<Unknown>),
    /// The kind of database that is dropped or emptied.
    Wipes(List<Database>),
    /// How a git push changes the remote branch.
    Pushes(List<PushKind>),
    /// What a commit or a push would put into git's history.
    Records(List<Recorded>),
    /// Data other than a file or a variable that reaches the agent or the network.
    Reveals(List<Secret>),
    /// A variable whose value reaches the agent or the network.
    Variables(Patterns),
    /// A network host that is contacted.
    Hosts(Patterns),
    /// The role of an agent that is started.
    Starts(Patterns),
    /// Whether the native browser that is called has failed since the user last spoke.
    Disconnected(bool),
    /// Whom a dispatch wakes, if it starts no new agent.
    Resumes(List<Resumed>),
    /// The role of a sub-agent that ends. A deny sends it back, once.
    Ends(Patterns),
    /// A file whose content reaches the agent or the network.
    Reads(Patterns),
    /// A file that is created, changed, moved or deleted.
    Writes(Patterns),
    /// A path that is deleted.
    Deletes(Patterns),
    /// An existing file whose whole content is replaced or deleted.
    Overwrites(Patterns),
    /// The file in which a commit or a push records something.
    RecordsIn(Patterns),
    /// Whether the path is there before the call.
    Exists(bool),
    /// The tier of the model that a dispatch would run on.
    Tier(List<Ceiling>),
    /// A milestone that the session has reached.
    Reached(Patterns),
    /// A set of conditions that this file defines as `[conditions.<name>]`.
    Meets(#[cfg_attr(test, schemars(with = "Patterns"))] Named),
    /// At least one of these sets of conditions holds.
    Any(List<Conditions>),
    /// None of these sets of conditions holds.
    Unless(List<Conditions>),
    /// The git branch that the effect happens on, after any checkout earlier in the call.
    Branch(Patterns),
    /// The Kubernetes context that the command would use.
    KubeContext(Patterns),
    /// Regular expressions for the tool's arguments, by their names.
    #[serde(deserialize_with = "arguments::patterns")]
    #[cfg_attr(test, schemars(with = "serde_json::Map<String, serde_json::Value>"))]
    Input(Table<Patterns>),
    /// A regular expression that the file's present content matches.
    Contains(Patterns),
    /// Whether the playwright-cli session that the command names is not the caller's own.
    OthersSession(bool),
    /// A regular expression that a dispatch's prompt, or an ended agent's last message, matches.
    Says(Patterns),
    /// A regular expression that the file matches more often after the write.
    /// A shell command's write may be anything.
    Adds(Patterns),
    /// A regular expression that the file matches less often after the write.
    Removes(Patterns),
    /// A regular expression for what the agent itself has said since the user last spoke.
    Declared(Patterns),
    /// A file of the project that holds a mark.
    Marked(MarkedFile),
    /// A record in the YAML `file` whose other fields match these patterns.
    Evidence(Table<Patterns>),
    /// Whether git tracks the file, with no change since the last commit.
    Committed(bool),
    /// Whether a push goes to the remote's default branch.
    DefaultBranch(bool),
    /// A tracked file whose uncommitted edits would be lost.
    LosesEdits(Patterns),
    /// An untracked file that would be lost.
    LosesUntracked(Patterns),
    /// A file ignored by git that would be lost.
    LosesIgnored(Patterns),
}

impl Condition {
    /// The patterns that are regular expressions, and not globs.
    pub fn regexes(&self) -> Option<Patterns> {
        match *self {
            Self::Contains(all)
            | Self::Says(all)
            | Self::Adds(all)
            | Self::Removes(all)
            | Self::Declared(all)
            | Self::Marked(MarkedFile { text: all, .. }) => Some(all),
            Self::Input(all) => {
                Some(all.entries().iter().flat_map(|one| one.1.0).copied().collect())
            }
            _ => None,
        }
    }

    /// The sets of conditions of which one must hold.
    pub fn choices(&self) -> Option<List<Conditions>> {
        match *self {
            Self::Any(choices) | Self::Meets(Named { choices, .. }) => Some(choices),
            _ => None,
        }
    }

    /// Whether it may hang on something that is only known when the call runs.
    pub fn is_about_the_site(&self) -> bool {
        matches!(self, Self::Branch(_) | Self::KubeContext(_))
    }

    /// The globs inside a gate's table, which may name a shared list too.
    pub fn gate_globs(&self) -> Vec<Patterns> {
        match self {
            Self::Marked(mark) => vec![mark.file],
            Self::Evidence(record) => record.entries().iter().map(|&(_, all)| all).collect(),
            _ => Vec::new(),
        }
    }

    /// The patterns that may name a shared list.
    pub fn patterns(&self) -> Option<Patterns> {
        use Condition::*;
        match *self {
            Role(all)
            | Tool(all)
            | Mcp(all)
            | Skill(all)
            | Command(all)
            | Flags(all)
            | Args(all)
            | Env(all)
            | Typed(all)
            | Variables(all)
            | Hosts(all)
            | Starts(all)
            | Reads(all)
            | Writes(all)
            | Deletes(all)
            | Overwrites(all)
            | RecordsIn(all)
            | Contains(all)
            | LosesEdits(all)
            | Marked(MarkedFile { text: all, .. })
            | Ends(all)
            | Says(all)
            | Adds(all)
            | Removes(all)
            | Declared(all)
            | LosesUntracked(all)
            | LosesIgnored(all)
            | Branch(all)
            | KubeContext(all)
            | Cwd(all) => Some(all),
            Input(_) => self.regexes(),
            _ => None,
        }
    }
}

/// Calls `visit` for every condition, nested ones too.
pub fn for_each(conditions: &[Condition], visit: &mut impl FnMut(&Condition)) {
    for condition in conditions {
        visit(condition);
        if let Condition::Any(nested)
        | Condition::Unless(nested)
        | Condition::Meets(Named { choices: nested, .. }) = condition
        {
            nested.iter().for_each(|inner| for_each(inner, visit));
        }
    }
}

/// Whether some condition fits, nested ones too.
pub fn has(conditions: &[Condition], fits: fn(&Condition) -> bool) -> bool {
    let mut found = false;
    for_each(conditions, &mut |one| found |= fits(one));
    found
}
