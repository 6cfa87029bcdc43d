//! The program table: what each program does with its arguments. See `docs/programs.md`.

use super::condition::{HostName, Place, Secret};
use super::index::{Index, spellings};
use super::list::{Keys, List, Table, Text};
use super::parse::{Document, ParseError, Section};
use super::selector::Selectors;
use serde::Deserialize;

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Program {
    /// Programs with their subcommands; `{a,b}` lists alternatives.
    pub command: List<Text>,
    /// Other words that run the program: a package's name after `@`, or a variable after `$`.
    #[serde(default)]
    pub also: List<Text>,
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
    /// Its script keeps only the names of `NAME=value` lines, as `sed 's/=.*//'` does.
    NamesOnly(bool),
    /// The first case whose conditions hold adds its acts.
    Cases(List<Keys<Act>>),

    // Settings for the other acts.
    Rehearsal(bool),
    Place(Place),
    /// It first goes into this folder.
    Chdir(Selectors),
    /// The `NAME=value` pairs that the command which it runs gets as variables.
    Exports(Selectors),
    To(Selectors),
    Into(Selectors),
    Keeps(bool),
    /// Space-separated options that leave its changes to files just as its acts say. An archive
    /// counts as a backup only if its entry has this key.
    Plain(Text),
    /// A source that ends in `/` stands for the folder's contents, as with `rsync`.
    SlashMeansContents(bool),
    /// Whether `makes` also makes the folders above.
    Parents(bool),
    /// A source or a destination may be on another machine. `false` keeps a subcommand off the cluster.
    Networked(bool),
    Language(Language),
    /// What its code or script is given.
    Arguments(Selectors),
    /// What it reveals when it is given no command, as `env` does.
    Idle(Secret),
    Server(Selectors),
    Database(Selectors),
    Pattern(Selectors),
    /// A context in place of the current one. Subcommands inherit this key and the next two.
    KubeContext(Selectors),
    /// The files that name the current context, with colons between them.
    KubeConfig(Selectors),
    /// What sends it to a cluster other than its context's.
    KubeServer(Selectors),

    // Text that stays out of the log and of replies.
    Withholds(Selectors),
    /// Only if the program's output is stored.
    Inserts(Selectors),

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
    /// For these three, `--recursive`, `--symbolic`, `--no-target-directory` and `--no-dereference`
    /// have their GNU meanings.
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

    // Kubernetes.
    /// It makes this context the current one.
    SwitchesContext(Selectors),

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
    /// It is this host's own program, whose folder in `hosts/` knows the rest.
    Client(HostName),
}

impl Act {
    fn selectors(&self) -> Selectors {
        use Act::*;
        match *self {
            Chdir(all) | Exports(all) | To(all) | Into(all) | Arguments(all) | Server(all)
            | Database(all) | Pattern(all) | Prints(all) | Filters(all) | Packs(all)
            | Says(all) | Echoes(all) | Searches(all) | Makes(all) | Writes(all) | Edits(all)
            | Copies(all) | Moves(all) | Links(all) | Deletes(all) | DeletesTree(all)
            | Discards(all) | Cleans(all) | Connects(all) | Sends(all) | Headers(all)
            | Uploads(all) | Sql(all) | SqlFiles(all) | Runs(all) | Code(all) | Script(all)
            | Starts(all) | Withholds(all) | Inserts(all) | KubeContext(all) | KubeConfig(all)
            | KubeServer(all) | SwitchesContext(all) => all,
            _ => Selectors::default(),
        }
    }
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
    ListEntries,
    ListMatches,
    ListByGit,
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
    GnuAndBsd,
    PythonModule,
    PythonOrProgram,
    ChangeFolder,
    PackageScripts,
    Workspace,
    EveryWorkspace,
    RunAll,
    Concurrently,
    Make,
    Just,
    Mise,
    CreateDatabase,
    OpenDatabase,
    SetUpDatabase,
    BorrowDatabase,
    ChangeRows,
    CreateVolume,
    RemoveVolume,
    StopListed,
    ReplaceCrontab,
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
    GitCheckOutPullRequest,
    GitResetToPullRequest,
}

