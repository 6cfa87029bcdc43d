//! A request's body, where it is not among the command's words.

use crate::analyse::program::Invocation;
use crate::model::effect::Kind;
use crate::model::run::Run;
use crate::text::marked::MarkedStr;
use serde_json::Value;
use std::rc::Rc;

impl Invocation<'_, '_> {
    /// Rules see a body as `--data`, and the members of one in JSON as `--field`.
    pub(super) fn show_body(&mut self, body: &MarkedStr, host: &MarkedStr) {
        let text = self.world.spelled_out(body);
        let texts = if text.trim().starts_unknown() {
            self.built_by_jq()
        } else {
            vec![text.plain().into_owned()]
        };
        for text in texts {
            if self.world.spend(text.len() / 1024 + self.run.words.len()) {
                self.show_text(&text, host);
            }
        }
    }

    fn show_text(&mut self, text: &str, host: &MarkedStr) {
        let mut run = self.run.clone();
        run.add_option("--data", Some(text.into()));
        let takes_fields = self.run.has_flag("--input");
        if takes_fields && let Ok(Value::Object(members)) = serde_json::from_str(text) {
            for (name, value) in members {
                let value = value.as_str().map_or_else(|| value.to_string(), String::from);
                run.add_option("--field", Some(format!("{name}={value}").into()));
            }
        }
        let outer = self.world.trace.context.by.replace(Rc::new(run));
        self.world.contact(host);
        if takes_fields {
            self.world.trace.emit(Kind::Run);
        }
        self.world.trace.context.by = outer;
    }

    /// What jq prints is unknown text, so any object that it has built in this call may be the body.
    fn built_by_jq(&mut self) -> Vec<String> {
        if !self.world.spend(self.world.trace.effects.len() / 64) {
            return Vec::new();
        }
        let runs = Vec::from_iter(self.world.runs().filter(|run| run.is("{jq,gojq,jaq}")).cloned());
        runs.iter().filter_map(|jq| self.object_of(jq)).collect()
    }

    /// The filter with its variables filled in and its keys quoted, which is mostly JSON then.
    fn object_of(&mut self, jq: &Run) -> Option<String> {
        let mut variables = Vec::new();
        for option in &jq.options {
            let Some(value) = &option.value else { continue };
            let value = match option.names {
                "--arg" | "--argjson" => self.world.spelled_out(value),
                "--rawfile" => self.file_text(value),
                _ => continue,
            };
            let mut value = value.plain().into_owned();
            if option.names != "--argjson" || value.starts_with('…') {
                value = Value::from(value).to_string();
            }
            variables.push((jq.words[option.word - 1].text.plain(), value));
        }
        let filter = jq.arguments().next()?.text.plain();
        let named = variables.iter().map(|(name, value)| format!("\"{name}\":{value}"));
        let named = ["{", &Vec::from_iter(named).join(","), "}"].concat();
        let mut rest = filter.trim().strip_prefix('{');
        if rest.is_none() {
            return (!variables.is_empty()).then_some(named);
        }
        let (mut object, mut is_in_string, mut is_key) = (String::from("{"), false, true);
        while let Some(text) = rest.filter(|text| !text.is_empty()) {
            let first = text.ceil_char_boundary(1 + usize::from(text.starts_with('\\')));
            let is_in_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
            let is_name = text.starts_with(|c| is_in_name(c) || c == '$');
            let after = &text[first..];
            let after = if is_name { after.trim_start_matches(is_in_name) } else { after };
            let token = &text[..text.len() - after.len()];
            let name = token.strip_prefix('$');
            let value = variables.iter().find(|(own, _)| name == Some(own));
            match value {
                Some((_, value)) if !self.world.spend(value.len() / 16) => return None,
                Some((_, value)) if is_in_string && object.ends_with("\\(") => {
                    object.truncate(object.len() - 2);
                    object.push_str(value.trim_matches('"'));
                    rest = after.strip_prefix(')').or(Some(after));
                    continue;
                }
                _ if is_in_string => object.push_str(token),
                Some((name, value)) if is_key => object.extend(["\"", name, "\":", value]),
                Some((_, value)) => object.push_str(value),
                None if is_name && after.trim_start().starts_with(':') => {
                    object.extend(["\"", token, "\""])
                }
                None if token == "$ARGS" && self.world.spend(named.len() / 16) => {
                    object.push_str(&named)
                }
                None => object.push_str(token),
            }
            is_in_string ^= token == "\"";
            is_key = matches!(token, "{" | ",") || is_key && token.trim().is_empty();
            rest = Some(after);
        }
        Some(object)
    }
}
