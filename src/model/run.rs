//! One run of a program, with its words sorted into options and operands.

use crate::text::marked::{Marked, MarkedStr};
use crate::text::wildcard;
use std::{fmt, ops::Range, rc::Rc};

#[derive(Clone, Debug, Default)]
pub struct Word {
    pub text: Marked,
    /// Its bytes in the call's own command, if it stands there as one whole word.
    pub span: Option<Range<usize>>,
}

impl From<Marked> for Word {
    fn from(text: Marked) -> Self {
        Self { text, span: None }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Run {
    /// Lower case, without its folder.
    pub program: String,
    pub words: Vec<Word>,
    pub options: Vec<Opt>,
    /// Positions in `words`, subcommands included.
    pub operands: Vec<usize>,
    /// How many of the operands the program table knows as subcommands.
    pub subcommands: usize,
    pub exports: Rc<Vec<Export>>,
    /// `--help`, a dry run or the like.
    pub rehearsal: bool,
    /// Its input holds the placeholder of a masked secret.
    pub is_fed_a_placeholder: bool,
    /// Where further options can be inserted into the call's own command.
    pub options_end: Option<usize>,
    /// The task or script that it is a step of.
    pub task: Option<Rc<Task>>,
}

/// A script, or a named task in a file such as `package.json`.
#[derive(Debug)]
pub struct Task {
    pub file: String,
    pub name: Option<String>,
    /// The one that has started it.
    pub caller: Option<Rc<Task>>,
}

/// A value that the call may have given one of the program's variables.
#[derive(Clone, Debug)]
pub struct Export {
    pub name: Rc<str>,
    pub value: Rc<Marked>,
}

#[derive(Clone, Debug)]
pub struct Opt {
    pub written: String,
    /// Every spelling, as `-f|--force`. Empty for an option that the table does not list.
    pub names: &'static str,
    pub value: Option<Marked>,
    /// The position in `words` of the option's last word.
    pub word: usize,
}

impl Opt {
    pub fn is_named(&self, name: &str) -> bool {
        self.written == name || self.names.split('|').any(|known| known == name)
    }

    /// It stands for a bundle such as `-abc`, whose letters follow as options of their own.
    pub fn is_bundle(&self) -> bool {
        self.names == "-" && self.value.is_none() && !self.written.starts_with("--")
    }

    /// An unlisted `-abc` may be a bundle.
    fn may_bundle(&self, name: &str) -> bool {
        let letter = name.strip_prefix('-').filter(|letter| letter.len() == 1);
        let letters = self.written.strip_prefix('-').filter(|letters| {
            self.names.is_empty() && letters.bytes().all(|byte| byte.is_ascii_alphanumeric())
        });
        letter.zip(letters).is_some_and(|(letter, letters)| letters.contains(letter))
    }
}

impl Run {
    /// Whether a task such as an npm script has started it, directly or through scripts.
    pub fn is_in_named_task(&self) -> bool {
        let mut tasks = std::iter::successors(self.task.as_deref(), |task| task.caller.as_deref());
        tasks.any(|task| task.name.is_some())
    }

    /// The operands after the known subcommands.
    pub fn arguments(&self) -> impl Iterator<Item = &Word> {
        self.operands[self.subcommands..].iter().map(|&at| &self.words[at])
    }

    pub fn values(&self, name: &str) -> impl Iterator<Item = &MarkedStr> {
        let named = self.options.iter().filter(move |option| option.is_named(name));
        named.filter_map(|option| option.value.as_deref())
    }

    /// `flag` is `--name`, or `--name=pattern` to test the value too.
    pub fn has_flag(&self, flag: &str) -> bool {
        let Some((name, pattern)) = flag.split_once('=') else {
            return self
                .options
                .iter()
                .any(|option| option.is_named(flag) || option.may_bundle(flag));
        };
        self.options.iter().filter(|option| option.is_named(name)).any(|option| {
            let next_word = || self.words.get(option.word + 1).filter(|_| option.names.is_empty());
            let value = option.value.as_ref().or_else(|| next_word().map(|word| &word.text));
            value.is_some_and(|value| wildcard::matches(pattern, &value.plain()))
        })
    }

    pub fn has_argument(&self, pattern: &str) -> bool {
        self.arguments().any(|word| wildcard::matches(pattern, &word.text.plain()))
    }

    pub fn has_export(&self, pattern: &str) -> bool {
        let pair = |Export { name, value }: &Export| [name, "=", &value.plain()].concat();
        self.exports.iter().any(|export| wildcard::matches(pattern, &pair(export)))
    }

    pub fn is(&self, command: &str) -> bool {
        self.match_command(command).is_some()
    }

    /// Matches `git push` or `gcloud ** delete`, and gives the position of the last word matched.
    pub fn match_command(&self, pattern: &str) -> Option<usize> {
        let pattern = pattern.trim_ascii_start();
        let (bytes, mut start, mut end) = (pattern.as_bytes(), 0, 0);
        while end < bytes.len() && bytes[end] > b' ' {
            start = if bytes[end] == b'/' { end + 1 } else { start };
            end += 1;
        }
        let (program, rest) = (&pattern[start..end], &pattern[end..]);
        if !wildcard::matches(program, &self.program) {
            return None;
        }
        self.match_operands(rest.split_ascii_whitespace(), &self.operands, 0)
    }

    fn match_operands<'a>(
        &self,
        mut wanted: impl Iterator<Item = &'a str> + Clone,
        operands: &[usize],
        last: usize,
    ) -> Option<usize> {
        let mut skips_any = false;
        let pattern = loop {
            match wanted.next() {
                None => return Some(last),
                Some("**") => skips_any = true,
                Some("$") => return operands.is_empty().then_some(last),
                Some(flag) if flag.starts_with('-') && !self.has_flag(flag) => return None,
                Some(flag) if flag.starts_with('-') => {}
                Some(pattern) => break pattern,
            }
        };
        for (passed, &at) in operands.iter().enumerate() {
            if wildcard::matches(pattern, &self.words[at].text.plain())
                && let Some(end) = self.match_operands(wanted.clone(), &operands[passed + 1..], at)
            {
                return Some(end);
            }
            if !skips_any && !self.may_be_a_value(at) {
                break;
            }
        }
        None
    }

    /// A word after an unlisted option may be that option's value.
    pub fn may_be_a_value(&self, at: usize) -> bool {
        let before = self.options.partition_point(|option| option.word < at);
        self.options[..before].last().is_some_and(|option| {
            option.word + 1 == at && option.names.is_empty() && option.value.is_none()
        })
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (at, word) in self.words.iter().enumerate() {
            let quote = if word.text.view().contains(char::is_whitespace) { "\"" } else { "" };
            write!(f, "{}{quote}{}{quote}", if at == 0 { "" } else { " " }, word.text.plain())?;
        }
        Ok(())
    }
}
