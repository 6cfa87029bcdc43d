//! Paseo's tools. A call is described by the models that it chooses and by the `paseo` command
//! that would do the rest of its work, so that one rule covers both tool and CLI.

use super::providers::{Choice, Providers, model_switch, thinking_for};
use super::record::Agent;
use super::{options, permit};
use crate::machine::Facts;
use crate::model::call::{Action, Call, Dispatch, Field, Model, Orchestration, Route};
use crate::text::json::{Json, Object};
use crate::text::shell_word;
use serde_json::{Map, Value, json};

pub(super) const SERVER: &str = "paseo/";
const THINKING: &str = "/settings/thinkingOptionId";
const FEATURES: &str = "/settings/features";
const FAST_MODE: &str = "/settings/features/fast_mode";

/// Spells out the action of a call to one of Paseo's MCP tools.
pub fn describe_tool(call: &mut Call, facts: &dyn Facts) {
    if let Some(found) = read(call, facts) {
        call.action = Action::Orchestrate(Box::new(found));
    }
}

fn read(call: &Call, facts: &dyn Facts) -> Option<Orchestration> {
    let Action::Mcp(name) = &call.action else { return None };
    let tool = name.strip_prefix(SERVER)?;
    let input = serde_json::to_value(&call.input).unwrap_or_default();
    let found = Orchestration { name: name.clone(), ..Orchestration::default() };
    let mut reader = Reader { input: &input, providers: Providers::load(facts), found };
    match tool {
        "create_agent" => reader.create_agent(),
        "update_agent" => {
            let target =
                Agent::with_id(facts, reader.text("/agentId").unwrap_or_default(), &call.cwd);
            reader.update_agent(target.and_then(|agent| agent.provider).as_deref());
        }
        "create_schedule" if reader.text("/provider").is_none() => reader.inherit(call),
        "create_schedule" | "update_schedule" => reader.schedule(),
        "send_agent_prompt" | "create_heartbeat" => {}
        "send_terminal_keys" => {
            let literal = (input["literal"] == true).then_some("--literal");
            let rest = ["--", reader.text("/terminalId")?, reader.text("/keys")?];
            reader.runs(["terminal", "send-keys"].into_iter().chain(literal).chain(rest));
        }
        "start_workspace_script" => reader.runs(["script", "start", reader.text("/scriptName")?]),
        "respond_to_permission" => reader.permit(facts.home()),
        _ => return None,
    }
    ["/initialPrompt", "/prompt"].into_iter().for_each(|pointer| reader.switch_in(pointer));
    Some(reader.found)
}

struct Reader<'a> {
    input: &'a Value,
    providers: Providers<'a>,
    found: Orchestration,
}

impl<'a> Reader<'a> {
    fn create_agent(&mut self) {
        // Some builds take a profile in place of a provider.
        let choice = self.text("/provider").map(Choice::parse).unwrap_or_default();
        let mut dispatch = self.with_options(choice);
        let base = choice.provider.map(|provider| self.providers.base(provider));
        let thinks = choice.model.is_some_and(|model| thinking_for(model, "high").is_some());
        dispatch.takes_effort = thinks && matches!(base, Some("claude" | "codex"));
        self.starts(dispatch, Field::at("/provider", choice.prefix()));
        self.extra_arguments();
        self.labels(&["run"]);
        if self.text("/relationship/kind") == Some("detached") {
            self.runs(["agent", "detach"]);
        }
    }

    fn update_agent(&mut self, provider: Option<&str>) {
        self.bare_model("/settings/model", provider);
        self.extra_arguments();
        self.labels(&["agent", "update"]);
    }

    fn schedule(&mut self) {
        let choice = self.text("/provider").map(Choice::parse).unwrap_or_default();
        if choice.model.is_some() || choice.provider.is_some() && self.text("/model").is_none() {
            self.starts(self.providers.dispatch(choice), Field::at("/provider", choice.prefix()));
        }
        if self.text("/model").is_some() || choice.provider.is_none() {
            self.bare_model("/model", choice.provider);
        }
    }

    /// With no provider, a schedule takes the caller's provider and model.
    fn inherit(&mut self, call: &Call) {
        let own = call.placement.as_ref();
        let Some((provider, models)) =
            own.and_then(|own| Some((own.provider.as_deref()?, &own.models)))
        else {
            let model = call.caller.model.as_deref().filter(|_| call.caller.agent.is_none());
            return self.fixed(Choice { provider: None, model });
        };
        for model in
            models.iter().map(|model| Some(&**model)).chain(models.is_empty().then_some(None))
        {
            let choice = Choice { provider: Some(provider), model };
            self.starts(self.providers.dispatch(choice), Field::at("/provider", choice.prefix()));
        }
    }

