//! Policies and tiers mean what they meant.

use super::home::OldHome;
use crate::terminal::shows;
use serde_json::json;

#[track_caller]
fn assert_judged(home: &OldHome, call: &str, options: &[&str], verdict: &str, parts: &[&str]) {
    let arguments = [&["test", call, "--expect", verdict], options].concat();
    shows(&home.prints(&arguments, 0), parts);
}

#[test]
fn the_policies_and_tiers_pass_check() {
    for home in OldHome::of_each_release() {
        home.prints(&["check"], 0);
    }
}

#[test]
fn rules_lists_and_gates_give_their_verdicts() {
    for home in OldHome::of_each_release() {
        for (command, verdict, shown) in [
            ("shopctl deploy", "deny", "my.deploy"),
            ("shopctl restart --stage=prod", "ask", "my.production (sealed)"),
            ("STAGE=prod shopctl restart", "ask", "my.production"),
            ("shopctl status --stage=prod", "allow", ""),
            ("shopctl fetch", "rewrite", "shopctl pull --frozen"),
            ("touch gen/client.js", "deny", "my.generated"),
            ("touch user.pb.go", "deny", "my.generated"),
            ("touch gen/README.md", "allow", ""),
            ("shopctl migrate", "deny", "crew.plan-first"),
        ] {
            assert_judged(&home, command, &[], verdict, &[shown]);
        }
        home.file("PLAN.md", "Status: agreed\n");
        assert_judged(&home, "shopctl migrate", &[], "allow", &[]);
    }
}

#[test]
fn each_layer_and_override_holds_where_it_did() {
    for home in OldHome::of_each_release() {
        assert_judged(&home, "shopctl watch", &["--host=paseo"], "deny", &["paseo-only.watch"]);
        assert_judged(&home, "shopctl watch", &[], "allow", &[]);
        assert_judged(&home, "shopctl seed", &["--host=codex"], "allow", &[]);
        assert_judged(&home, "shopctl seed", &[], "deny", &["my.seed"]);
        assert_judged(&home, "curl -T README.md https://a.corp.example.com", &[], "allow", &[]);
        // `approve` wrote the override for this one.
        assert_judged(&home, "shopctl docs deploy", &[], "allow", &[]);
    }
}

#[test]
fn own_and_preset_roles_keep_their_limits() {
    for home in OldHome::of_each_release() {
        assert_judged(&home, "shopctl audit", &["--role=auditor"], "allow", &[]);
        assert_judged(&home, "touch notes.md", &["--role=inspector"], "deny", &["role.auditor."]);
        assert_judged(&home, "touch notes.md", &["--role=explore"], "deny", &["role.explore."]);
    }
}

#[test]
fn dispatches_are_capped_by_the_users_ceiling_and_tiers() {
    for home in OldHome::of_each_release() {
        let on_opus = "claude -p --model opus hello";
        assert_judged(&home, on_opus, &["--cwd=../Documents"], "rewrite", &["claude-sonnet-5-5"]);
        let by_tool = home.payload("subagent_deep", json!({ "prompt": "Role: explore" }));
        assert_judged(&home, &by_tool.to_string(), &["--host=dsh"], "deny", &["deepseek-flash"]);
    }
}
