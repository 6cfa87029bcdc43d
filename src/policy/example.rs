//! The call that a rule's example stands for.

use crate::data::format::condition::HostName;
use crate::data::format::list::Text;
use crate::data::format::policy::{Example, ExampleCall};
use crate::data::format::team::Resumed;
use crate::model::browser::{self, Browsing};
use crate::model::call::{Action, Call, Change, Dispatch, FileChange, Heard, Model, Route, Said};
use crate::text::json::{Json, Object};

#[derive(Debug, thiserror::Error)]
#[error(
    "it needs exactly one of `command`, `powershell`, `read`, `write`, `fetch`, `browse`, \
     `skill`, `mcp`, `start` and `ends`, or only a `tool`"
)]
pub struct NotOneCall;

const ANCESTOR: &str = "ancestor";

impl Example {
    pub fn described(self) -> ExampleCall {
        match self {
            Self::Shell(command) => ExampleCall { command: Some(command), ..Default::default() },
            Self::Described(call) => *call.0,
        }
    }
}

impl ExampleCall {
    pub fn call(&self, host: HostName, cwd: &str) -> Result<Call, NotOneCall> {
        let mut actions = self.actions();
        let (usual_tool, action) = match (actions.next(), actions.next()) {
            (Some(only), None) => only,
            (None, _) if self.tool.is_some() => ("", Action::Other),
            _ => return Err(NotOneCall),
        };
        let tool = match &action {
            Action::Mcp(name) => format!("mcp__{}", name.replacen('/', "__", 1)),
            _ => usual_tool.to_owned(),
        };
        let mut call = Call::new(host, owned(self.tool).unwrap_or(tool), cwd, action);
        call.caller.role = owned(self.role);
        call.caller.agent = owned(self.agent.or(self.role.filter(|role| role.0 != "main")));
        call.input = self.arguments();
        call.caller.depth = self.depth;
        call.said = Said::new(owned(self.said).unwrap_or_default(), Heard::Whole);
        call.caller.ancestors = vec![ANCESTOR.into()];
        Ok(call)
    }

    /// A shell's `command` is the one argument that all hosts name alike.
    fn arguments(&self) -> Object {
        let given = owned(self.input).and_then(|json| Json::new(json).object().ok());
        let mut input = given.unwrap_or_default();
        if let Some(command) = self.command {
            input.set("command", command.0);
        }
        input
    }

    /// Each with the most common name for its tool.
    fn actions(&self) -> impl Iterator<Item = (&'static str, Action)> {
        let write = |path| {
            let text = self.text.map(|text| Json::from_value(text.0));
            Action::Change(vec![FileChange::new(path, Change::Replace, text)])
        };
        [
            ("Bash", owned(self.command).map(Action::Shell)),
            ("PowerShell", owned(self.powershell).map(Action::Powershell)),
            ("Read", owned(self.read).map(Action::Read)),
            ("Write", owned(self.write).map(write)),
            ("", owned(self.ends).map(Action::End)),
            ("WebFetch", owned(self.fetch).map(Action::Fetch)),
            ("execute", self.browse.and_then(|url| self.browsing(&url))),
            ("Skill", owned(self.skill).map(|name| Action::Skill { name, starts: Vec::new() })),
            ("", owned(self.mcp).map(Action::Mcp)),
            ("Agent", owned(self.start).map(|role| Action::Start(vec![self.dispatch(role)]))),
        ]
        .into_iter()
        .filter_map(|(tool, action)| Some((tool, action?)))
    }

    fn browsing(&self, url: &str) -> Option<Action> {
        let mut input = Object::default();
        input.set("url", url);
        let browsing = browser::translate("browser_navigate", &input, Route::Input)?;
        Some(Action::Browser(Box::new(Browsing { disconnected: self.disconnected, ..browsing })))
    }

    fn dispatch(&self, role: String) -> Dispatch {
        Dispatch {
            resumes: match self.resumes {
                Some(Resumed::Ancestor) => Some(ANCESTOR.into()),
                // An example's agent is named after its role.
                Some(Resumed::Other) => Some(role.clone()),
                _ => None,
            },
            role: Some(role).filter(|role| !role.is_empty()),
            effort: owned(self.effort),
            model: owned(self.model).map_or(Model::Exempt, Model::Known),
            takes_effort: true,
            route: Route::Input,
            prompt: owned(self.text).unwrap_or_default(),
            ..Dispatch::default()
        }
    }
}

fn owned(text: Option<Text>) -> Option<String> {
    text.map(|text| text.to_string())
}
