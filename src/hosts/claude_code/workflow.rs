//! A Workflow script starts agents that no hook sees, so the cap goes into the script itself.

use super::definitions::{ALIASES, Definitions};
use crate::analyse::tokens::{self, Token};
use crate::data::format::program::Language;
use crate::model::call::{Dispatch, Model, Route};
use crate::text::marked::Marked;
use crate::text::path;
use serde_json::{Map, Value, json};

/// Every agent that the script may start: one for each model it names, then each type.
pub fn dispatches(definitions: &Definitions) -> Vec<Dispatch> {
    let input = &definitions.call.input;
    let inline = input
        .text("script")
        .filter(|script| input.get("scriptPath").is_none() && end_of_meta(script).is_some());
    let is_inline = inline.is_some();
    let script = inline.or_else(|| stored_script(definitions)).or_else(|| input.text("script"));
    let script = Marked::from(script.as_deref().unwrap_or("agent()"));
    let tokens = tokens::without_positions(Language::Node, &script);

    let (mut models, mut types) = (Vec::new(), Vec::new());
    let mut calls = 0;
    let mut named = 0;
    for (at, token) in tokens.iter().enumerate() {
        let key = match token {
            Token::Name(name) => name,
            Token::Text { text, .. } => text.view(),
            _ => continue,
        };
        match (key, &tokens[at + 1..]) {
            ("agent" | "workflow", _) if matches!(token, Token::Name(_)) => calls += 1,
            ("agentType", [Token::Symbol(':'), Token::Text { text, .. }, ..]) => {
                types.push(Some(text.plain().into_owned()))
            }
            (
                "model",
                [
                    Token::Symbol(':'),
                    Token::Text { text, interpolates: false },
                    Token::Symbol(',' | '}' | '\n'),
                    ..,
                ],
            ) if *text != "inherit" => {
                models.push(text.plain().into_owned());
                named += 1;
            }
            // A computed model may be any of them.
            ("model", _) => models.extend(ALIASES.map(str::to_owned)),
            ("args", _) if input.get("args").is_some_and(|args| args.raw().contains("model")) => {
                models.extend(ALIASES.map(str::to_owned))
            }
            _ => {}
        }
    }
    // A wrapper leaves alone the calls that name a model, so only a fixed script is counted.
    if calls > named || is_inline && calls > 0 && named > 0 && !each_call_names_a_model(&tokens) {
        types.push(None);
    }
    models.sort_unstable();
    models.dedup();
    types.sort_unstable();
    types.dedup();
    // The wrapper knows a model by the name in the script, which a redefined alias hides.
    let has_raised_alias = models.iter().any(|model| definitions.raised(model).is_some());
    let can_wrap = is_inline && !has_raised_alias && !tokens.contains(&Token::Name("workflow"));
    let by_model = models
        .into_iter()
        .map(|model| Dispatch { role: None, ..definitions.agent(None, Some(model)) });
    let all = by_model.chain(types.into_iter().map(|role| definitions.agent(role, None)));
    all.map(|one| Dispatch {
        takes_effort: false,
        route: if can_wrap { one.route } else { Route::Fixed },
        ..one
    })
    .collect()
}

/// Whether `model` stands between each `agent` and the next.
fn each_call_names_a_model(tokens: &[Token]) -> bool {
    tokens
        .split(|token| *token == Token::Name("agent"))
        .skip(1)
        .all(|call| call.contains(&Token::Name("model")))
}

fn stored_script(definitions: &Definitions) -> Option<String> {
    let Definitions { call, facts } = definitions;
    if let Some(file) = call.input.text("scriptPath") {
        return facts.read(&path::join(&call.cwd, &path::expand_home(facts.home(), &file))).ok();
    }
    let name = call.input.text("name")?;
    let (folders, name) = definitions.folders_for(&name);
    folders.iter().find_map(|folder| facts.read(&format!("{folder}/workflows/{name}.js")).ok())
}

/// The script must start with `export const meta = {…}`, so the wrapper goes after that.
fn end_of_meta(script: &str) -> Option<usize> {
    let mut depth = 0;
    let script = Marked::from(script);
    let (tokens, ends) = tokens::scan(Language::Node, &script);
    tokens.into_iter().zip(ends).find_map(|(token, end)| {
        depth += i32::from(token == Token::Symbol('{')) - i32::from(token == Token::Symbol('}'));
        (depth == 0 && token == Token::Symbol('}')).then(|| script.unescaped_positions()(end))
    })
}

pub fn capped(script: &str, before: &[Dispatch], after: &[Dispatch]) -> String {
    let (mut by_model, mut by_type) = (Map::new(), Map::new());
    for (before, after) in
        before.iter().zip(after).filter(|(before, after)| before.model != after.model)
    {
        if let (Model::Known(from), Model::Known(to)) = (&before.model, &after.model) {
            match &before.role {
                Some(role) => by_type.insert(role.clone(), json!(to)),
                None => by_model.insert(from.to_lowercase(), json!(to)),
            };
        }
    }
    let (by_model, by_type) = (Value::Object(by_model), Value::Object(by_type));
    let wrapper = format!(
        ";{{const start=agent,byModel=Object.entries({by_model}),byType={by_type};\
         agent=(prompt,options)=>{{\
         const named=String(options?.model??'inherit').toLowerCase();\
         const model=named==='inherit'?byType[options?.agentType??'general-purpose']\
         :byModel.find(([from])=>named.includes(from))?.[1];\
         return start(prompt,model?{{...options,model}}:options)}}}};"
    );
    let (meta, rest) = script.split_at(end_of_meta(script).unwrap_or(0));
    [meta, &wrapper, rest].concat()
}
