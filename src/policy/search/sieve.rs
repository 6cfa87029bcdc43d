//! Tells by its name that no rule forbids reading a file, so that a tree need not be held against
//! the rules file by file. It lets through too much, never too little.

use crate::data::format::condition::{Condition, Patterns, topic};
use crate::data::format::index::spellings;
use crate::data::format::policy::{Origin, Rule};
use crate::policy::matching::DEEPEST_LIST;
use crate::policy::{Placed, Policy};
use crate::text::wildcard::{self, SPECIAL};
use std::cell::OnceCell;

/// Each further `{a,b}` doubles the spellings of a pattern.
const MOST_GROUPS: usize = 4;

pub struct Sieve {
    /// The patterns of all that may be forbidden, each before a NUL.
    pub key: String,
    meshes: OnceCell<Vec<Mesh>>,
}

/// The file's name must match, and so must the name of some folder above it.
struct Mesh {
    name: String,
    folder: Option<String>,
}

impl Sieve {
    pub fn new(policy: &Policy, is_sent: bool) -> Self {
        let mut key = String::new();
        let mut add = |globs: Vec<&str>| globs.iter().for_each(|glob| key.extend([glob, "\0"]));
        let unclear = policy.shelved_under(topic::FILE, &mut |gate, layer, origin| {
            Needs { policy, layer, origin, is_sent }.of(&gate.conditions).map(&mut add).is_none()
        });
        for Placed { layer, item } in policy.rules_under(topic::FILE).chain(unclear) {
            let Rule { origin, when, .. } = *item;
            add(Needs { policy, layer, origin, is_sent }.of(&when).unwrap_or_else(|| vec!["*"]));
        }
        Self { key, meshes: OnceCell::new() }
    }

    /// The patterns for the names of the files in this folder.
    pub fn names_in(&self, folder: &str) -> Vec<&str> {
        let meshes =
            self.meshes.get_or_init(|| self.key.split_terminator('\0').flat_map(meshes).collect());
        let above: Vec<_> = folder.split('/').collect();
        let applies = |mesh: &&Mesh| {
            mesh.folder.as_ref().is_none_or(|own| above.iter().any(|name| Self::fits(&[own], name)))
        };
        meshes.iter().filter(applies).map(|mesh| &*mesh.name).collect()
    }

    /// A protected file may be a link into a folder of dotfiles, where names have no leading dot.
    pub fn fits(patterns: &[&str], name: &str) -> bool {
        patterns.iter().any(|pattern| {
            wildcard::matches_path(pattern, name)
                || matches!(pattern.as_bytes(), [b'.', ..])
                    && wildcard::matches_path(&pattern[1..], name)
        })
    }
}

fn meshes(glob: &str) -> Vec<Mesh> {
    let any_file = || vec![Mesh { name: "*".into(), folder: None }];
    let glob = match glob.split_once('/') {
        Some(("$STATE", _)) => "hx-hook/**",
        Some(("" | "~" | "$HOMES" | "." | "$PROJECT" | "$TEMP", rest)) => rest,
        _ if glob.starts_with(['$', '~']) => return any_file(),
        _ => glob,
    };
    if glob.matches('{').count() > MOST_GROUPS {
        return any_file();
    }
    let mesh = |glob: &String| {
        // Groups that nest, classes and escapes may hold a slash that parts no names.
        let is_plain = !glob.contains(['{', '}', '\\'])
            && glob.split('/').all(|name| name.contains('[') == name.contains(']'));
        let mut names = glob.rsplit('/').map(|name| if name.is_empty() { "**" } else { name });
        let name = names.next().filter(|_| is_plain)?.replace("**", "*");
        let folder = names.find(|folder| *folder != "**").filter(|_| name.contains(SPECIAL));
        Some(Mesh { name, folder: folder.map(str::to_owned) })
    };
    let mut all = Vec::new();
    for glob in spellings(glob) {
        // `folder/**` matches a file of that name too.
        let own = glob.strip_suffix("/**").or(glob.strip_suffix('/')).map(str::to_owned);
        for one in own.iter().chain([&glob]) {
            let Some(mesh) = mesh(one) else { return any_file() };
            all.push(mesh);
        }
    }
    all
}

struct Needs<'a> {
    policy: &'a Policy,
    layer: usize,
    origin: Origin,
    is_sent: bool,
}

impl Needs<'_> {
    /// The patterns of which a file must match one to meet the conditions.
    fn of(&self, conditions: &[Condition]) -> Option<Vec<&'static str>> {
        conditions.iter().find_map(|condition| match *condition {
            Condition::Sent(wanted) if wanted != self.is_sent => Some(Vec::new()),
            Condition::Hosts(_) if !self.is_sent => Some(Vec::new()),
            Condition::Variables(_)
            | Condition::Reveals(_)
            | Condition::Writes(_)
            | Condition::Overwrites(_)
            | Condition::Deletes(_) => Some(Vec::new()),
            Condition::Reads(patterns) => self.spelled_out(patterns, 0),
            Condition::Any(choices) => {
                let each: Option<Vec<_>> = choices.iter().map(|choice| self.of(choice)).collect();
                Some(each?.concat())
            }
            _ => None,
        })
    }

    fn spelled_out(&self, patterns: Patterns, depth: usize) -> Option<Vec<&'static str>> {
        let wanted = patterns.iter().map(|pattern| pattern.0).filter(|one| !one.starts_with('!'));
        let spell = |pattern: &'static str| match pattern.strip_prefix("list:") {
            Some(name) => {
                let list = self.policy.list(name, self.layer, self.origin)?;
                self.spelled_out(Some(list).filter(|_| depth < DEEPEST_LIST)?, depth + 1)
            }
            None => Some(vec![pattern]),
        };
        let each: Vec<_> = wanted.map(spell).collect::<Option<_>>()?;
        (!each.is_empty() || patterns.is_empty()).then(|| each.concat())
    }
}
