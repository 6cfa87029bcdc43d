//! Path patterns: `name` at any depth, `from/the/project`, `~/…`, `/…` and the `$ANCHORS`.

use super::Policy;
use crate::machine::Facts;
use crate::text::path::{self, below};
use crate::text::wildcard::{self, SPECIAL};
use once_cell::unsync::OnceCell;

pub struct Anchors<'a> {
    facts: &'a dyn Facts,
    policy: &'a Policy,
    real_home: OnceCell<String>,
    real_projects: OnceCell<Vec<String>>,
}

/// One path, prepared for matching against many patterns.
pub struct Subject<'a> {
    anchors: &'a Anchors<'a>,
    path: &'a str,
    name: &'a str,
    /// The folders along it, without a leading dot.
    folders: OnceCell<Vec<&'a str>>,
    in_home: Option<&'a str>,
    /// Another user's home that the path is, or is in.
    other_home: Option<&'a str>,
    /// Whether it may be a hidden entry of a home, or in one.
    may_be_hidden: bool,
    /// The projects' real paths, where those may matter too.
    real_projects: &'a [String],
}

impl<'a> Anchors<'a> {
    pub fn new(facts: &'a dyn Facts, policy: &'a Policy) -> Self {
        Self { facts, policy, real_home: OnceCell::new(), real_projects: OnceCell::new() }
    }

    fn real_home(&self) -> &str {
        self.real_home.get_or_init(|| self.facts.real_path(self.facts.home()))
    }

    /// Where the pattern's files really are, if a link leads from its place to another.
    pub fn elsewhere(&self, pattern: &str) -> Vec<String> {
        let (home, root) = ([self.facts.home().to_owned()], ["/".to_owned()]);
        let (bases, rest) = match path::split_first(pattern) {
            Some(("~" | "$HOMES", rest)) => (&home[..], rest),
            Some(("", rest)) => (&root[..], rest),
            Some(("$PROJECT" | ".", rest)) => (&self.policy.projects[..], rest),
            Some(_) if !pattern.starts_with("$") => (&self.policy.projects[..], pattern),
            _ => return Vec::new(),
        };
        let literal = literal_start(rest).trim_end_matches('/');
        let linked = |base: &String| {
            let place = Some(path::join(base, literal)).filter(|it| self.facts.exists(it))?;
            let real = self.facts.real_path(&place);
            (real != path::join(&self.facts.real_path(base), literal)).then_some(real)
        };
        bases.iter().filter(|_| !literal.is_empty()).filter_map(linked).collect()
    }

    pub fn subject(&'a self, path: &'a str, came_through_link: bool) -> Subject<'a> {
        let projects = &self.policy.projects;
        let is_elsewhere = !projects.iter().any(|root| below(root, path).is_some());
        let resolved = || projects.iter().map(|root| self.facts.real_path(root)).collect();
        let real_projects = if came_through_link || is_elsewhere {
            &self.real_projects.get_or_init(resolved)[..]
        } else {
            &[]
        };
        let in_home = below(self.facts.home(), path).or_else(|| below(self.real_home(), path));
        let other_home = home_around(path).filter(|_| in_home.is_none());
        Subject {
            anchors: self,
            path,
            name: path::name(path),
            folders: OnceCell::new(),
            in_home,
            other_home,
            may_be_hidden: path.contains("/."),
            real_projects,
        }
    }
}

/// The whole pattern, or its folders before the first wildcard.
fn literal_start(pattern: &str) -> &str {
    let before = |at: usize| pattern[..at].rsplit_once('/').map_or("", |(folder, _)| folder);
    pattern.find(SPECIAL).map_or(pattern, before)
}

fn home_around(path: &str) -> Option<&str> {
    let depth = match path::split_first(path.get(1..)?).map_or(&path[1..], |(top, _)| top) {
        "root" => 1,
        "home" | "Users" => 2,
        _ => return None,
    };
    Some(path.match_indices('/').nth(depth).map_or(path, |(end, _)| &path[..end]))
}