#[derive(Clone, Copy, Debug)]
pub struct ProgramTable {
    /// Each full name, with the position of its entry.
    /// A name that only leads to subcommands has none.
    pub names: List<(Text, Option<usize>)>,
    pub index: Index,
    pub programs: List<Program>,
    /// Each entry of `also`, with its program's name.
    pub aliases: Table<Text>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ProgramFile {
    program: Vec<Program>,
}

const PROGRAM: Section = Section {
    name: "program",
    own_keys: &["command", "also", "options", "options_until", "abbreviates"],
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
        let aliases = programs.iter().flat_map(|program| {
            program.also.iter().filter_map(|&alias| Some((alias, *program.command.first()?)))
        });
        let table = Self {
            aliases: Table(aliases.collect()),
            index: Index::new(names.keys().cloned().zip(0..)),
            names: names.into_iter().map(|(name, at)| (name.into(), at)).collect(),
            programs: programs.into_iter().collect(),
        };
        table.names.iter().try_for_each(|(name, _)| table.check_selected_options(name))?;
        Ok(table)
    }

    /// An option that is not listed with a value would select nothing.
    fn check_selected_options(&self, name: &str) -> Result<(), ParseError> {
        let ends = name.match_indices(' ').map(|(end, _)| end).chain([name.len()]);
        let entries: Vec<_> = ends.filter_map(|end| self.get(&name[..end])?).collect();
        let specs = entries.iter().flat_map(|entry| entry.options.split_ascii_whitespace());
        let with_value = specs.filter_map(|spec| spec.split_once('='));
        let listed: Vec<_> = with_value.flat_map(|(names, _)| names.split('|')).collect();
        let mut acts: Vec<_> =
            self.get(name).flatten().iter().flat_map(|own| own.acts.0.0).collect();
        while let Some(act) = acts.pop() {
            if let Act::Cases(cases) = act {
                acts.extend(cases.0.iter().flat_map(|case| case.0.0));
            }
            let selectors = act.selectors().0.iter().flat_map(|choices| choices.0.0);
            let mut options = selectors.filter_map(|selector| selector.option());
            if let Some(option) = options.find(|option| !listed.contains(&option.0)) {
                let message =
                    format!("`{name}` selects `{option}`; list it in `options`, with `=`");
                return Err(ParseError { line: 0, message });
            }
        }
        Ok(())
    }

    /// `Some(None)` for a name that only leads to subcommands.
    pub fn get(&self, name: &str) -> Option<Option<&'static Program>> {
        let (_, at) =
            self.index.find(name).map(|at| self.names[at]).find(|entry| *entry.0 == *name)?;
        Some(at.map(|at| &self.programs.0[at]))
    }
}

#[test]
fn a_misspelt_selector_is_refused() {
    let fault = |acts: &str| {
        let entry = format!("[[program]]\ncommand = 'p'\noptions = '-o|--out= -v'\n{acts}");
        ProgramTable::parse_file(&entry)
            .and_then(ProgramTable::new)
            .err()
            .map(|fault| fault.message)
    };
    assert_eq!(fault("prints = ['1..', 'last|@--out', '$HOME', 'if=']"), None);
    for selector in ["lsat", "1.", "1..|frist", "nmae:1", "name:x", "$", "dotenv:", ""] {
        let message = fault(&format!("prints = '{selector}'")).unwrap_or_default();
        assert!(message.contains("is no selector"), "{selector}: {message}");
    }
    for acts in ["to = '--outt'", "to = '-v'", "cases = [{ sends = '@--data' }]"] {
        assert!(fault(acts).unwrap_or_default().contains("list it in `options`"), "{acts}");
    }
}
