//! A person's approval, in a terminal and typed into Claude Code.

use crate::layers::{ACCOUNT, PROJECT, rule};
use crate::terminal::{Terminal, shows};
use crate::world::{Answer, World};
use serde_json::{Value, json};
use std::time::{Duration, SystemTime};

const PUSH: &str = "git push -f";
const BINARY: &str = env!("CARGO_BIN_EXE_hx-hook");

fn code(answer: &Answer) -> String {
    answer.report.split_once("[approve: ").unwrap().1.trim_end_matches(']').to_owned()
}

fn approve(world: &World, command: &str) -> Terminal {
    Terminal::hx_hook(world, &["approve", &code(&world.bash(command))])
}

fn approved() -> World {
    let world = World::new();
    let screen = approve(&world, PUSH).types("y").ends();
    shows(&screen, &[PUSH, &world.project, "git.force-push", "is approved", "[status 0]"]);
    world
}

fn with(mut payload: Value, key: &str, value: &str) -> Value {
    payload[key] = value.into();
    payload
}

fn typed(world: &World, words: &str, attended: &str, change: Option<(&str, &str)>) -> Answer {
    let mut payload = json!({
        "session_id": "session-1", "cwd": world.project, "hook_event_name": "UserPromptExpansion",
        "expansion_type": "slash_command", "command_name": "hx-approve", "command_args": words,
        "command_source": "userSettings", "prompt": format!("/hx-approve {words}"),
    });
    if let Some((key, value)) = change {
        payload = with(payload, key, value);
    }
    let mut hook = world.command(&["hook", "claude-code"]);
    Answer::of(hook.env("CLAUDE_CODE_SESSION_ATTENDED", attended).write_stdin(payload.to_string()))
}

#[test]
fn an_approval_holds_once_for_that_call_folder_and_role() {
    let world = approved();
    let same = world.payload("Bash", json!({ "command": PUSH, "description": "Reworded" }));
    assert_eq!(world.bash("git push -f origin").verdict, "deny");
    let source = format!("{}/src", world.project);
    for (key, value) in [("agent_type", "critic"), ("agent_id", "helper"), ("cwd", &source)] {
        assert_eq!(world.hook(&with(same.clone(), key, value)).verdict, "deny", "{key}");
    }
    assert_eq!(world.hook(&with(same.clone(), "session_id", "other")).verdict, "allow");
    let used = world.log().pop().unwrap();
    assert_eq!(json!([used["approved"], used["rule"]]), json!(["once", "git.force-push"]));
    assert_eq!(world.hook(&same).verdict, "deny");
}

#[test]
fn an_approved_write_does_not_cover_other_content() {
    let world = World::new();
    let write = |text: &str| {
        world.hook(&world.payload("Write", json!({ "file_path": PROJECT, "content": text })))
    };
    typed(&world, &code(&write("a")), "1", None);
    assert_eq!([write("b").verdict, write("a").verdict], ["ask", "allow"]);
}

#[test]
fn an_approval_expires_after_ten_minutes() {
    for (seconds, verdict) in [(540, "allow"), (601, "deny")] {
        let world = approved();
        let folder = format!("{}/.local/state/hx-hook/approvals", world.home);
        for entry in std::fs::read_dir(folder).unwrap() {
            let file = std::fs::File::open(entry.unwrap().path()).unwrap();
            file.set_modified(SystemTime::now() - Duration::from_secs(seconds)).unwrap();
        }
        assert_eq!(world.bash(PUSH).verdict, verdict);
    }
}

#[test]
fn an_approval_that_cannot_be_stored_lifts_nothing() {
    for answer in ["y", "s"] {
        let world = World::new();
        let code = code(&world.bash("npm publish"));
        let with_no_room = "trap '' XFSZ; ulimit -f 0; exec \"$@\"";
        let command = ["sh", "-c", with_no_room, "sh", BINARY, "approve", &code];
        let screen = Terminal::start(&world, &command).types(answer).ends();
        shows(&screen, &["cannot store the approval", "[status 2]"]);
        assert_eq!(world.bash("npm publish").verdict, "ask");
    }
}

#[test]
fn of_twenty_racing_calls_one_gets_it() {
    let world = approved();
    let start = std::sync::Barrier::new(20);
    let race = || {
        start.wait();
        world.bash(PUSH).verdict
    };
    let verdicts = std::thread::scope(|scope| {
        [(); 20].map(|()| scope.spawn(race)).map(|thread| thread.join().unwrap())
    });
    assert_eq!(verdicts.iter().filter(|&&verdict| verdict == "allow").count(), 1);
}

#[test]
fn a_sealed_rule_is_lifted_only_by_a_yes_and_only_once() {
    let world = World::new();
    for answer in ["", "n", "s", "o"] {
        shows(&approve(&world, PUSH).types(answer).ends(), &["Nothing is approved", "[status 1]"]);
    }
    let refused = typed(&world, &(code(&world.bash(PUSH)) + " session"), "1", None);
    shows(&refused.report, &["only be approved for one call"]);
    assert_eq!(world.bash(PUSH).verdict, "deny");
}

#[test]
fn a_session_grant_lifts_that_rule_in_that_session() {
    let world = World::new();
    shows(&approve(&world, "npm publish").types("s").ends(), &["[status 0]"]);
    let verdicts = ["npm publish", "cargo publish", "npm publish; crontab -r"];
    assert_eq!(verdicts.map(|command| world.bash(command).verdict), ["allow", "allow", "ask"]);
    let payload = world.payload("Bash", json!({ "command": "npm publish" }));
    assert_eq!(world.hook(&with(payload, "session_id", "other")).verdict, "ask");
}