impl Subject<'_> {
    fn projects(&self) -> impl Iterator<Item = &String> {
        self.anchors.policy.projects.iter().chain(self.real_projects)
    }

    fn folders(&self) -> &[&str] {
        let names = || self.path.split('/').map(|name| name.trim_start_matches('.')).collect();
        self.folders.get_or_init(names)
    }

    /// Most patterns are about a hidden folder of the home, which most paths have no part of.
    fn is_far_from(&self, pattern: &[u8]) -> bool {
        let ([b'~', b'/', b'.', rest @ ..]
        | [b'$', b'H', b'O', b'M', b'E', b'S', b'/', b'.', rest @ ..]) = pattern
        else {
            return false;
        };
        if self.may_be_hidden || pattern.ends_with(self.name.as_bytes()) {
            return false;
        }
        for name in self.folders() {
            if rest.len() > name.len()
                && rest[name.len()] == b'/'
                && rest.starts_with(name.as_bytes())
            {
                return false;
            }
        }
        true
    }

    /// With `reaches_inside`, a folder also matches the patterns of what it holds.
    pub fn matches(&self, pattern: &str, reaches_inside: bool) -> bool {
        if !reaches_inside && self.is_far_from(pattern.as_bytes()) {
            return false;
        }
        let facts = self.anchors.facts;
        let under = |base: &str, rest| {
            self.matches_under(base, below(base, self.path), rest, reaches_inside)
        };
        let Some((anchor, rest)) = path::split_first(pattern)
            .or_else(|| matches!(pattern.as_bytes(), [b'~' | b'$', ..]).then_some((pattern, "")))
        else {
            return wildcard::matches_path(pattern, self.name);
        };
        match anchor {
            "~" => self.matches_under(facts.home(), self.in_home, rest, reaches_inside),
            "$HOMES" => {
                self.matches_under(facts.home(), self.in_home, rest, reaches_inside)
                    || self.other_home.is_some_and(|home| under(home, rest))
            }
            "" => self.matches_under("/", self.path.strip_prefix('/'), rest, reaches_inside),
            "**" => {
                let inside = self
                    .projects()
                    .filter_map(|root| below(root, self.path))
                    .min_by_key(|inside| inside.len());
                matches_relative(pattern, inside.unwrap_or(&self.path[1..]))
            }
            "$STATE" => {
                let may_be_inside = reaches_inside || self.path.contains("/hx-hook");
                under(facts.state(), rest)
                    || may_be_inside && under(&facts.real_path(facts.state()), rest)
            }
            "$POLICIES" => self.anchors.policy.paths().any(|file| {
                self.matches_under("/", below("/", self.path), &file[1..], reaches_inside)
            }),
            "$BINARY" => (reaches_inside || self.name == "hx-hook") && under(facts.binary(), rest),
            // A home or a project that lies in a temp folder is not scratch space.
            "$TEMP" => {
                let is_kept = self.in_home.is_some() && facts.home() != "/"
                    || self.projects().any(|root| below(root, self.path).is_some());
                path::below_temp(self.path)
                    .is_some_and(|inside| !is_kept && matches_relative(rest, inside))
            }
            "$PROJECT" | "." => self.projects().any(|root| under(root, rest)),
            _ => self.projects().any(|root| under(root, pattern)),
        }
    }

    fn matches_under(
        &self,
        base: &str,
        inside: Option<&str>,
        pattern: &str,
        reaches_inside: bool,
    ) -> bool {
        if inside.is_some_and(|inside| matches_relative(pattern, inside)) {
            return true;
        }
        // Each look costs a system call, so the path must at least resemble the pattern.
        let hidden_folder = pattern.strip_prefix('.').and_then(path::split_first);
        let may_be_linked = !self.name.is_empty()
            && pattern.ends_with(self.name)
            && !wildcard::has_special(pattern)
            || hidden_folder.is_some_and(|(name, _)| self.folders().contains(&name));
        if !reaches_inside && !may_be_linked {
            return false;
        }
        let facts = self.anchors.facts;
        let literal = literal_start(pattern);
        let fixed = path::normalise(&path::join(base, literal));
        // A protected file may be a link into a folder of dotfiles.
        let is_linked = || {
            let (real, own) = (facts.real_path(&fixed), path::join(&fixed, self.name));
            let inside = below(&real, self.path).filter(|_| real != fixed || real == self.path);
            let fits = |inside: &str| {
                matches_relative(pattern, path::join(literal, inside).trim_matches('/'))
            };
            inside.is_some_and(fits) || fits(self.name) && facts.real_path(&own) == self.path
        };
        reaches_inside && below(self.path, &fixed).is_some() && facts.exists(&fixed)
            || may_be_linked && is_linked()
    }
}

/// `folder/` and `folder/**` match the folder and all that is in it.
fn matches_relative(pattern: &str, path: &str) -> bool {
    if wildcard::starts_otherwise(pattern.as_bytes(), path.as_bytes()) {
        return false;
    }
    match pattern.strip_suffix("/**").or_else(|| pattern.strip_suffix('/')) {
        _ if pattern == "**" => true,
        _ if path.is_empty() => pattern.is_empty(),
        Some(folder) => {
            let mut ends = path.match_indices('/').map(|(at, _)| at).chain([path.len()]);
            ends.any(|end| wildcard::matches_path(folder, &path[..end]))
        }
        None => wildcard::matches_path(pattern, path),
    }
}
