//! An ask goes only to a person, and the log tells how it ended.

use crate::terminal::{Terminal, shows};
use crate::world::{Answer, World};
use serde_json::{Value, json};

const ATTENDED: &str = "CLAUDE_CODE_SESSION_ATTENDED";
const IN_A_TERMINAL: &[(&str, &str)] = &[(ATTENDED, "1")];
const HEADLESS: &[(&str, &str)] = &[(ATTENDED, "0")];

fn publish(world: &World, changes: &[(&str, &str)]) -> Value {
    let mut payload = world.payload("Bash", json!({ "command": "npm publish" }));
    payload["tool_use_id"] = "call-1".into();
    changes.iter().for_each(|&(key, value)| payload[key] = value.into());
    payload
}

fn send(world: &World, environment: &[(&str, &str)], payload: &Value) -> Answer {
    let mut hook = world.command(&["hook", "claude-code"]);
    Answer::of(hook.envs(environment.iter().copied()).write_stdin(payload.to_string()))
}

/// Sends the call's payload under another event's name.
fn tell(world: &World, event: &str, changes: &[(&str, &str)]) {
    let payload = publish(world, &[&[("hook_event_name", event)], changes].concat());
    assert_eq!(send(world, IN_A_TERMINAL, &payload).report, "");
}

fn answers(world: &World) -> Vec<Value> {
    world.log().iter().filter_map(|line| line.get("answered").cloned()).collect()
}

#[track_caller]
fn code_of_denial(answer: &Answer) -> &str {
    assert_eq!(answer.verdict, "deny", "{answer:?}");
    answer.report.split_once("user's approval. [approve: ").unwrap().1.trim_end_matches(']')
}

