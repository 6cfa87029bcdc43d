//! Folders that are mounted into a container. What happens inside one happens outside too.

use crate::analyse::program::Invocation;
use crate::analyse::provenance::Provenance;
use crate::analyse::world::{Actor, Writing, target};
use crate::data::format::condition::Place;
use crate::model::effect::{Data, Effect, Kind, Target};
use crate::text::marked::{Mark, Marked, MarkedStr};

struct Mount {
    inside: Marked,
    /// `None` for a volume, which hides what lies under it.
    outside: Option<Marked>,
    /// The name of a volume that has one.
    volume: Option<Marked>,
    is_read_only: bool,
}

pub(super) struct Mounts {
    all: Vec<Mount>,
    /// Where the container is started.
    place: Place,
    /// How many effects came before the container's.
    earlier: usize,
}

impl Mounts {
    /// What a path in the container is outside it. A tree takes in the mounts below it too.
    fn outside(&self, target: &Target, changes: bool) -> Vec<Marked> {
        let mut path = Marked::from(target.resolved()).unquoted();
        if !target.is_known {
            path = path.replace('…', MarkedStr::UNKNOWN);
        }
        let above = self.all.iter().filter_map(|mount| Some((mount, path.below(&mount.inside)?)));
        let below = self.all.iter().filter(|mount| {
            target.tree && mount.inside.below(&path).is_some_and(|rest| !rest.is_empty())
        });
        let reached = above.min_by_key(|(_, rest)| rest.len()).into_iter();
        reached
            .chain(below.map(|mount| (mount, MarkedStr::EMPTY)))
            .filter(|(mount, _)| !changes || !mount.is_read_only)
            .filter_map(|(mount, rest)| Some(mount.outside.as_ref()?.join(rest).normalised()))
            .collect()
    }
}

impl Invocation<'_, '_> {
    pub(super) fn mounts(&self) -> Mounts {
        let mut all = Vec::new();
        for option in &self.run.options {
            let is_volume = option.names.ends_with("--volume");
            let spec = option.value.as_ref().filter(|_| is_volume || option.names == "--mount");
            let Some(spec) = spec.map(|spec| self.likely(spec)) else { continue };
            let (mut source, mut inside, mut is_read_only) = (None, None, false);
            let mut settings = &*spec;
            if is_volume {
                let (first, rest) = spec.split_around(':');
                let second;
                (second, settings) = rest.split_around(':');
                (source, inside) = if second.is_empty() {
                    (None, Some(first))
                } else {
                    (Some(first), Some(second))
                };
            }
            for setting in settings.split(',') {
                let (key, value) = setting.split_around('=');
                match key.view() {
                    "source" | "src" => source = Some(value),
                    "target" | "dst" | "destination" => inside = Some(value),
                    "ro" | "readonly" => is_read_only = !matches!(value.view(), "false" | "0"),
                    _ => {}
                }
            }
            // Anything else is the name of a volume.
            let is_path = |name: &&MarkedStr| name.starts_with('.') || name.contains('/');
            let volume = source.filter(|name| !is_path(name)).map(Marked::from);
            let source = source.filter(|name| is_path(name) || name.starts_unknown());
            let outside = source.map(|source| self.world.absolute(source));
            all.extend(inside.map(|at| Mount {
                inside: at.normalised(),
                outside,
                volume,
                is_read_only,
            }));
        }
        Mounts { all, place: self.world.place(), earlier: self.world.trace.effects.len() }
    }

    /// Repeats outside the container what its command has done in the mounted folders.
    pub(super) fn act_through(&mut self, mounts: &Mounts) {
        if mounts.all.is_empty() {
            return;
        }
        let inner = self.world.place();
        let mut effects = self.world.trace.effects[mounts.earlier..].to_vec();
        effects.retain(|effect| effect.place == inner);
        let read = self.world.provenances.within(&self.printed).filter_map(|found| match found {
            Provenance::Data { context, .. } if context.place == inner => found.file().cloned(),
            _ => None,
        });
        let read: Vec<_> = read.collect();
        self.nested(|this| {
            this.world.trace.context.place = mounts.place;
            for file in &read {
                let content = this.content_outside(mounts, file);
                this.printed += &content;
            }
            for effect in effects {
                if this.world.spend(mounts.all.len()) {
                    this.repeat_outside(mounts, effect);
                }
            }
        });
    }

    fn content_outside(&mut self, mounts: &Mounts, file: &Target) -> Marked {
        let paths = mounts.outside(file, false);
        paths.iter().map(|path| self.world.content(path, file.tree)).collect()
    }

    /// Deletes all that has such a name, at any depth of the folder.
    fn sweep_up(&mut self, folder: &MarkedStr, name: &MarkedStr) {
        let any_depth = Marked::from_iter([Mark::SOME_NAMES; 2]);
        for found in self.world.locate(&folder.join(&any_depth).join(name)) {
            let target = target(&found, &found, true);
            self.world.trace.emit(Kind::Delete { target, recursive: true, moved_out: Vec::new() });
        }
    }

    fn repeat_outside(&mut self, mounts: &Mounts, effect: Effect) {
        // In a container, what `find -name` deletes is given as the pattern in the top folder.
        let find = effect.by.clone().filter(|run| run.program == "find");
        let is_sought = |name: &MarkedStr| {
            let mut pairs = find.iter().flat_map(|run| run.words.windows(2));
            pairs.any(|pair| pair[0].text.ends_with("name") && pair[1].text.plain() == name.plain())
        };
        self.world.trace.context.by = effect.by;
        match &effect.kind {
            Kind::Reveal { data: Data::File(file), to } => {
                let content = self.content_outside(mounts, file);
                self.world.reveal(&content, to.as_deref());
            }
            Kind::Delete { target, recursive, .. } => {
                let path = Marked::from(target.resolved());
                let folder = path.strip_suffix("/*").unwrap_or(&path);
                for mount in mounts.all.iter().filter(|mount| !mount.is_read_only) {
                    if let Some(name) = &mount.volume
                        && (*recursive || folder.len() < path.len())
                        && mount.inside.below(folder).is_some()
                    {
                        self.empty_volume(name, mounts.earlier);
                    }
                }
                for path in mounts.outside(target, true) {
                    match path.parent().filter(|_| is_sought(path.name())) {
                        Some(folder) => self.sweep_up(folder, path.name()),
                        None => _ = self.world.delete(&path, *recursive),
                    }
                }
            }
            Kind::Write { target: written, replaces } => {
                for path in mounts.outside(written, true) {
                    if written.tree {
                        self.world.report_tree_write(&path, &path);
                    } else {
                        let writing = if *replaces { Writing::Replace } else { Writing::Edit };
                        let _ = self.world.write(&path, MarkedStr::UNKNOWN, writing);
                    }
                }
            }
            _ => {}
        }
    }
}
