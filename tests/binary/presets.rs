//! What the presets' gates let through, and what their refusals say.

use crate::teams::{by_child, on, with_preset};
use hx_hook::data::built_in::PRESETS;
use hx_hook::model::decision::Verdict;
use serde_json::{Value, json};

#[test]
fn every_preset_teaches_its_roles_and_every_refusal_names_a_way_forward() {
    for (name, preset) in PRESETS.entries() {
        assert!(!preset.briefing.is_empty(), "{name}");
        for role in preset.roles.iter().filter(|role| !["main", "build"].contains(&role.name.0)) {
            assert!(!role.prompt.is_empty(), "{name}: {}", role.name);
        }
        for rule in preset.rules.iter().filter(|rule| rule.action >= Verdict::Ask) {
            assert!(!rule.instead.is_empty(), "{name}: {}", rule.id);
        }
    }
}

#[test]
fn a_refusal_spells_out_what_the_role_may_do() {
    let world = with_preset("test-first");
    for (role, command, told) in [
        ("review", "npm test", "commands that only read, such as ls"),
        ("test-execution", "npm install", "node --test"),
        ("implementation", "touch tests/a.js", "*.{test,spec}.*"),
        ("documentation", "echo > src/a.js", "docs/requirements/**). Leave other files to"),
    ] {
        let call = by_child(&world, "a", role, "Bash", json!({ "command": command }));
        let report = world.hook(&call).report;
        assert!(report.contains(told) && !report.contains(['<', '!']), "{report}");
    }
}

#[test]
fn before_a_red_test_a_new_file_is_only_a_scaffold() {
    let world = with_preset("test-first");
    let verdict = |tool, input| world.hook(&by_child(&world, "a", "implementation", tool, input));
    let write = |text: &str| verdict("Write", json!({ "file_path": "src/new", "content": text }));
    for scaffold in [
        "",
        "// Adds, if it can.\r\nexport function add(a, b) {\r\n  throw new Error('not yet');\r\n}",
        "export const add = (a, b) => undefined;",
        "def add(a, b):\n    \"\"\"A sum for each pair in turn.\"\"\"\n    return None\n",
        "def f(x):\n    \"\"\"Checks.\n\n    Raises ValueError if x is bad.\n    Waits for a slot in the pool.\n    \"\"\"\n",
        "def main():\r\n    pass\r\n\r\nif __name__ == \"__main__\":\r\n    main()\r\n",
        "type Load = (id: string) => Promise<void>;\nconst LIMIT = 60 * 1000;",
        "impl Add for Money {\n    fn add(self) -> Self { todo!() }\n}",
    ] {
        assert_eq!(write(scaffold).verdict, "allow", "{scaffold}");
    }
    for code in [
        "export function add(a, b) {\n  return a + b;\n}",
        "def total(all):\n    for one in all:\n        print(one)",
        "export const greet = (name) => `Hello, ${name}`;",
        "function add(a, b) { const s = a + b; return s; }",
        "fn add(a: i32, b: i32) -> i32 {\r\n    a + b\r\n}",
        "def slug(s):\n    return \"-\".join(s.lower().split())",
        "export const isEven = (n) => (n % 2 === 0);",
        "def more(a, b):\n    return a > b",
        "def sign(n):\n    if n:\n        return 1",
        "fn sign(n: i32) -> i32 { if n < 0 { -1 } else { 1 } }",
        &"step();\r\n\r\n".repeat(20),
    ] {
        assert!(write(code).report.contains("test-first.red-unit-test"), "{code}");
    }
    let shell = |command| verdict("Bash", json!({ "command": command })).verdict;
    assert_eq!(shell("mkdir -p src/new && touch src/new/a.js"), "allow");
    assert_eq!(shell("cp src/app.js src/copy.js"), "deny");
    assert_eq!(shell("mkdir -p src"), "allow");
    world.file(".harness/runs/1/evidence.yaml", "- kind: a\n  summary: fails: add is missing");
    let report = write("return a + b;").report;
    assert!(report.contains("runs/1/evidence.yaml does not parse at line 2"), "{report}");
    for (status, expected) in [("rejected", "deny"), ("", "deny"), ("passed", "allow")] {
        let record = format!("- kind: test.unit.red-proof\n  status: {status}");
        world.file(".harness/runs/1/evidence.yaml", record);
        assert_eq!(write("return a + b;").verdict, expected, "{status}");
    }
}

#[test]
fn one_review_ticks_the_one_step_that_awaited_it() {
    let world = with_preset("orchestrated-plan");
    let review = || {
        let mut end = by_child(&world, "r", "code-reviewer", "", Value::Null);
        end["hook_event_name"] = "SubagentStop".into();
        end["last_assistant_message"] = "Verdict: pass".into();
        world.hook(&end);
    };
    let edit = |old: &str, new: &str| {
        let input = json!({ "file_path": "PLAN.md", "old_string": old, "new_string": new });
        let answer = world.hook(&world.payload("Edit", input));
        if answer.verdict == "allow" {
            world.file("PLAN.md", world.text("PLAN.md").replace(old, new));
        }
        answer.verdict
    };
    world.file("PLAN.md", "- [ ] One\n- [ ] Two\n");
    review();
    assert_eq!(edit("[ ] One", "[x] One"), "deny");
    assert_eq!(edit("[ ] One", "[review] One"), "allow");
    assert_eq!(edit("[review] One", "[x] One"), "deny", "the review came before the mark");
    review();
    assert_eq!(edit("[ ] Two", "[x] Two"), "deny");
    assert_eq!(edit("[ ] Two", "[review] Two"), "deny");
    assert_eq!(edit("[review] One\n- [ ] Two", "[x] One\n- [x] Two"), "deny");
    assert_eq!(edit("[review] One", "[x] One"), "allow");
    assert_eq!(edit("[ ] Two", "[대기 검증] Two"), "allow");
    assert_eq!(edit("[대기 검증] Two", "[x] Two"), "deny");

    review();
    let patch = |lines: &str| {
        let text = format!("*** Begin Patch\n*** Update File: PLAN.md\n@@\n{lines}\n*** End Patch");
        on("codex", &world, &world.payload("apply_patch", json!({ "command": text }))).verdict
    };
    assert_eq!(patch("+- [x] Three"), "deny");
    assert_eq!(patch("-- [대기 검증] Two\n+- [x] Two"), "allow");
}
