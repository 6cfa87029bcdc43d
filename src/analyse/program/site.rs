//! The folder that a run works in, and the Kubernetes context that it uses or switches to.

use super::{Invocation, setting};
use crate::analyse::state::{Key, Value};
use crate::data::format::selector::{Selector, Selectors};
use crate::model::site::{KubeUse, UNKNOWN};
use crate::text::marked::Marked;

impl Invocation<'_, '_> {
    pub fn note_site(mut self) {
        let (folder, kube) = (self.own_folder(), self.kube_use());
        self.world.note_site_of_run(folder, kube);
    }

    fn own_folder(&mut self) -> Option<Marked> {
        if self.has_foreign_git_folder() {
            return Some(Marked::unknown());
        }
        let steps = self.select(setting!(self, Chdir)?);
        let (first, others) = steps.split_first()?;
        let path = others.iter().fold(first.clone(), |path, step| path.join(step));
        Some(self.world.absolute(&path).normalised())
    }

    /// Whether it is git, and its folder does not tell its repository.
    fn has_foreign_git_folder(&self) -> bool {
        let run = self.run;
        run.program == "git"
            && (run.has_any("--git-dir --work-tree") || run.has_export("GIT_DIR=?*"))
    }

    fn kube_use(&mut self) -> Option<KubeUse> {
        setting!(self, KubeConfig).filter(|_| setting!(self, Networked) != Some(false))?;
        let files = self.kube_files();
        let named = match setting!(self, SwitchesContext) {
            Some(target) => Some(self.switched_context(target)),
            None if self.first_value(setting!(self, KubeServer)).is_some() => Some(UNKNOWN.into()),
            None => self.first_value(setting!(self, KubeContext)).map(|name| name.plain().into()),
        };
        let switched = |value: &Value| {
            let text = value.text()?.plain();
            // A switch in other files may or may not show in these.
            let own = text.strip_prefix(&files).and_then(|rest| rest.strip_prefix('\n'));
            Some(own.unwrap_or(UNKNOWN).to_owned())
        };
        let contexts = match named {
            Some(name) => vec![Some(name)],
            None if !self.world.is_local() => vec![Some(UNKNOWN.into())],
            None => self.world.state.values(&Key::KubeContext).iter().map(switched).collect(),
        };
        Some(KubeUse { contexts, files: files.split(':').map(String::from).collect() })
    }

    pub(super) fn switch_context(&mut self, target: Selectors) {
        if self.world.is_local() {
            let note = [self.kube_files(), self.switched_context(target)].join("\n");
            self.world.state.set(Key::KubeContext, Marked::from(note));
            self.may_fail();
        }
    }

    /// `-` is the one before, which only the program remembers.
    fn switched_context(&mut self, target: Selectors) -> String {
        let name = self.first_value(Some(target)).filter(|name| name.view() != "-");
        name.map_or(UNKNOWN.into(), |name| name.plain().into())
    }

    /// Absolute, with colons between them.
    fn kube_files(&mut self) -> String {
        let list = self.first_value(setting!(self, KubeConfig)).unwrap_or_default();
        let home = self.world.facts.home();
        let files = list.split(':').filter(|file| !file.is_empty());
        let files = files.map(|file| self.world.absolute(&file.with_home(home)).normalised());
        Marked::joined(files, ":").plain().into()
    }

    /// That of the first selector that picks any. Of a repeated option, the last counts.
    fn first_value(&mut self, from: Option<Selectors>) -> Option<Marked> {
        from?.iter().flat_map(|choices| choices.0.0).find_map(|&selector| {
            let value = match selector {
                Selector::EnvironmentValue(name) => self.world.exported_value(&name),
                _ => self.select_one(selector).pop()?.text,
            };
            (!value.is_empty()).then(|| self.likely(&value))
        })
    }
}
