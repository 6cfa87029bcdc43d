//! `action = "warn"`: the call runs, and is reported.

use crate::layers::{ACCOUNT, PROJECT, allow, rule};
use crate::terminal::shows;
use crate::world::World;
use serde_json::json;

fn warn(id: &str) -> String {
    allow(id, "").replace("'allow'", "'warn'")
}

#[test]
fn each_warning_goes_with_any_call_that_may_run() {
    let world = World::new();
    let rules = [
        rule("a", "warn", "command = 'one'\ninstead = 'Use two.'\nexamples.match = 'one'"),
        rule("b", "warn", "args = 'x'"),
        rule("c", "rewrite", "command = 'npm'\nto = 'pnpm'"),
    ];
    world.file(ACCOUNT, rules.concat()).prints(&["check"], 0);
    let both = world.bash("one x");
    assert_eq!(both.verdict, "allow");
    assert_eq!(both.report, "hx-hook: warn a: Because. Use two. hx-hook: warn b: Because.");
    for (command, verdict) in [("one; npm ci", "rewrite"), ("one; git reset --hard", "ask")] {
        let answer = world.bash(command);
        assert_eq!((answer.verdict, answer.report.matches("warn a:").count()), (verdict, 1));
    }
    let denied = world.bash("one; cat .env");
    assert!(denied.verdict == "deny" && !denied.report.contains("warn"), "{denied:?}");
}

#[test]
fn test_log_and_replay_show_it() {
    let world = World::new();
    world.bash("one 1");
    world.file(ACCOUNT, rule("own", "warn", "command = 'one'")).bash("one 2");
    shows(&world.prints(&["test", "one", "--expect", "warn"], 0), &["warn own"]);
    let logged = world.prints(&["log", "--verdict", "warn"], 0);
    assert!(logged.contains("one 2") && !logged.contains("one 1"), "{logged}");
    shows(&world.prints(&["replay"], 0), &["→ warn", "one 1", "1 of 2 calls"]);
}

#[test]
fn an_override_to_it_is_a_loosening() {
    let world = World::new();
    world.file(PROJECT, warn("package.publish") + &warn("git.force-push"));
    assert_eq!(world.bash("npm publish").verdict, "ask");
    world.trust();
    let published = world.bash("npm publish");
    assert_eq!(published.verdict, "allow");
    shows(&published.report, &["warn package.publish"]);
    assert_eq!(world.bash("git push -f").verdict, "deny");
}

#[test]
fn an_untrusted_project_cannot_turn_it_back_into_a_rewrite() {
    let world = World::new();
    world.file(ACCOUNT, rule("own", "rewrite", "command = 'npm'\nto = 'pnpm'") + &warn("own"));
    world.file(PROJECT, warn("own").replace("'warn'", "'rewrite'"));
    assert_eq!(world.bash("npm ci").verdict, "allow");
}

#[test]
fn it_neither_caps_a_model_nor_narrows_a_search() {
    let world = World::new();
    world.file(ACCOUNT, warn("model.cap") + &rule("own", "warn", "reads = 'docs/**'"));
    let start = |model| world.hook(&world.payload("Agent", json!({ "model": model })));
    assert_eq!((start("fable").verdict, &*start("sonnet").report), ("allow", ""));
    shows(&start("fable").report, &["warn model.cap", "above the high ceiling"]);
    let search = world.bash("grep -r Guide .");
    assert_eq!((search.verdict, &*search.report), ("allow", "hx-hook: warn own: Because."));
    assert_eq!(world.bash("grep -r absent .").report, "");
}

#[test]
fn a_rule_that_masks_cannot_warn() {
    shows(
        &World::new().file(ACCOUNT, warn("secrets.mask")).prints(&["check"], 1),
        &["cannot warn"],
    );
}
