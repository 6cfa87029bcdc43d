//! Live agents: each way to end frees a slot and a scope.

use super::*;
use crate::opencode::v2;
use crate::terminal::shows;

const SCOPES: &str =
    "[[rule]]\nid = 'my.scopes'\naction = 'deny'\nowns = 'declared-scope'\nreason = 'Taken.'\n";
const ASKS: &str = "[[rule]]\nid = 'my.ask'\naction = 'ask'\nstarts = '*'\nreason = 'Sure?'\n";

fn notification(world: &World, status: &str) -> Value {
    let prompt = format!("<task-notification>\n<task-id>of-a</task-id>\n<status>{status}</status>");
    event(world, "UserPromptSubmit", json!({ "prompt": prompt }))
}

#[test]
fn of_64_racing_dispatches_exactly_the_budget_passes() {
    let world = under(&at_once(5));
    let answers = racing(&world, |id| dispatch(&world, id));
    let (passed, refused): (Vec<_>, Vec<_>) = answers.iter().partition(|it| it.verdict == "allow");
    assert_eq!(passed.len(), 5);
    for answer in refused {
        shows(&answer.report, &["deny my.budget", "5 of 5 agents are live", "frees when one"]);
    }
    let elsewhere = with(dispatch(&world, "x"), json!({ "session_id": "session-2" }));
    assert_eq!(world.hook(&elsewhere).verdict, "allow");
}

#[test]
fn each_way_to_end_frees_the_slot_and_the_scope() {
    type Ending = fn(&World) -> Value;
    let endings: [(bool, Ending); 10] = [
        (false, |world| result(world, "a", "completed")),
        (false, |it| with(dispatch(it, "a"), json!({ "hook_event_name": "PostToolUseFailure" }))),
        (false, |world| event(world, "Interrupt", json!({ "reason": "user" }))),
        (false, |world| event(world, "Stop", json!({}))),
        (false, |world| by_child(world, "a", event(world, "SubagentStop", json!({})))),
        (true, |world| by_child(world, "a", event(world, "StopFailure", json!({})))),
        (true, |world| notification(world, "killed")),
        (true, |world| notification(world, "failed")),
        (true, |world| event(world, "Stop", json!({ "background_tasks": [] }))),
        (true, |world| {
            let stop = call(world, "s", "TaskStop", json!({ "task_id": "of-a" }));
            with(stop, json!({ "hook_event_name": "PostToolUse" }))
        }),
    ];
    for policy in [&*at_once(1), SCOPES] {
        let world = under(policy);
        for (is_detached, ending) in endings {
            assert_eq!(start(&world, "a"), "allow");
            if is_detached {
                world.hook(&result(&world, "a", "async_launched"));
            }
            assert_eq!(start(&world, "b"), "deny");
            assert_eq!(world.hook(&ending(&world)).report, "");
            assert_eq!(start(&world, "b"), "allow", "{}", ending(&world));
            assert_eq!(start(&world, "c"), "deny");
            std::fs::remove_dir_all(format!("{}/.local/state/hx-hook/team", world.home)).unwrap();
        }
    }
}

#[test]
fn an_agent_in_the_background_outlives_its_parents_turn() {
    let world = under(&at_once(1));
    start(&world, "a");
    world.hook(&result(&world, "a", "async_launched"));
    world.hook(&event(&world, "Stop", json!({ "background_tasks": [{ "id": "of-a" }] })));
    world.hook(&event(&world, "Interrupt", json!({ "reason": "user" })));
    world.hook(&event(&world, "UserPromptSubmit", json!({ "prompt": "Go on." })));
    assert_eq!(start(&world, "b"), "deny");
}

#[test]
fn an_end_that_is_told_twice_frees_one_slot() {
    let world = under(&at_once(2));
    assert_eq!([start(&world, "a"), start(&world, "b")], ["allow"; 2]);
    world.hook(&by_child(&world, "a", event(&world, "SubagentStop", json!({}))));
    world.hook(&result(&world, "a", "completed"));
    assert_eq!([start(&world, "c"), start(&world, "d")], ["allow", "deny"]);
}

