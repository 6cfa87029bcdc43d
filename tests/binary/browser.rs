//! The browser switch, and the rules for sub-agents' playwright-cli sessions.

use crate::opencode::{v2, with};
use crate::world::World;
use serde_json::{Value, json};

const START: &str = "playwright-cli -s=qa-child001";
const OPEN: &str = "return await tools.browser.tabs.open({url: 'http://localhost:3000'})";

fn as_child(event: Value, id: &str) -> Value {
    with(event, json!({"sessionID": id, "agent": "qa", "ancestors": ["ses_root"]}))
}

fn installed() -> World {
    let world = World::new();
    world.file("~/bin/playwright-cli", "");
    world
}

fn disconnect(world: &World) -> Value {
    let event = world.opencode_event("v2-after-browser-disconnected");
    world.opencode(&as_child(event, "ses_child001"))
}

fn mark_running(world: &World, session: &str) {
    for cache in [".cache", "Library/Caches"] {
        world.file(&format!("~/{cache}/ms-playwright/daemon/workspace/{session}.session"), "{}");
    }
}

fn script(world: &World, code: &str) -> Value {
    world.opencode(&as_child(v2("execute", json!({"code": code})), "ses_child001"))
}

fn assert_says(reply: &Value, verdict: &str, words: &str) {
    assert_eq!(reply["verdict"], verdict, "{reply}");
    assert!(reply["report"].as_str().unwrap().contains(words), "{reply}");
}

#[test]
fn the_switch_holds_for_one_agent_until_the_user_speaks() {
    let world = installed();
    assert_eq!(script(&world, OPEN)["verdict"], "allow");
    assert_says(
        &disconnect(&world),
        "allow",
        &format!("Run `{START} open http://127.0.0.1:18080/p`"),
    );
    let reply = script(&world, OPEN);
    assert_eq!(reply["tool"], "shell");
    assert_eq!(reply["input"], json!({"command": format!("{START} open http://localhost:3000")}));
    assert_eq!(world.opencode(&v2("execute", json!({"code": OPEN})))["verdict"], "allow");

    let to_root = json!({"sessionID": "ses_root"});
    let mut synthetic = world.opencode_event("v1-chat-message-synthetic");
    synthetic["input"] = to_root.clone();
    let to_child = as_child(world.opencode_event("v2-prompt-child-resume"), "ses_child001");
    let from_user = world.opencode_event("v2-prompt-user");
    for not_the_users_word_here in [synthetic, to_child, from_user.clone()] {
        world.opencode(&not_the_users_word_here);
        assert_eq!(script(&world, OPEN)["verdict"], "rewrite");
    }
    world.opencode(&with(from_user, to_root));
    assert_eq!(script(&world, OPEN)["verdict"], "allow");
}

#[test]
fn native_calls_become_the_same_in_playwright_cli_and_their_text_stays_text() {
    let world = installed();
    disconnect(&world);
    mark_running(&world, "qa-child001");
    let cases: [(&str, &[&str]); 8] = [
        (
            "tabs.open({url: 'http://localhost/?a=1&b=2'})",
            &["tab-new", "http://localhost/?a=1&b=2"],
        ),
        ("navigate({tabID: 't', url: \"about:blank\",});", &["goto", "about:blank"]),
        ("tabs.list()", &["tab-list"]),
        ("click({ref: '@e2', count: 2})", &["dblclick", "e2"]),
        ("scroll({deltaY: -300})", &["mousewheel", "0", "--", "-300"]),
        (
            r#"fill({ref: 'e1', text: "-s=x; $(id) 'a'\n"})"#,
            &["fill", "e1", "--", "-s=x; $(id) 'a'\n"],
        ),
        ("network.list({urlContains: 'a.js'})", &["requests", r"--filter=a\.js"]),
        (
            "fill_form({fields: [{ref: 'e1', type: 'select', values: ['b']}, {ref: 'e2', type: \
             'check', checked: false}]})",
            &["select", "e1", "b", "&&", "playwright-cli", "-s=qa-child001", "uncheck", "e2"],
        ),
    ];
    for (call, expected) in cases {
        let reply =
            script(&world, &format!("const result = await tools.browser.{call}\nreturn result;"));
        let words = shlex::split(reply["input"]["command"].as_str().expect(call)).unwrap();
        assert_eq!(words[2..], *expected, "{call}");
    }
}

#[test]
fn any_other_script_is_stopped_at_its_inner_call() {
    let world = installed();
    disconnect(&world);
    for code in [
        "return await tools.browser.tabs.open({url})",
        "return await tools.browser.tabs.open({url: address})",
        "return await tools.browser.tabs.open({url: 'http://' + host})",
        "return await tools.browser.tabs.open({url: `http://${host}`})",
        "await tools.browser.tabs.open({}); await tools.browser.tabs.list({})",
        "return await tools.browser.tabs.open({}).then(tab => tab.id)",
        "try { await tools.browser.tabs.open({}) } catch {}",
        "return await tools.browser.lighthouse({})",
        &format!("return await tools.browser.tabs.open({{url: {}", "[".repeat(100_000) + ")"),
    ] {
        assert_eq!(script(&world, code)["verdict"], "allow", "{code:.80}");
    }
    let inner = |tool, input| world.opencode(&as_child(v2(tool, input), "ses_child001"));
    assert_says(&inner("browser_tabs_open", json!({})), "deny", &format!("Run `{START} open`"));
    assert_eq!(inner("browser_preview", json!({"path": "a.png"}))["verdict"], "allow");
}

