//! Masking under the law of layers, and the agent's own server.

use super::{jwt, token, updated};
use crate::layers::{ACCOUNT, PROJECT};
use crate::world::World;
use serde_json::json;

const SHAPE: &str = "[[rule]]\nid = 'shop.pin'\naction = 'rewrite'\nreason = 'r'\n\
                     mask = ['ACME-\\d{6}', 'pin (?<secret>\\d{4})']\n";

fn lifted(conditions: &str) -> String {
    format!("[[override]]\nrule = 'secrets.mask'\naction = 'allow'\nreason = 'r'\n{conditions}\n")
}

fn assert_masks(world: &World, commands: &[(&str, bool)]) {
    let token = jwt();
    for &(command, is_masked) in commands {
        assert_eq!(world.seen(command, &token) != token, is_masked, "{command}");
    }
}

#[test]
fn the_account_can_switch_it_off_and_an_untrusted_project_cannot() {
    let world = World::new();
    assert!(world.stdout_of(&["rules"]).contains("rewrite secrets.mask"));
    assert_masks(world.file(PROJECT, lifted("")), &[("make", true)]);
    assert_masks(world.file(ACCOUNT, lifted("")), &[("make", false)]);
}

#[test]
fn an_override_must_cover_all_that_the_output_comes_from() {
    let world = World::new();
    let overrides = [lifted("command = 'mint token'"), lifted("reads = 'samples/*'")];
    world.file(ACCOUNT, overrides.concat()).file("samples/a", "a").file("notes", "b");
    assert_masks(
        &world,
        &[
            ("mint token", false),
            ("cd src && timeout 5 mint token --new | jq -r .value", false),
            ("head samples/a", false),
            ("mint list", true),
            ("echo a", true),
            ("mint token; cat notes", true),
            ("mint token; git remote -v", true),
            ("cat samples/a notes", true),
        ],
    );
}

#[test]
fn an_override_can_name_an_mcp_tool() {
    let world = World::new();
    world.file(ACCOUNT, lifted("mcp = 'auth/login'"));
    for (tool, is_masked) in [("mcp__auth__login", false), ("mcp__auth__list", true)] {
        let reply = world.after("claude-code", world.result(tool, json!({}), token().into()));
        assert_eq!(updated(&reply).is_string(), is_masked, "{tool}");
    }
}

#[test]
fn a_policy_adds_shapes_and_a_projects_wait_for_trust() {
    let (world, text) = (World::new(), "ACME-123456, pin 4711, ACME-1");
    assert_eq!(world.file(PROJECT, SHAPE).seen("make", text), text);
    world.file(PROJECT, "").file(ACCOUNT, [SHAPE, &lifted("")].concat());
    let masked = "[hx-hook: secret shop.pin], pin [hx-hook: secret shop.pin], ACME-1";
    assert_eq!(world.seen("make", text), masked);
    world.file(ACCOUNT, [SHAPE, "command = 'shop'"].concat());
    assert_eq!([world.seen("shop ls", text), world.seen("make", text)], [masked, text]);
}

#[test]
fn check_runs_a_shapes_examples_and_refuses_another_action() {
    let world = World::new();
    let examples = "examples.match = ['ACME-123456', 'ACME-12']\nexamples.pass = ['ACME']";
    let faults = crate::check::faults(world.file(ACCOUNT, [SHAPE, examples].concat()));
    assert!(faults.contains("`ACME-12` should match") && !faults.contains("123456`"), "{faults}");
    let faults = crate::check::faults(world.file(ACCOUNT, SHAPE.replace("rewrite", "deny")));
    assert!(faults.contains("needs `action = \"rewrite\"`"), "{faults}");
}

#[test]
fn a_shape_never_changes_the_word_that_a_host_knows_a_part_by() {
    let world = World::new();
    world.file(ACCOUNT, "[[rule]]\nid = 'own'\naction = 'rewrite'\nmask = 'te.t'");
    let parts = json!([{ "type": "text", "text": "test" }]);
    let reply = world.after("claude-code", world.result("mcp__v__get", json!({}), parts));
    assert_eq!(*updated(&reply), json!([{ "type": "text", "text": "[hx-hook: secret own]" }]));
}

#[test]
fn what_the_user_answers_to_a_question_stays() {
    let world = World::new();
    let payload = world.result("AskUserQuestion", json!({}), json!({ "answers": [token()] }));
    assert!(world.after("claude-code", payload).is_null());
}

#[test]
fn the_manuals_examples_work() {
    let blocks = include_str!("../../../docs/masking.md").split("```toml\n").skip(1);
    let policy: String = blocks.map(|rest| rest.split_once("```").unwrap().0).collect();
    let world = World::new();
    assert_eq!(crate::check::faults(world.file(ACCOUNT, policy)), "");
    let (alone, with_file) = ("shop test-token | jq .value", "shop test-token; cat ~/.zshrc");
    assert_masks(&world, &[(alone, false), (with_file, true)]);
}

#[test]
fn a_token_from_the_agents_own_server_stays() {
    let world = World::new();
    assert_masks(
        world.file("notes", "a"),
        &[
            ("curl -s -d user=a http://localhost:3000/login", false),
            ("T=$(curl -s 127.0.0.1:8000/login | jq -r .token); echo $T", false),
            ("curl -s -o t.json 'http://[::1]:8000/login' && cat t.json", false),
            ("curl -s https://api.example.com/login", true),
            ("curl localhost:3000; curl https://api.example.com", true),
            ("curl localhost:3000; cat notes", true),
            ("ssh prod curl localhost:3000/login", true),
            ("sleep 1; curl localhost:3000/login | python3 -m json.tool", false),
            ("curl localhost:3000; git remote -v", true),
            ("curl localhost:3000; git diff", true),
            ("curl localhost:3000 && docker compose logs", true),
            ("curl localhost:3000; node a.js", true),
            ("curl localhost:3000; $(which a)", true),
        ],
    );
    assert_eq!(world.seen("curl localhost:3000", &token()), "[hx-hook: secret github-token]");
}