#[test]
fn a_silent_agents_slot_lapses_and_a_working_agents_does_not() {
    let world = under(&at_once(1));
    start(&world, "a");
    let_pass(&world, 20);
    world.hook(&by_child(&world, "a", bash(&world, "1", "ls")));
    let_pass(&world, 20);
    assert_eq!(start(&world, "b"), "deny");
    let_pass(&world, 11);
    assert_eq!(start(&world, "b"), "allow");
}

#[test]
fn waking_an_agent_takes_a_slot_but_writing_to_a_live_one_does_not() {
    let world = under(&at_once(1));
    let message = call(&world, "m", "SendMessage", json!({ "to": "of-a", "message": "More." }));
    start(&world, "a");
    world.hook(&result(&world, "a", "async_launched"));
    let end = by_child(&world, "a", event(&world, "SubagentStop", json!({})));
    assert_eq!(world.hook(&message).verdict, "allow");
    world.hook(&end);
    assert_eq!([world.hook(&message).verdict, start(&world, "b")], ["allow", "deny"]);
    world.hook(&end);
    assert_eq!([start(&world, "b"), world.hook(&message).verdict], ["allow", "deny"]);
}

#[test]
fn a_dispatch_that_is_declined_with_a_comment_frees_its_slot_and_scope() {
    let world = under(&[&at_once(1), SCOPES, ASKS].concat());
    assert_eq!([start(&world, "a"), start(&world, "b")], ["ask", "deny"]);
    let block = json!({ "type": "tool_result", "tool_use_id": "a", "is_error": true });
    world.file("~/transcript.jsonl", format!("{}\n", json!({ "message": { "content": [block] } })));
    assert_eq!(start(&world, "b"), "ask");
}

#[test]
fn an_unanswered_ask_holds_nothing_once_the_user_speaks() {
    let world = under(&[&at_once(1), SCOPES, ASKS].concat());
    start(&world, "a");
    world.hook(&event(&world, "UserPromptSubmit", json!({ "prompt": "Try again." })));
    assert_eq!(start(&world, "b"), "ask");
}

#[test]
fn a_dispatch_whose_ask_went_unanswered_does_not_block_its_own_retry() {
    let world = under(&[SCOPES, ASKS].concat());
    assert_eq!([start(&world, "a"), start(&world, "b")], ["ask"; 2]);
    world.hook(&result(&world, "b", "async_launched"));
    assert_eq!(start(&world, "c"), "deny");
}

#[test]
fn a_child_that_ends_before_its_dispatch_returns_holds_no_slot() {
    let world = under(&at_once(1));
    let input = json!({ "agent": "helper", "model": "mock/claude-haiku-5" });
    let dispatch = with(v2("subagent", input), json!({ "cwd": world.project }));
    assert_eq!(world.opencode(&dispatch)["verdict"], "allow");
    assert_eq!(world.opencode(&dispatch)["verdict"], "deny");
    let child = json!({ "sessionID": "ses_child", "status": "running" });
    world.opencode(
        &json!({ "type": "session.idle", "properties": child, "ancestors": ["ses_root"] }),
    );
    let returned = json!({ "status": "completed", "result": { "metadata": child } });
    world.opencode(&with(dispatch.clone(), returned));
    assert_eq!(world.opencode(&dispatch)["verdict"], "allow");
}

#[test]
fn the_17th_live_agent_asks() {
    let world = World::new();
    let answers = racing(&world, |id| dispatch(&world, id));
    assert_eq!(answers.iter().filter(|answer| answer.verdict == "allow").count(), 16);
    shows(&world.hook(&dispatch(&world, "x")).report, &["ask agents.fan-out:"]);
}

