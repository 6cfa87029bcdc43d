//! What a policy tells an agent as it starts: briefings, and the prompt of its role.

use super::matching::DEEPEST_LIST;
use super::{LayerKind, Placed, Policy, Problem};
use crate::data::built_in::RULES;
use crate::data::format::condition::Patterns;
use crate::data::format::list::Text;
use crate::data::format::policy::{Origin, PolicyFile};
use crate::data::format::team::{ROLE_PREFIX, TeamRole};
use crate::model::call::Caller;
use crate::text::{one_line, wildcard};

const PLACEHOLDER: &str = "{list:";

/// A briefing or a role's prompt, as it is written.
#[derive(Clone, Copy)]
pub struct Passage {
    pub text: Text,
    pub origin: Origin,
    /// `None` for a briefing.
    pub role: Option<&'static TeamRole>,
}

impl Passage {
    pub fn of_role(role: &'static TeamRole) -> Self {
        Self { text: role.prompt, origin: role.origin, role: Some(role) }
    }

    /// Only a preset's own words are known not to be a stranger's.
    pub fn waits_for_trust(&self) -> bool {
        !self.origin.file.starts_with("preset:")
    }
}

/// Whether these files replace a list that the text of a preset among them may spell out.
pub(super) fn rewords_a_preset(files: &[PolicyFile]) -> bool {
    let presets = || files.iter().filter(|file| file.is_preset());
    let mut own = files.iter().filter(|file| !file.is_preset()).flat_map(|it| it.lists.entries());
    own.any(|(name, _)| presets().any(|it| it.lists.get(name).or(RULES.lists.get(name)).is_some()))
}

fn where_to_find(list: &str) -> String {
    format!("the list `{list}` in the project's .agents/policy.toml")
}

impl PolicyFile {
    fn is_preset(&self) -> bool {
        self.briefing_origin.file.starts_with("preset:")
    }

    pub fn passages(&self) -> impl Iterator<Item = Passage> {
        let briefing = Passage { text: self.briefing, origin: self.briefing_origin, role: None };
        let prompts = self.roles.0.iter().map(Passage::of_role);
        [briefing].into_iter().chain(prompts).filter(|passage| !passage.text.trim().is_empty())
    }
}

impl Policy {
    /// Highest layer first, and in a layer what is included before the file that includes it.
    pub fn briefing(&self, caller: &Caller) -> Vec<String> {
        let mut told: Vec<(Origin, String)> = Vec::new();
        for (at, layer) in self.layers.iter().enumerate() {
            let (own, included) = layer.files.split_at(1);
            let is_users_word =
                layer.kind != LayerKind::Project || layer.pin.is_some() && layer.trusted;
            for passage in included.iter().chain(own).flat_map(PolicyFile::passages) {
                let is_meant = match passage.role {
                    None => caller.agent.is_none(),
                    Some(role) => caller.role().is_some_and(|name| self.is_named(role, at, name)),
                };
                if !is_meant || !layer.trusted && passage.waits_for_trust() {
                    continue;
                }
                let (origin, text) = (passage.origin, self.worded(passage, at, layer.trusted));
                let is_same = |(place, earlier): &(Origin, String)| {
                    (place.file, place.line) == (origin.file, origin.line) || *earlier == text
                };
                // Of a preset that two layers include, the lower one has the adjusted lists.
                if is_users_word {
                    told.retain(|earlier| !is_same(earlier));
                }
                if !told.iter().any(is_same) {
                    told.push((origin, text));
                }
            }
        }
        told.into_iter().map(|(_, text)| text).collect()
    }

