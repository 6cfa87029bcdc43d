//! Tokens, as Claude Code's transcripts show them.

use super::*;
use crate::terminal::shows;
use std::io::Write;

const CHILD: &str = "transcript/subagents/agent-of-a.jsonl";

fn append(world: &World, file: &str, text: &str) {
    let path = std::path::Path::new(&world.home).join(file);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    let mut file = std::fs::File::options().append(true).create(true).open(path).unwrap();
    file.write_all(text.as_bytes()).unwrap();
}

/// A row of a response that has used 100 tokens.
fn row(id: &str) -> String {
    let usage = json!({
        "input_tokens": 10, "output_tokens": 20,
        "cache_creation_input_tokens": 30, "cache_read_input_tokens": 40,
    });
    format!("{}\n", json!({ "type": "assistant", "message": { "id": id, "usage": usage } }))
}

fn per_agent(tokens: u32) -> World {
    under(&budgeted("subagent = true", &format!("tokens = {tokens}, per = 'agent'")))
}

fn work(world: &World, id: &str) -> Value {
    by_child(world, id, bash(world, "1", "ls"))
}

#[test]
fn each_response_counts_once_and_no_byte_is_read_twice() {
    for file in [CHILD, "transcript/subagents/workflows/run/agent-of-a.jsonl"] {
        let world = per_agent(300);
        let third = row("3");
        let (start, rest) = third.split_at(40);
        let rows = [&row("1"), &row("1"), "not JSON\n", &row("2")].concat();
        append(&world, file, &rows);
        assert_eq!(world.hook(&work(&world, "a")).verdict, "allow");
        world.file(&format!("~/{file}"), rows.replace("10", "99"));
        append(&world, file, &[&row("2"), start].concat());
        assert_eq!(world.hook(&work(&world, "a")).verdict, "allow");
        append(&world, file, rest);
        shows(&world.hook(&work(&world, "a")).report, &["300 of 300 tokens", "hand back"]);
        assert_eq!(world.hook(&work(&world, "b")).verdict, "allow");
    }
}

#[test]
fn an_agent_that_carries_on_is_ended_and_its_parent_is_told_once() {
    let world = per_agent(100);
    let is_ended = || {
        let mut hook = world.command(&["hook", "claude-code"]);
        let reply = hook.write_stdin(work(&world, "a").to_string()).output().unwrap().stdout;
        let reply: Value = serde_json::from_slice(&reply).unwrap();
        assert_eq!(reply["hookSpecificOutput"]["permissionDecision"], "deny");
        reply["continue"] == false
    };
    append(&world, CHILD, &row("1"));
    assert_eq!([is_ended(), is_ended()], [false; 2], "calls of one response");
    append(&world, CHILD, &(row("2") + &row("3")));
    assert!(is_ended());
    assert_eq!(world.hook(&result(&world, "b", "completed")).report, "");
    let told = || world.hook(&result(&world, "a", "completed")).report;
    shows(&told(), &["general-purpose (of-a) was ended by my.budget", "300 of 100 tokens"]);
    assert_eq!(told(), "");
}

#[test]
fn a_sessions_tokens_are_those_of_all_its_agents() {
    let world = under(&budgeted("starts = '*'", "tokens = 200, per = 'session'"));
    append(&world, "transcript.jsonl", &row("own"));
    assert_eq!(start(&world, "a"), "allow");
    append(&world, CHILD, &row("1"));
    world.hook(&by_child(&world, "a", event(&world, "SubagentStop", json!({}))));
    shows(&world.hook(&dispatch(&world, "b")).report, &["200 of 200 tokens in this session"]);
    assert_eq!(world.hook(&bash(&world, "1", "ls")).verdict, "allow");
}

#[test]
fn tokens_that_cannot_be_stored_or_are_damaged_let_nothing_through() {
    let world = per_agent(100);
    world.file(STATE, "not a folder");
    append(&world, CHILD, &row("1"));
    shows(&world.hook(&work(&world, "a")).report, &["ask guard.budget", "team/budgets"]);
    assert_eq!(world.hook(&bash(&world, "1", "ls")).verdict, "allow");

    let world = under(&budgeted("starts = '*'", "tokens = 100, per = 'session'"));
    append(&world, CHILD, &row("1"));
    world.hook(&work(&world, "a"));
    std::fs::write(&state_files(&world)[0], "{").unwrap();
    shows(&world.hook(&dispatch(&world, "b")).report, &["deny my.budget", "damaged"]);
    // This call writes the file anew.
    append(&world, "transcript.jsonl", &row("own").replace("40", "1"));
    shows(&world.hook(&dispatch(&world, "b")).report, &["deny my.budget", "damaged"]);
}

#[test]
fn an_agent_that_is_told_to_hand_back_can_and_is_not_sent_back() {
    let world = under(&(budgeted("subagent = true", "tokens = 100, per = 'agent'") + SENDS_BACK));
    append(&world, CHILD, &row("1"));
    assert_eq!(world.hook(&work(&world, "a")).verdict, "deny");
    for (tool, to, verdict) in [
        ("SubagentHandback", "", "allow"),
        ("StructuredOutput", "", "allow"),
        ("SendMessage", "main", "allow"),
        ("SendMessage", "sibling", "deny"),
    ] {
        let call = by_child(&world, "a", call(&world, "1", tool, json!({ "to": to })));
        assert_eq!(world.hook(&call).verdict, verdict, "{tool} {to}");
    }
    let is_sent_back = |id| {
        let stop = event(&world, "SubagentStop", json!({ "stop_hook_active": false }));
        reply(&world, &by_child(&world, id, stop)).contains("my.end")
    };
    assert_eq!(["a", "b"].map(is_sent_back), [false, true]);
}

fn reply(world: &World, event: &Value) -> String {
    let mut hook = world.command(&["hook", "claude-code"]);
    String::from_utf8(hook.write_stdin(event.to_string()).output().unwrap().stdout).unwrap()
}

#[test]
fn only_a_rule_about_the_caller_ends_an_agent() {
    for (conditions, ends) in
        [("tool = 'Bash'", false), ("command = 'ls'", false), ("tool = '*'", true)]
    {
        let world = under(&budgeted(conditions, "tokens = 100, per = 'session'"));
        append(&world, CHILD, &row("1"));
        let first = reply(&world, &work(&world, "a"));
        shows(&first, &["deny my.budget"]);
        assert_eq!(first.contains("hand back"), ends, "{conditions}");
        append(&world, CHILD, &(row("2") + &row("3")));
        assert_eq!(reply(&world, &work(&world, "a")).contains("is ended"), ends, "{conditions}");
    }
}