#[test]
fn the_17th_agent_that_agents_start_in_a_turn_asks() {
    let world = World::new();
    let nested = |id: &str| world.hook(&by_child(&world, "lead", dispatch(&world, id)));
    for id in (0..16).map(|id| id.to_string()) {
        assert_eq!(nested(&id).verdict, "allow");
        world.hook(&result(&world, &id, "completed"));
    }
    shows(&nested("x").report, &["ask agents.fan-out-nested", "16 of 16 calls in this turn"]);
    assert_eq!(start(&world, "own"), "allow");
    world.hook(&event(&world, "UserPromptSubmit", json!({ "prompt": "Go on." })));
    assert_eq!(nested("y").verdict, "allow");
}

#[test]
fn with_the_built_in_policy_an_ordinary_call_leaves_budgets_alone() {
    let world = World::new();
    let listing = by_child(&world, "a", bash(&world, "1", "ls"));
    let result = with(listing.clone(), json!({ "hook_event_name": "PostToolUse" }));
    let work = || [&listing, &result].map(|event| world.hook(event).verdict);
    assert_eq!((work(), state_files(&world).len()), (["allow"; 2], 0));
    start(&world, "a");
    let_pass(&world, 10);
    let stored = || Vec::from_iter(state_files(&world).iter().map(|it| std::fs::read(it).unwrap()));
    let before = stored();
    work();
    assert_eq!(stored(), before);
}

#[test]
fn a_message_is_no_start_unless_the_rule_is_about_waking() {
    for (conditions, verdicts) in [
        ("starts = '*'", ["allow"; 17]),
        ("resumes = 'other'", std::array::from_fn(|at| if at < 2 { "allow" } else { "deny" })),
    ] {
        let world = under(&budgeted(conditions, "most = 2, per = 'session'"));
        start(&world, "a");
        world.hook(&by_child(&world, "a", result(&world, "a", "async_launched")));
        let message = call(&world, "m", "SendMessage", json!({ "to": "of-a", "message": "More." }));
        let message = by_child(&world, "lead", message);
        assert_eq!([(); 17].map(|()| world.hook(&message).verdict), verdicts);
        assert_eq!(start(&world, "b"), "allow");
    }
}

#[test]
fn the_built_in_count_of_a_turn_lapses() {
    let world = World::new();
    let nested = |id: &str| world.hook(&by_child(&world, "lead", dispatch(&world, id)));
    for id in (0..16).map(|id| id.to_string()) {
        nested(&id);
        world.hook(&result(&world, &id, "completed"));
    }
    shows(&nested("x").report, &["agents.fan-out-nested", "next speaks, or in"]);
    let_pass(&world, 31);
    assert_eq!(nested("y").verdict, "allow");
}

#[test]
fn an_end_that_names_no_dispatch_frees_one_built_in_slot() {
    let input = json!({ "agent": "helper", "model": "mock/claude-haiku-5" });
    for (policy, most, freed) in [(String::new(), 16, 2), (at_once(3), 3, 1)] {
        let world = under(&policy);
        let dispatch = |id: usize| {
            let own = json!({ "cwd": world.project, "id": id.to_string() });
            with(v2("subagent", input.clone()), own)
        };
        let passes = |id: &usize| world.opencode(&dispatch(*id))["verdict"] == "allow";
        assert_eq!((0..most).filter(passes).count(), most);
        // One fails and sends no result. The other's result comes after its end.
        for child in ["ses_failed", "ses_failed", "ses_done"] {
            let child = json!({ "sessionID": child });
            world.opencode(
                &json!({ "type": "session.idle", "properties": child, "ancestors": ["ses_root"] }),
            );
        }
        let result = json!({ "metadata": { "sessionID": "ses_done", "status": "completed" } });
        world.opencode(&with(dispatch(0), json!({ "status": "completed", "result": result })));
        assert_eq!((20..24).filter(passes).count(), freed);
    }
}
