//! Values that have no telling shape, and are secret because the project's env file holds them.

use super::{jwt, random, updated};
use crate::world::World;
use serde_json::json;

fn with_known_value() -> (World, String) {
    let (world, value) = (World::new(), random(14));
    world.file(".env", format!("SHOP_PASSWORD={value}\n"));
    (world, value)
}

#[test]
fn are_masked_even_when_the_agents_own_server_prints_them() {
    let ((world, value), token) = (with_known_value(), jwt());
    let seen = world.seen("curl localhost:3000/debug", &format!("{value} {token}"));
    assert_eq!(seen, format!("[hx-hook: secret SHOP_PASSWORD] {token}"));
    assert_eq!(world.log()[0]["masked"], json!(["SHOP_PASSWORD"]));
}

#[test]
fn are_masked_after_the_agent_has_left_the_project() {
    let (world, value) = with_known_value();
    let mut payload = world.printed("make", &value);
    payload["cwd"] = format!("{}/Documents", world.home).into();
    let mut hook = world.command(&["hook", "claude-code"]);
    hook.env("CLAUDE_PROJECT_DIR", &world.project).write_stdin(payload.to_string());
    let reply = serde_json::from_slice(&hook.output().unwrap().stdout).unwrap();
    assert_eq!(updated(&reply)["stdout"], "[hx-hook: secret SHOP_PASSWORD]");
}

#[test]
fn cannot_be_overwritten_with_their_placeholder() {
    let (world, value) = with_known_value();
    world.file("login.sh", format!("login admin {value}\n"));
    let answer = world.bash("echo 'login root [hx-hook: secret SHOP_PASSWORD]' > login.sh");
    assert!(answer.report.contains("deny secrets.placeholder"), "{answer:?}");
}