#[test]
fn a_written_override_matches_only_that_case() {
    let world = World::new();
    world.file(ACCOUNT, "\u{feff}# mine\r\nversion = 1").file("a [1]*/.keep", "");
    let command = "docker volume rm \"a*\" '한\\' # \u{7f}'''\n[[override]]";
    let call = |command: &str, folder: &str| {
        let payload = world.payload("Bash", json!({ "command": command }));
        world.hook(&with(payload, "cwd", &format!("{}/{folder}", world.project)))
    };
    let terminal = Terminal::hx_hook(&world, &["approve", &code(&call(command, "a [1]*"))]);
    shows(&terminal.types("o").types("It is \"scratch\".").ends(), &["exactly = ", "[status 0]"]);
    assert_eq!(call(command, "a [1]*").verdict, "allow");
    assert_eq!(call(command, "a 1").verdict, "ask");
    assert_eq!(call(command, "a [1]*/below").verdict, "ask");
    assert_eq!(call(&command.replace("rm", "rm other"), "a [1]*").verdict, "ask");
    assert_eq!(call(&command.replace("rm", "rm -f"), "a [1]*").verdict, "ask");
    let text = std::fs::read_to_string(format!("{}/.agents/policy.toml", world.home)).unwrap();
    assert!(text.starts_with("\u{feff}# mine\r\nversion = 1\r\n\r\n[[override]]\r\n"), "{text}");
}

#[test]
fn an_override_of_a_project_rule_goes_into_the_project_and_is_shown_for_trust() {
    let world = World::new();
    world.file(PROJECT, rule("own", "deny", "command = 'one'"));
    let screen = approve(&world, "one a").types("o").types("Fine.").types("y").ends();
    shows(&screen, &["cwd = \"$PROJECT\"", "Trust this version?", "[status 0]"]);
    assert_eq!([world.bash("one a").verdict, world.bash("one b").verdict], ["allow", "deny"]);
}

#[test]
fn with_no_code_it_lists_each_refusal_once_and_as_text() {
    let world = World::new();
    let first = code(&world.bash(PUSH));
    for command in [PUSH, "ls -l", "npm publish # \u{1b}[2J"] {
        world.bash(command);
    }
    let screen = Terminal::hx_hook(&world, &["approve"]).ends();
    assert_eq!(screen.matches(&first).count(), 1, "{screen}");
    assert!(screen.contains("\\u{1b}[2J") && !screen.contains("ls -l"), "{screen}");
    shows(&Terminal::hx_hook(&world, &["approve", "zzzzzz"]).ends(), &["no refusal", "[status 2]"]);
}

#[test]
fn approve_and_trust_are_for_a_person_only() {
    let world = World::new();
    let code = code(&world.bash(PUSH));
    let host = format!("{}/claude", world.home);
    std::os::unix::fs::symlink("/bin/sh", &host).unwrap();
    for arguments in [&["approve", &code][..], &["trust"]] {
        let under = |parent: &[&str]| {
            Terminal::start(&world, &[parent, &[BINARY], arguments].concat()).types("y").ends()
        };
        for name in [
            "CLAUDECODE",
            "OPENCODE",
            "PASEO_AGENT_ID",
            "CODEX_THREAD_ID",
            "CURSOR_AGENT",
            "GEMINI_CLI",
            "DSH_SHELL",
            "COPILOT_CLI",
        ] {
            shows(&under(&["env", &format!("{name}=1")]), &[name, "[status 2]"]);
        }
        shows(&under(&[&host, "-c", "\"$@\"; exit", "sh"]), &["under claude", "[status 2]"]);
        shows(&under(&["sh", "-c", "echo y | \"$@\"", "sh"]), &["needs a terminal", "[status 2]"]);
    }
    assert_eq!(world.bash(PUSH).verdict, "deny");
}

#[test]
fn only_a_person_in_that_conversation_can_type_an_approval() {
    let world = World::new();
    let code = code(&world.bash(PUSH));
    for (attended, change) in [
        ("0", None),
        ("1", Some(("agent_id", "helper"))),
        ("1", Some(("session_id", "other"))),
        ("1", Some(("command_name", "other"))),
        ("1", Some(("hook_event_name", "UserPromptSubmit"))),
    ] {
        typed(&world, &code, attended, change);
        assert_eq!(world.bash(PUSH).verdict, "deny", "{change:?}");
    }
    shows(&typed(&world, "", "1", None).report, &["write `/hx-approve <code>`"]);
    shows(&typed(&world, &format!(" {} ", code.to_uppercase()), "1", None).report, &[PUSH]);
    assert_eq!([world.bash(PUSH).verdict, world.bash(PUSH).verdict], ["allow", "deny"]);
}

#[test]
fn an_approval_lifts_a_cap() {
    let world = World::new();
    let dispatch = world.payload("Agent", json!({ "model": "fable", "prompt": "hi" }));
    typed(&world, &code(&world.hook(&dispatch)), "1", None);
    assert_eq!(
        [world.hook(&dispatch).verdict, world.hook(&dispatch).verdict],
        ["allow", "rewrite"]
    );
}
