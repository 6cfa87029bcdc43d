//! An agent's record. The file also holds a bearer token, so only named fields are decoded, and
//! neither its text nor a parser's complaint about it leaves this module.

use super::home;
use crate::machine::Facts;
use crate::text::json::{Json, Object};

/// Also ends a cycle of parents.
const DEEPEST: u32 = 32;

#[derive(Clone, Debug)]
pub struct Agent {
    pub id: String,
    pub provider: Option<String>,
    pub cwd: Option<String>,
    pub role: Option<String>,
    pub parent: Option<String>,
    /// The provider's own id for the conversation.
    pub session: Option<String>,
    /// The model that last ran, then the configured one if that differs.
    pub models: Vec<String>,
    /// How many agents stand above it.
    pub depth: u32,
    pub parent_session: Option<String>,
}

/// A blank label means no parent.
pub fn parent_in(labels: &Object) -> Option<String> {
    labels.text("paseo.parent-agent-id").map(|id| id.trim().to_owned()).filter(|id| !id.is_empty())
}

impl Agent {
    /// Records are filed by folder, so `near` usually saves a search.
    pub fn with_id(facts: &dyn Facts, id: &str, near: &str) -> Option<Self> {
        if id.contains('/') {
            return None;
        }
        folders(facts, near)
            .find_map(|folder| Self::parse(facts.read(&format!("{folder}/{id}.json")).ok()?))
    }

    /// The agent that holds this conversation.
    pub fn with_session(facts: &dyn Facts, session: &str, near: &str) -> Option<Self> {
        let files = folders(facts, near).flat_map(|folder| {
            facts.list(&folder).into_iter().map(move |(name, _)| format!("{folder}/{name}"))
        });
        files
            .filter_map(|file| facts.read(&file).ok())
            .filter(|text| text.contains(session))
            .filter_map(Self::parse)
            .find(|agent| agent.session.as_deref() == Some(session))
    }

    /// Fills in `depth` and `parent_session`. A parent with no record here is the last.
    pub fn trace_parents(&mut self, facts: &dyn Facts) {
        let mut next = self.parent.clone();
        while let Some(id) = next.filter(|_| self.depth < DEEPEST) {
            let above = Self::with_id(facts, &id, self.cwd.as_deref().unwrap_or_default());
            let (session, parent) = above.map(|it| (it.session, it.parent)).unwrap_or_default();
            if self.depth == 0 {
                self.parent_session = session;
            }
            self.depth += 1;
            next = parent;
        }
    }

    fn parse(text: String) -> Option<Self> {
        let record = Json::new(text).object().ok()?;
        let part = |key| record.require_object(key).unwrap_or_default();
        let labels = part("labels");
        let models = ["runtimeInfo", "config"].map(|key| part(key).text("model"));
        let mut models: Vec<_> = models.into_iter().flatten().collect();
        models.dedup();
        Some(Self {
            id: record.text("id")?,
            provider: record.text("provider"),
            cwd: record.text("cwd"),
            role: labels.text("role"),
            parent: parent_in(&labels),
            session: part("persistence").text("sessionId"),
            models,
            depth: 0,
            parent_session: None,
        })
    }
}

/// The folder of records for `near`, and only then all the others.
fn folders<'a>(facts: &'a dyn Facts, near: &str) -> impl Iterator<Item = String> + use<'a> {
    let agents = home(facts) + "/agents";
    let slug = near.trim_matches('/').replace('/', "-");
    let nearest = format!("{agents}/{slug}");
    let others = std::iter::once_with(move || {
        let names = facts.list(&agents).into_iter().filter(|(name, _)| *name != slug);
        names.map(|(name, _)| format!("{agents}/{name}")).collect::<Vec<_>>()
    });
    std::iter::once(nearest).chain(others.flatten())
}
