//! Budgets in overrides, under the law of layers, and as `check` and `doctor` see them.

use super::*;
use crate::check::faults;
use crate::layers::{PROJECT, allow};
use crate::terminal::shows;

const TOP: &str = "[[override]]\nrule = 'model.cap'\nceiling = 'top'\nreason = 'Hard work.'\n\
                   budget = { most = 2, per = 'day' }\n";

fn on(world: &World, id: &str, model: &str) -> Value {
    call(world, id, "Agent", json!({ "model": model }))
}

fn verdicts<const N: usize>(world: &World, models: [&str; N]) -> [&'static str; N] {
    models.map(|model| world.hook(&on(world, model, model)).verdict)
}

#[test]
fn an_override_holds_until_the_calls_that_need_it_have_spent_it() {
    let world = under(TOP);
    assert_eq!(verdicts(&world, ["opus", "haiku", "opus"]), ["allow"; 3]);
    let answers = racing(&world, |id| with(on(&world, id, "fable"), json!({ "session_id": id })));
    assert_eq!(answers.iter().filter(|answer| answer.verdict == "allow").count(), 2);
    let capped = world.hook(&on(&world, "x", "fable"));
    assert_eq!(capped.input["model"], "opus");
    shows(&capped.report, &["policy.toml:1 is spent", "2 of 2 calls in the last 24 hours"]);
}

#[test]
fn a_projects_override_waits_for_trust_and_spends_nothing_meanwhile() {
    let world = World::new();
    world.file(PROJECT, TOP);
    assert_eq!(verdicts(&world, ["fable"; 3]), ["rewrite"; 3]);
    world.trust();
    assert_eq!(verdicts(&world, ["fable"; 3]), ["allow", "allow", "rewrite"]);
}

#[test]
fn a_project_adds_a_budget_at_once_but_does_not_raise_a_sealed_one() {
    let world = World::new();
    world.file(PROJECT, at_once(1));
    assert_eq!([start(&world, "a"), start(&world, "b")], ["allow", "deny"]);

    let more = allow("my.budget", "budget = { most = 1, per = 'live' }");
    for (seal, second) in [("", "allow"), ("sealed = true\n", "deny")] {
        let world = under(&(at_once(1) + seal));
        world.file(PROJECT, &more).trust();
        assert_eq!(["a", "b", "c"].map(|id| start(&world, id)), ["allow", second, "deny"]);
    }
}

#[test]
fn a_capped_dispatch_is_charged_at_the_tier_that_it_runs_on() {
    let world = under(&budgeted("tier = 'high'", "most = 1, per = 'session'"));
    assert_eq!(verdicts(&world, ["haiku", "fable", "opus"]), ["allow", "rewrite", "deny"]);
    let world = under(&budgeted("tier = 'top'", "most = 1, per = 'session'"));
    assert_eq!(verdicts(&world, ["fable"; 2]), ["rewrite"; 2]);
}

#[test]
fn check_names_the_fix_for_a_budget_that_makes_no_sense() {
    let world = World::new();
    let rule = |budget| budgeted("command = 'deploy'", budget);
    let daily = "budget = { most = 1, per = 'day' }";
    for (policy, fix) in [
        (rule("per = 'day'"), "add `most` or `tokens`"),
        (rule("most = 1"), "`per`"),
        (rule("most = 1, tokens = 1, per = 'session'"), "keep one"),
        (rule("most = 0, per = 'day'"), "take `budget` out"),
        (rule("most = 1, per = 'agent'"), "use `live`, `turn`, `session` or `day`"),
        (rule("tokens = 1, per = 'day'"), "needs `per = \"agent\"`"),
        (rule("most = 1, per = 'live'"), "add `starts"),
        (budgeted("owns = 'written-file'", "most = 1, per = 'day'"), "take one out"),
        (allow("package.publish", &format!("{daily}\nsealed = true")), "an override of its own"),
        (allow("package.publish", daily).replace("allow", "deny"), "give a [[rule]] the budget"),
        (allow("package.publish", &daily.replace("day", "live")), "count per `turn`"),
        (budgeted("ends = '*'", "most = 1, per = 'day'"), "beside `ends`"),
        ([SENDS_BACK, &allow("my.end", daily)].concat(), "take `budget` out"),
        (TOP.replace("top", "light"), "give a [[rule]] the budget"),
        (format!("{TOP}action = 'ask'"), "give a [[rule]] the budget"),
        (allow("secrets.mask", daily), "take `budget` out"),
    ] {
        shows(&faults(world.file(ACCOUNT, policy)), &[fix]);
    }
}

#[test]
fn doctor_says_where_a_budget_is_not_enforced() {
    let tokens = budgeted("tool = '*'", "tokens = 9, per = 'session'");
    let world = under(&(at_once(1) + &tokens.replace("my.budget", "my.tokens")));
    let doctor = |host| {
        world.command(&["install", host]).assert().success();
        String::from_utf8(world.command(&["doctor", host]).output().unwrap().stdout).unwrap()
    };
    shows(&doctor("gemini"), &["an agent's end: my.budget", "that an agent uses: my.tokens"]);
    shows(&doctor("codex"), &["cannot end it: my.tokens"]);
    assert!(!doctor("claude-code").contains("my."));
}

#[test]
fn an_override_with_a_budget_covers_no_workflow() {
    let world = under(TOP);
    let script = "export const meta = {}; for (const a of args) await agent(a, {model: 'fable'})";
    let answer = world.hook(&call(&world, "w", "Workflow", json!({ "script": script })));
    assert_eq!(answer.verdict, "rewrite");
    shows(&answer.report, &["cannot count a workflow's agents"]);
    assert_eq!(verdicts(&world, ["fable"; 3]), ["allow", "allow", "rewrite"]);
}

#[test]
fn a_budget_may_loosen_what_a_higher_layer_has_tightened() {
    let world = under("[[override]]\nrule = 'model.cap'\nceiling = 'light'\nreason = 'Cheap.'");
    world.file(PROJECT, TOP.replace("top", "standard")).trust();
    assert_eq!(verdicts(&world, ["sonnet"; 3]), ["allow", "allow", "rewrite"]);
}
