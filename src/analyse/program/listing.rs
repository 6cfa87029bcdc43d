//! Programs that print the names of files, and the filters that pass some of those on.

use super::Invocation;
use super::search::from_basic;
use crate::analyse::provenance::Provenance;
use crate::analyse::selection::listing::{Lister, Listing, Share};
use crate::machine::git::FileStatus::{self, Edited, Staged, Untracked};
use crate::model::call::Search;
use crate::text::marked::{Marked, MarkedStr};

/// With any other option, `git ls-files` prints more than names, or may start a filter program.
const LS_FILES_OPTIONS: &str = "-z -c --cached -o --others -d --deleted -i --ignored -x --exclude \
    -X --exclude-from --exclude-standard --directory --no-empty-directory --recurse-submodules";
const ANY_CHANGE: &[FileStatus] = &[Edited, Staged, Untracked];

impl Invocation<'_, '_> {
    /// If the program lists files, that is what it prints.
    pub(super) fn note_listing(&mut self, lister: fn(&mut Self) -> Option<Lister>) {
        if let Some(lister) = lister(self) {
            let listing = Listing::new(lister, self.world.cwd().into_owned());
            let is_long = listing.is_by_name() && self.run.has_flag("--long");
            self.printed = self.print_listing(Listing { is_long, ..listing });
        }
    }

    fn print_listing(&mut self, listing: Listing) -> Marked {
        Marked::from(self.world.mark(Provenance::Listed(listing.into()))) + MarkedStr::ascii("\n")
    }

    pub(super) fn listed_entries(&mut self) -> Option<Lister> {
        let run = self.run;
        Some(Lister::Entries {
            operands: or_here(run.owned_arguments()),
            enters: !run.has_flag("--directory"),
            shows_hidden: run.has_flag("--all"),
            marks_folders: run.has_flag("--classify"),
            ignored: run.values("--ignore").map(Marked::from).collect(),
        })
    }

    pub(super) fn listed_matches(&mut self) -> Option<Lister> {
        let (search, roots) = self.search_for_names();
        let has_match = !self.run.has_flag("--files-without-match");
        Some(Lister::Searched { roots: or_here(roots), search, has_match })
    }

    pub(super) fn listed_by_git(&mut self) -> Option<Lister> {
        let run = self.run;
        let has = |flags| run.has_any(flags);
        let subcommand = *run.operands[..run.subcommands].first()?;
        let known = |words: Vec<Marked>| -> Option<Vec<String>> {
            words.iter().map(|word| Some(word.known()?.into_owned())).collect()
        };
        let unsaved = |pathspecs, states, from_root| {
            Some(Lister::Unsaved { pathspecs: known(pathspecs)?, states, from_root })
        };
        match run.words[subcommand].text.view() {
            "ls-files" if has("-m --modified") => {
                let states = if has("-o --others") { ANY_CHANGE } else { &[Edited, Staged] };
                unsaved(run.owned_arguments(), states, false)
            }
            "ls-files" => {
                let is_plain = run.has_only(LS_FILES_OPTIONS, subcommand);
                let words = run.words[subcommand + 1..].iter().map(|word| word.text.clone());
                known(words.collect()).filter(|_| is_plain).map(Lister::GitFiles)
            }
            "status" if has("-s --short --porcelain") => {
                unsaved(run.owned_arguments(), ANY_CHANGE, has("--porcelain"))
            }
            "diff" if run.has_spelling("--name-only") => {
                let paths = run.owned_arguments().split_off(self.select_before_dashes().len());
                unsaved(paths, &[Edited, Staged], true)
            }
            "grep" if run.has_spelling("-l") => {
                let (search, pathspecs) = self.search_for_names();
                let tracked = Lister::GitFiles([vec!["--".into()], known(pathspecs)?].concat());
                let tracked = Listing::new(tracked, self.world.cwd().into_owned());
                let roots = vec![self.print_listing(tracked).trim().to_owned()];
                Some(Lister::Searched { roots, search, has_match: true })
            }
            _ => None,
        }
    }

    /// The listing that a text is. What `find` picks by name needs no filter to be judged.
    fn as_listing(&self, text: &MarkedStr) -> Option<Listing> {
        match self.world.provenances.sole(text)? {
            Provenance::Listed(listing) => Some(Listing::clone(listing)),
            Provenance::Found(selection) if !selection.is_by_name() => Some(Listing::new(
                Lister::Found(text.trim().to_owned()),
                self.world.cwd().into_owned(),
            )),
            _ => None,
        }
    }

    /// What a search of its input prints, if that is a listing.
    pub(super) fn searched_listing(
        &mut self,
        filter: impl FnOnce(&mut Self) -> Search,
    ) -> Option<Marked> {
        let mut listing = self.as_listing(self.input)?;
        if listing.is_long || self.run.has_any("-o -A -B -C") {
            return None;
        }
        listing.filters.push((filter(self), !self.run.has_flag("--invert-match")));
        Some(self.print_listing(listing))
    }

    /// What a filter prints of a listing, if it leaves the names themselves as they are.
    pub(super) fn filtered_listing(&mut self, text: &MarkedStr) -> Option<Marked> {
        let mut listing = self.as_listing(text)?;
        let run = self.run;
        let is_written =
            |words: &[&str]| run.words.iter().any(|word| words.contains(&word.text.view()));
        let script = run.arguments().next().map_or("", |word| word.text.view());
        let share = match run.program.trim_start_matches('g') {
            "head" | "tail" | "shuf" if is_written(&["1", "-1", "-n1"]) => Share::One,
            "head" | "tail" | "shuf" | "tac" => Share::Some,
            // They take the status off each line.
            "cut" | "sed" | "awk" if matches!(*listing.lister, Lister::Unsaved { .. }) => {
                if script.contains("??") || script.contains("\\?\\?") {
                    listing.filters.push((finding(r"^\?\? ".into()), true));
                }
                Share::Some
            }
            "sed" if script.bytes().all(|byte| b"0123456789,$!dpq".contains(&byte)) => Share::Some,
            "sed"
                if let Some((pattern, command @ ("d" | "p"))) =
                    script.strip_prefix('/').and_then(|rest| rest.split_once('/'))
                    && !listing.is_long =>
            {
                listing.filters.push((finding(from_basic(pattern)), command == "p"));
                Share::Some
            }
            "awk" if run.options.is_empty() && only_picks_lines(script) => {
                listing.is_long &= !script.contains('$');
                Share::Some
            }
            _ => return None,
        };
        listing.share = listing.share.min(share);
        Some(self.print_listing(listing))
    }
}

fn finding(pattern: String) -> Search {
    Search { patterns: vec![pattern], ..Search::default() }
}

/// Whether an awk program only goes by line numbers, and prints a line or the name in it.
fn only_picks_lines(script: &str) -> bool {
    let script = script.replace(' ', "");
    let action = script.trim_start_matches(|c: char| c.is_ascii_digit() || "NR<>!=".contains(c));
    matches!(action, "" | "{print}" | "{print$0}" | "{print$1}" | "{print$9}" | "{print$NF}")
}

fn or_here(operands: Vec<Marked>) -> Vec<Marked> {
    if operands.is_empty() { vec![".".into()] } else { operands }
}
