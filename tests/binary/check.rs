//! `hx-hook check`, and files as people save them.

use crate::layers::{ACCOUNT, PROJECT, allow, rule};
use crate::terminal::shows;
use crate::world::World;
use serde_json::json;

const TIERS: &str = "~/.agents/model-tiers.json";

/// The lines about the user's own files.
pub fn faults(world: &World) -> String {
    let output = String::from_utf8(world.command(&["check"]).output().unwrap().stdout).unwrap();
    let own = output.lines().filter(|line| line.starts_with(['/', ' ']));
    own.collect::<Vec<_>>().join("\n")
}

#[test]
fn the_built_in_rules_pass_their_examples() {
    shows(&World::new().prints(&["check"], 0), &["ok: checked"]);
}

#[test]
fn a_fault_shows_its_place_its_text_and_the_fix() {
    let world = World::new();
    let deny = |keys: &str| rule("own", "deny", keys);
    for (text, parts) in [
        (
            deny("include = 'a.toml'"),
            [":5: unknown key `include`", "move it above the first table"],
        ),
        (deny("comand = 'x'"), [":5: unknown key `comand`; did you mean `command`?", "5 | comand"]),
        (rule("own", "Deny", "tool = '*'"), ["did you mean `deny`?", "3 | action = 'Deny'"]),
        (deny("command = 'x"), ["policy.toml:5:", "5 | command = 'x"]),
        (deny(""), ["has no condition", "2 | id = 'own'"]),
        (deny("reads = 'list:secret-file'"), ["did you mean `secret-files`?", "5 | reads"]),
        (deny("reads = 'list:a'\n[lists]\na = 'list:b'"), ["unknown list `b`", "[lists]"]),
        (deny("reads = 'list:a'\n[lists]\na = 'list:a'"), ["`a` is inside itself", " | "]),
        (deny("reads = '{a'"), ["the pattern `{a` is invalid", "5 | reads"]),
        (deny("contains = 'a('"), ["`a(` is invalid: unclosed group", "5 | contains"]),
        (deny("command = 'x'").replace("Because.", ""), ["has no `reason`", "2 | id"]),
        (rule("git.force-push", "ask", "tool = '*'"), ["already used at built-in", "2 | id"]),
        (rule("own", "allow", "tool = '*'"), ["cannot allow", "[[override]]"]),
        (allow("git.forcepush", ""), ["did you mean `git.force-push`?", "2 | rule"]),
        (allow("cloud.delete", "").replace("It fits.", ""), ["gives no `reason`", "2 | rule"]),
        ("\ninclude = 'gone.toml'".into(), ["gone.toml: No such file", "2 | include"]),
        ("version = '1'".into(), ["a whole number without quotes", "1 | version"]),
        ("include = “a.toml”".into(), ["curly quotes", "1 | include"]),
        ("```toml\nversion = 1\n```".into(), ["a block in Markdown", "1 | ```toml"]),
        ("version = 2".into(), ["reads version 1", "1 | version = 2"]),
        (deny("command = 'x'\nexamples.match = 'y z'"), ["`y z` should match", "6 | examples"]),
        (deny("command = 'x'\nexamples.pass = 'x 1'"), ["`x 1` should pass", "6 | examples"]),
        (deny("tool = '*'\nexamples.match = [{ role = 'a' }]"), ["exactly one of", "`read`"]),
    ] {
        shows(&world.file(ACCOUNT, text).prints(&["check"], 1), &parts);
    }
}

#[test]
fn every_layer_and_the_tiers_are_checked() {
    let world = World::new();
    world.file("~/.agents/adapters/dsh.toml", allow("secrets.read", ""));
    world.file("~/.agents/adapters/claude.toml", "");
    world.file("~/.agents/orchestrators/paseo.toml", "includes = []");
    world.file(PROJECT, "[[rules]]").file(TIERS, "{\n\"provider\": {}}");
    let text = world.prints(&["check"], 1);
    shows(&text, &["dsh.toml:2", "sealed", "paseo.toml:1", "project/.agents/policy.toml:1"]);
    shows(&text, &["model-tiers.json:2", "`providers`?", "did you mean claude-code.toml?"]);
    assert_eq!(text.matches("paseo.toml:1").count(), 1);
}

