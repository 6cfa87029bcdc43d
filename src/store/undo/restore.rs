//! Picks the versions that `undo` is asked for, and puts them back.

use super::copies::{copy_file, open_content, pour};
use super::history::{Incident, id_in, incidents, may_be_an_id};
use super::key;
use super::register::Register;
use super::version::{FileVersion, Status, link_above};
use crate::machine::Facts;
use crate::text::file_name::for_system;
use crate::text::{json, order, path};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt, symlink};

/// What one argument of `undo` names.
pub struct Wanted {
    /// Each file's saved versions, newest first.
    pub files: BTreeMap<String, Vec<Kept>>,
    pub extent: Extent,
}

pub struct Kept {
    pub version: FileVersion,
    /// The incident that displaced it.
    pub incident: Option<String>,
    pub call: Option<String>,
    is_moved: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    Incident,
    File,
    /// Only the files that are gone from it are brought back.
    Folder,
}

/// `path` is absolute. Its last part may be an incident's id.
pub fn wanted(facts: &dyn Facts, path: &str) -> Wanted {
    let (places, name) = (spellings(facts, path), path::name(path));
    let mut clues = Vec::from(places.each_ref().map(|place| json::inside_quotes(place)));
    clues.dedup();
    let may_matter =
        |line: &str| id_in(line) == Some(name) || clues.iter().any(|it| line.contains(it));
    let found = wanted_among(facts, path, &may_matter);
    // The id of an incident that is split from another is in no line.
    if found.files.is_empty() && may_be_an_id(name) {
        wanted_among(facts, path, &|_| true)
    } else {
        found
    }
}

fn wanted_among(facts: &dyn Facts, path: &str, may_matter: &dyn Fn(&str) -> bool) -> Wanted {
    let registers = Register::all(facts.state());
    let mut incidents = incidents(&registers, may_matter);
    let kept = |incident: Incident| {
        let files = incident.files.into_iter();
        files.map(move |file| {
            let (call, is_moved) =
                (incident.cause.as_ref().map(|it| it.call.clone()), file.is_moved());
            let incident = Some(incident.id.clone());
            (file.path, Kept { version: file.version, incident, call, is_moved })
        })
    };
    if let Some(at) = incidents.iter().position(|incident| incident.id == path::name(path)) {
        let files = kept(incidents.swap_remove(at)).map(|(file, kept)| (file, vec![kept]));
        return Wanted { files: order::inserted(files), extent: Extent::Incident };
    }
    let present = registers.iter().flat_map(|register| register.watched_among(may_matter));
    let present = present.filter_map(|(file, one)| {
        Some((file, Kept { version: one.version?, incident: None, call: None, is_moved: false }))
    });
    let (mut all, places) = (BTreeMap::<_, Vec<_>>::new(), spellings(facts, path));
    for (file, kept) in incidents.into_iter().flat_map(kept).chain(present) {
        if places.iter().any(|place| path::below(place, &file).is_some()) {
            all.entry(file).or_default().push(kept);
        }
    }
    for versions in all.values_mut() {
        order::sort_by_key(versions, |kept| {
            (std::cmp::Reverse(kept.version.seen), kept.incident.is_none())
        });
        versions.dedup_by(|one, other| one.version.is_same(&other.version));
    }
    match places.iter().find_map(|place| all.remove_entry(place)) {
        Some(file) => Wanted { files: order::inserted([file]), extent: Extent::File },
        None => Wanted { files: all, extent: Extent::Folder },
    }
}

/// The names that a path may have been saved under. A symlink may be what was saved, or only the
/// way to it.
pub fn spellings(facts: &dyn Facts, path: &str) -> [String; 3] {
    let own = path::join(&facts.real_path(path::parent(path).unwrap_or("/")), path::name(path));
    [path.to_owned(), own, facts.real_path(path)]
}

impl Wanted {
    /// Each file's newest version that differs from what is there.
    pub fn differing(&self) -> impl Iterator<Item = (&str, &FileVersion)> {
        let is_left_alone = |file: &str, versions: &[Kept]| {
            let is_there = || Status::at(file).is_ok_and(|found| found.is_some());
            self.extent == Extent::Folder
                && (versions[0].is_moved || is_there() && link_above(file).is_none())
        };
        self.files.iter().filter(move |(file, versions)| !is_left_alone(file, versions)).filter_map(
            |(file, versions)| {
                let mut versions = versions.iter().map(|kept| &kept.version);
                Some((&**file, versions.find(|version| !version.is_at(file))?))
            },
        )
    }
}

impl FileVersion {
    /// Whether the file is this version now.
    pub fn is_at(&self, file: &str) -> bool {
        // This spares looking at each folder above it.
        if Status::at(file).ok().flatten().is_none_or(|found| found.size != self.status.size) {
            return false;
        }
        let Ok(Some(status)) = Status::in_place_of(self, file) else { return false };
        let digest = || pour(open_content(file, &status).ok()?, io::sink(), None).ok();
        self.is_proven_by(&status)
            || status.mode == self.status.mode
                && digest().is_some_and(|digest| digest == self.content)
    }

    /// A log that SQLite has written since, and would replay into this version.
    pub fn later_journal(&self, file: &str) -> Option<String> {
        let is_later = |found: Status| found.size > 0 && found.modified > self.seen;
        let journals = ["-wal", "-journal"].map(|ending| [file, ending].concat());
        journals
            .into_iter()
            .find(|journal| Status::at(journal).ok().flatten().is_some_and(is_later))
    }

    /// Fails if the copy is not what was saved.
    pub fn pour_into(&self, state: &str, to: &mut dyn Write) -> io::Result<()> {
        let damaged = || io::Error::other("its saved copy is damaged or missing");
        let copy = File::open(copy_file(state, &self.content)).map_err(|_| damaged())?;
        let digest = pour(copy.take(self.status.size + 1), to, None).map_err(io::Error::other)?;
        (digest == self.content).then_some(()).ok_or_else(damaged)
    }
}

/// Puts a version at `file`, whole or not at all. `make_way` is called at the last moment, to save
/// what is there. Only one process may restore at a time, since drafts have fixed names.
pub fn restore(
    facts: &dyn Facts,
    file: &str,
    version: &FileVersion,
    make_way: &mut dyn FnMut() -> io::Result<()>,
) -> io::Result<()> {
    let folder = path::parent(file).unwrap_or("/");
    if let Some(link) = link_above(file) {
        return Err(io::Error::other(format!("{link} is a symlink now, which is never followed")));
    }
    if Status::at(file)?.is_some_and(|found| !found.can_be_saved()) {
        return Err(io::Error::other("something that is no file stands there; move it away first"));
    }
    fs::create_dir_all(for_system(folder))?;
    // The name is the same each time, so that a run which was killed leaves nothing for long.
    let draft = path::join(folder, &format!(".hx-hook-undo-{}", key([file])));
    let draft = for_system(&draft);
    let _ = fs::remove_file(&draft);
    let mut put = || {
        if version.status.is_link() {
            let mut target = Vec::new();
            version.pour_into(facts.state(), &mut target)?;
            symlink(OsString::from_vec(target), &draft)?;
        } else {
            let mut new = File::options().write(true).create_new(true).mode(0o600).open(&draft)?;
            version.pour_into(facts.state(), &mut new)?;
            new.set_permissions(Permissions::from_mode(version.status.mode & 0o7777))?;
        }
        make_way()?;
        fs::rename(&draft, for_system(file))
    };
    put().inspect_err(|_| drop(fs::remove_file(&draft)))
}
