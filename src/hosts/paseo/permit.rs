//! The input that an answer to a permission prompt puts into another agent's call, after that
//! agent's own hook has run. The answer does not name the tool, so the fields must tell.

use super::providers::Choice;
use crate::text::{path, shell_word};
use serde_json::Value;

const CODE: [&str; 3] = ["command", "cmd", "keys"];
const PATHS: [&str; 6] = ["file_path", "filePath", "notebook_path", "path", "paths", "file_paths"];
const EDITS: [&str; 4] = ["new_string", "newString", "new_source", "edits"];
const CONTEXT: [&str; 5] = ["-A", "-B", "-C", "context", "multiline"];

/// The shell code that would do the same. It leaves out a file's new text, since it is logged.
pub fn as_shell(input: &Value, home: &str) -> String {
    let has = |keys: &[&str]| keys.iter().any(|&key| !input[key].is_null());
    let words = |keys: &[&str]| {
        let mut line = String::new();
        for value in keys.iter().map(|&key| &input[key]) {
            let items = value.as_array().map_or(std::slice::from_ref(value), |all| all);
            for text in items.iter().filter_map(Value::as_str) {
                line.extend([" ", &shell_word(&path::expand_home(home, text))]);
            }
        }
        line
    };
    if let Some(key) = CODE.into_iter().find(|&key| has(&[key])) {
        return input[key].as_str().map_or_else(|| words(&[key]), str::to_owned);
    }
    let program = if input["output_mode"] == "content" {
        let option = |applies, option| if applies { option } else { "" };
        let options = [
            option(input["-i"] == true, " -i"),
            option(has(&CONTEXT), " -C1"),
            option(has(&["glob"]), " -g"),
        ];
        &format!("rg --hidden{}{} -e{}", options.concat(), words(&["glob"]), words(&["pattern"]))
    } else if has(&["url"]) {
        return format!("curl --{}", words(&["url"]));
    } else if !has(&PATHS) || has(&["pattern"]) {
        return String::new();
    } else if has(&EDITS) {
        "tee -a"
    } else if has(&["content"]) {
        "tee"
    } else {
        "cat"
    };
    format!("{program} --{}", words(&PATHS))
}

/// The models that the input names.
pub fn choices(input: &Value) -> impl Iterator<Item = Choice<'_>> {
    let text = |pointer| input.pointer(pointer)?.as_str().filter(|text| !text.trim().is_empty());
    let models = ["/model", "/settings/model"].into_iter().filter_map(text);
    let models = models.map(|model| Choice { provider: None, model: Some(model) });
    text("/provider").map(Choice::parse).into_iter().chain(models)
}
