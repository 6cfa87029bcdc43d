//! Finds, reads and writes the files that a call names.

mod delete;
mod made;
mod transfer;

pub use made::{Made, MadeFiles};
pub use transfer::Transfer;

use super::origin::Provenance;
use super::{Analyser, unknown};
use crate::machine::tree;
use crate::model::call::Search;
use crate::model::effect::{Data, Kind, Target};
use crate::text::marks::{self, WILDCARDS};
use crate::text::path;

/// Copying this much text costs one unit of the budget.
const BYTES_A_UNIT: usize = 16;

impl Analyser<'_> {
    /// Not normalised, since `..` after a symlink depends on the disk.
    pub(super) fn absolute(&self, word: &str) -> String {
        let word = self.origins.resolve(word);
        if word.starts_with(marks::is_unknown) {
            return format!("/{word}");
        }
        path::join(self.cwd(), &word)
    }

    /// The absolute paths that a word names, once globs and `find` have had their say.
    pub(super) fn locate(&mut self, word: &str) -> Vec<String> {
        if word.is_empty() {
            return Vec::new();
        }
        if let Some(found) = self.locate_found(word) {
            return found;
        }
        let pattern = self.absolute(word);
        if !marks::any_in(&pattern) || !pattern.contains(WILDCARDS) {
            return vec![pattern];
        }
        let matches = if self.is_local() { tree::expand(self.facts, &pattern) } else { Vec::new() };
        self.spend(matches.len());
        if matches.is_empty() { vec![pattern] } else { matches }
    }

    fn target(&self, location: &str, tree: bool) -> Target {
        let path = path::normalise(location);
        let linked = self.made.source(&path, false);
        let real = self.real_path(linked.as_deref().unwrap_or(location));
        Target { real: Some(real).filter(|real| *real != path), path, tree }
    }

    fn real_path(&self, location: &str) -> String {
        // `/proc/self` and `/dev/stdout` would lead to the hook's own.
        let is_virtual = location.starts_with("/proc/") || location.starts_with("/dev/");
        if self.is_local() && !is_virtual && !marks::any_in(location) {
            self.facts.real_path(location)
        } else {
            path::normalise(location)
        }
    }

    pub(super) fn is_folder(&self, location: &str) -> bool {
        let path = path::normalise(location);
        match self.made.0.get(&path) {
            Some(Made::Folder) => true,
            Some(Made::Text(_)) => false,
            _ => {
                let source = self.made.source(&path, true);
                self.is_local() && self.facts.is_folder(source.as_deref().unwrap_or(location))
            }
        }
    }

    pub(super) fn make_folder(&mut self, word: &str) {
        let path = path::normalise(&self.absolute(word));
        self.emit(Kind::Write { target: Target::file(path.clone()), replaces: false });
        for folder in path::ancestors(&path) {
            self.made.0.entry(folder.to_owned()).or_insert(Made::Folder);
        }
    }

    /// What the files named by `word` hold. With `deep`, a folder stands for everything in it.
    pub(super) fn content(&mut self, word: &str, deep: bool) -> String {
        let locations = self.locate(word);
        if self.is_found(word) && self.is_local() {
            // What `find` sweeps up is judged as a search that prints every line.
            let roots = locations.into_iter().filter(|location| deep || !self.is_folder(location));
            let search = Search { roots: roots.collect(), ..Search::default() };
            return self.mark_data(Data::Search(search.into()), None).into();
        }
        locations.iter().map(|location| self.content_at(location, deep)).collect()
    }

    pub(super) fn content_at(&mut self, location: &str, deep: bool) -> String {
        let path = path::normalise(location);
        let source = self.made.source(&path, true);
        let made = self.made.text(&path).or_else(|| self.made.text(source.as_deref()?));
        if let Some(text) = made.map(str::to_owned) {
            self.spend(text.len() / BYTES_A_UNIT);
            return text;
        }
        let mut content = String::new();
        if deep {
            let inside = self.made.below(&path);
            for file in inside.map(|(file, _)| file.clone()).collect::<Vec<_>>() {
                content += &marks::blur(&self.content_at(&file, false));
            }
        }
        if path != "/dev/null" {
            let target = self.target(source.as_deref().unwrap_or(location), deep);
            content.push(self.mark_data(Data::File(target), None));
        }
        content
    }

    /// The file on disk that a text is the whole content of.
    pub(super) fn file_behind(&self, text: &str) -> Option<String> {
        match self.origins.sole(text)? {
            Provenance::Data { data: Data::File(target), .. } if self.is_local() => {
                Some(target.resolved().to_owned())
            }
            _ => None,
        }
    }

    pub(super) fn write(&mut self, word: &str, text: Option<&str>, replaces: bool) {
        for location in self.locate(word) {
            let path = path::normalise(&location);
            if let Some(text) = text {
                let mut whole = match self.made.0.remove(&path) {
                    _ if replaces => String::new(),
                    Some(Made::Text(earlier)) => earlier,
                    Some(Made::CopyOf(source) | Made::MovedFrom(source)) => {
                        self.content_at(&source, false)
                    }
                    _ => self.mark_data(Data::File(Target::file(path.clone())), None).into(),
                };
                whole.push_str(text);
                self.spend(text.len() / BYTES_A_UNIT);
                self.emit_write(&location, replaces, false);
                self.made.insert(path, Made::Text(whole));
            } else {
                self.emit_write(&location, replaces, false);
            }
        }
    }

    fn emit_write(&mut self, location: &str, replaces: bool, tree: bool) {
        let target = self.target(location, tree);
        let replaces = replaces && !self.known_absent(&target.path);
        self.emit(Kind::Write { target, replaces });
    }

    /// Whether the folder is one that the call itself makes, and so holds nothing older.
    pub(super) fn is_new_folder(&self, path: &str) -> bool {
        let is_made = |folder: &str| matches!(self.made.0.get(folder), Some(Made::Folder));
        self.is_local()
            && path::ancestors(path).any(|folder| {
                is_made(folder) && marks::is_known(folder) && !self.facts.exists(folder)
            })
    }

    /// A fresh path, as from `mktemp`.
    pub(super) fn temp_path(&mut self, made: Made) -> String {
        let path = format!("/tmp/tmp.{}", self.made.len());
        self.made.insert(path.clone(), made);
        path
    }

    /// Sends a program's output to a file or a device, and returns what stays on standard output.
    pub(super) fn output_to(&mut self, word: &str, text: String, replaces: bool) -> String {
        let socket = word.strip_prefix("/dev/tcp/").or_else(|| word.strip_prefix("/dev/udp/"));
        match word {
            "-" | "/dev/stdout" | "/dev/fd/1" | "/proc/self/fd/1" => return text,
            "/dev/null" => {}
            "/dev/stderr" | "/dev/fd/2" | "/proc/self/fd/2" | "/dev/tty" => {
                self.reveal(&text, None)
            }
            _ => match (socket, self.shell.consumer(word)) {
                (Some(socket), _) => self.send(&text, socket.split('/').next().unwrap_or(socket)),
                (_, Some(consumer)) => {
                    let printed = self.substitute(&consumer, &text);
                    self.reveal(&printed, None);
                }
                _ => self.write(word, Some(&text), replaces),
            },
        }
        String::new()
    }

    /// The text itself, or what the file that it stands for holds.
    pub(super) fn text_or_file(&self, text: &str) -> String {
        match self.file_behind(text) {
            Some(file) => self.facts.read(&file).unwrap_or_else(|_| unknown()),
            None => self.origins.resolve(text).into_owned(),
        }
    }
}
