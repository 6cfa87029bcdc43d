//! A Python or Node file that is run.

use super::super::tasks::is_too_large;
use super::Invocation;
use crate::analyse::world::{Actor, Certainty};
use crate::data::format::condition::Unknown;
use crate::data::format::program::{Act, Language};
use crate::machine::Tree;
use crate::model::effect::{Data, Effect, Kind};
use crate::text::marked::{Marked, MarkedStr};
use crate::text::{path, shebang_words, without_bom};

pub const SHELLS: [&str; 6] = ["sh", "bash", "zsh", "dash", "ksh", "ash"];
/// What is installed there is a program like any other, and no script of the project's.
const INSTALLED: [&str; 4] = ["/node_modules/", "/site-packages/", "venv/bin/", "/.yarn/"];
/// An established file that is longer is usually a bundle or data.
const LONG_FILE: usize = 256 << 10;
/// Such a file is read only if it names a call that deletes or starts a command.
const WORTH_READING: &str = "rmtree unlink os.remove rmSync rm( rmdir removeSync Deno.remove emptyDir \
    rimraf system popen subprocess child_process execSync spawnSync DELETE requests.delete httpx.delete axios.delete";

/// The language that a text's `#!` line names, if it is one that is followed.
pub fn interpreter(text: &str) -> Option<Language> {
    shebang_words(text).find_map(|word| {
        match path::name(word).trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
            "python" | "pypy" | "uv" => Some(Language::Python),
            "node" | "tsx" | "ts-node" | "bun" | "deno" => Some(Language::Node),
            name => SHELLS.contains(&name).then_some(Language::Shell),
        }
    })
}

impl Invocation<'_, '_> {
    /// An interpreter's script, which may also come from standard input.
    pub(in crate::analyse::program) fn run_script_operand(&mut self, act: Act, language: Language) {
        let mut words = self.run.arguments().map(|word| word.text.clone());
        let name = words.next().filter(|name| !name.starts_with("/dev/"));
        if name.is_some_and(|name| self.source_file(language, &name, &Vec::from_iter(words))) {
            // What it imports is not followed.
            self.world.note_unknown_code(MarkedStr::EMPTY);
        } else {
            self.run_code(act);
        }
    }

    /// `python -m a.b` runs `a/b.py`, if the working folder has it.
    pub(in crate::analyse::program) fn python_module(&mut self) {
        let mut words = self.run.arguments().map(|word| word.text.clone());
        let Some(module) = words.next() else { return };
        let file = module.replace('.', MarkedStr::ascii("/"));
        self.source_file(Language::Python, &file, &Vec::from_iter(words));
    }

    /// The file that the interpreter would take for this name, if it is one to follow.
    fn find_source(&self, language: Language, name: &MarkedStr) -> Option<String> {
        let endings: &[&str] = match language {
            Language::Python => &["", ".py", "/__main__.py"],
            _ => &["", ".js", ".ts", "/index.js"],
        };
        let location = self.world.absolute(name).normalised();
        let location = location.literal().filter(|_| self.world.is_local())?;
        if name == "-" || INSTALLED.iter().any(|folder| location.contains(folder)) {
            return None;
        }
        let files = self.world.files();
        let mut candidates = endings.iter().map(|end| [&location, *end].concat());
        candidates.find(|file| files.exists(file) && !files.may_be_folder(&Marked::from(&**file)))
    }

    /// Returns whether there was a file to follow.
    pub(in crate::analyse) fn source_file(
        &mut self,
        language: Language,
        name: &MarkedStr,
        arguments: &[Marked],
    ) -> bool {
        let Some(file) = self.find_source(language, name) else { return false };
        let content = self.world.content(&Marked::from(&*file), false);
        let (stored, written) = self.world.files_behind(&content);
        let mut words = vec![Marked::from(&*file)];
        words.extend_from_slice(arguments);
        self.certainty = Certainty::Doubtful;
        for original in stored {
            self.stored_source(language, &original, &words);
        }
        if written.view().contains(|c: char| c.is_ascii_graphic()) {
            self.nested(|this| this.source_code(language, written, Some(&words)));
        } else if !written.is_empty() {
            self.world.note_unknown_code(written);
        }
        true
    }

    fn stored_source(&mut self, language: Language, file: &str, words: &[Marked]) {
        let facts = self.world.facts;
        let Ok(start) = facts.head(file, LONG_FILE + 1) else { return };
        let is_long = start.len() > LONG_FILE;
        if start.contains(&0) {
            return;
        }
        let text =
            if is_long { facts.read(file) } else { Ok(String::from_utf8_lossy(&start).into()) };
        let is_idle = |text: &String| !WORTH_READING.split(' ').any(|call| text.contains(call));
        if is_long && text.as_ref().is_ok_and(is_idle) && self.world.trace.is_established(file) {
            return;
        }
        let first_effect = self.world.trace.effects.len();
        self.follow_file(file, text.as_ref().map_or(0, String::len), |this| match text {
            Ok(text) if this.world.trace.start_task(file, None) => {
                this.source_code(language, &Marked::from(without_bom(&text)), Some(words));
            }
            Err(error) => {
                if is_too_large(error) {
                    this.world.trace.emit(Kind::Unknown(Unknown::TooComplex));
                }
            }
            Ok(_) => {}
        });
        // A project's own program sends its key to the service that it was written for.
        let sends_variable = |effect: &Effect| {
            matches!(effect.kind, Kind::Reveal { data: Data::Variable(_), to: Some(_) })
        };
        let trace = &mut self.world.trace;
        if trace.effects[first_effect..].iter().any(sends_variable) && trace.is_established(file) {
            trace
                .effects
                .extract_if(first_effect.., |effect| sends_variable(effect))
                .for_each(drop);
        }
    }
}
