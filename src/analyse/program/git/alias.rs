//! git's aliases, from wherever they are defined.

use crate::analyse::program::Invocation;
use crate::analyse::state::{GitNote, Key};
use crate::machine::git;
use crate::model::run::Word;
use crate::text::marked::{Marked, MarkedStr};

impl Invocation<'_, '_> {
    pub(super) fn git_alias(&mut self, name: &str) {
        let key = format!("alias.{name}").to_lowercase();
        let definitions = match self.setting_of_this_run(&key) {
            Some(definition) => vec![definition],
            None => {
                let set = self.world.state.values(&Key::Git(GitNote::Config(key.clone())));
                let mut all: Vec<_> =
                    set.iter().filter_map(|value| value.text().map(Marked::from)).collect();
                if all.len() < set.len() {
                    match git::settings(self.world.facts, &self.folder()) {
                        Some(stored) => all.extend(stored.values(&key).pop().map(Marked::from)),
                        // With no answer from git, it may stand for a command that discards work.
                        None => self.discard_all_edits(),
                    }
                }
                all
            }
        };
        definitions.iter().for_each(|definition| self.run_alias(name, definition));
    }

    fn run_alias(&mut self, name: &str, definition: &MarkedStr) {
        let run = self.run;
        let arguments = &run.words[run.operands[0] + 1..];
        if let Some(code) = definition.strip_prefix('!') {
            let words = arguments.iter().map(|word| word.text.clone());
            let arguments: Vec<_> = ["git".into()].into_iter().chain(words).collect();
            let code = Marked::concat([code, MarkedStr::ascii(" \"$@\"")]);
            return self.launch_shell(&code, &arguments, self.input);
        }
        let expansion = definition.shell_words().unwrap_or_default();
        if expansion.first().is_some_and(|first| first.plain() != name) {
            // The folder has been entered already, so only the settings are passed on.
            let settings =
                run.values("--git-config").flat_map(|setting| ["-c".into(), setting.into()]);
            let words =
                [Marked::from("git")].into_iter().chain(settings).chain(expansion).map(Word::from);
            self.launch(words.chain(arguments.iter().cloned()).collect(), self.input);
        }
    }
}
