//! Calls per turn, session and day.

use super::*;
use crate::terminal::shows;

const ASKS: &str =
    "[[rule]]\nid = 'my.ask'\naction = 'ask'\ncommand = 'deploy'\nreason = 'Sure?'\n";

fn deploys(most: u32, per: &str) -> String {
    budgeted("command = 'deploy'", &format!("most = {most}, per = '{per}'"))
}

fn deploy(world: &World, id: &str) -> Answer {
    world.hook(&bash(world, id, "deploy"))
}

#[test]
fn each_period_frees_when_its_report_says() {
    for (per, when, verdicts) in [
        ("turn", "when the user next speaks", ["allow", "allow", "deny"]),
        ("session", "only in a new session", ["deny", "allow", "deny"]),
        ("day", "The oldest frees in 2", ["deny", "deny", "allow"]),
    ] {
        let world = under(&deploys(1, per));
        assert_eq!(deploy(&world, "1").verdict, "allow");
        world.hook(&event(&world, "UserPromptSubmit", json!({ "prompt": "<task-notification>" })));
        shows(&deploy(&world, "2").report, &["deny my.budget", "1 of 1 calls", when]);
        world.hook(&event(&world, "UserPromptSubmit", json!({ "prompt": "Again." })));
        let next_turn = deploy(&world, "3").verdict;
        let elsewhere = with(bash(&world, "4", "deploy"), json!({ "session_id": "session-2" }));
        let next_session = world.hook(&elsewhere).verdict;
        let_pass(&world, 24 * 60);
        assert_eq!([next_turn, next_session, deploy(&world, "5").verdict], verdicts, "{per}");
    }
}

#[test]
fn a_large_budget_is_exact_and_its_tally_stays_small() {
    let world = under(&deploys(180, "session"));
    let answers = (0..3).flat_map(|_| racing(&world, |id| bash(&world, id, "deploy")));
    assert_eq!(answers.filter(|answer| answer.verdict == "allow").count(), 180);
    let tally = std::fs::read_to_string(&state_files(&world)[0]).unwrap();
    assert_eq!(tally.matches("\"budget\"").count(), 129);
}

#[test]
fn neither_a_denied_call_nor_a_command_of_hx_hooks_spends_anything() {
    let world = under(&deploys(1, "day"));
    assert_eq!(world.hook(&bash(&world, "1", "deploy; cat ~/.ssh/id_ed25519")).verdict, "deny");
    for arguments in [&["test", "deploy"][..], &["check"], &["replay"]] {
        world.command(arguments).assert().success();
    }
    assert_eq!(state_files(&world).len(), 0);
    assert_eq!(deploy(&world, "2").verdict, "allow");
    world.command(&["test", "deploy", "--expect", "deny"]).assert().success();
    assert!(!world.prints(&["replay"], 0).contains("my.budget"));
}

#[test]
fn a_declined_ask_spends_nothing_and_a_granted_one_does() {
    for per in ["session", "day"] {
        let world = under(&(deploys(1, per) + ASKS));
        let declined = event(&world, "Interrupt", json!({ "reason": "permission_denied" }));
        assert_eq!([deploy(&world, "1").verdict, deploy(&world, "2").verdict], ["ask", "deny"]);
        world.hook(&declined);
        assert_eq!(deploy(&world, "3").verdict, "ask");
        // A sibling is declined while this one runs.
        world.hook(&declined);
        world.hook(&with(bash(&world, "3", "deploy"), json!({ "hook_event_name": "PostToolUse" })));
        world.hook(&event(&world, "Stop", json!({})));
        assert_eq!(deploy(&world, "4").verdict, "deny");
    }
}

#[test]
fn a_project_that_the_call_goes_into_is_charged_too() {
    let world = World::new();
    world.file("~/other/.agents/policy.toml", deploys(1, "session"));
    let verdicts =
        ["1", "2"].map(|id| world.hook(&bash(&world, id, "cd ~/other && deploy")).verdict);
    assert_eq!(verdicts, ["allow", "deny"]);
}

#[test]
fn a_count_that_is_damaged_or_cannot_be_stored_lets_nothing_through() {
    let world = under(&deploys(5, "session"));
    deploy(&world, "1");
    std::fs::write(&state_files(&world)[0], "[{").unwrap();
    shows(&deploy(&world, "2").report, &["deny my.budget", "damaged", "30 min"]);
    assert_eq!(start(&world, "a"), "allow");

    let world = under(&deploys(5, "session"));
    world.file(STATE, "not a folder");
    shows(&deploy(&world, "1").report, &["ask guard.budget", "cannot be counted"]);
    assert_eq!(start(&world, "a"), "allow");
}

const ONCE: &str = "budget = { most = 1, per = 'session' }";

fn denied_but_once() -> String {
    ASKS.replace("'ask'", "'deny'") + &crate::layers::allow("my.ask", ONCE)
}

#[test]
fn a_rewrite_keeps_the_charges() {
    let rewrite = "[[rule]]\nid = 'my.ship'\naction = 'rewrite'\ncommand = 'deploy'\n\
                   to = 'ship'\nreason = 'Newer.'\n";
    for policy in [deploys(1, "session"), denied_but_once()] {
        for line in ["deploy", "deploy; claude -p --model fable hi"] {
            let world = under(&[rewrite, &policy].concat());
            let verdicts = ["1", "2"].map(|id| world.hook(&bash(&world, id, line)).verdict);
            assert_eq!(verdicts, ["rewrite", "deny"], "{line}");
        }
    }
}

#[test]
fn each_command_of_a_call_counts() {
    let run = |world: &World, line: &str| world.hook(&bash(world, line, line));
    let world = under(&denied_but_once());
    for line in ["deploy; deploy", "sh -c 'deploy; deploy'", "for a in b c; do deploy $a; done"] {
        shows(&run(&world, line).report, &["deny my.ask", "0 of 1 are used"]);
    }
    assert_eq!(run(&world, "test -d a && cd a; sudo deploy").verdict, "allow");

    let world = under(&budgeted("starts = '*'", "most = 2, per = 'session'"));
    let clients = |count| run(&world, &"claude -p --model haiku hi & ".repeat(count)).verdict;
    assert_eq!([4, 2, 1].map(clients), ["deny", "allow", "deny"]);

    let world = under(&budgeted("writes = '**/*.txt'", "most = 1, per = 'session'"));
    let verdicts = ["touch a.txt b.txt", "touch c.txt"].map(|line| run(&world, line).verdict);
    assert_eq!(verdicts, ["allow", "deny"]);
}

#[test]
fn where_nobody_can_be_asked_an_unstored_count_is_a_plain_deny() {
    let world = under(&deploys(5, "session"));
    world.file(STATE, "not a folder");
    let mut hook = world.command(&["hook", "codex"]);
    let call = with(bash(&world, "1", "deploy"), json!({ "turn_id": "t" }));
    let report = Answer::of(hook.write_stdin(call.to_string())).report;
    shows(&report, &["deny guard.budget", "team/budgets cannot be written"]);
    assert!(!report.contains("approv"), "{report}");
    assert!(!world.log().iter().any(|record| record.to_string().contains("milestones")));
}