#[test]
fn examples_are_judged_by_their_rule_alone_with_their_own_files() {
    let world = World::new();
    let rules = [
        rule(
            "drafts",
            "ask",
            "reads = '*.md'\ncontains = 'DRAFT'
            examples.match = [{ read = 'a/b.md', \
                files = { 'a/b.md' = 'DRAFT', 'README.md' = 'DRAFT' } }]
            examples.pass = ['cat a/b.md README.md', 'git push -f']",
        ),
        rule(
            "helpers",
            "deny",
            "subagent = true\nhost = 'codex'\nmcp = 'mail/*'
            examples.match = [{ mcp = 'mail/send', role = 'critic' }]
            examples.pass = [{ mcp = 'mail/send', role = 'main' }, { mcp = 'mail/send' }]",
        ),
        rule("pnpm", "rewrite", "command = 'npm'\nto = 'pnpm'\nexamples.match = 'npm ci'"),
        allow("drafts", ""),
    ];
    world.file(PROJECT, rules.concat());
    shows(&world.prints(&["check"], 0), &["note:", "is not trusted", "ok: checked"]);
}

#[test]
fn an_example_cannot_write_outside_the_sample() {
    let world = World::new();
    let notes = format!("{}/Documents/notes.txt", world.home);
    let keys = format!("tool = '*'\nexamples.match = [{{ read = 'a', files.'{notes}' = 'x' }}]");
    shows(&faults(world.file(PROJECT, rule("own", "ask", &keys))), &["outside the sample"]);
    assert_eq!(std::fs::read_to_string(notes).unwrap(), "keep\n");
}

#[test]
fn a_policy_file_that_links_to_another_kind_of_file_is_not_quoted() {
    let world = World::new();
    world.file(".agents/.keep", "");
    std::os::unix::fs::symlink("../../.ssh/id_ed25519", format!("{}/{PROJECT}", world.project))
        .unwrap();
    let text = faults(&world);
    assert!(text.contains("policy.toml:1") && !text.contains("placeholder"), "{text}");
}

fn as_people_save_it(text: &str) -> [String; 4] {
    let windows = text.replace('\n', "\r\n");
    let padded = format!("\n\n{}\n\n", text.replace('\n', " \t\n"));
    [format!("\u{feff}{windows}"), windows, padded, text.trim_end().to_owned()]
}

#[test]
fn files_work_as_people_save_them() {
    let world = World::new();
    let policy =
        rule("문서", "deny", "writes = '내 문서/**' # 주석").replace("Because.", "읽기 전용.");
    let tiers = "{\n\"providers\": {\"우리\": {\n\"top\": {\"model\": \"큰\"},\n\
                 \"high\": {\"model\": \"small\"}}}}\n";
    for (policy, tiers) in as_people_save_it(&policy).into_iter().zip(as_people_save_it(tiers)) {
        world.file(ACCOUNT, "\u{feff}include = '팀 규칙/a b.toml'\r\n");
        world.file("~/.agents/팀 규칙/a b.toml", policy).file(TIERS, tiers);
        assert_eq!(faults(&world), "");
        shows(&world.bash("touch '내 문서/a'").report, &["deny 문서: 읽기 전용."]);
        assert_eq!(world.bash("claude -p --model 큰").input["command"], "claude -p --model small");
    }
}

#[test]
fn a_file_in_another_encoding_names_the_cause() {
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let dispatch = json!({ "model": "fable", "prompt": "hi" });
    for (file, bytes) in [
        (ACCOUNT, utf16("\u{feff}version = 1")),
        (ACCOUNT, b"lists.korean = '\xb9\xae\xbc\xad'".to_vec()),
        (TIERS, utf16("\u{feff}{}")),
    ] {
        let world = World::new();
        shows(&faults(world.file(file, bytes)), &["save the file as UTF-8"]);
        shows(&world.hook(&world.payload("Agent", dispatch.clone())).report, &["ask", "UTF-8"]);
    }
}
