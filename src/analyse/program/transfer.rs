//! `cp`, `mv`, `ln` and their kin, on this machine or between two.

use super::arguments::Deciding;
use super::{Invocation, setting};
use crate::analyse::world::network::remote_location;
use crate::analyse::world::{Destination, Transfer, TransferKind, Writing};
use crate::data::format::selector::Selectors;
use crate::text::marked::{Marked, MarkedStr};
use crate::text::path;

impl Invocation<'_, '_> {
    pub(super) fn transfer(&mut self, kind: TransferKind, from: Selectors) {
        self.judge_other_readings(Deciding::Last);
        let folder = self.select_setting(setting!(self, Into)).pop();
        let destination = match folder {
            Some(_) => Destination::Folder,
            None if self.run.has_flag("--no-target-directory") => Destination::Name,
            None if self.run.has_flag("--no-dereference") => Destination::UnlinkedFolderOrName,
            None => Destination::FolderOrName,
        };
        let Some(to) = folder.or_else(|| self.select_setting(setting!(self, To)).pop()) else {
            return;
        };
        let is_networked = setting!(self, Networked) == Some(true);
        let remote = |word: &MarkedStr| remote_location(word).filter(|_| is_networked);
        let is_device =
            to == "-" || to.starts_with("/dev/") && path::below_temp(to.view()).is_none();
        let mut local = Vec::new();
        for source in self.select(from) {
            match (remote(&to), remote(&source)) {
                (Some(host), _) => self.upload(&source, &host),
                (_, Some(host)) => {
                    let text = self.world.connect(&host);
                    self.store(&source, text, &to, destination);
                }
                _ if is_device => {
                    let text = self.world.content(&source, false);
                    self.store(&source, text, &to, destination);
                }
                _ if source.ends_with('/') && setting!(self, SlashMeansContents) == Some(true) => {
                    local.push(source.join(MarkedStr::ascii(".")));
                }
                _ => local.push(source),
            }
        }
        let (replaces, recursive) =
            (setting!(self, Keeps) != Some(true), self.run.has_flag("--recursive"));
        if !local.is_empty() {
            let certainty = self.world.transfer(
                Transfer { kind, destination, replaces, recursive },
                &local,
                &to,
            );
            self.changes_files(certainty);
        }
    }

    fn store(
        &mut self,
        source: &MarkedStr,
        text: Marked,
        to: &MarkedStr,
        destination: Destination,
    ) {
        let is_folder = destination == Destination::Folder
            || self.world.files().may_be_folder(&self.world.absolute(to));
        let name = source.split(['/', ':']).last().unwrap_or(source);
        let file = if is_folder { to.join(name) } else { to.to_owned() };
        let printed = self.output_to(&file, text, Writing::Replace);
        self.printed += &printed;
    }
}
