//! `log --summary`, and the lines that are logged for its sake.

use super::*;
use crate::layers::{ACCOUNT, PROJECT, RUNTIME, rule};
use crate::world::Answer;

fn totals(world: &World) -> Value {
    world.prints(&["log", "--summary", "--json"], 0).parse().unwrap()
}

fn summary(world: &World) -> String {
    world.prints(&["log", "--summary"], 0)
}

/// The words of the row with this name.
fn row(text: &str, name: &str) -> String {
    let found = text.lines().find_map(|line| line.trim_start().strip_prefix(name));
    Vec::from_iter(found.unwrap_or_else(|| panic!("{text}")).split_whitespace()).join(" ")
}

/// Has a call refused, approves its code with this answer, and makes it again.
fn approve(world: &World, call: &dyn Fn() -> Answer, answer: &str) {
    let report = call().report;
    let code = report.split_once("[approve: ").unwrap().1.trim_end_matches(']');
    shows(&Terminal::hx_hook(world, &["approve", code]).types(answer).ends(), &["[status 0]"]);
    assert_eq!(call().verdict, "allow");
}

#[test]
fn a_busy_week_fits_one_screen() {
    let world = World::new();
    let mut lines = vec![line(&world, &days_ago(8), json!({}))];
    for days in (0..7).rev() {
        let mut add = |changes| lines.push(line(&world, &days_ago(days), changes));
        (0..days * 2).for_each(|_| add(json!({})));
        for at in 0..12 {
            add(
                json!({ "verdict": "deny", "rule": format!("긴 이름 of a rule with number {at}") }),
            );
            add(json!({ "caller": { "model": format!("model-{at}") }, "tokens": 1_000_000 + at }));
        }
        add(json!({ "verdict": "ask", "rule": "package.publish", "saved": days }));
        add(json!({ "verdict": "ask", "rule": "package.publish", "answered": "yes" }));
        add(json!({ "verdict": "rewrite", "rule": "secrets.mask", "masked": ["A", "B"] }));
    }
    plant(&world, &lines);
    let text = on_screen(&world, &["log", "--summary"]);
    assert_eq!(text.lines().count(), 23, "{text}");
    for (name, words) in [
        ("Stops", "91 █ █ █ █ █ █ █ 84 7 · ·"),
        ("9 other rules", "63 █ █ █ █ █ █ █ 56 7 · ·"),
        ("Files saved", "21 █ ▇ ▆ ▄ ▃ ▂ ·"),
        ("Secrets masked", "14 █ █ █ █ █ █ █"),
        ("Sub-agents' tokens", "84.0M █ █ █ █ █ █ █"),
        ("model-11", "7.0M █ █ █ █ █ █ █"),
    ] {
        assert_eq!(row(&text, name), words, "{text}");
    }
    assert!(row(&text, "Calls").starts_with("133 "), "{text}");
    shows(&text, &["You approved package.publish most often (7 times)"]);
    for since in ["1h", "7d", "12d", "1000d"] {
        assert!(on_screen(&world, &["log", "--summary", "--since", since]).lines().count() <= 23);
    }
}

#[test]
fn warnings_have_a_row_if_there_are_any() {
    let world = World::new();
    let stop = |at| json!({ "verdict": "deny", "rule": format!("rule-{at}") });
    let mut lines = Vec::from_iter((0..30).map(|at| line(&world, &days_ago(0), stop(at))));
    plant(&world, &lines);
    assert!(!summary(&world).contains("Warnings"));
    lines.push(line(&world, &days_ago(0), json!({ "verdict": "warn", "rule": "mind" })));
    plant(&world, &lines);
    let text = summary(&world);
    assert!(row(&text, "Warnings").starts_with("1 ") && text.lines().count() <= 23, "{text}");
}

#[test]
fn an_approved_code_takes_the_place_of_its_refusal() {
    let world = World::new();
    world.file(ACCOUNT, rule("my.rule", "deny", "command = 'deploy'"));
    world.bash("deploy --never");
    approve(&world, &|| world.bash("deploy"), "y");
    approve(&world, &|| world.bash("deploy --again"), "s");
    assert_eq!(world.bash("deploy --more").verdict, "allow");
    let ends = json!({ "denied": 1, "approved": 2, "declined": 0, "open": 0 });
    assert_eq!(totals(&world)["outcomes"], json!({ "my.rule": ends }));
}

