//! Whether an effect meets a rule's conditions.

mod assignments;
mod input;
mod site;
mod typed;

use super::loss::{self, Loss};
use super::needs::Need;
use super::tiers::Tiers;
use super::{Policy, browser, paths, placeholders, shown};
use crate::data::built_in::RULES;
use crate::data::format::condition::{Condition, Named, Patterns, Place, PushKind, Unknown};
use crate::data::format::policy::Origin;
use crate::data::format::team::Resumed;
use crate::machine::{Facts, git};
use crate::model::call::{Action, Call};
use crate::model::effect::{Data, Effect, Kind, Push, Target};
use crate::model::run::Run;
use crate::secrets;
use crate::text::{loopback, wildcard};
use std::cell::{Cell, OnceCell, RefCell};
use std::cmp::Ordering;

/// The lists of what can be made again.
const DISPOSABLE: [&str; 2] = ["caches", "build-output"];
/// Lists may name lists, but not endlessly.
pub(super) const DEEPEST_LIST: usize = 4;

/// What stays the same while one call is judged.
pub struct Scene<'a> {
    pub policy: &'a Policy,
    pub call: &'a Call,
    pub effects: &'a [Effect],
    pub facts: &'a dyn Facts,
    pub host_shows: &'a [Need],
    pub anchors: paths::Anchors<'a>,
    pub losses: loss::Losses,
    pub guessing: Cell<Guessing>,
    /// The names of the masked secrets whose placeholders are in the call.
    pub placeholders: OnceCell<Vec<String>>,
    pub tiers: OnceCell<Tiers>,
    /// The rules whose evidence does not parse, each with that file and its line.
    pub unparsed_evidence: RefCell<Vec<(Origin, String, usize)>>,
}

/// What is assumed in place of an answer that git has not given.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Guessing {
    /// There has been no need so far.
    #[default]
    Nothing,
    Worst,
    Best,
}

impl<'a> Scene<'a> {
    pub fn new(
        policy: &'a Policy,
        call: &'a Call,
        effects: &'a [Effect],
        host_shows: &'a [Need],
        facts: &'a dyn Facts,
    ) -> Self {
        let anchors = paths::Anchors::new(facts, policy);
        let (losses, guessing, placeholders, tiers, unparsed_evidence) = Default::default();
        Self {
            policy,
            call,
            effects,
            facts,
            host_shows,
            anchors,
            losses,
            guessing,
            placeholders,
            tiers,
            unparsed_evidence,
        }
    }

    pub fn tiers(&self) -> &Tiers {
        self.tiers.get_or_init(|| Tiers::load(self.facts))
    }

    /// The call's own project, or else its folder.
    pub fn root(&self) -> &str {
        self.policy.projects.last().unwrap_or(&self.call.cwd)
    }
}

#[derive(Clone, Copy)]
pub struct Matcher<'a> {
    pub scene: &'a Scene<'a>,
    pub effect: &'a Effect,
    /// Whose conditions these are, for looking up lists.
    pub layer: usize,
    pub origin: Origin,
    /// An exception must cover all that the effect touches; a rule need only touch some of it.
    pub is_exception: bool,
}

impl<'a> Matcher<'a> {
    /// It sees the built-in lists.
    pub fn built_in(scene: &'a Scene<'a>, effect: &'a Effect) -> Self {
        Self { scene, effect, layer: 0, origin: RULES.rules[0].origin, is_exception: false }
    }

    pub fn all(self, conditions: &[Condition]) -> bool {
        // Few calls hold a placeholder, and that is quicker to see than what comes before it.
        conditions.last().is_none_or(|last| !last.is_about_placeholders() || self.holds(last))
            && conditions.iter().all(|condition| self.holds(condition))
    }

