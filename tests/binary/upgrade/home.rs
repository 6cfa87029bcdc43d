//! A release's home, moved to a throw-away folder and to the present.

use super::digests;
use crate::world::World;
use assert_cmd::Command;
use serde_json::Value;
use std::collections::BTreeMap;
use std::fs;
use std::ops::Deref;
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

pub const RECORDED_HOME: &str = "/home/dev";
pub const SCOPES: &str = ".local/state/hx-hook/team/scopes.json";
pub const CODE_LENGTH: usize = 6;
const LOG_FOLDER: &str = ".local/state/hx-hook/log/";
const BINARY: &str = ".local/bin/hx-hook";
const DAY_LENGTH: usize = "YYYY-MM-DD".len();

/// Texts, by their paths below the home.
pub type Files = BTreeMap<String, String>;

pub struct OldHome {
    world: World,
    /// The files as they were before this version ran.
    pub stored: Files,
}

impl Deref for OldHome {
    type Target = World;

    fn deref(&self) -> &World {
        &self.world
    }
}

impl OldHome {
    pub fn of_each_release() -> impl Iterator<Item = Self> {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/releases");
        let mut releases = names_in(&folder);
        releases.retain(|name| name.starts_with(|first: char| first.is_ascii_digit()));
        assert!(!releases.is_empty());
        releases.into_iter().map(move |release| {
            println!("in the home of release {release}");
            Self::restore(&folder.join(release))
        })
    }

    fn restore(fixture: &Path) -> Self {
        let world = World::new();
        let (mut files, mut links) = (Files::new(), Files::new());
        unpack(fixture, "", &mut files, &mut links);
        for (old, new) in digests::moved_to(&world.home, &files) {
            replace_everywhere(&mut files, &old, &new);
            let code = |digest: &str| format!("[approve: {}]", &digest[..CODE_LENGTH]);
            replace_everywhere(&mut files, &code(&old), &code(&new));
        }
        move_to_the_present(&mut files);
        replace_everywhere(&mut files, RECORDED_HOME, &world.home);
        for (name, text) in &files {
            world.file(&format!("~/{name}"), text);
        }
        for (name, target) in links {
            let link = Path::new(&world.home).join(name);
            fs::create_dir_all(link.parent().unwrap()).unwrap();
            std::os::unix::fs::symlink(world.localise(target.trim_end()), link).unwrap();
        }
        Self { world, stored: files }
    }

    /// Puts this version where the release's binary was.
    pub fn with_new_binary(self) -> Self {
        let binary = Path::new(&self.home).join(BINARY);
        fs::create_dir_all(binary.parent().unwrap()).unwrap();
        // A program that this process wrote could still be open in another test's child.
        Command::new("cp").arg(env!("CARGO_BIN_EXE_hx-hook")).arg(binary).assert().success();
        self
    }

    /// No host is on its `PATH`, so none of this machine's is started or reloaded.
    pub fn shell(&self, line: &str) -> Command {
        let mut shell = Command::new("/bin/sh");
        shell.env_clear().env("HOME", &self.home).env("PATH", format!("{}/.local/bin", self.home));
        shell.current_dir(&self.project).args(["-c", line]);
        shell
    }

    /// A file as it is now. A missing one is empty.
    pub fn now(&self, name: &str) -> String {
        fs::read_to_string(Path::new(&self.home).join(name)).unwrap_or_default()
    }

    pub fn stored_log(&self) -> Vec<Value> {
        log_in(&self.stored)
    }

    pub fn json_printed_by(&self, arguments: &[&str]) -> Vec<Value> {
        let output = self.command(arguments).assert().success().get_output().stdout.clone();
        json_lines(&String::from_utf8(output).unwrap())
    }
}

/// Whether `new` has all that `old` has. Its objects may have more fields.
pub fn keeps(new: &Value, old: &Value) -> bool {
    match (new, old) {
        (Value::Object(new), Value::Object(old)) => {
            old.iter().all(|(key, old)| new.get(key).is_some_and(|new| keeps(new, old)))
        }
        (Value::Array(new), Value::Array(old)) => {
            new.len() == old.len() && new.iter().zip(old).all(|(new, old)| keeps(new, old))
        }
        _ => new == old,
    }
}

fn names_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

/// Undoes the renaming that `fixtures/releases/README.md` describes.
fn unpack(folder: &Path, prefix: &str, files: &mut Files, links: &mut Files) {
    for packed in names_in(folder) {
        let path = folder.join(&packed);
        let name = match packed.strip_prefix("dot-") {
            Some(rest) => format!("{prefix}.{rest}"),
            None => format!("{prefix}{packed}"),
        };
        if path.is_dir() {
            unpack(&path, &format!("{name}/"), files, links);
        } else if let Some(name) = name.strip_suffix(".link") {
            links.insert(name.into(), fs::read_to_string(path).unwrap());
        } else if let Some(name) = name.strip_suffix(".txt") {
            files.insert(name.into(), fs::read_to_string(path).unwrap());
        }
    }
}

fn replace_everywhere(files: &mut Files, old: &str, new: &str) {
    let replaced =
        |(name, text): (&String, &String)| (name.replace(old, new), text.replace(old, new));
    *files = files.iter().map(replaced).collect();
}

/// Shifts each stored time as if the log's last call had just been made. Approvals and milestones
/// expire by the age of their files, which are new.
fn move_to_the_present(files: &mut Files) {
    let log = log_in(files);
    let times: Vec<_> = log.iter().map(|line| line["time"].as_str().unwrap()).collect();
    let last = times.last().unwrap();
    let (then, now) = (humantime::parse_rfc3339(last).unwrap(), SystemTime::now());
    let written = |time| humantime::format_rfc3339_millis(time).to_string();
    for time in &times {
        let age = then.duration_since(humantime::parse_rfc3339(time).unwrap()).unwrap();
        replace_everywhere(files, time, &written(now - age));
    }
    let log_file = |time: &str| format!("{LOG_FOLDER}{}", &time[..DAY_LENGTH]);
    replace_everywhere(files, &log_file(last), &log_file(&written(now)));

    let seconds = |time: SystemTime| time.duration_since(UNIX_EPOCH).unwrap().as_secs();
    let mut table: Value = files[SCOPES].parse().unwrap();
    for scope in table["scopes"].as_array_mut().unwrap() {
        scope["until"] = (scope["until"].as_u64().unwrap() + seconds(now) - seconds(then)).into();
    }
    files.insert(SCOPES.into(), table.to_string());
}

fn log_in(files: &Files) -> Vec<Value> {
    let log_files = files.iter().filter(|(name, _)| name.starts_with(LOG_FOLDER));
    log_files.flat_map(|(_, text)| json_lines(text)).collect()
}

fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| line.parse().unwrap()).collect()
}
