//! Whether the user has trusted our hook. Only Codex knows how it hashes one, so it is asked.

use super::setup::CONTRACT;
use crate::setup::checkup::Checkup;
use crate::setup::hook_file::HookFile;
use crate::setup::machine::Machine;
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

pub const STEP: &str = "start Codex, type /hooks and trust hx-hook";
const PATIENCE: Duration = Duration::from_secs(15);
const LIST_REQUEST: u32 = 2;

pub fn examine(
    file: &HookFile,
    entry: &Value,
    config: &toml::Table,
    machine: &Machine,
    checkup: &mut Checkup,
) {
    let listed = machine.find_program("codex").and_then(|codex| list_hooks(&codex, machine.home()));
    let hooks = listed.iter().filter_map(Value::as_array).flatten();
    let ours = hooks.filter(|hook| hook["command"] == entry["command"]);
    match ours.min_by_key(|hook| hook["enabled"] != false && hook["trustStatus"] == "trusted") {
        Some(hook) if hook["enabled"] == false => {
            checkup.fault("the hook is switched off", "start Codex and switch it on in /hooks");
        }
        Some(hook) if hook["trustStatus"] == "trusted" => checkup.fine("Codex trusts the hook"),
        None if listed.is_some() => {
            let problem = format!("Codex does not load {}", file.path.display());
            checkup.fault(problem, "start Codex, which warns of what is wrong in that file");
        }
        None if was_trusted(file, entry, config) => {
            checkup.note("the hook was trusted once; `codex` could not be asked if it still is");
        }
        _ => checkup.fault("Codex skips the hook, which is not trusted as it stands", STEP),
    }
}

fn was_trusted(file: &HookFile, entry: &Value, config: &toml::Table) -> bool {
    let groups = file.settings["hooks"][CONTRACT.event].as_array().into_iter().flatten();
    let key = groups.enumerate().find_map(|(group, found)| {
        let handler = found["hooks"].as_array()?.iter().position(|one| one == entry)?;
        Some(format!("{}:pre_tool_use:{group}:{handler}", file.path.display()))
    });
    key.and_then(|key| config.get("hooks")?.get("state")?.get(key)?.get("trusted_hash")).is_some()
}

fn list_hooks(codex: &Path, folder: &Path) -> Option<Value> {
    let mut server = Command::new(codex)
        .arg("app-server")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .ok()?;
    let (mut input, output) = (server.stdin.take()?, server.stdout.take()?);
    let (sender, replies) = mpsc::channel();
    std::thread::spawn(move || {
        let lines = BufReader::new(output).lines().map_while(Result::ok);
        let mut messages = lines.filter_map(|line| serde_json::from_str::<Value>(&line).ok());
        sender.send(messages.find(|message| message["id"] == LIST_REQUEST))
    });
    let client = json!({ "name": "hx-hook", "version": env!("CARGO_PKG_VERSION") });
    let folders = json!({ "cwds": [folder.to_str()] });
    let requests = [
        json!({ "id": 1, "method": "initialize", "params": { "clientInfo": client } }),
        json!({ "method": "initialized" }),
        json!({ "id": LIST_REQUEST, "method": "hooks/list", "params": folders }),
    ];
    let sent = requests.iter().try_for_each(|request| writeln!(input, "{request}"));
    let reply = sent.ok().and_then(|()| replies.recv_timeout(PATIENCE).ok()?);
    drop(input);
    let _ = server.kill().and_then(|()| server.wait());
    reply?.pointer("/result/data/0/hooks").cloned()
}