    fn holds(self, condition: &Condition) -> bool {
        let Scene { call, facts, .. } = *self.scene;
        let kind = &self.effect.kind;
        let named = |patterns, name: Option<&str>| {
            name.is_some_and(|name| {
                self.any(patterns, &|pattern| match pattern {
                    secrets::NAME_PATTERN => secrets::names::is_secret(name),
                    _ => wildcard::matches(pattern, name),
                })
            })
        };
        let local_file = || {
            kind.target().filter(|_| self.effect.place == Place::ThisMachine).map(Target::resolved)
        };
        match (*condition, kind) {
            (Condition::Host(hosts), _) => hosts.contains(&call.host),
            (Condition::Subagent(wanted), _) => {
                !call.caller.anonymous && call.caller.agent.is_some() == wanted
            }
            (Condition::Depth(least), _) => call.caller.depth.is_some_and(|depth| depth >= least),
            (Condition::Resumes(wanted), Kind::Start(dispatch)) => {
                wanted.contains(&match &dispatch.resumes {
                    None => Resumed::Nobody,
                    Some(agent)
                        if *agent == call.session || call.caller.ancestors.contains(agent) =>
                    {
                        Resumed::Ancestor
                    }
                    Some(_) => Resumed::Other,
                })
            }
            (Condition::Ends(patterns), Kind::End) => {
                named(patterns, call.caller.role().or(Some("")))
            }
            (Condition::Says(patterns), Kind::Start(dispatch)) => {
                // What cannot be read never makes a rule object.
                if dispatch.prompt_is_hidden {
                    self.is_exception
                } else {
                    self.finds(patterns, &dispatch.prompt)
                }
            }
            (Condition::Says(patterns), Kind::End) => {
                matches!(&call.action, Action::End(message) if self.finds(patterns, message))
            }
            (Condition::Adds(_), _) if condition.is_about_placeholders() => {
                placeholders::displaces_a_secret(self.scene, self.effect)
            }
            (Condition::Adds(patterns), Kind::Write { target, .. }) => {
                self.changes_count(patterns, target, Ordering::Greater)
            }
            (Condition::Removes(patterns), Kind::Write { target, .. }) => {
                self.changes_count(patterns, target, Ordering::Less)
            }
            (Condition::Declared(patterns), _) => self.has_declared(patterns),
            (Condition::Exists(wanted), _) => {
                // What is moved away was there, even where the disk cannot be looked at.
                let is_moved = matches!(kind, Kind::Write { target, .. } if target.tree);
                local_file().map_or(wanted && is_moved, |file| facts.exists(file) == wanted)
            }
            (Condition::Tier(wanted), Kind::Start(dispatch)) => self.runs_on(&wanted, dispatch),
            (Condition::Reached(names), _) => self.has_reached(names),
            (Condition::Marked(mark), _) => self.is_marked(mark),
            (Condition::Evidence(record), _) => self.has_evidence(record),
            (Condition::Role(patterns), _) => named(patterns, call.caller.role()),
            (Condition::Tool(patterns), _) => named(patterns, Some(&call.tool)),
            (Condition::Mcp(patterns), _) => match call.action.mcp_tool() {
                Some(name) if !name.contains('/') && name.contains('-') => {
                    let split = |(at, _): (usize, _)| [&name[..at], "/", &name[at + 1..]].concat();
                    self.is_among(patterns, name.match_indices('-').map(split).collect())
                }
                name => named(patterns, name),
            },
            (Condition::Skill(patterns), _) => {
                matches!(&call.action, Action::Skill { name, .. } if named(patterns, Some(name)))
            }
            (Condition::Exactly(calls), _) => {
                let whole = call.action.to_string();
                calls.iter().any(|text| text.0 == whole)
            }
            (Condition::Cwd(patterns), _) => self.path(patterns, &Target::file(call.cwd.clone())),
            (Condition::Place(places), _) => places.contains(&self.effect.place),
            (Condition::Command(patterns), _) => self.run(patterns, Run::is),
            (Condition::Typed(patterns), _) => self.is_typed(patterns),
            (Condition::Flags(patterns), _) => self.run(patterns, Run::has_flag),
            (Condition::Env(patterns), Kind::Write { target, .. }) if !self.is_exception => {
                let written = assignments::written(self.scene, target);
                self.run(patterns, Run::has_export)
                    || written.iter().any(|pair| named(patterns, Some(pair)))
            }
            (Condition::Env(patterns), _) => self.run(patterns, Run::has_export),
            (Condition::Args(patterns), _) => self.effect.by.as_ref().is_some_and(|run| {
                let operands = run.operands.iter().map(|&at| run.words[at].text.plain());
                operands
                    .filter(|word| !self.is_other_branch(word))
                    .any(|word| named(patterns, Some(&word)))
            }),
            (Condition::Sent(wanted), Kind::Reveal { to, .. }) => to.is_some() == wanted,
            (Condition::Recursive(wanted), Kind::Delete { recursive, .. }) => *recursive == wanted,
            (Condition::Known(wanted), _) => {
                kind.target().is_some_and(|target| target.is_known == wanted)
            }
            (Condition::Unknown(wanted), Kind::Unknown(unknown)) => wanted.contains(unknown),
            (Condition::Unknown(wanted), Kind::Unparsed(_)) => wanted.contains(&Unknown::Syntax),
            (Condition::Wipes(wanted), Kind::Wipe { database, .. }) => wanted.contains(database),
            (Condition::Pushes(wanted), Kind::Push(push)) => {
                wanted.contains(&push.kind)
                    || push.is_unsure && wanted.contains(&PushKind::Force) && self.guess()
            }
            (Condition::Records(wanted), Kind::Entry(entry)) => {
                entry.what.map_or_else(|| self.guess(), |what| wanted.contains(&what))
            }
            (Condition::RecordsIn(patterns), Kind::Entry(entry)) => {
                self.path(patterns, &Target::file(entry.path.clone()))
            }
            (Condition::Contains(patterns), Kind::Entry(entry)) => {
                entry.text.as_deref().is_some_and(|text| match patterns.0 {
                    [only] if only.0 == secrets::PLAIN_PATTERN => {
                        text.lines().all(secrets::settings::is_plain)
                    }
                    _ => self.finds(patterns, text),
                })
            }
            (Condition::Reveals(wanted), Kind::Reveal { data: Data::Secret(secret), .. }) => {
                wanted.contains(secret)
            }
            (Condition::Variables(patterns), Kind::Reveal { data: Data::Variable(name), .. }) => {
                named(patterns, Some(name))
            }
            (
                Condition::Hosts(patterns),
                Kind::Reveal { to: Some(host), .. } | Kind::Connect(host),
            ) => {
                self.any(patterns, &|pattern| wildcard::matches(loopback::canonical(pattern), host))
            }
            // A web search may reach any host, so only an exception for all of them covers it.
            (Condition::Hosts(patterns), Kind::Call) => {
                self.is_exception && named(patterns, Some("*"))
            }
            (Condition::Starts(patterns), Kind::Start(dispatch)) => {
                named(patterns, dispatch.role.as_deref().or(Some("")))
            }
            (Condition::Reads(patterns), Kind::Reveal { data: Data::File(target), .. })
            | (
                Condition::Writes(patterns),
                Kind::Write { target, .. } | Kind::Delete { target, .. },
            )
            | (Condition::Deletes(patterns), Kind::Delete { target, .. }) => {
                self.path(patterns, target)
            }
            (
                Condition::Overwrites(patterns),
                Kind::Write { target, replaces: true } | Kind::Delete { target, .. },
            ) => {
                let has_content = |file| {
                    facts
                        .head(file, 1)
                        .map_or_else(|_| facts.exists(file), |start| !start.is_empty())
                };
                self.path(patterns, target) && local_file().is_none_or(has_content)
            }
            (Condition::Disconnected(wanted), Kind::Browse(browsing)) => {
                browsing.disconnected == wanted
            }
            (Condition::OthersSession(wanted), _) => (self.effect.by.as_ref())
                .is_some_and(|run| browser::names_others_session(self.scene, run) == wanted),
            (Condition::InTask(wanted), _) => {
                self.effect.by.as_ref().is_some_and(|run| run.is_in_named_task() == wanted)
            }
            (Condition::Branch(patterns), _) => self.is_among(patterns, self.branches()),
            (Condition::KubeContext(patterns), _) => self.is_among(patterns, self.kube_contexts()),
            (Condition::Input(arguments), _) => {
                arguments.entries().iter().all(|&(name, patterns)| self.has_input(&name, patterns))
            }
            (Condition::Any(choices) | Condition::Meets(Named { choices, .. }), _) => {
                choices.iter().any(|choice| self.all(choice))
            }
            (Condition::Unless(exceptions), _) => {
                let flipped = Self { is_exception: !self.is_exception, ..self };
                !exceptions.iter().any(|exception| flipped.all(exception))
            }
            (Condition::Contains(patterns), _) if matches!(patterns.0, [only] if only.0 == secrets::PLAIN_PATTERN) => {
                local_file()
                    .and(kind.target())
                    .is_some_and(|target| shown::is_only_plain_settings(facts, target))
            }
            (Condition::Contains(patterns), _) => {
                self.content().is_some_and(|file| self.finds_in(patterns, &file))
            }
            (Condition::Committed(wanted), _) => {
                local_file().is_some_and(|file| git::is_committed(facts, file) == wanted)
            }
            (Condition::DefaultBranch(wanted), Kind::Push(push)) => {
                is_default_branch(facts, push).map_or_else(|| self.guess(), |is| is == wanted)
            }
            (Condition::LosesEdits(patterns), _) => self.loses(patterns, Loss::Edits),
            (Condition::LosesUntracked(patterns), _) => self.loses(patterns, Loss::Untracked),
            (Condition::LosesIgnored(patterns), _) => self.loses(patterns, Loss::Ignored),
            _ => false,
        }
    }

