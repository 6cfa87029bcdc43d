//! The git branch and the Kubernetes context of an effect.

use super::Matcher;
use crate::data::format::condition::{Patterns, Place};
use crate::machine::{Facts, git};
use crate::model::effect::{Effect, Kind};
use crate::model::site::{Checkout, UNKNOWN};
use crate::text::{path, wildcard, yaml};
use std::io::ErrorKind;
use yaml_rust2::YamlLoader;

impl Matcher<'_> {
    /// A rule needs one of the names that are possible, and an exception all of them.
    pub(super) fn is_among(self, patterns: Patterns, names: Vec<String>) -> bool {
        let fits = |name: &String| {
            let fits = |at_best: bool| {
                let one = |pattern: &str, negated| match name.split_once(UNKNOWN) {
                    Some((start, _)) if at_best != negated => may_match(pattern, start, name),
                    // Only a star surely covers an unknown part.
                    Some(_) if pattern.contains(['?', '[']) => false,
                    _ => wildcard::matches(pattern, name),
                };
                self.any_within(patterns, &one, false, 0)
            };
            let is_open = name == UNKNOWN || name.contains(UNKNOWN) && fits(true) != fits(false);
            if is_open { self.guess() } else { fits(false) }
        };
        if self.is_exception {
            !names.is_empty() && names.iter().all(fits)
        } else {
            names.iter().any(fits)
        }
    }

    /// Outside a repository there is none.
    pub(super) fn branches(self) -> Vec<String> {
        let (facts, Effect { kind, site, place, .. }) = (self.scene.facts, self.effect);
        let folder = site.as_ref().and_then(|site| site.folder.as_ref());
        let location = match (kind, kind.target()) {
            (_, Some(target)) => target.resolved(),
            (Kind::Push(push), _) => match &push.branch {
                Some(pushed) => return vec![pushed.replace('*', UNKNOWN)],
                None => &push.folder,
            },
            (Kind::Discard(discard), _) => &discard.folder,
            _ => folder.unwrap_or(&self.scene.call.cwd),
        };
        let known = if kind.target().is_some() { path::parent(location) } else { None };
        if *place != Place::ThisMachine || known.unwrap_or(location).contains(UNKNOWN) {
            return vec![UNKNOWN.into()];
        }
        let checkouts = site.as_ref().map_or(&[][..], |site| &site.checkouts);
        let mut names = branches_at(facts, &facts.real_path(location), checkouts);
        // A checkout in an unknown folder may have been in this one.
        let is_anywhere = |one: &Checkout| one.root == UNKNOWN && one.branches != [None];
        if !names.is_empty() && checkouts.iter().any(is_anywhere) {
            names.push(UNKNOWN.into());
        }
        names
    }

    /// A program that talks to no cluster has none.
    pub(super) fn kube_contexts(self) -> Vec<String> {
        let Some(kube) = self.effect.site.as_ref().and_then(|site| site.kube.as_ref()) else {
            return Vec::new();
        };
        let current = || {
            let named = kube.files.iter().find_map(|file| self.current_context(file));
            named.unwrap_or_else(|| UNKNOWN.into())
        };
        kube.contexts.iter().map(|name| name.clone().unwrap_or_else(current)).collect()
    }

    /// `None` if the file surely names none.
    fn current_context(self, file: &str) -> Option<String> {
        let (facts, unknown) = (self.scene.facts, Some(UNKNOWN.into()));
        let real = facts.real_path(file);
        let changes_it = |effect: &Effect| match &effect.kind {
            Kind::Write { target, .. } | Kind::Delete { target, .. } => {
                !target.is_new_folder && path::below(target.resolved(), &real).is_some()
            }
            _ => false,
        };
        if file.contains(UNKNOWN) || self.scene.effects.iter().any(changes_it) {
            return unknown;
        }
        let text = match facts.read(file) {
            Ok(text) => text,
            Err(error) => return unknown.filter(|_| error.kind() != ErrorKind::NotFound),
        };
        let Ok(documents) = YamlLoader::load_from_str(&text) else { return unknown };
        yaml::scalar(&documents.first()?["current-context"]).filter(|name| !name.is_empty())
    }
}

/// Whether the pattern can match a name of which the `start` is known, and perhaps more.
fn may_match(pattern: &str, start: &str, name: &str) -> bool {
    if wildcard::has_special(pattern) {
        !wildcard::starts_otherwise(pattern.as_bytes(), start.as_bytes())
    } else {
        wildcard::matches(&wildcard::literal(name).replace(UNKNOWN, "*"), pattern)
    }
}

/// Those of the nearest checkout above a real path, whether it is on disk or the call makes it.
fn branches_at(facts: &dyn Facts, location: &str, checkouts: &[Checkout]) -> Vec<String> {
    let real_roots: Vec<_> = checkouts.iter().map(|one| facts.real_path(&one.root)).collect();
    let mut names = Vec::new();
    for root in path::ancestors(location) {
        let here = checkouts
            .iter()
            .zip(&real_roots)
            .filter(|(one, real)| one.root.starts_with('/') && *real == root);
        let branches: Vec<_> = here.flat_map(|(one, _)| &one.branches).collect();
        names.extend(branches.iter().copied().flatten().cloned());
        if !branches.is_empty() && !branches.contains(&&None) {
            break;
        } else if git::is_root(facts, root) {
            names.push(git::head_name(facts, root).unwrap_or_else(|| UNKNOWN.into()));
            break;
        }
    }
    names
}
