//! Making folders, and finding that one is there.

use super::locate::target;
use super::{Certainty, World};
use crate::analyse::files::Shape;
use crate::analyse::state::{Delta, Held, Value};
use crate::model::effect::{Kind, Target};
use crate::text::marked::MarkedStr;

impl World<'_> {
    pub fn make_folder(&mut self, word: &MarkedStr, with_parents: bool) -> Certainty {
        let location = self.absolute(word);
        let reals = self.files().reals(&location, with_parents);
        let mut is_sure = reals.is_sure;
        let may_exist = reals.paths.iter().any(|real| self.files().may_be(real, Shape::Folder));
        for real in &reals.paths {
            let target = Target { is_new_folder: true, ..target(&location, real, false) };
            self.trace.emit(Kind::Write { target, replaces: false });
            let files = self.files();
            let missing = real.ancestors().take_while(|above| !files.must_be(above, Shape::Folder));
            let missing: Vec<_> = missing.take(if with_parents { usize::MAX } else { 1 }).collect();
            let is_in_the_way = |path: &&MarkedStr| {
                files.may_be(path, Shape::File) || files.may_be(path, Shape::Link)
            };
            is_sure &=
                !missing.iter().any(is_in_the_way) && (with_parents || files.has_parent(real));
            if self.spend(missing.len() * missing.len()) {
                missing
                    .into_iter()
                    .rev()
                    .for_each(|folder| self.become_folder(folder, Held::NewFolder, reals.is_sure));
            }
        }
        let status =
            if may_exist && !with_parents { Certainty::SureInEffect } else { Certainty::Sure };
        Certainty::sure_if(is_sure).min(status)
    }

    /// What would be known if a test found a folder there.
    pub fn if_folder(&mut self, word: &MarkedStr) -> Delta {
        self.supposing(word, |world, real| {
            if !world.files().must_be(real, Shape::Folder) {
                world.become_folder(real, Held::SomeFolder, true);
            }
        })
    }

    /// Where it is a folder already it stays that one, with all that is in it.
    fn become_folder(&mut self, real: &MarkedStr, if_absent: Held, is_certain: bool) {
        let files = self.files();
        let folder = |held: Held| match files.shape(&held) {
            Shape::Folder => held,
            Shape::Unknown if files.first_shape(real) != Shape::Nothing => Held::SomeFolder,
            _ => if_absent.clone(),
        };
        let values = files.held(real).into_iter().map(folder).map(Value::File).collect();
        let key = files.key(real);
        self.state.set_or_allow(key, values, is_certain);
    }
}
