//! Under which keys a rule is filed, so that an effect meets only the rules that could match it.

use super::super::index::spellings;
use super::super::list::Text;
use super::Condition;

/// Index keys for the kinds of effect. No program's name starts with a space.
pub mod topic {
    pub const CALL: &str = " call";
    pub const RUN: &str = " run";
    pub const FILE: &str = " file";
    pub const VARIABLE: &str = " variable";
    pub const SECRET: &str = " secret";
    pub const CONNECT: &str = " connect";
    pub const WRITE: &str = " write";
    pub const DELETE: &str = " delete";
    pub const DISCARD: &str = " discard";
    pub const PUSH: &str = " push";
    pub const RECORD: &str = " record";
    pub const WIPE: &str = " wipe";
    pub const START: &str = " start";
    pub const BROWSE: &str = " browse";
    pub const END: &str = " end";
    pub const UNKNOWN: &str = " unknown";
    /// No effect has it: these rules look at a call's output.
    pub const MASK: &str = " mask";
}

impl Condition {
    /// It holds for what would put a placeholder in the place of a secret.
    pub fn is_about_placeholders(&self) -> bool {
        matches!(self, Self::Adds(all) if matches!(all.0, [only] if only.0 == "built-in:placeholder"))
    }

    /// The kinds of effect that it can hold for, unless it can hold for any.
    pub fn topics(&self) -> Option<&'static [&'static str]> {
        use topic::*;
        Some(match self {
            Self::Reads(_) => &[FILE],
            Self::Variables(_) => &[VARIABLE],
            Self::Reveals(_) => &[SECRET],
            Self::Hosts(_) | Self::Sent(_) => &[CONNECT, FILE, VARIABLE, SECRET],
            Self::Writes(_) | Self::Overwrites(_) => &[WRITE, DELETE],
            Self::Deletes(_) | Self::Recursive(_) => &[DELETE],
            Self::Known(_) | Self::Exists(_) | Self::Contains(_) | Self::Committed(_) => {
                &[FILE, WRITE, DELETE]
            }
            Self::Records(_) | Self::RecordsIn(_) => &[RECORD],
            Self::LosesEdits(_) | Self::LosesUntracked(_) | Self::LosesIgnored(_) => {
                &[DELETE, DISCARD]
            }
            Self::Pushes(_) | Self::DefaultBranch(_) => &[PUSH],
            Self::Wipes(_) => &[WIPE],
            Self::Disconnected(_) => &[BROWSE],
            Self::Starts(_) | Self::Resumes(_) => &[START],
            Self::Ends(_) => &[END],
            Self::Says(_) => &[START, END],
            Self::Adds(_) | Self::Removes(_) => &[WRITE],
            Self::Tier(_) => &[START],
            Self::Unknown(_) => &[UNKNOWN],
            _ => return None,
        })
    }
}

/// The index keys under which effects that can meet all of `conditions` are looked up.
/// Empty when no single effect can.
pub fn index_keys(conditions: &[Condition]) -> Vec<String> {
    if conditions.iter().any(|condition| condition.choices().is_some()) {
        return choices(conditions).iter().flat_map(|choice| index_keys(choice)).collect();
    }
    // `contains` looks at what is recorded only in a rule that asks about that.
    let is_about_records = conditions.iter().any(|one| one.topics() == Some(&[topic::RECORD]));
    let names_programs = conditions.iter().any(|one| matches!(one, Condition::Command(_)));
    let counts = |one: &&Condition| match one {
        Condition::Contains(_) => !is_about_records,
        // A program may be given a placeholder without writing a file.
        _ => !(names_programs && one.is_about_placeholders()),
    };
    let topics: Vec<_> = conditions.iter().filter(counts).filter_map(Condition::topics).collect();
    if let Some(first) = topics.first() {
        let shared = first.iter().filter(|key| topics.iter().all(|all| all.contains(key)));
        return shared.map(|&key| key.to_owned()).collect();
    }
    let programs = conditions.iter().find_map(|condition| match condition {
        Condition::Command(commands) | Condition::Typed(commands) => Some(commands),
        _ => None,
    });
    let is_about_a_run = |condition: &Condition| {
        use Condition::*;
        matches!(
            condition,
            Flags(_) | OthersSession(_) | Args(_) | InTask(_) | KubeContext(_) | Env(_) | Place(_)
        )
    };
    match programs {
        Some(commands) => commands.iter().flat_map(program_keys).collect(),
        None if conditions.iter().any(is_about_a_run) => vec![topic::RUN.to_owned()],
        None => vec![topic::CALL.to_owned()],
    }
}

fn program_keys(command: &Text) -> Vec<String> {
    let program = command.split_whitespace().next().unwrap_or_default();
    let plain = |c: char| c.is_alphanumeric() || "-_.+:{,}".contains(c);
    if program.chars().all(plain)
        && !program.starts_with("list:")
        && program.matches('{').count() <= 1
    {
        // A run's program is named without this ending.
        let names = spellings(&program.to_lowercase());
        names.iter().map(|name| name.trim_end_matches(".exe").to_owned()).collect()
    } else {
        vec![topic::RUN.to_owned()]
    }
}

/// The ways to meet the conditions: one for each choice of their first `any` or `meets`.
pub fn choices(conditions: &[Condition]) -> Vec<Vec<Condition>> {
    for (at, condition) in conditions.iter().enumerate() {
        if let Some(choices) = condition.choices() {
            let (before, after) = (&conditions[..at], &conditions[at + 1..]);
            return choices.iter().map(|choice| [before, after, choice].concat()).collect();
        }
    }
    vec![conditions.to_vec()]
}
