//! How a call takes, keeps and frees scopes, and when it collides with another agent's.

use crate::model::budget::Charge;
use crate::model::call::{Call, Dispatch};
use crate::model::scopes::{Scope, Scopes};
use crate::store::team::{LOST_SCOPES, SCOPE_LIFETIME as LIFETIME, START_TIME};
use crate::text::{self, path};

/// How long an ended scope is kept, for an agent that is woken again.
const MEMORY: u64 = 24 * 3600;
/// Renewing on every call would rewrite the table on every call.
const LEAST_RENEWAL: u64 = 60;
const ID_LENGTH: usize = 6;

pub enum Objection {
    Held { by: Box<Scope>, path: String },
    Outside(Vec<String>),
}

impl Objection {
    pub fn explained(&self, root: &str, now: u64) -> String {
        let brief = |full: &String| match path::below(root, full) {
            Some("") => "the whole project".to_owned(),
            inside => inside.unwrap_or(full).to_owned(),
        };
        match self {
            Self::Outside(paths) if paths.is_empty() => {
                "This agent's `write_set` names no path.".into()
            }
            Self::Outside(paths) => {
                format!(
                    "This agent's scope is {}.",
                    Vec::from_iter(paths.iter().map(brief)).join(", ")
                )
            }
            Self::Held { by, .. } if by.id == LOST_SCOPES => format!(
                "The table of scopes is damaged. Wait {} min, or have the user run \
                 `hx-hook scopes --release {LOST_SCOPES}`.",
                by.until.saturating_sub(now).div_ceil(60)
            ),
            Self::Held { by, path } => {
                let Scope { id, role, agent, until, .. } = &**by;
                let role = role.as_deref().unwrap_or("an agent");
                let minutes = until.saturating_sub(now).div_ceil(60);
                let state = agent
                    .clone()
                    .unwrap_or_else(|| format!("starting; free in {minutes} min if it never does"));
                format!("{} is held by {role} ({state}) as scope {id}.", brief(path))
            }
        }
    }
}

impl Scope {
    /// Whether the caller may be the agent that this dispatch started.
    fn awaits(&self, call: &Call) -> bool {
        let is_role = |role: &String| {
            call.caller.role.as_ref().is_none_or(|own| own.eq_ignore_ascii_case(role))
        };
        // An orchestrator gives each agent a session of its own.
        let parent =
            call.placement.as_ref().and_then(|placement| placement.parent_session.as_ref());
        (self.session == call.session || parent == Some(&self.session))
            && self.agent.is_none()
            && call.caller.agent.is_some()
            && match &call.caller.dispatch {
                Some(id) => self.dispatch.as_ref() == Some(id),
                None => self.role.as_ref().is_none_or(is_role),
            }
    }
}

/// The table, as one call sees and changes it.
pub struct Ledger<'a> {
    pub table: Scopes,
    pub call: &'a Call,
    pub now: u64,
}