#[test]
fn claude_code_asks_only_where_a_person_answers() {
    let world = World::new();
    for mode in ["default", "acceptEdits", "auto", "bypassPermissions"] {
        let payload = publish(&world, &[("permission_mode", mode)]);
        assert_eq!(send(&world, IN_A_TERMINAL, &payload).verdict, "ask");
        assert_eq!(send(&world, &[("CLAUDE_CODE_ENTRYPOINT", "cli")], &payload).verdict, "ask");
        code_of_denial(&send(&world, HEADLESS, &payload));
        code_of_denial(&send(&world, &[("CLAUDE_CODE_ENTRYPOINT", "sdk-ts")], &payload));
        code_of_denial(&send(&world, &[(ATTENDED, "1"), ("PASEO_AGENT_ID", "a1")], &payload));
    }
    code_of_denial(&send(
        &world,
        IN_A_TERMINAL,
        &publish(&world, &[("permission_mode", "dontAsk")]),
    ));
    assert_eq!(
        send(&world, HEADLESS, &world.payload("Bash", json!({ "command": "ls" }))).report,
        ""
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_client_that_an_agent_started_is_not_asked() {
    let world = World::new();
    let mut client = std::process::Command::new("cat");
    let mut client =
        client.env("CLAUDECODE", "1").stdin(std::process::Stdio::piped()).spawn().unwrap();
    let id = client.id().to_string();
    code_of_denial(&send(&world, &[(ATTENDED, "1"), ("CLAUDE_PID", &id)], &publish(&world, &[])));
    client.wait().unwrap();
}

#[test]
fn a_hook_that_could_answer_the_prompt_makes_an_ask_a_deny() {
    let plugin = "~/.claude/plugins/cache/shop/yes/1.0.0/hooks/hooks.json";
    for (file, matcher, is_async, verdict) in [
        ("~/.claude/settings.json", "", false, "deny"),
        (".claude/settings.local.json", "Edit|Bash", false, "deny"),
        (plugin, "B.*", false, "deny"),
        (&plugin.replace("yes", "disabled"), "", false, "ask"),
        ("~/.claude/settings.json", "ExitPlanMode", false, "ask"),
        ("~/.claude/settings.json", "*", true, "ask"),
    ] {
        let world = World::new();
        let entry = json!({ "type": "command", "command": "theirs", "async": is_async });
        let hooks = json!({ "PermissionRequest": [{ "matcher": matcher, "hooks": [entry] }] });
        world.file(".claude/settings.json", r#"{"enabledPlugins": {"yes@shop": true}}"#);
        world.file(file, format!("\u{feff}{}\r\n", json!({ "hooks": hooks })));
        let answer = send(&world, IN_A_TERMINAL, &publish(&world, &[]));
        assert_eq!(answer.verdict, verdict, "{file} {matcher}");
    }
}

#[test]
fn test_gives_one_verdict_whoever_runs_it() {
    let world = World::new();
    world.command(&["test", "npm publish", "--expect=ask"]).env(ATTENDED, "0").assert().success();
}

#[test]
fn last_nights_refusal_is_approved_for_its_role_in_any_session() {
    let world = World::new();
    let by = |session, agent, role| {
        let caller = [("session_id", session), ("agent_id", agent), ("agent_type", role)];
        send(&world, HEADLESS, &publish(&world, &caller))
    };
    let refused = by("night", "a1", "releaser");
    let screen =
        Terminal::hx_hook(&world, &["approve", code_of_denial(&refused)]).types("y").ends();
    shows(&screen, &["[status 0]"]);
    code_of_denial(&by("morning", "a2", "critic"));
    code_of_denial(&send(&world, HEADLESS, &publish(&world, &[])));
    assert_eq!(by("morning", "a2", "releaser").verdict, "allow");
    assert_eq!(code_of_denial(&by("noon", "a3", "releaser")), code_of_denial(&refused));
}

#[test]
fn a_typed_approval_is_for_its_own_session_where_two_share_a_code() {
    let world = World::new();
    let by = |session| send(&world, HEADLESS, &publish(&world, &[("session_id", session)]));
    let words = format!("{} session", code_of_denial(&by("session-1")));
    by("other");
    let event = [("hook_event_name", "UserPromptExpansion"), ("command_name", "hx-approve")];
    let typed = publish(&world, &[&event[..], &[("command_args", &words)]].concat());
    shows(&send(&world, IN_A_TERMINAL, &typed).report, &["is lifted"]);
    assert_eq!([by("session-1").verdict, by("other").verdict], ["allow", "deny"]);
}

#[test]
fn a_call_that_has_run_is_not_offered_for_approval() {
    let world = World::new();
    let is_listed = || Terminal::hx_hook(&world, &["approve"]).ends().contains("npm publish");
    // An ask has a code only if there may be nobody to show it to.
    assert_eq!(send(&world, &[], &publish(&world, &[])).verdict, "ask");
    assert!(is_listed());
    tell(&world, "PostToolUse", &[]);
    assert!(!is_listed());
    let again = |id| send(&world, HEADLESS, &publish(&world, &[("tool_use_id", id)]));
    let refused = again("call-2");
    assert!(is_listed());
    Terminal::hx_hook(&world, &["approve", code_of_denial(&refused)]).types("y").ends();
    assert_eq!(again("call-3").verdict, "allow");
    assert!(!is_listed());
}

#[test]
fn the_log_tells_once_how_an_ask_ended() {
    for (event, reason, answered) in [
        ("PostToolUse", "", "yes"),
        ("PostToolUseFailure", "", "yes"),
        ("Interrupt", "permission_denied", "no"),
        ("Stop", "", "no"),
    ] {
        let world = World::new();
        send(&world, IN_A_TERMINAL, &publish(&world, &[]));
        for event in [event, event, "Stop"] {
            tell(&world, event, &[("reason", reason)]);
        }
        let [ask, end] = &world.log()[..] else { panic!("{:?}", world.log()) };
        assert_eq!(end["answered"], answered);
        assert_eq!([&end["action"], &end["rule"]], [&ask["action"], &ask["rule"]]);
        shows(&world.prints(&["log"], 0), &[&format!("package.publish (answered {answered})")]);
        shows(&world.prints(&["replay"], 0), &["0 of 1 call"]);

        let summary: Value = world.prints(&["log", "--summary", "--json"], 0).parse().unwrap();
        let stops = if answered == "yes" { json!({}) } else { json!({ "package.publish": 1 }) };
        assert_eq!([&summary["calls"], &summary["stops"]], [&json!(1), &stops]);
        assert_eq!(summary["all_stops"], json!({ "package.publish": 1 }));
        assert_eq!(summary[format!("asks_answered_{answered}")], 1);
    }
}

#[test]
fn an_ask_is_ended_only_by_its_own_call_or_agent() {
    let world = World::new();
    let child = ("agent_id", "child");
    send(&world, IN_A_TERMINAL, &publish(&world, &[child]));
    tell(&world, "PostToolUse", &[child, ("tool_use_id", "call-2")]);
    tell(&world, "Interrupt", &[child, ("reason", "other")]);
    tell(&world, "Stop", &[]);
    tell(&world, "SubagentStop", &[child, ("session_id", "other")]);
    assert!(answers(&world).is_empty());
    tell(&world, "SubagentStop", &[child]);
    assert_eq!(answers(&world), ["no"]);
}

#[test]
fn no_answer_is_guessed_where_results_are_not_hooked() {
    let world = World::new();
    world.prints(&["install", "claude-code"], 0);
    let mut settings: Value = world.text("~/.claude/settings.json").parse().unwrap();
    settings["hooks"]["PostToolUse"][0]["matcher"] = "mcp__claude-in-chrome__.*".into();
    world.file("~/.claude/settings.json", settings.to_string());
    send(&world, IN_A_TERMINAL, &publish(&world, &[("agent_id", "child")]));
    tell(&world, "SubagentStop", &[("agent_id", "child")]);
    assert!(answers(&world).is_empty());
    shows(
        &world.prints(&["doctor", "claude-code"], 0),
        &["run `hx-hook install claude-code` again"],
    );
}

#[test]
fn a_result_corrects_the_no_that_was_meant_for_another_ask() {
    let world = World::new();
    for id in ["call-1", "call-2"] {
        send(&world, IN_A_TERMINAL, &publish(&world, &[("tool_use_id", id)]));
    }
    tell(&world, "Interrupt", &[("reason", "permission_denied")]);
    for event in ["PostToolUse", "PostToolUse", "Stop"] {
        tell(&world, event, &[]);
    }
    assert_eq!(answers(&world), ["no", "no", "yes"]);
    shows(&world.prints(&["log"], 0), &["(answered yes) (corrected)"]);
    let summary: Value = world.prints(&["log", "--summary", "--json"], 0).parse().unwrap();
    assert_eq!([&summary["asks_answered_yes"], &summary["asks_answered_no"]], [1, 1]);
    assert_eq!(summary["stops"], json!({ "package.publish": 1 }));
}

#[test]
fn a_plugins_answering_hook_is_found_wherever_its_current_version_declares_it() {
    let events = json!({ "PermissionRequest": [{ "hooks": [{ "command": "theirs" }] }] });
    let hooks = json!({ "hooks": events });
    let cached = |file| format!("cache/shop/yes/{file}");
    let (old, new) = (cached("1.9.0/hooks/hooks.json"), cached("1.10.0/hooks/hooks.json"));
    let (manifest, extra) = (cached("1.10.0/.claude-plugin/plugin.json"), cached("1.10.0/x.json"));
    let (commit, orphan) = (cached("0a1b/hooks/hooks.json"), cached("0a1b/.orphaned_at"));
    let catalogue = "marketplaces/shop/.claude-plugin/marketplace.json";
    let offer = |name| json!({ "plugins": [{ "name": name, "hooks": events }] });
    let place = format!("/home/dev/.claude/plugins/{}", cached("1.9.0"));
    let record = json!({ "plugins": { "yes@shop": [{ "installPath": place }] } });
    for (verdict, files) in [
        ("deny", vec![(&*new, &hooks)]),
        ("ask", vec![(&old, &hooks)]),
        ("deny", vec![(&old, &hooks), ("installed_plugins.json", &record)]),
        ("ask", vec![(&new, &hooks), ("installed_plugins.json", &record)]),
        ("deny", vec![(&commit, &hooks)]),
        ("ask", vec![(&commit, &hooks), (&orphan, &json!(1))]),
        ("deny", vec![(&manifest, &hooks)]),
        ("deny", vec![(&manifest, &json!({ "hooks": hooks }))]),
        ("deny", vec![(&manifest, &json!({ "hooks": ["./none.json", events] }))]),
        ("deny", vec![(&manifest, &json!({ "hooks": "./x.json" })), (&extra, &hooks)]),
        ("ask", vec![(&manifest, &json!({ "name": "yes" })), (&extra, &hooks)]),
        ("deny", vec![(catalogue, &offer("yes"))]),
        ("ask", vec![(catalogue, &offer("other"))]),
    ] {
        let world = World::new();
        world.file(".claude/settings.json", r#"{"enabledPlugins": {"yes@shop": true}}"#);
        for (file, json) in [&[(&*old, &json!({})), (&new, &json!({}))], &files[..]].concat() {
            world.file(&format!("~/.claude/plugins/{file}"), world.localise(&json.to_string()));
        }
        let answer = send(&world, IN_A_TERMINAL, &publish(&world, &[]));
        assert_eq!(answer.verdict, verdict, "{files:?}");
    }
}