    /// Some pattern matches, and none of those that start with `!`. With only such,
    /// all else matches.
    pub fn any(self, patterns: Patterns, matches: &dyn Fn(&str) -> bool) -> bool {
        self.any_within(patterns, &|pattern, _| matches(pattern), false, 0)
    }

    fn any_within(
        self,
        patterns: Patterns,
        matches: &dyn Fn(&str, bool) -> bool,
        negated: bool,
        depth: usize,
    ) -> bool {
        let one = |pattern: &str, negated| match pattern.as_bytes() {
            [b'l', b'i', b's', b't', b':', ..] => {
                let list =
                    self.scene.policy.list(&pattern["list:".len()..], self.layer, self.origin);
                list.is_some_and(|list| {
                    depth < DEEPEST_LIST && self.any_within(list, matches, negated, depth + 1)
                })
            }
            _ => matches(pattern, negated),
        };
        let (mut names_any, mut excludes, mut is_wanted) = (false, false, false);
        for pattern in patterns.0 {
            if let [b'!', ..] = pattern.0.as_bytes() {
                excludes = true;
            } else {
                names_any = true;
                is_wanted = is_wanted || one(pattern.0, negated);
            }
        }
        let mut unwanted = patterns.iter().filter_map(|pattern| pattern.strip_prefix("!"));
        (is_wanted || excludes && !names_any)
            && !(excludes && unwanted.any(|pattern| one(pattern, !negated)))
    }