impl Ledger<'_> {
    fn own(&self, declared: bool) -> Option<usize> {
        let agent = self.call.caller.agent.as_deref();
        self.table.scopes.iter().position(|scope| {
            scope.declared == declared && scope.belongs_to(&self.call.session, agent)
        })
    }

    fn holder(&self, wanted: &str, is_other: impl Fn(&Scope) -> bool) -> Result<(), Objection> {
        let mut live =
            self.table.scopes.iter().filter(|scope| scope.until > self.now && is_other(scope));
        let held = live.find_map(|scope| {
            Some(Objection::Held {
                path: scope.overlap(wanted)?.clone(),
                by: Box::new(scope.clone()),
            })
        });
        held.map_or(Ok(()), Err)
    }

    /// Makes a scope live. It is recorded even when it collides,
    /// in case a person approves the call.
    fn take(&mut self, at: usize, lifetime: u64) -> Result<(), Objection> {
        let scope = &self.table.scopes[at];
        let is_other = |other: &Scope| {
            other.id != scope.id && !other.belongs_to(&scope.session, scope.agent.as_deref())
        };
        let free = if scope.until > self.now {
            Ok(())
        } else {
            scope.paths.iter().try_for_each(|wanted| self.holder(wanted, is_other))
        };
        if scope.until + LEAST_RENEWAL < self.now + lifetime {
            self.table.scopes[at].until = self.now + lifetime;
        }
        free
    }

    fn add(&mut self, scope: Scope) -> usize {
        let now = self.now;
        self.table
            .scopes
            .retain(|scope| scope.until + if scope.declared { MEMORY } else { 0 } > now);
        let seed = format!("{now} {} {scope:?}", self.table.scopes.len());
        self.table
            .scopes
            .push(Scope { id: text::digest([&*seed])[..ID_LENGTH].to_owned(), ..scope });
        self.table.scopes.len() - 1
    }

    fn blank(&self) -> Scope {
        let Call { session, caller, .. } = self.call;
        Scope {
            id: String::new(),
            session: session.clone(),
            agent: caller.agent.clone(),
            dispatch: None,
            role: caller.role.clone(),
            paths: Vec::new(),
            declared: false,
            until: 0,
        }
    }

    fn link(&mut self, at: usize) {
        let scope = &mut self.table.scopes[at];
        scope.agent.clone_from(&self.call.caller.agent);
        scope.session.clone_from(&self.call.session);
    }

    /// The live scopes whose dispatch may have started the caller.
    fn awaited(&self) -> Vec<usize> {
        let scopes = self.table.scopes.iter().enumerate();
        scopes
            .filter(|(_, scope)| scope.until > self.now && scope.awaits(self.call))
            .map(|(at, _)| at)
            .collect()
    }

    /// Any call shows that its agent is alive, and which dispatch it came from.
    pub fn note_alive(&mut self) {
        if self.call.caller.dispatch.is_some()
            && let Some(at) = self.table.scopes.iter().position(|scope| scope.awaits(self.call))
        {
            self.link(at);
        }
        // Where the host does not tell, its role does, unless several of that role are awaited.
        if self.call.caller.role.is_some() && self.own(true).is_none() {
            let mut awaited = self.awaited();
            awaited.retain(|&at| self.table.scopes[at].role.is_some());
            if let [only] = awaited[..] {
                self.link(only);
            }
            for at in awaited {
                let _ = self.take(at, LIFETIME);
            }
        }
        for at in [self.own(true), self.own(false)].into_iter().flatten() {
            if self.table.scopes[at].until > self.now {
                let _ = self.take(at, LIFETIME);
            }
        }
    }

    /// A dispatch that is made again takes the place of one whose ask is still unanswered.
    pub fn supersede(&mut self, unanswered: &Charge, dispatch: &Dispatch, paths: &[String]) {
        for scope in &mut self.table.scopes {
            if scope.agent.is_none()
                && scope.session == self.call.session
                && (scope.dispatch == unanswered.call && unanswered.by == self.call.caller.agent)
                && scope.role == dispatch.role
                && paths.iter().any(|wanted| scope.overlap(wanted).is_some())
            {
                scope.until = scope.until.min(self.now);
            }
        }
    }

    /// Without `paths`, a resumed agent gets its old scope back.
    pub fn dispatch(
        &mut self,
        dispatch: &Dispatch,
        paths: Option<Vec<String>>,
    ) -> Result<(), Objection> {
        let session = &self.call.session;
        let is_earlier = |scope: &Scope| {
            scope.declared && scope.belongs_to(session, dispatch.resumes.as_deref())
                || scope.session == *session
                    && dispatch.id.is_some()
                    && scope.dispatch == dispatch.id
        };
        let at = match (self.table.scopes.iter().position(is_earlier), paths) {
            (Some(at), None) => at,
            (None, None) => return Ok(()),
            (Some(at), Some(paths)) => {
                (self.table.scopes[at].paths, self.table.scopes[at].until) = (paths, 0);
                at
            }
            (None, Some(paths)) => {
                let (agent, role) = (dispatch.resumes.clone(), dispatch.role.clone());
                self.add(Scope {
                    agent,
                    role,
                    dispatch: dispatch.id.clone().or_else(|| self.call.id.clone()),
                    paths,
                    declared: true,
                    ..self.blank()
                })
            }
        };
        self.take(at, START_TIME)
    }

    /// A write under declared scopes. Without `tree`, a folder above a scope may still be made.
    pub fn write(&mut self, file: &str, tree: bool) -> Result<(), Objection> {
        let scopes = &self.table.scopes;
        // Where the host does not link an agent to its dispatch, the first write does.
        let waiting = |covering: bool| {
            scopes.iter().rposition(|scope| {
                scope.awaits(self.call)
                    && if covering { scope.covers(file) } else { scope.until > self.now }
            })
        };
        let Some(at) = self.own(true).or_else(|| waiting(true)).or_else(|| waiting(false)) else {
            return self.holder(file, |scope| tree || scope.covers(file));
        };
        if !scopes[at].covers(file) {
            let is_above = !tree && scopes[at].overlap(file).is_some();
            return if is_above {
                Ok(())
            } else {
                Err(Objection::Outside(scopes[at].paths.clone()))
            };
        }
        self.link(at);
        self.take(at, LIFETIME)
    }

    /// The first sub-agent to use a path holds it. One that it has started may use it too.
    pub fn use_first(&mut self, wanted: &str, tree: bool) -> Result<(), Objection> {
        let Call { session, caller, .. } = self.call;
        let is_kin = |scope: &Scope| {
            caller
                .agent
                .iter()
                .chain(&caller.ancestors)
                .any(|id| scope.belongs_to(session, Some(id)))
        };
        let free = self.holder(wanted, |scope| !is_kin(scope) && (tree || scope.covers(wanted)));
        if caller.agent.is_some() && free.is_ok() {
            let at = self
                .own(false)
                .filter(|&at| self.table.scopes[at].until > self.now)
                .unwrap_or_else(|| self.add(self.blank()));
            let scope = &mut self.table.scopes[at];
            if !scope.covers(wanted) {
                scope.paths.push(wanted.to_owned());
                scope.until = self.now + LIFETIME;
            }
        }
        free
    }

    /// The caller has ended.
    pub fn end(&mut self) {
        for at in [self.own(true), self.own(false)].into_iter().flatten() {
            let scope = &mut self.table.scopes[at];
            scope.until = scope.until.min(self.now);
        }
    }
}
