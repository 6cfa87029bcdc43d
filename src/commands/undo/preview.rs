//! `--dry-run`: the change that a restore would make. Only a person at a terminal sees secrets.

use super::Here;
use crate::commands::person::Person;
use crate::commands::style;
use crate::engine::Request;
use crate::hosts::USUAL;
use crate::machine::Facts;
use crate::model::call::{Action, Call};
use crate::model::decision::Verdict;
use crate::model::fault::MIB;
use crate::policy::Appraiser;
use crate::secrets::redact::{self, Redactor};
use crate::store::undo::{FileVersion, Status};
use crate::text::one_line;
use anyhow::Result;
use std::collections::BTreeMap;
use std::io::{self, Write};

const LARGEST_COMPARED: u64 = MIB as u64;

impl Here {
    /// Returns whether every copy is sound.
    pub(super) fn preview(&self, files: &BTreeMap<&str, &FileVersion>) -> Result<bool> {
        let (mut out, mut are_sound) = (anstream::stdout().lock(), true);
        let is_for_a_person = Person::at_terminal("undo").is_ok();
        let redactor = (!is_for_a_person).then(|| Redactor::new(&self.folder, &[], &self.system));
        for (&file, version) in files {
            let found = Status::in_place_of(version, file)?;
            let now = found.map_or("nothing".into(), |found| style::size(found.size));
            let modes = found.filter(|found| found.mode != version.status.mode).map(|found| {
                format!(", mode {:o} → {:o}", found.mode & 0o7777, version.status.mode & 0o7777)
            });
            let modes = modes.unwrap_or_default();
            writeln!(
                out,
                "{}: {}",
                style::bold(self.name(file)),
                style::dim(format!("{now} → {}{modes}", style::size(version.status.size)))
            )?;
            let is_small = |status: Status| status.size <= LARGEST_COMPARED && !status.is_link();
            let (mut saved, is_compared) =
                (Vec::new(), is_small(version.status) && found.is_none_or(is_small));
            let sink: &mut dyn Write = if is_compared { &mut saved } else { &mut io::sink() };
            if let Err(error) = version.pour_into(self.system.state(), sink) {
                are_sound = false;
                writeln!(out, "{}", style::verdict_as(Verdict::Deny, error))?;
            } else if !is_for_a_person && self.is_secret(file) {
                writeln!(
                    out,
                    "{}",
                    style::dim("Its lines are only shown to a person at a terminal.")
                )?;
            } else if is_compared {
                let present =
                    found.map(|_| self.system.head(file, MIB)).transpose()?.unwrap_or_default();
                print_changes([present, saved], redactor.as_ref(), &mut out)?;
            }
        }
        Ok(are_sound)
    }

    /// By its name, since what is in it now says nothing of the saved version, or by any rule.
    fn is_secret(&self, file: &str) -> bool {
        let read =
            Call::new(USUAL.name, String::new(), &self.folder, Action::Read(file.to_owned()));
        Appraiser::new(&self.policy, &read, &self.system).has_path("secret-files", file)
            || Request::recalled(read.clone()).judge(&self.policy, &self.system).decision.verdict()
                > Verdict::Warn
    }
}

fn print_changes(
    sides: [Vec<u8>; 2],
    redactor: Option<&Redactor>,
    out: &mut impl Write,
) -> io::Result<()> {
    let [Ok(present), Ok(saved)] = sides.map(String::from_utf8) else { return Ok(()) };
    let [present, saved] = [present, saved].map(|text| match redactor {
        Some(redactor) => redact::secrets(&redactor.without_known(&text)),
        None => text,
    });
    for line in diffy::create_patch(&present, &saved).to_string().lines().skip(2) {
        let line = one_line(&line.replace('\t', "    "));
        match line.bytes().next() {
            Some(b'+') => writeln!(out, "{}", style::verdict_as(Verdict::Allow, line))?,
            Some(b'-') => writeln!(out, "{}", style::verdict_as(Verdict::Deny, line))?,
            _ => writeln!(out, "{line}")?,
        }
    }
    Ok(())
}
