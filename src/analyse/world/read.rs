//! What files hold, and what a search of them prints.

use super::World;
use super::locate::{INVENTED, target};
use crate::analyse::files::Shape;
use crate::analyse::provenance::Provenance;
use crate::analyse::selection::Purpose;
use crate::analyse::selection::listing::Share;
use crate::analyse::state::{Arrival, Checkpoint, Held, Key, Original, Value, with_unknown_line};
use crate::machine::Tree;
use crate::model::call::{Route, Search};
use crate::model::effect::{Data, Kind, Target};
use crate::text::marked::{Mark, Marked, MarkedStr, Unit};
use crate::text::{order, path};
use std::collections::BTreeSet;
use std::rc::Rc;

/// What the latest `<` has opened.
#[derive(Default)]
pub struct Opened {
    pub word: Marked,
    content: Marked,
    /// How many effects there were then.
    effects: usize,
}

/// A search, as it is taken apart by where the lines come from.
struct Sweep {
    search: Search,
    /// The originals of what the call has put under the roots. Their names there are not these.
    brought: BTreeSet<String>,
    printed: Marked,
}

impl World<'_> {
    /// What the files named by `word` hold. With `deep`, a folder stands for everything in it.
    pub fn content(&mut self, word: &MarkedStr, deep: bool) -> Marked {
        // What `ls` names is known without git or a walk. Which one `head -1` leaves is not.
        if self.listing_in(word).is_some_and(|(_, it)| it.is_by_name() && it.share != Share::One) {
            return self.each_listed(word).iter().map(|one| self.content(one, deep)).collect();
        }
        let mut locations = self.locate_for(Purpose::Reading, word);
        if word.has_wildcards() && self.is_local() && !self.is_disturbed {
            locations
                .retain(|location| !location.is_known() || self.files().exists(&location.plain()));
        }
        if !self.is_found(word) || !self.is_local() {
            return locations.iter().map(|location| self.content_at(location, deep)).collect();
        }
        // What `find` sweeps up is judged as a search that prints every line.
        let mut sweep = Sweep::new(Search::default());
        for location in &locations {
            if deep || !self.is_found_folder(location) {
                self.sweep(location, &mut sweep);
            }
        }
        self.finish(sweep)
    }

    /// `find` may list very many paths, and while the disk is unchanged one look at each will do.
    fn is_found_folder(&self, location: &MarkedStr) -> bool {
        if self.state.has_files() || !self.is_local() {
            return self.files().must_be_folder(location);
        }
        self.facts.is_folder(&location.plain())
    }

    /// If the file may hold one of several things, those that are on disk come first, as a line
    /// of marks, then what the call may have written, then an unknown line.
    pub fn content_at(&mut self, location: &MarkedStr, deep: bool) -> Marked {
        if *location.normalised() == *"/dev/null" {
            return Marked::new();
        }
        let reals = self.files().reals(location, true).paths;
        let (mut stored, mut written, mut inside) = (Marked::new(), Vec::new(), Marked::new());
        for real in &reals {
            for held in self.present(real) {
                match held {
                    Held::Text(_) => written.push(self.text_of(&held)),
                    Held::Original(copy) if copy.arrival != Arrival::InPlace => {
                        stored.push_mark(self.mark_original(&copy, deep));
                    }
                    _ => stored.push_mark(self.mark_file(target(location, real, deep))),
                }
            }
            for held in if deep { self.held_below(real) } else { Vec::new() } {
                match &held.1 {
                    Held::Original(copy) => inside.push_mark(self.mark_original(copy, true)),
                    Held::Link(_) => inside.push(&self.content_at(&held.0, false).blurred()),
                    other => inside.push(&self.text_of(other).blurred()),
                }
            }
        }
        written.splice(..0, (!stored.is_empty()).then_some(stored));
        let is_one = written.len() == 1;
        let content = Marked::joined(written, "\n");
        inside + &if is_one { content } else { with_unknown_line(content) }
    }

    /// What the path may hold if it is there. A file that is not there is still judged by its name.
    pub(super) fn present(&self, real: &MarkedStr) -> Vec<Held> {
        let files = self.files();
        let mut held = files.held(real);
        let is_there = |held: &Held| files.shape(held) != Shape::Nothing;
        if held.len() > 1 && held.iter().any(is_there) && !self.unseen.may_have_made(real) {
            held.retain(is_there);
        }
        held
    }

    pub(super) fn text_of(&mut self, held: &Held) -> Marked {
        let Held::Text(id) = held else { return Marked::new() };
        let (text, work) = self.state.texts.whole(*id);
        if self.spend(work) { text } else { text.blurred() }
    }

    fn mark_file(&mut self, file: Target) -> Mark {
        let may_have_changed = self.is_disturbed
            && (self.unseen.may_have_filled_env_files()
                || self.files().first_shape(&Marked::from(file.resolved())) != Shape::File);
        self.mark_data(Data::File(Target { may_have_changed, ..file }), None)
    }

    /// What `< word` feeds to a command.
    pub fn open_as_input(&mut self, word: &MarkedStr) -> Marked {
        let content = self.content(word, false);
        let effects = self.trace.effects.len();
        self.opened = Opened { word: word.to_owned(), content: content.clone(), effects };
        content
    }

    /// Whether a file's content comes to the present program straight from the shell or the program
    /// that read it, or else only through programs that `may_pass` it on.
    pub fn comes_straight(&self, mark: Mark, may_pass: &[&str]) -> bool {
        let Some(Provenance::Data { data: Data::File(_), context, .. }) = self.provenances.of(mark)
        else {
            return false;
        };
        let is_opened = self.opened.content.contains(mark);
        let since = self.trace.effects.get(if is_opened { self.opened.effects } else { 0 }..);
        let effects = since.unwrap_or_default().iter().rev();
        let runs = effects.filter(|effect| matches!(effect.kind, Kind::Run));
        for run in runs.skip(1).filter_map(|effect| effect.by.as_ref()) {
            let passes = may_pass.contains(&&*run.program);
            if context.by.as_ref().is_some_and(|reader| Rc::ptr_eq(run, reader)) {
                return passes || may_pass.is_empty();
            } else if !passes {
                return false;
            }
        }
        is_opened
    }

    /// What a search prints of a text. Of whole files, that is only the lines that it finds.
    pub fn found_in(&mut self, text: &MarkedStr, search: &Search) -> Marked {
        let whole = |unit| match unit {
            Unit::Mark(mark) => self.provenances.of(mark)?.file().cloned(),
            Unit::Literal(_) => None,
        };
        let files: Option<Vec<_>> = text.units().map(whole).collect();
        let Some(files) = files.filter(|_| search.is_line_filter && self.is_local()) else {
            return text.blurred();
        };
        let filter = Some(Rc::new(search.clone()));
        let mut found = Marked::unknown();
        for (file, whole) in files.into_iter().zip(text.marks()) {
            let mark = self.mark_data(Data::File(Target { filter: filter.clone(), ..file }), None);
            if self.read_from_copies.contains(&whole) {
                self.read_from_copies.insert(mark);
            }
            found.push_mark(mark);
        }
        found.blurred()
    }

    fn mark_original(&mut self, original: &Original, deep: bool) -> Mark {
        let mark = self.mark_file(target(&original.named, &original.real, deep));
        self.read_from_copies.insert(mark);
        mark
    }

    /// All that the call may have put below a folder, each with its path.
    pub(super) fn held_below(&mut self, folder: &MarkedStr) -> Vec<(Rc<Marked>, Held)> {
        let mut found = Vec::new();
        for (path, cell) in self.state.files_below(self.place(), folder) {
            found.extend(cell.values.iter().filter_map(|value| match value {
                Value::File(held) => Some((Rc::clone(path), held.clone())),
                _ => None,
            }));
        }
        self.spend(found.len());
        found
    }

    /// The files on disk that a text starts with the whole content of, and the rest of it.
    pub fn files_behind<'t>(&self, text: &'t MarkedStr) -> (Vec<String>, &'t MarkedStr) {
        let (line, rest) = text.part(str::trim_ascii_start).split_around('\n');
        let file = |mark: Option<Mark>| {
            let file = self.provenances.of(mark?)?.file().filter(|file| file.is_known)?;
            self.is_local().then(|| file.resolved().to_owned())
        };
        match line
            .view()
            .trim_ascii_end()
            .chars()
            .map(Mark::in_view)
            .map(file)
            .collect::<Option<Vec<_>>>()
        {
            Some(files) if !files.is_empty() => (files, rest),
            _ => (Vec::new(), text),
        }
    }

    /// The text, with what the files that it stands for hold.
    pub fn spelled_out(&self, text: &MarkedStr) -> Marked {
        let (files, rest) = self.files_behind(text);
        let read =
            |file: String| self.facts.read(&file).map_or_else(|_| Marked::unknown(), Marked::from);
        let rest =
            Some(self.provenances.resolve(rest).into_owned()).filter(|rest| !rest.is_empty());
        Marked::joined(files.into_iter().map(read).chain(rest), "\n")
    }

    /// What a search of these files and folders prints.
    pub fn search(&mut self, search: Search, roots: &[Marked], recursive: bool) -> Marked {
        let mut sweep = Sweep::new(search);
        for root in roots {
            let is_found = self.is_found(root);
            for location in self.locate_for(Purpose::Reading, root) {
                let is_folder = if is_found {
                    self.is_found_folder(&location)
                } else {
                    self.files().must_be_folder(&location)
                };
                if !is_found && !is_folder {
                    let may_be_folder = self.files().may_be_folder(&location);
                    let content = self.content_at(&location, !may_be_folder);
                    sweep.printed += &self.found_in(&content, &sweep.search);
                    if !may_be_folder {
                        continue;
                    }
                }
                if recursive || !is_folder {
                    self.read_named_by_globs(&location, &mut sweep);
                    self.sweep(&location, &mut sweep);
                }
            }
        }
        Marked::unknown() + &self.finish(sweep)
    }

    /// Asking for secret files by name is a read of them, not an accident to correct.
    fn read_named_by_globs(&mut self, folder: &MarkedStr, sweep: &mut Sweep) {
        for glob in sweep.search.globs.iter().filter(|glob| !glob.starts_with('!')) {
            let named = folder.join(&Marked::from(path::name(glob).replace('*', ""))).normalised();
            let content = Marked::from(self.mark_file(target(&named, &named, false)));
            sweep.printed += &self.found_in(&content, &sweep.search);
        }
    }

    fn sweep(&mut self, location: &MarkedStr, sweep: &mut Sweep) {
        sweep.search.roots.push(location.normalised().plain().into_owned());
        if !self.state.has_files() {
            return;
        }
        for real in self.files().reals(location, true).paths {
            let mut all = self.held_below(&real);
            let real = Rc::new(real);
            all.extend(self.files().held(&real).into_iter().map(|held| (Rc::clone(&real), held)));
            for (path, held) in all {
                let is_folder = self.files().shape(&held) == Shape::Folder;
                match &held {
                    _ if !is_folder && !sweep.search.includes(&path.plain()) => {}
                    Held::Original(here)
                        if here.arrival == Arrival::InPlace
                            && *here.real == location.normalised() => {}
                    Held::Original(here) if here.arrival == Arrival::InPlace => {
                        // A link that the call has made, which the disk cannot follow yet.
                        let on_disk = self.facts.real_path(&location.plain());
                        sweep.search.roots.extend(
                            Some(here.real.plain().into_owned())
                                .filter(|root| path::below(&on_disk, root).is_none()),
                        );
                    }
                    Held::Original(Original { named, real, .. }) => {
                        sweep.brought.extend([named, real].map(|path| path.plain().into_owned()))
                    }
                    other => sweep.printed += &self.text_of(other).blurred(),
                }
            }
        }
    }

    fn finish(&mut self, Sweep { search, brought, mut printed }: Sweep) -> Marked {
        let (folders, files) = brought.into_iter().partition(|root| self.facts.is_folder(root));
        let of_originals = |roots, globs| Search {
            roots,
            globs,
            route: Route::Fixed,
            skips_ignored: false,
            ..search.clone()
        };
        let others = [of_originals(folders, search.globs.clone()), of_originals(files, Vec::new())];
        for search in others.into_iter().chain([search]) {
            if self.is_local() && !search.roots.is_empty() {
                printed.push_mark(self.mark_data(Data::Search(Rc::new(search)), None));
            }
        }
        printed
    }

    /// How many different things the files that have changed since then may hold. Once another
    /// round of a loop adds nothing to this, no further one will.
    pub fn file_possibilities(&mut self, since: Checkpoint) -> usize {
        let mut count = 0;
        for (key, cell) in self.state.changes_since(since) {
            let Key::File(_, path) = key else { continue };
            // Each round has its own of these.
            if path.contains(INVENTED) || path.starts_with("/dev/") {
                continue;
            }
            count += cell.values.len();
            for value in &cell.values {
                let Value::File(held) = value else { continue };
                let text = self.text_of(held);
                let data = self.provenances.within(&text).filter_map(|found| found.data());
                count += order::inserted::<BTreeSet<_>, _>(data.map(ToString::to_string)).len();
            }
        }
        count
    }
}

impl Sweep {
    fn new(search: Search) -> Self {
        Self {
            search: Search { roots: Vec::new(), ..search },
            brought: BTreeSet::new(),
            printed: Marked::new(),
        }
    }
}
