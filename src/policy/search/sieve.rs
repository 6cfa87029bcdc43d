//! Tells by its name that no rule forbids reading a file, so that a tree need not be held against
//! the rules file by file. It lets through too much, never too little.

use crate::data::format::condition::{Condition, Named, Patterns, topic};
use crate::data::format::index::spellings;
use crate::data::format::policy::Rule;
use crate::machine::memo::remembered;
use crate::policy::Placed;
use crate::policy::matching::{DEEPEST_LIST, Matcher};
use crate::text::wildcard;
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
    /// `search` sees the built-in lists, and the search as its effect.
    pub fn new(search: Matcher) -> Self {
        let (policy, mut key) = (search.scene.policy, String::new());
        let mut add = |globs: Vec<&str>| globs.iter().for_each(|glob| key.extend([glob, "\0"]));
        let mut is_unclear = |when: &[Condition], layer, origin| {
            needs(Matcher { layer, origin, ..search }, when).map(&mut add).is_none()
        };
        let unclear =
            policy.shelved_under(topic::FILE, search.scene.facts, &mut is_unclear, &|_| true);
        for Placed { layer, item } in policy.rules_under(topic::FILE).chain(unclear) {
            let Rule { origin, when, .. } = *item;
            add(needs(Matcher { layer, origin, ..search }, &when).unwrap_or_else(|| vec!["*"]));
        }
        let linked = remembered(
            search.scene.facts.memo(),
            ["linked", &(policy.projects.concat() + &key)],
            || {
                let places = key
                    .split_terminator('\0')
                    .flat_map(|glob| search.scene.anchors.elsewhere(glob));
                (String::from_iter(places.map(|place| wildcard::literal(&place) + "/**\0")), 0)
            },
        );
        key += &linked;
        Self { key, meshes: OnceCell::new() }
    }

    /// The patterns for the names of the files in this folder.
    pub fn names_in(&self, folder: &str) -> Vec<&str> {
        let meshes = self.meshes.get_or_init(|| {
            let mut globs: Vec<_> = self.key.split_terminator('\0').collect();
            globs.sort_unstable();
            globs.dedup();
            globs.into_iter().flat_map(meshes).collect()
        });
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
        // At the start of a pattern, `!` would negate it.
        let is_vague =
            |name: &str| name.is_empty() || name.trim_start_matches('.').starts_with('!');
        let mut names = glob.rsplit('/').map(|name| if is_vague(name) { "**" } else { name });
        let name = names.next().filter(|_| is_plain)?.replace("**", "*");
        let folder = names
            .find(|folder| !folder.trim_matches('*').is_empty())
            .filter(|_| wildcard::has_special(&name));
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

/// The patterns of which a file must match one to meet the conditions.
fn needs(search: Matcher, conditions: &[Condition]) -> Option<Vec<&'static str>> {
    use Condition::*;
    conditions.iter().find_map(|condition| match *condition {
        // These are the same for each file of the search.
        Host(_) | Subagent(_) | Role(_) | Tool(_) | Mcp(_) | Place(_) | Command(_) | Flags(_)
        | Sent(_) | Hosts(_) | Variables(_) | Reveals(_) | Writes(_) | Overwrites(_)
        | Deletes(_) => (!search.all(&[*condition])).then(Vec::new),
        Reads(patterns) => spelled_out(search, patterns, 0),
        Any(choices) | Meets(Named { choices, .. }) => {
            let each: Option<Vec<_>> = choices.iter().map(|choice| needs(search, choice)).collect();
            Some(each?.concat())
        }
        _ => None,
    })
}

fn spelled_out(search: Matcher, patterns: Patterns, depth: usize) -> Option<Vec<&'static str>> {
    let (mut all, mut names_any) = (Vec::new(), patterns.is_empty());
    for pattern in patterns.0.iter().filter(|pattern| !pattern.starts_with("!")) {
        names_any = true;
        match pattern.0.strip_prefix("list:") {
            Some(name) if depth < DEEPEST_LIST => {
                let list = search.scene.policy.list(name, search.layer, search.origin)?;
                all.extend(spelled_out(search, list, depth + 1)?);
            }
            Some(_) => return None,
            None => all.push(pattern.0),
        }
    }
    names_any.then_some(all)
}
