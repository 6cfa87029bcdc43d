//! The program table: what each program does with its arguments. See `docs/programs.md`.

use super::condition::{Place, Secret};
use super::index::{Index, spellings};
use super::list::{Keys, List, Text};
use super::parse::{Document, ParseError, Section};
use serde::Deserialize;

/// Selectors of arguments, such as `2..` or `--output`.
pub type Selectors = List<Text>;

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Program {
    /// Programs with their subcommands; `{a,b}` lists alternatives.
    pub command: List<Text>,
    /// Space-separated, as `-f|--force -o|--output= --color=?`. Subcommands inherit them.
    #[serde(default)]
    pub options: Text,
    /// The operand, counted from 1, from which on nothing is an option.
    pub options_until: Option<usize>,
    /// Whether a prefix of a long option stands for it.
    #[serde(default)]
    pub abbreviates: bool,
    #[serde(default)]
    pub acts: Keys<Act>,
}

/// Declared in the order they are applied.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "snake_case")]
pub enum Act {
    // Conditions of a case.
    Flags(List<Text>),
    AlsoFlags(List<Text>),
    Without(List<Text>),
    Args(List<Text>),
    Env(List<Text>),
    Operands(usize),
    NamesOnly(bool),
    /// The first case whose conditions hold adds its acts.
    Cases(List<Keys<Act>>),

    // Settings for the other acts.
    Rehearsal(bool),
    Place(Place),
    Chdir(Selectors),
    Exports(Selectors),
    To(Selectors),
    Into(Selectors),
    Keeps(bool),
    Networked(bool),
    Language(Language),
    Arguments(Selectors),
    Idle(Secret),
    Server(Selectors),
    Database(Selectors),
    Pattern(Selectors),

    // Output.
    Prints(Selectors),
    Filters(Selectors),
    Packs(Selectors),
    Says(Selectors),
    Echoes(Selectors),
    Emits(Emitted),
    Searches(Selectors),

    // Files.
    Makes(Selectors),
    Writes(Selectors),
    Edits(Selectors),
    Copies(Selectors),
    Moves(Selectors),
    Links(Selectors),
    Deletes(Selectors),
    DeletesTree(Selectors),
    Discards(Selectors),
    Cleans(Selectors),

    // Network.
    Connects(Selectors),
    Sends(Selectors),
    Headers(Selectors),
    Uploads(Selectors),

    // Databases.
    Sql(Selectors),
    SqlFiles(Selectors),
    Wipes(bool),

    // Commands inside commands.
    Runs(Selectors),
    Code(Selectors),
    Script(Selectors),
    Starts(Selectors),
    Handler(Handler),
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "kebab-case")]
pub enum Language {
    Shell,
    Python,
    Node,
    Perl,
    Ruby,
    Php,
    Awk,
    Powershell,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "kebab-case")]
pub enum Emitted {
    #[serde(rename = "environment")]
    AllVariables,
    #[serde(rename = "credential")]
    StoredCredential,
    Download,
    Decoded,
    TempFile,
    TempFolder,
    RepositoryRoot,
}

/// Programs with a grammar of their own, which a table cannot describe.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "kebab-case")]
pub enum Handler {
    Find,
    Fd,
    Xargs,
    Parallel,
    Dirname,
    Basename,
    Realpath,
    JoinPath,
    MappingKeys,
    ExpandHome,
    Printenv,
    Which,
    ApplyPatch,
    ClaudeSettings,
    PaseoModels,
    PaseoKeys,
    PaseoScript,
    PaseoPermit,
    GitAlias,
    GitConfig,
    GitRemote,
    GitPush,
    GitShow,
    GitSave,
    GitUnsave,
    GitDropStash,
    GitDeleteBranch,
    GitRemoveWorktree,
}

#[derive(Clone, Copy, Debug)]
pub struct ProgramTable {
    /// Each full name, with the position of its entry.
    /// A name that only leads to subcommands has none.
    pub names: List<(Text, Option<usize>)>,
    pub index: Index,
    pub programs: List<Program>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ProgramFile {
    program: Vec<Program>,
}

const PROGRAM: Section = Section {
    name: "program",
    own_keys: &["command", "options", "options_until", "abbreviates"],
    rest: "acts",
    nested: &["cases"],
};

impl ProgramTable {
    pub fn parse_file(text: &str) -> Result<Vec<Program>, ParseError> {
        let mut document = Document::parse(text)?;
        document.gather(&PROGRAM);
        Ok(document.finish::<ProgramFile>()?.program)
    }

    pub fn new(programs: Vec<Program>) -> Result<Self, ParseError> {
        let mut names = std::collections::BTreeMap::new();
        for (at, program) in programs.iter().enumerate() {
            for name in program.command.iter().flat_map(|command| spellings(command)) {
                for (end, _) in name.match_indices(' ') {
                    names.entry(name[..end].to_owned()).or_insert(None);
                }
                if names.insert(name.clone(), Some(at)).flatten().is_some() {
                    return Err(ParseError {
                        line: 0,
                        message: format!("`{name}` has two entries"),
                    });
                }
            }
        }
        Ok(Self {
            index: Index::new(names.keys().cloned().zip(0..)),
            names: names.into_iter().map(|(name, at)| (name.into(), at)).collect(),
            programs: programs.into_iter().collect(),
        })
    }

    /// `Some(None)` for a name that only leads to subcommands.
    pub fn get(&self, name: &str) -> Option<Option<&'static Program>> {
        let (_, at) =
            self.index.find(name).map(|at| self.names[at]).find(|entry| *entry.0 == *name)?;
        Some(at.map(|at| &self.programs.0[at]))
    }
}
