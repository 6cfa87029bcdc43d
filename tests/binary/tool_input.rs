//! The condition `input`.

use crate::layers::{ACCOUNT, allow, rule};
use crate::terminal::shows;
use crate::world::World;
use serde_json::{Value, json};

fn verdict(world: &World, input: Value) -> &'static str {
    world.hook(&world.payload("mcp__shop__find", input)).verdict
}

#[test]
fn a_rule_needs_one_value_of_each_argument() {
    let world = World::new();
    for (keys, matching, other) in [
        ("q = '^DROP'", json!({ "q": "a\r\nDROP b" }), json!({ "other": "DROP" })),
        ("q = 'DROP'", json!({ "q": ["a", { "b": "DROP" }] }), json!({ "q": null })),
        ("a.b = 'x'", json!({ "a": [{ "b": "y" }, { "b": "x" }] }), json!({ "a": { "c": "x" } })),
        ("a.b = 'x'", json!({ "a": "{\"b\":\"x\"}" }), json!({ "a": "x" })),
        ("'a.b' = 'x'", json!({ "a.b": "x" }), json!({ "a": { "bc": "x" } })),
        ("'*' = 'x'", json!({ "a": { "b": ["x"] } }), json!({ "x": "y" })),
        (r"n = '^\d{4,}$'", json!({ "n": 1000 }), json!({ "n": 999 })),
        ("n = 1.5, on = true", json!({ "n": 1.5, "on": true }), json!({ "n": 125, "on": true })),
        ("q = '!^get'", json!({ "q": "put\nget" }), json!({ "q": "get" })),
        ("q = 'list:own'", json!({ "q": "two" }), json!({ "q": "three" })),
    ] {
        let own = rule("own", "deny", &format!("input = {{ {keys} }}"));
        world.file(ACCOUNT, format!("lists.own = ['one', 'two']\n{own}"));
        assert_eq!(
            [verdict(&world, matching), verdict(&world, other)],
            ["deny", "allow"],
            "{keys}"
        );
    }
}

#[test]
fn an_exception_needs_all_of_them() {
    let world = World::new();
    let own = rule("own", "deny", "mcp = 'shop/*'");
    for policy in [own.clone() + "unless.input.q = '^get'", own + &allow("own", "input.q = '^get'")]
    {
        world.file(ACCOUNT, policy);
        assert_eq!(verdict(&world, json!({ "q": ["get a", "get b"] })), "allow");
        for q in [json!(["get", "put"]), json!("put\nget"), json!([]), Value::Null] {
            assert_eq!(verdict(&world, json!({ "q": q })), "deny", "{q}");
        }
    }
}

#[test]
fn an_argument_too_deep_to_read_does_not_pass() {
    let world = World::new();
    world.file(ACCOUNT, rule("own", "deny", "input.q = 'x'"));
    let deep = (0..200).fold(json!("x"), |inner, _| json!([inner]));
    assert_eq!(verdict(&world, json!({ "q": deep })), "deny");
}

#[test]
fn the_log_leaves_it_out_and_replay_lets_the_verdict_stand() {
    let world = World::new();
    let own = rule("own", "deny", "mcp = 'shop/*'\nunless.input.q = 'harmless'");
    world.file(ACCOUNT, own.replace("Because.", "Not {subject}."));
    assert_eq!(verdict(&world, json!({ "q": "harmless" })), "allow");
    assert_eq!(verdict(&world, json!({ "q": "private" })), "deny");
    let logged = json!(world.log()).to_string();
    assert!(!logged.contains("private") && !logged.contains("harmless"), "{logged}");
    shows(&world.prints(&["replay"], 0), &["0 of 2 calls would change", "gaps in the log made 1"]);

    let call = json!({ "type": "tool_use", "name": "mcp__shop__find", "input": { "q": "other" } });
    let row =
        json!({ "type": "assistant", "cwd": world.project, "message": { "content": [call] } });
    world.file("past.jsonl", row.to_string());
    shows(&world.prints(&["replay", "past.jsonl"], 0), &["1 of 1 call would change"]);
}

#[test]
fn check_names_a_slip_in_it() {
    let world = World::new();
    for (keys, message) in [
        ("input = 'DROP'", ":5: `input` takes a regular expression for each argument"),
        ("input = {}", ":5: `input` takes"),
        ("input.q = 'a('", ":5: the regular expression `a(` is invalid"),
    ] {
        shows(&world.file(ACCOUNT, rule("own", "deny", keys)).prints(&["check"], 1), &[message]);
    }
}