    /// An exception that names one branch of a push must not cover the others.
    fn is_other_branch(self, word: &str) -> bool {
        let Effect { kind: Kind::Push(own), by: Some(run), .. } = self.effect else { return false };
        let refspecs = || run.arguments().skip(1).map(|word| word.text.plain());
        self.is_exception
            && refspecs().nth(1).is_some()
            && git::pushed_branch(word) != own.branch.as_deref().unwrap_or("HEAD")
            && refspecs().any(|one| one == word)
    }

    fn run(self, patterns: Patterns, matches: impl Fn(&Run, &str) -> bool) -> bool {
        let run = self
            .effect
            .by
            .as_deref()
            .filter(|run| !run.rehearsal || !matches!(self.effect.kind, Kind::Run));
        run.is_some_and(|run| self.any(patterns, &|pattern| matches(run, pattern)))
    }

    pub fn path(self, patterns: Patterns, target: &Target) -> bool {
        let fits = |path: &str| {
            let subject = self.scene.anchors.subject(path, target.real.is_some());
            let reaches_inside = |negated: bool| target.tree && self.is_exception == negated;
            self.any_within(
                patterns,
                &|pattern, negated| subject.matches(pattern, reaches_inside(negated)),
                false,
                0,
            )
        };
        fits(target.resolved()) || !self.is_exception && target.real.is_some() && fits(&target.path)
    }

    fn loses(self, patterns: Patterns, wanted: Loss) -> bool {
        let lost = self.survey(|survey| survey.of(self.effect));
        let fits = |path: &String| self.path(patterns, &Target::file(path.clone()));
        lost.iter().any(|(path, loss)| *loss == wanted && fits(path))
            || lost.iter().any(|(_, loss)| *loss == Loss::Unanswered) && self.guess()
    }

    pub fn survey<T>(self, ask: impl FnOnce(&loss::Survey) -> T) -> T {
        let Scene { facts, losses, .. } = self.scene;
        let is_disposable = &|path: &str| self.is_disposable(path);
        ask(&loss::Survey { facts: *facts, known: losses, is_disposable })
    }

    pub fn is_disposable(self, path: &str) -> bool {
        let list = |name: &&str| self.scene.policy.list(name, self.layer, self.origin);
        let target = Target::file(path.to_owned());
        DISPOSABLE.iter().filter_map(list).any(|list| self.path(list, &target))
    }

    /// Whether a condition that could not be tested is taken to hold.
    fn guess(self) -> bool {
        let guessing = &self.scene.guessing;
        if guessing.get() == Guessing::Nothing {
            guessing.set(Guessing::Worst);
        }
        self.is_exception == (guessing.get() == Guessing::Best)
    }
}

/// `None` if git does not say where the push goes.
fn is_default_branch(facts: &dyn Facts, push: &Push) -> Option<bool> {
    let is_default = |branch: String| {
        branch.contains('*')
            || git::USUAL_DEFAULTS.contains(&&*branch)
            || git::default_branch(facts, &push.folder, &push.remote) == Some(branch)
    };
    let branch = push.branch.clone().or_else(|| git::current_branch(facts, &push.folder));
    if branch.clone().is_some_and(is_default) {
        return Some(true);
    }
    // A branch that cannot be found out may well be the default one.
    (!push.is_unsure).then_some(branch.is_none())
}