    /// With each `{list:NAME}` replaced by the entries that the layer sees. Without trust, a list
    /// that is the project's own is only named.
    pub fn worded(&self, passage: Passage, layer: usize, is_trusted: bool) -> String {
        let text = passage.text.trim().replace("\r\n", "\n");
        let mut parts = text.split(PLACEHOLDER);
        let mut worded = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let (name, rest) = part.split_once('}').unwrap_or_default();
            worded += &match self.list(name, layer, passage.origin) {
                Some(_) if !is_trusted && self.is_own_list(name, layer) => {
                    where_to_find(name) + rest
                }
                Some(list) => self.in_words(list, layer, passage.origin, is_trusted) + rest,
                None => [PLACEHOLDER, part].concat(),
            };
        }
        worded
    }

    /// Such as `src/**, docs/** (except docs/old/**)`.
    pub fn in_words(
        &self,
        patterns: Patterns,
        layer: usize,
        user: Origin,
        is_trusted: bool,
    ) -> String {
        let shown =
            |entry: &&str| entry.strip_prefix("list:").map_or(entry.to_string(), where_to_find);
        let [wanted, excepted] = self
            .entries(patterns, layer, user, is_trusted)
            .map(|all| Vec::from_iter(all.iter().map(shown)).join(", "));
        one_line(&match (wanted.is_empty(), excepted.is_empty()) {
            (true, true) => "none".to_owned(),
            (true, false) => format!("anything except {excepted}"),
            (false, true) => wanted,
            (false, false) => format!("{wanted} (except {excepted})"),
        })
    }

    /// Placeholders that name no list, and so would reach the agent as they are.
    pub fn unknown_placeholders(&self) -> Vec<Problem> {
        let mut problems = Vec::new();
        for (layer, file) in self.files() {
            for Passage { text, origin, .. } in file.passages() {
                for part in text.0.split(PLACEHOLDER).skip(1) {
                    let name = part.split(['}', '\n']).next().unwrap_or(part);
                    if self.list(name, layer, origin).is_none() {
                        let message = self.unknown_list(name).to_string();
                        problems.push(Problem { origin, message });
                    }
                }
            }
        }
        problems
    }

    fn is_own_list(&self, name: &str, layer: usize) -> bool {
        let mut files = self.layers[layer].files.iter();
        files.find(|file| file.lists.get(name).is_some()).is_some_and(|file| !file.is_preset())
    }

    /// What the role's agent is called: as the role, unless the list of its names was redefined
    /// without that one. `None` if that list spells out no name, or is not trusted.
    pub fn agent_name(
        &self,
        Placed { layer, item: role }: Placed<TeamRole>,
    ) -> Option<&'static str> {
        let [listed, _] = self.entries(role.reference(), layer, role.origin, true);
        let is_trusted = self.layers[layer].trusted;
        let others =
            listed.into_iter().filter(|name| is_trusted && !name.contains(wildcard::SPECIAL));
        [role.name.0].into_iter().chain(others).find(|name| self.is_named(role, layer, name))
    }

    /// The name of the agent whose role has this list, in the file of `user`.
    pub fn agent_of_list(&self, list: &str, layer: usize, user: Origin) -> Option<&'static str> {
        let name = list.strip_prefix(ROLE_PREFIX)?;
        self.agent_name(self.placed_roles().find(|role| {
            (role.layer, role.item.origin.file, role.item.name.0) == (layer, user.file, name)
        })?)
    }

    pub fn is_named(&self, role: &TeamRole, layer: usize, name: &str) -> bool {
        let [is_wanted, is_excepted] = self
            .entries(role.reference(), layer, role.origin, true)
            .map(|patterns| patterns.iter().any(|pattern| wildcard::matches(pattern, name)));
        is_wanted && !is_excepted
    }

    /// The patterns here and in the lists that these name: those that count, and those after a `!`.
    fn entries(
        &self,
        patterns: Patterns,
        layer: usize,
        user: Origin,
        is_trusted: bool,
    ) -> [Vec<&'static str>; 2] {
        let mut found = [Vec::new(), Vec::new()];
        let mut seen = std::collections::BTreeSet::new();
        let mut open = vec![(patterns.0.iter(), false)];
        while let Some((rest, is_negated)) = open.last_mut() {
            let Some(written) = rest.next() else {
                open.pop();
                continue;
            };
            // What an exception leaves out is not thereby wanted.
            if *is_negated && written.starts_with('!') {
                continue;
            }
            let is_negated = *is_negated || written.starts_with('!');
            let pattern = written.0.trim_start_matches('!');
            let name = pattern.strip_prefix("list:");
            let name = name.filter(|name| is_trusted || !self.is_own_list(name, layer));
            let list = name.and_then(|name| self.list(name, layer, user));
            match list {
                _ if !seen.insert(format!("{is_negated}{pattern}")) => {}
                Some(list) if open.len() <= DEEPEST_LIST + 1 => {
                    open.push((list.0.iter(), is_negated))
                }
                _ => found[usize::from(is_negated)].push(pattern),
            }
        }
        found
    }
}