#[test]
fn a_command_that_could_not_work_is_not_run() {
    let world = World::new();
    disconnect(&world);
    assert_says(&script(&world, OPEN), "deny", "npm install -g @playwright/cli");
    world.file("node_modules/.bin/playwright-cli", "");
    assert_says(&script(&world, OPEN), "rewrite", &format!("npx {START} open"));
    assert_says(&script(&world, "tools.browser.snapshot({})"), "deny", "Open the page with");
    mark_running(&world, "qa-child001");
    assert_says(&script(&world, "tools.browser.tabs.focus({tabID: 't'})"), "deny", "<index>");
    assert_says(&script(&world, "tools.browser.snapshot({frameID: 'f'})"), "deny", "snapshot`");
}

#[test]
fn the_new_command_is_judged_too() {
    let world = installed();
    world.file(".env", "API_TOKEN=dummy\n");
    disconnect(&world);
    let code = format!("tools.browser.tabs.open({{url: 'file://{}/.env'}})", world.project);
    assert_says(&script(&world, &code), "deny", "secrets.read");
}

#[test]
fn policy_can_switch_for_all_sub_agents_or_never() {
    let world = installed();
    let rule =
        "[[rule]]\nid = 'team.browser'\naction = 'rewrite'\nswitch_browser = true\nsubagent = true";
    world.file("~/.agents/policy.toml", rule);
    assert_says(&script(&world, OPEN), "rewrite", "team.browser");
    assert_eq!(world.opencode(&v2("execute", json!({"code": OPEN})))["verdict"], "allow");
    disconnect(&world);
    assert_eq!(
        script(&world, OPEN)["input"]["command"],
        format!("{START} open http://localhost:3000")
    );

    let never =
        "[[override]]\nrule = 'browser.switch'\naction = 'allow'\nreason = 'It reconnects.'";
    world.file("~/.agents/policy.toml", never);
    assert_eq!(disconnect(&world), json!({"verdict": "allow"}));
    assert_eq!(script(&world, OPEN)["verdict"], "allow");
}

#[test]
fn claude_code_is_given_the_command_after_its_extension_fails() {
    let world = World::new();
    let navigate =
        world.payload("mcp__claude-in-chrome__navigate", json!({"url": "http://localhost"}));
    let event = |fields| world.hook(&with(navigate.clone(), fields));
    let result = |text| {
        json!({
            "hook_event_name": "PostToolUse",
            "tool_response": [{"type": "text", "text": text}],
        })
    };
    let prompt = |text| json!({"hook_event_name": "UserPromptSubmit", "prompt": text});
    let message = "Browser extension is not connected. Please ensure that it is running.";

    event(result(format!("The page says: {message}")));
    assert_eq!(world.hook(&navigate).verdict, "allow");
    for failure in
        [result(message.into()), json!({"hook_event_name": "PostToolUseFailure", "error": message})]
    {
        assert!(event(failure).report.contains("browser.switch"));
        event(prompt("<task-notification>done</task-notification>"));
        let answer = world.hook(&navigate);
        assert_eq!(answer.verdict, "deny");
        assert!(answer.report.contains("playwright-cli -s=main-session1 open http://localhost"));
        event(prompt("Try again."));
        assert_eq!(world.hook(&navigate).verdict, "allow");
    }

    world.file(
        "~/.agents/policy.toml",
        "[[rule]]\nid = 'no.chrome'\naction = 'deny'\nmcp = 'claude-in-chrome/*'",
    );
    assert_eq!(world.hook(&navigate).verdict, "deny");
}

fn shell(world: &World, agent: &str, command: &str) -> Value {
    world.opencode(&as_child(v2("shell", json!({"command": command})), agent))
}

#[test]
fn a_sub_agent_with_no_session_gets_its_own() {
    let world = World::new();
    for (command, expected) in [
        ("playwright-cli snapshot | head", Some("playwright-cli snapshot -s=qa-child001 | head")),
        (
            "npx @playwright/cli@latest close",
            Some("npx @playwright/cli@latest close -s=qa-child001"),
        ),
        ("playwright-cli fill e1 -- -5", Some("playwright-cli fill e1 -s=qa-child001 -- -5")),
        ("playwright-cli --session qa-login snapshot", None),
        ("PLAYWRIGHT_CLI_SESSION=qa-login playwright-cli close", None),
        ("playwright-cli list", None),
        ("playwright-cli --version", None),
        ("playwright-cli open --help", None),
    ] {
        let reply = shell(&world, "ses_child001", command);
        assert_eq!(reply["input"]["command"].as_str(), expected, "{command}");
        assert_eq!(reply["verdict"], if expected.is_some() { "rewrite" } else { "allow" });
    }
}

#[test]
fn a_sub_agent_ends_only_the_sessions_that_it_opened() {
    let world = World::new();
    let verdict = |agent, arguments: &str| {
        shell(&world, agent, &format!("playwright-cli {arguments}"))["verdict"].clone()
    };
    assert_eq!(verdict("ses_first", "-s=qa-login open"), "allow");
    assert_eq!(verdict("ses_first", "-s=cart open"), "allow");
    assert_eq!(verdict("ses_first", "open"), "rewrite");
    for session in ["qa-login", "cart", "qa-sesfirst"] {
        mark_running(&world, session);
        for ending in ["close", "delete-data", "open"] {
            let arguments = format!("-s={session} {ending}");
            assert_eq!(verdict("ses_second", &arguments), "deny", "{arguments}");
            assert_eq!(verdict("ses_first", &arguments), "allow", "{arguments}");
        }
    }
    assert_eq!(verdict("ses_second", "-s=cart snapshot"), "allow");
    assert_eq!(verdict("ses_first", "-s=cart kill-all"), "deny");
    assert_eq!(verdict("ses_first", "-s=default close"), "deny");
}
