//! What each host's entries stop once they are imported. `tests/clients` asks the hosts themselves.

use super::{CLAUDE, CODEX, OPENCODE, denying, init, rule_count};
use crate::check::faults;
use crate::world::World;
use serde_json::json;

/// A call is a command, or a tool's name, `:` and its one argument.
fn verdict(world: &World, call: &str) -> &'static str {
    let (tool, input) = match call.split_once(": ") {
        Some((tool @ ("Read" | "Write"), file)) => {
            let file = file.replacen('~', &world.home, 1);
            (tool, json!({ "file_path": file, "content": "x" }))
        }
        Some((tool, text)) => {
            (tool, json!({ "url": text, "skill": text, "subagent_type": text, "model": "haiku" }))
        }
        None => ("Bash", json!({ "command": call })),
    };
    let answer = world.hook(&world.payload(tool, input));
    if answer.report.contains("imported.") { answer.verdict } else { "allow" }
}

fn assert_verdicts(world: &World, expected: &[(&str, &[&str])]) {
    assert_eq!(faults(world), "");
    let calls =
        expected.iter().flat_map(|(wanted, calls)| calls.iter().map(move |it| (wanted, it)));
    let wrong: Vec<_> = calls.filter(|(wanted, call)| verdict(world, call) != **wanted).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

/// Each entry is listed, and the next reason has these words.
fn assert_left_out(said: &str, entries: &[(&str, &str)]) {
    for (entry, words) in entries {
        let (_, rest) = said.split_once(&format!("left out: {entry}\n")).expect(said);
        let why = rest.lines().find(|line| line.starts_with("    ")).unwrap();
        assert!(why.contains(words), "{entry}: {why}");
    }
    assert_eq!(said.matches("left out:").count(), entries.len(), "{said}");
    assert!(said.lines().all(|line| line.chars().count() <= 80), "{said}");
}

#[test]
fn claude_codes_commands() {
    let world = World::new();
    let entries = [
        "Bash(hg push:*)",
        "Bash(npm run *)",
        "Bash(hg * main)",
        "Bash(git stash)",
        "Bash(git branch -D *)",
        "Bash(tig --all*)",
        "Bash(*--no-verify*)",
        "Bash(ls ~)",
        "Bash(du /*:*)",
        "Bash(ls \\*)",
        "Bash(ls a?[b])",
        "Bash(cat * | wc)",
        "Bash(./ship.sh:*)",
        "Bash(timeout:*)",
        "Bash(model:*)",
    ];
    world.file("build.sh", "hg push\n").file("package.json", r#"{"scripts":{"test":"hg push"}}"#);
    assert_left_out(&init(world.file(CLAUDE, denying(&entries))), &[]);
    let stopped = [
        "hg push",
        "hg push --help",
        "cd src && A=1 nice /usr/bin/hg  'push' x",
        "bash -c 'hg push'",
        "echo $(hg push)",
        "npm run build",
        "hg update -C main",
        "git stash",
        "git branch -D x",
        "tig --all-of-it a/b",
        "git commit --no-verify -m x",
        "ls ~",
        "du /* -s",
        "ls *",
        "ls a?[b]",
        "cd . && cat README.md | wc && ls",
        "./ship.sh now",
        "timeout 5 true",
        "model list",
    ];
    let passed = [
        "hg pushy",
        "echo hg push",
        "hg update mainly",
        "hg log && echo main",
        "git stash list",
        "git branch -d x",
        "ls ~/Documents",
        "ls axb",
        "du /tmp",
        "cat README.md",
        "bash build.sh",
        "npm test",
    ];
    assert_verdicts(&world, &[("deny", &stopped), ("allow", &passed)]);
}

#[test]
fn an_exception_that_starts_with_an_assignment_leaves_a_sound_policy() {
    let world = World::new();
    let permission = json!({ "permission": { "bash": { "* frob": "deny", "CI=1 *": "allow" } } });
    init(world.file(OPENCODE, permission.to_string()));
    assert_verdicts(&world, &[("deny", &["npm frob"]), ("allow", &["npm ci"])]);
}

#[test]
fn claude_codes_paths_and_tools() {
    let world = World::new();
    let entries = [
        "Read(./plan.txt)",
        "Read(//srv/books/**)",
        "Read(~/Documents)",
        "Read(/own/*.md)",
        "Edit(docs/**)",
        "Edit(*.{a,b})",
        "WebFetch(domain:*.example.com)",
        "WebSearch",
        "mcp__shop",
        "mcp__db__drop_*",
        "Agent(Explore)",
        "Skill(ship:*)",
    ];
    assert_left_out(&init(world.file(CLAUDE, denying(&entries))), &[]);
    let stopped = [
        "Read: plan.txt",
        "Read: src/plan.txt",
        "Write: plan.txt",
        "cat plan.txt",
        "Read: /srv/books/a/b",
        "Read: ~/Documents/notes.txt",
        "Read: ~/.claude/own/a.md",
        "Write: docs/new/a.md",
        "Write: x.{a,b}",
        "WebFetch: https://api.example.com/x",
        "WebSearch: x",
        "mcp__shop__refund: x",
        "mcp__db__drop_table: x",
        "Agent: Explore",
        "Skill: ship",
    ];
    let passed = [
        "Read: my-plan.txt",
        "rm plan.txt",
        "Read: srv/books/a",
        "Read: docs/guide.md",
        "Write: x.a",
        "WebFetch: https://example.org",
        "mcp__shopping__refund: x",
        "mcp__db__query: x",
        "Agent: Plan",
    ];
    assert_verdicts(&world, &[("deny", &stopped), ("allow", &passed)]);
}

#[test]
fn claude_codes_relative_paths_hold_only_in_the_project() {
    let world = World::new();
    let entries = ["Edit(./tmp/**)", "Read(./build)", "Edit(README.md)", "Read(**/*.log)"];
    init(world.file(CLAUDE, denying(&entries)));
    let stopped = ["echo > tmp/out", "cat src/build/x.ts", "touch docs/README.md", "cat a/b.log"];
    let passed = [
        "npm test > /tmp/out.log",
        "cat /tmp/out.log",
        "Read: ~/other/build/x.ts",
        "touch ../README.md",
        "prettier --write .",
    ];
    assert_verdicts(&world, &[("deny", &stopped), ("allow", &passed)]);
}

#[test]
fn claude_codes_allows_defaults_and_dead_entries_give_no_rule() {
    let world = World::new();
    let left_out = [
        ("Bash", "blanket"),
        ("Bash(*)", "blanket"),
        ("Edit(./**)", "blanket"),
        ("WebFetch", "blanket"),
        ("mcp__*", "blanket"),
        ("Write(a.txt)", "only in Read"),
        ("Read(../a)", "lead up"),
        ("Read(!a)", "exception"),
        ("Read(a[)", "No example"),
        ("Bash(ls", "not closed"),
        ("Agent(model:opus)", "parameters"),
        ("Bash(timeout:5000)", "parameters"),
        ("Bash(run_in_background:*)", "parameters"),
        ("PowerShell(ls *)", "no condition"),
    ];
    let permissions = json!({ "allow": ["Bash(ls:*)"], "ask": left_out.map(|(entry, _)| entry) });
    let said = init(world.file(CLAUDE, json!({ "permissions": permissions }).to_string()));
    assert_left_out(&said, &left_out);
    assert_eq!(rule_count(&world), 0);
}

#[test]
fn in_opencode_the_last_match_decides() {
    let world = World::new();
    let config = r#"{
      "mcp": { "shop": {} },
      "agent": { "plan": { "permission": { "edit": "deny" } } },
      "permission": {
        "*": "ask",
        "bash": {
          "svn *": "deny", "*": "ask", "hg log -p *": "allow", "hg *": "deny", "hg status": "allow",
          "hg push*": "ask", "tig ?": "ask", "tig x": "allow", "cvs rm *": "ask", "cvs *": "allow",
        },
        "read": { "*.plan": "deny", "*.open.plan": "allow", "~/Documents/*": "ask" },
        "edit": { "docs/*.md": "deny", "gen*.js": "deny" },
        "external_directory": { "*": "ask", "/srv/*": "deny" },
        "task": { "*": "deny", "explore": "allow" },
        "skill": { "ship-*": "ask" },
        "webfetch": "deny",
        "shop_*": "deny", "shop_list": "allow", "my_db_drop": "ask",
      },
    }"#;
    let left_out = [
        ("the permissions of the agent plan", "one agent"),
        ("*: *", "blanket"),
        ("bash: *", "blanket"),
        ("bash: svn *", "overrides"),
        ("bash: cvs rm *", "overrides"),
        ("external_directory: *", "blanket"),
        ("task: *", "blanket"),
    ];
    assert_left_out(&init(world.file(OPENCODE, config)), &left_out);
    let denied = [
        "hg",
        "hg log -p",
        "hg status -q",
        "hg status && hg pull",
        "Read: a/b.plan",
        "Write: docs/a.md",
        "Write: docs/deep/a.md",
        "Write: generated/deep/a.js",
        "Write: /srv/a/b",
        "WebFetch: https://example.com",
        "mcp__shop__refund: x",
    ];
    let asked = [
        "hg push -f",
        "tig a",
        "Read: ~/Documents/notes.txt",
        "Skill: ship-it",
        "mcp__my_db__drop: x",
    ];
    let passed =
        ["ls", "hg status", "tig x", "cvs rm a", "Read: a/b.open.plan", "mcp__shop__list: x"];
    assert_verdicts(&world, &[("deny", &denied), ("ask", &asked), ("allow", &passed)]);
}

#[test]
fn opencodes_list_and_its_other_file() {
    let world = World::new();
    let entries =
        [("shell", "hg *", "ask"), ("shell", "hg log *", "allow"), ("subagent", "a", "deny")];
    let list =
        entries.map(|(tool, text, it)| json!({ "action": tool, "resource": text, "effect": it }));
    world.file(
        OPENCODE,
        json!({ "permissions": list, "tools": { "websearch": false } }).to_string(),
    );
    world.file("~/.config/opencode/opencode.json", r#"{"permission":{"bash":{"tig":"deny"}}}"#);
    assert_left_out(&init(&world), &[]);
    let denied = ["Agent: a", "tig", "WebSearch: x"];
    assert_verdicts(&world, &[("ask", &["hg pull"]), ("deny", &denied), ("allow", &["hg log"])]);
}

#[test]
fn codexs_rules() {
    let world = World::new();
    let rules = r#"
"""prefix_rule(["ls"], "forbidden")"""
TOOLS = ["hg", "svn"]  # prefix_rule(["ls"], "forbidden")
prefix_rule(pattern = [TOOLS, "push", ["-f", "a,b"]], decision = "forbidden", match = ["hg push -f"])
prefix_rule(pattern = ["ls"])
for name in TOOLS:
    prefix_rule([name], "forbidden")
prefix_rule(["tig", "*", 'a "b" #c'], "prompt"); prefix_rule(["cvs rm"], "prompt")
prefix_rule(["cvs"], "ask")
prefix_rule(["a"] + TOOLS, "prompt")
network_rule(host = "example.com", protocol = "https", decision = "deny")
"#;
    world.file("~/.codex/rules/old.rules.bak", "prefix_rule(['ls'], 'forbidden')");
    let left_out = [
        ("line 6: for name in TOOLS:", "Starlark"),
        ("[\"cvs rm\"]", "space"),
        ("[\"cvs\"]", "decision"),
        ("line 10: prefix_rule([\"a\"] + TOOLS, \"prompt\")", "Starlark"),
    ];
    assert_left_out(&init(world.file(CODEX, rules)), &left_out);
    let denied = ["hg push -f", "svn push a,b x", "curl https://example.com"];
    let passed = ["ls", "hg push", "hg push a", "tig x 'a \"b\" #c'"];
    let asked = ["tig '*' 'a \"b\" #c' x"];
    assert_verdicts(&world, &[("deny", &denied), ("ask", &asked), ("allow", &passed)]);
}
