//! Redirections: where a command's input comes from and where its output goes.

use super::Exit;
use super::syntax::{Node, Redirect};
use crate::analyse::{Analyser, Code, unknown};
use crate::text::marks;

impl Redirect {
    /// The text in which variables are expanded.
    pub fn expandable(&self) -> &str {
        match self {
            Self::File { word, .. } => word,
            Self::Heredoc { text, expands: true } => text,
            Self::Heredoc { .. } => "",
        }
    }
}

impl Analyser<'_> {
    pub(super) fn redirected(
        &mut self,
        inner: &Node,
        redirects: &[Redirect],
        input: &str,
        output: &mut String,
    ) -> Exit {
        let mut fed = None;
        // Each with whether it is replaced; only the last one receives the output.
        let mut sinks = Vec::new();
        let mut others = Vec::new();
        for redirect in redirects {
            let (descriptor, operator, word) = match redirect {
                Redirect::Heredoc { text, expands } => {
                    fed = Some(if *expands { self.expand_heredoc(text) } else { text.clone() });
                    continue;
                }
                Redirect::File { descriptor, operator, word } => (*descriptor, &**operator, word),
            };
            if operator == "<<<" {
                fed = Some(self.expand_one(word) + "\n");
                continue;
            }
            let word = self.expand(word).join(" ");
            let is_number = word.bytes().all(|byte| byte.is_ascii_digit());
            let is_stdout = descriptor.is_none_or(|number| number == 1);
            match operator {
                "<" | "<>" => fed = Some(self.content(&word, false)),
                "<&" | ">&-" => {}
                ">&" if is_number && is_stdout => sinks.push((self.descriptor_path(&word), false)),
                ">&" if is_number => {}
                _ if is_stdout => sinks.push((word, !operator.ends_with(">>"))),
                _ => others.push((word, !operator.ends_with(">>"))),
            }
        }
        let input = fed.as_deref().unwrap_or(input);
        let effects_before = self.analysis.effects.len();
        let mut printed = String::new();
        let exit = match inner {
            // `$(<file)` prints the file; a bare `<file` is as good as never used otherwise.
            Node::Simple { assignments, words } if assignments.is_empty() && words.is_empty() => {
                printed.push_str(fed.as_deref().unwrap_or_default());
                Exit::default()
            }
            _ => self.node(inner, input, &mut printed),
        };

        let outer = self.context.by.clone();
        self.context.by =
            self.analysis.effects[effects_before..].last().and_then(|last| last.by.clone());
        let last = sinks.pop();
        for (word, replaces) in sinks.into_iter().chain(others) {
            self.output_to(&word, unknown(), replaces);
        }
        if let Some((word, replaces)) = last {
            if !word.starts_with("/dev/") {
                self.note_file_text(inner);
            }
            printed = self.output_to(&word, printed, replaces);
        }
        self.context.by = outer;
        output.push_str(&printed);
        exit
    }

    fn descriptor_path(&self, number: &str) -> String {
        match number {
            "1" => "/dev/stdout",
            // Scripts keep their logs on further descriptors; a call saves its stdout there.
            _ if number != "2" && matches!(self.context.code, Code::Script(_)) => "/dev/null",
            _ => "/dev/stderr",
        }
        .to_owned()
    }

    /// Marks the words that `node` prints as a file's content.
    pub(super) fn note_file_text(&mut self, node: &Node) {
        match node {
            Node::Simple { words, .. } => {
                if let [program, arguments @ ..] = words.as_slice()
                    && matches!(&*marks::plain(&program.text), "echo" | "printf")
                {
                    self.analysis
                        .file_text
                        .extend(arguments.iter().filter_map(|word| word.span.clone()));
                }
            }
            Node::Sequence(nodes) => nodes.iter().for_each(|node| self.note_file_text(node)),
            Node::Subshell(inner) => self.note_file_text(inner),
            _ => {}
        }
    }
}
