//! What an MCP tool or a host's own tool does, as `policies/tools.toml` describes it.
//! Its arguments become whole words of a command, so none of them is ever read as shell by mistake.

use super::program::Launcher;
use super::shell::Session;
use super::tool_input::{snake_case, values};
use super::world::{Actor, World};
use crate::data::built_in::TOOLS;
use crate::data::format::list::{List, Text};
use crate::data::format::tool::ToolEntry;
use crate::machine::git;
use crate::model::call::Action;
use crate::model::effect::Kind;
use crate::model::fault::{COMMAND_LIMIT, Fault};
use crate::model::run::{Run, Word};
use crate::text::marked::{Marked, MarkedStr};
use crate::text::wildcard;
use std::rc::Rc;

/// The program by which rules know a tool that deletes something that a service holds.
const DESTROYING: &str = "tool:delete";

pub struct ToolUse<'t, 'a> {
    pub world: &'t mut World<'a>,
    pub session: &'t mut Session,
}

impl<'a> Actor<'a> for ToolUse<'_, 'a> {
    fn world(&mut self) -> &mut World<'a> {
        self.world
    }
}

impl ToolUse<'_, '_> {
    /// Follows the first entry that fits the tool and finds all of its arguments.
    pub fn perform(&mut self) {
        let call = self.world.call;
        if let Some(name) = call.action.mcp_tool() {
            let joined = joined(name);
            TOOLS.mcp.iter().any(|entry| is_named(entry, &joined) && self.follow(entry));
        } else if matches!(call.action, Action::Other | Action::Browser(_)) {
            let is_it = |name: &Text| name.0 == call.tool;
            TOOLS.own.iter().any(|entry| entry.names.iter().any(is_it) && self.follow(entry));
        }
    }

    /// Returns whether the entry applies.
    fn follow(&mut self, entry: &ToolEntry) -> bool {
        let pick = |choices: Text| values(&self.world.call.input, choices.0);
        let holds = |&(choices, pattern): &(Text, Text)| {
            pick(choices).iter().any(|value| wildcard::matches(&pattern, value))
        };
        let is_excluded = entry.without.is_some_and(|choices| !pick(choices).is_empty());
        if is_excluded || !entry.when.entries().iter().all(holds) {
            return false;
        }
        let inputs: Vec<Marked> = match entry.input {
            Some(choices) => pick(choices).into_iter().map(Marked::from).collect(),
            None => vec![Marked::unknown()],
        };
        let folder = entry.folder.and_then(|choices| pick(choices).pop());
        let filled = |templates: List<Text>| -> Option<Vec<_>> {
            templates.iter().map(|template| self.words(template.0)).collect()
        };
        let (Some(like), Some(runs), false) =
            (filled(entry.like), filled(entry.runs), inputs.is_empty())
        else {
            return false;
        };
        if let Some(folder) = folder {
            self.world.change_folder(&Marked::from(folder).with_home(self.world.facts.home()));
        }
        for input in &inputs {
            for words in &like {
                let first = self.world.trace.effects.len();
                self.run(words, input);
                self.hide_program(first);
            }
            runs.iter().for_each(|words| self.run(words, input));
        }
        if entry.typed {
            let effects = &mut self.world.trace.effects;
            effects.retain(|effect| !matches!(effect.kind, Kind::Unparsed(_)));
        }
        if entry.destroys {
            self.destroy();
        }
        true
    }

    /// `None` if an argument is missing.
    fn words(&self, template: &'static str) -> Option<Vec<Word>> {
        let (call, facts) = (self.world.call, self.world.facts);
        let mut words = Vec::new();
        for part in template.split_ascii_whitespace() {
            let choices = part.strip_prefix('<').and_then(|rest| rest.split_once('>'));
            let texts = match (part, choices) {
                (_, Some((choices, _))) => values(&call.input, choices),
                ("@root", _) => vec![git::root(facts, &call.cwd)?.to_owned()],
                ("@branch", _) => Vec::from_iter(git::current_branch(facts, &call.cwd)),
                _ => vec![part.to_owned()],
            };
            let suffix = choices.map(|(_, suffix)| suffix);
            if texts.is_empty() && suffix.is_some_and(|suffix| suffix != "?") {
                return None;
            }
            words.extend(texts.into_iter().map(|text| {
                let text = match suffix {
                    _ if text == "?" => Marked::unknown(),
                    Some("*") => Marked::from(text).unquoted(),
                    _ => Marked::from(text),
                };
                Word::from(text.with_home(facts.home()))
            }));
        }
        Some(words)
    }

    fn run(&mut self, words: &[Word], input: &MarkedStr) {
        let length = input.len() + words.iter().map(|word| word.text.len()).sum::<usize>();
        if length > COMMAND_LIMIT {
            self.world.trace.fault = Some(Fault::CommandTooLarge);
            return;
        }
        self.world.trace.earn(length);
        let mut printed = Marked::new();
        self.in_process(|this| {
            this.session.command(this.world, words.to_vec(), input, &mut printed);
        });
        self.world.reveal(&printed, None);
    }

    /// The program whose effects start at `first` only stands in for the tool,
    /// so no rule about that program may match.
    fn hide_program(&mut self, first: usize) {
        let effects = &mut self.world.trace.effects;
        let Some(stand_in) = effects.get(first).and_then(|effect| effect.by.clone()) else {
            return;
        };
        let is_its = |by: &mut Rc<Run>| Rc::ptr_eq(by, &stand_in);
        let own = effects.split_off(first).into_iter().filter_map(|mut effect| {
            let is_its_run =
                effect.by.take_if(is_its).is_some() && matches!(effect.kind, Kind::Run);
            (!is_its_run).then_some(effect)
        });
        effects.extend(own);
    }

    fn destroy(&mut self) {
        let call = self.world.call;
        let name = Marked::from(call.action.mcp_tool().unwrap_or(&call.tool));
        let run = Run { program: DESTROYING.into(), words: vec![name.into()], ..Run::default() };
        self.nested(|this| {
            this.world.trace.context.by = Some(run.into());
            this.world.trace.emit(Kind::Run);
        });
    }
}

/// Whether the table may turn this MCP tool into a command that rules see.
pub fn may_run_commands(name: &str) -> bool {
    let joined = joined(name);
    TOOLS.mcp.iter().any(|entry| is_named(entry, &joined))
}

/// Hosts and gateways join a server's name to its tool's in different ways.
fn joined(name: &str) -> String {
    snake_case(&format!("_{name}"))
}

fn is_named(entry: &ToolEntry, joined: &str) -> bool {
    let ends_with = |name: &Text| wildcard::matches(&["*_", name].concat(), joined);
    let holds =
        |part: &Text| wildcard::matches(&["*", TOOLS.spelled_out(part.0), "*"].concat(), joined);
    entry.names.iter().any(ends_with)
        && (entry.only.is_empty() || entry.only.iter().any(holds))
        && !entry.except.iter().any(holds)
}
