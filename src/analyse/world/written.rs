//! What the call has put into the files of a folder so far.

use super::World;
use crate::analyse::files::Shape;
use crate::analyse::state::Held;
use crate::model::effect::{Effect, Kind};
use crate::model::recording::Written;
use crate::text::marked::{Marked, MarkedStr, Unit};
use crate::text::path;
use std::collections::BTreeMap;

/// Programs that are told on their command line what to put into a file.
const EDITORS: &str = "{sed,gsed,perl,ruby,php,awk,gawk,jq,yq,node,python*}";
/// Their code comes before the names of the files, which may be many.
const MOST_WORDS: usize = 16;

impl World<'_> {
    pub fn written_below(&mut self, folder: &str) -> Vec<Written> {
        if !self.state.has_files() {
            return Vec::new();
        }
        let real = Marked::from(self.facts.real_path(folder));
        let mut edits = self.editing_words();
        let mut paths: Vec<_> = self.held_below(&real).into_iter().map(|(path, _)| path).collect();
        paths.dedup();
        let mut written = Vec::new();
        let mut add = |real_path: &str, is_gone, originals, text| {
            let inside = path::below(real.view(), real_path);
            let path = inside.map(|inside| path::join(folder, inside));
            written.extend(path.map(|path| Written { path, is_gone, originals, text }));
        };
        for file in paths {
            let Some(name) = file.literal() else { continue };
            let files = self.files();
            // Nearly every removal may fail, but then the commit that was meant does not happen.
            let held = files.held(&file);
            let is_gone = held.iter().all(|held| !matches!(held, Held::Text(_)))
                && held.contains(&Held::Nothing)
                && files.first_shape(&file) != Shape::Nothing;
            if is_gone
                || !files.may_be(&file, Shape::Folder) && !files.must_be(&file, Shape::Nothing)
            {
                let content = self.content_at(&file, false);
                let (originals, text) = self.files_behind(&content);
                let words = edits.get_mut(&*name).map(std::mem::take).unwrap_or_default();
                add(&name, is_gone, originals, self.with_values(text) + &words);
            }
        }
        edits
            .into_iter()
            .filter(|(_, words)| !words.is_empty())
            .for_each(|(file, words)| add(&file, false, vec![file.clone()], words));
        written
    }

    /// For each file, the code of the programs that have edited it, which may now be in it.
    fn editing_words(&mut self) -> BTreeMap<String, String> {
        let mut edits = BTreeMap::<_, String>::new();
        let mut work = self.trace.effects.len() / 16;
        for effect in &self.trace.effects {
            if let Effect { kind: Kind::Write { target, .. }, by: Some(run), .. } = effect
                && run.is(EDITORS)
                && target.is_known
            {
                let text = edits.entry(target.resolved().to_owned()).or_default();
                for word in run.words.iter().take(MOST_WORDS) {
                    text.extend(["\n", &self.with_values(&word.text)]);
                    work += word.text.len() / 16;
                }
            }
        }
        self.spend(work);
        edits
    }

    /// The text, with the real value of each inherited variable. It must never be shown.
    pub fn with_values(&self, text: &MarkedStr) -> String {
        let mut filled = String::new();
        for unit in text.units() {
            match unit {
                Unit::Literal(c) => filled.push(c),
                Unit::Mark(mark) => match self.provenances.variable(mark) {
                    Some(name) => filled.extend(self.facts.env(name)),
                    None => filled.push('…'),
                },
            }
        }
        filled
    }
}
