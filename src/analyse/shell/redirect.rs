//! Redirections: where a command's input comes from and where its output goes.

use super::syntax::{Node, Redirect};
use super::{Exit, Shell};
use crate::analyse::program::output_to;
use crate::analyse::trace::Code;
use crate::analyse::world::{Certainty, Writing};
use crate::text::marked::{Marked, MarkedStr};
use crate::text::order;

impl Redirect {
    /// The text in which variables are expanded.
    pub fn expandable(&self) -> &MarkedStr {
        match self {
            Self::File { word, .. } => word,
            Self::Heredoc { text, expands: true } => text,
            Self::Heredoc { .. } => MarkedStr::EMPTY,
        }
    }
}

/// A command's redirections, with their words expanded.
#[derive(Default)]
struct Streams {
    input: Option<Marked>,
    /// Where standard output is sent. In bash, only the last one receives it.
    outputs: Vec<(Marked, Writing)>,
    others: Vec<(Marked, Writing)>,
}

impl Shell<'_, '_> {
    pub(super) fn redirected(
        &mut self,
        inner: &Node,
        redirects: &[Redirect],
        input: &MarkedStr,
        output: &mut Marked,
    ) -> Exit {
        let before_input = self.world.withheld.now();
        let Streams { input: fed, mut outputs, others } = self.streams(redirects);
        let (effects_before, before) =
            (self.world.trace.effects.len(), self.world.state.checkpoint());
        let since = self.world.withheld.now();
        let (mut printed, is_fed) = (Marked::new(), fed.is_some());
        let mut exit = match inner {
            // `$(<file)` prints the file; a bare `<file` is as good as never used otherwise.
            Node::Simple { assignments, words } if assignments.is_empty() && words.is_empty() => {
                printed = fed.unwrap_or_default();
                Exit::default()
            }
            _ => {
                // Its output is only written below, so a jump out of it cannot take the state along.
                let loops =
                    (!outputs.is_empty()).then(|| std::mem::take(&mut self.departures.loops));
                let exit = self.node(inner, fed.as_deref().unwrap_or(input), &mut printed);
                self.departures.loops.extend(loops.into_iter().flatten());
                exit
            }
        };

        let trace = &mut self.world.trace;
        let writer = trace.effects[effects_before..].last().and_then(|last| last.by.clone());
        let outer = std::mem::replace(&mut trace.context.by, writer);
        let (last, after_inner) = (outputs.pop(), self.world.state.checkpoint());
        let mut certainty = Certainty::Sure;
        // zsh sends the output to each of them.
        let is_copied = !outputs.is_empty() && self.differs_as_zsh();
        let copy = if is_copied { printed.clone() } else { Marked::unknown() };
        let outputs = outputs.into_iter().map(|to| (to, copy.clone()));
        for ((word, writing), text) in
            outputs.chain(others.into_iter().map(|to| (to, Marked::unknown())))
        {
            let (shown, written) = output_to(self.world, self.session, &word, text, writing);
            if is_copied {
                output.push(&shown);
            }
            certainty = certainty.min(written);
        }
        if let Some((word, writing)) = last {
            if !word.starts_with("/dev/") || word.starts_with("/dev/tcp/") {
                self.world.withheld.store_output(since);
                self.world.withheld.stores_all |= matches!(inner, Node::Simple { words, .. } if matches!(&words[..], [only] if only.text == "exec"));
            }
            let written;
            (printed, written) = output_to(self.world, self.session, &word, printed, writing);
            certainty = certainty.min(written);
        }
        // As in `tee file < <(echo text)`.
        if is_fed && self.world.withheld.has_stored(since) {
            self.world.withheld.store_output(before_input);
        }
        self.world.trace.context.by = outer;
        output.push(&printed);

        let state = &mut self.world.state;
        if !exit.if_ok.is_empty() || !exit.if_failed.is_empty() {
            for key in state.changes_since(after_inner).keys() {
                exit.if_ok.remove(key);
                exit.if_failed.remove(key);
            }
        }
        if certainty <= Certainty::MayFail {
            // A command whose file cannot be opened does not run.
            let done = state.changes_since(before).into_iter().chain(exit.if_ok);
            let if_ok = order::inserted(done.filter(|_| certainty == Certainty::MayFail));
            state.widen(before);
            return Exit { if_ok, ..Exit::default() };
        }
        exit
    }

    fn streams(&mut self, redirects: &[Redirect]) -> Streams {
        let mut streams = Streams::default();
        for redirect in redirects {
            let (descriptor, operator, word) = match redirect {
                Redirect::Heredoc { text, expands } => {
                    streams.input =
                        Some(if *expands { self.expand_heredoc(text) } else { text.clone() });
                    continue;
                }
                Redirect::File { descriptor, operator, word } => (*descriptor, &**operator, word),
            };
            if operator == "<<<" {
                streams.input = Some(self.expand_one(word) + MarkedStr::ascii("\n"));
                continue;
            }
            let word = Marked::joined(self.expand(word), " ");
            let is_number = word.view().bytes().all(|byte| byte.is_ascii_digit());
            let is_stdout = descriptor.is_none_or(|number| number == 1);
            let writing = if operator.ends_with(">>") { Writing::Append } else { Writing::Replace };
            match operator {
                "<" | "<>" => streams.input = Some(self.world.open_as_input(&word)),
                "<&" | ">&-" => {}
                ">&" if is_number && is_stdout => streams
                    .outputs
                    .push((self.descriptor_path(word.view()).into(), Writing::Append)),
                ">&" if is_number => {}
                _ if is_stdout => streams.outputs.push((word, writing)),
                _ => streams.others.push((word, writing)),
            }
        }
        streams
    }

    fn descriptor_path(&self, number: &str) -> &'static str {
        match number {
            "1" => "/dev/stdout",
            // Scripts keep their logs on further descriptors; a call saves its stdout there.
            _ if number != "2" && matches!(self.world.trace.context.code, Code::Script(_)) => {
                "/dev/null"
            }
            _ => "/dev/stderr",
        }
    }
}