    /// A field that holds a model alone, or `null` for the provider's default.
    fn bare_model(&mut self, pointer: &'static str, provider: Option<&str>) {
        if self.input.pointer(pointer).is_some() {
            let choice = Choice { provider, model: self.text(pointer).map(str::trim) };
            self.starts(self.with_options(choice), Field::at(pointer, String::new()));
        }
    }

    fn switch_in(&mut self, pointer: &'static str) {
        let prompt = self.text(pointer).unwrap_or_default();
        let Some(name) = model_switch(prompt) else { return };
        let choice = Choice { provider: None, model: Some(&prompt[name.clone()]) };
        let (before, after) = (prompt[..name.start].to_owned(), prompt[name.end..].to_owned());
        self.starts(self.providers.dispatch(choice), Field { after, ..Field::at(pointer, before) });
    }

    /// Flags that go to Claude Code as they are.
    fn extra_arguments(&mut self) {
        if let Some(model) = self.text("/settings/features/extraArgs/model") {
            self.fixed(Choice { provider: None, model: Some(model) });
        }
    }

    /// Values are left out: they are free text, which the CLI would split at commas.
    fn labels(&mut self, command: &[&str]) {
        let keys = self.input["labels"].as_object().into_iter().flat_map(Map::keys);
        let options: Vec<_> = keys.map(|key| format!("--label={key}=")).collect();
        self.runs(command.iter().copied().chain(options.iter().map(String::as_str)));
    }

    fn permit(&mut self, home: &str) {
        let input = &self.input["response"]["updatedInput"];
        let command = permit::as_shell(input, home);
        if !command.is_empty() {
            self.runs(["permit", "allow", "--input", &json!({ "command": command }).to_string()]);
        }
        permit::choices(input).for_each(|choice| self.fixed(choice));
    }

    /// A dispatch whose model must suit the call's `settings`.
    fn with_options(&self, choice: Choice) -> Dispatch {
        let features = self.input.pointer(FEATURES).and_then(Value::as_object);
        let has_features = features.into_iter().flat_map(Map::values).any(|value| value != false);
        let effort = self.text(THINKING).map(str::to_owned);
        let base = choice.provider.map(|provider| self.providers.base(provider));
        options::fit(Dispatch { effort, ..self.providers.dispatch(choice) }, base, has_features)
    }

    fn text(&self, pointer: &str) -> Option<&'a str> {
        self.input.pointer(pointer)?.as_str().filter(|text| !text.trim().is_empty())
    }

    fn starts(&mut self, dispatch: Dispatch, field: Field) {
        self.found.fields.push(Some(Field { model: dispatch.model.clone(), ..field }));
        let own = |pointer| self.text(pointer).map(str::to_owned);
        self.found.starts.push(Dispatch {
            route: Route::Input,
            role: own("/labels/role"),
            effort: own(THINKING),
            prompt: own("/initialPrompt").or_else(|| own("/prompt")).unwrap_or_default(),
            ..dispatch
        });
    }

    fn fixed(&mut self, choice: Choice) {
        self.found.starts.push(self.providers.dispatch(choice));
        self.found.fields.push(None);
    }

    fn runs<'w>(&mut self, words: impl IntoIterator<Item = &'w str>) {
        let command = &mut self.found.command;
        command.push_str(if command.is_empty() { "paseo" } else { "; paseo" });
        command.extend(words.into_iter().map(|word| format!(" {}", shell_word(word))));
    }
}

impl Field {
    fn at(pointer: &'static str, before: String) -> Self {
        Self { pointer, before, ..Self::default() }
    }
}

/// The tool's input after a rewrite. Paseo rejects unknown keys, so only its own are written.
pub fn updated_input(input: &Object, rewritten: &Orchestration) -> Object {
    let mut input = serde_json::to_value(input).unwrap_or_default();
    for (start, field) in rewritten.starts.iter().zip(&rewritten.fields) {
        let (Model::Known(model), Some(field)) = (&start.model, field) else { continue };
        let is_capped = start.model != field.model;
        if is_capped {
            put(&mut input, field.pointer, Some([&field.before, &**model, &field.after].concat()));
        }
        if is_capped && options::lacks_fast_mode(model) && input.pointer(FAST_MODE).is_some() {
            put(&mut input, FAST_MODE, None);
        }
        if let Some(effort) = &start.effort
            && (is_capped || start.takes_effort)
        {
            put(&mut input, THINKING, thinking_for(model, effort).map(str::to_owned));
        }
    }
    Json::from_value(input).object().unwrap_or_default()
}

/// Sets or, with no text, removes a field.
fn put(input: &mut Value, pointer: &str, text: Option<String>) {
    let (Value::Object(fields), Some(path)) = (input, pointer.strip_prefix('/')) else { return };
    match (path.find('/').map(|slash| path.split_at(slash)), text) {
        (Some((key, rest)), text) => put(fields.entry(key).or_insert(json!({})), rest, text),
        (None, Some(text)) => drop(fields.insert(path.to_owned(), text.into())),
        (None, None) => drop(fields.shift_remove(path)),
    }
}