#[test]
fn the_override_that_it_offers_quiets_the_rule() {
    for (file, command, shown) in [
        (ACCOUNT, "npm publish", ACCOUNT),
        (ACCOUNT, "claude -p --model claude-fable-5-2 hello", ACCOUNT),
        (RUNTIME, "deploy", RUNTIME),
        (PROJECT, "deploy", "~/project/.agents/policy.toml, and run `hx-hook trust`"),
    ] {
        let world = World::new();
        world.file(file, rule("my.rule", "deny", "command = 'deploy'"));
        approve(&world, &|| world.bash(command), "y");
        assert_ne!(world.bash(command).verdict, "allow");
        let text = summary(&world);
        shows(&text, &[&format!("add this to {shown}")]);
        world.file(file, world.text(file) + &text[text.find("[[override]]").unwrap()..]);
        if file == PROJECT {
            world.trust();
        }
        assert_eq!(world.bash(command).verdict, "allow", "{text}");
        assert!(!summary(&world).contains("You approved"));
    }
}

#[test]
fn no_override_is_offered_that_would_be_unwise_or_void() {
    let stricter = "[[override]]\nrule = 'package.publish'\naction = 'deny'\nreason = 'No.'";
    for (command, advice) in
        [("git push -f", "It is sealed"), ("npm publish", "override at ~/.agents/policy.toml:1")]
    {
        let world = World::new();
        world.file(ACCOUNT, stricter);
        approve(&world, &|| world.bash(command), "y");
        let text = summary(&world);
        shows(&text, &[advice]);
        assert!(!text.contains("action = "), "{text}");
    }
}

#[test]
fn a_restore_is_counted_and_is_no_call() {
    let world = World::new();
    world.file("draft.txt", "work");
    world.hook(&world.payload("Write", json!({ "file_path": "draft.txt", "content": "" })));
    world.file("draft.txt", "");
    shows(&world.prints(&["undo", "draft.txt"], 0), &["restored"]);
    let totals = totals(&world);
    assert_eq!([&totals["calls"], &totals["files_saved"], &totals["files_restored"]], [1, 1, 1]);
    shows(&world.prints(&["log", "--project"], 0), &["undo restored 1 file"]);
    shows(&world.prints(&["replay"], 0), &["of 1 call would"]);
}

#[test]
fn a_sub_agents_tokens_count_once_however_it_ends() {
    let world = World::new();
    let responses = |agent: &str, model: &str, count| {
        let row = |id| {
            let usage = json!({ "input_tokens": 70, "output_tokens": 30 });
            let message = json!({ "id": format!("{id}"), "model": model, "usage": usage });
            format!("{}\n", json!({ "message": message }))
        };
        let rows: String = (0..count).map(row).collect();
        world.file(&format!("~/transcript/subagents/agent-{agent}.jsonl"), rows);
    };
    let tell = |event: &str, agent: &str| {
        let mut payload = world.payload("Agent", json!({ "prompt": "Go" }));
        payload["hook_event_name"] = event.into();
        payload["tool_use_id"] = "call".into();
        payload["transcript_path"] = format!("{}/transcript.jsonl", world.home).into();
        match event {
            "SubagentStop" => payload["agent_id"] = agent.into(),
            _ => payload["tool_response"] = json!({ "status": "completed", "agentId": agent }),
        }
        world.hook(&payload);
    };
    responses("woken", "light", 2);
    tell("SubagentStop", "woken");
    tell("PostToolUse", "woken");
    responses("woken", "light", 3);
    tell("SubagentStop", "woken");
    responses("cut-off", "heavy", 5);
    tell("PostToolUse", "cut-off");
    assert_eq!(totals(&world)["tokens"], json!({ "light": 300, "heavy": 500 }));
    assert_eq!((world.log().len(), &totals(&world)["calls"]), (3, &json!(0)));
    shows(&world.prints(&["log"], 0), &["used 500 tokens of heavy"]);
    shows(&world.prints(&["replay"], 0), &["0 of 0 calls"]);
}
