//! `hx-hook test` and `hx-hook keys`.

use crate::world::World;
use predicates::prelude::*;
use predicates::str::contains;
use serde_json::{Value, json};

#[test]
fn it_explains_a_plain_command_and_records_nothing() {
    let world = World::new();
    let explains = contains(
        "deny    hx-hook: deny git.force-push (sealed): git push -f rewrites shared history.",
    )
    .and(contains("run git push -f"))
    .and(contains("built-in:git.toml:"));
    world
        .command(&["test", "sudo git push -f"])
        .assert()
        .success()
        .stdout(explains.and(contains("\u{1b}").not()));
    world
        .command(&["test", "ls"])
        .env("CLICOLOR_FORCE", "1")
        .assert()
        .stdout(contains("\u{1b}[32m"));
    assert!(world.log().is_empty());
}

#[test]
fn it_takes_a_file_stdin_or_inline_json() {
    let world = World::new();
    let payload = world.payload("Agent", json!({ "prompt": "p" })).to_string();
    world.file("my call.json", format!("\u{feff}{payload}\r\n"));
    for source in ["my call.json", "-", &payload] {
        let output = world
            .command(&["test", "--json", "--model", "fable", source])
            .write_stdin(payload.clone())
            .output()
            .unwrap();
        let result: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(result["verdict"], "rewrite", "{source}");
        assert!(result["report"].as_str().unwrap().contains("opus"));
    }
    world.command(&["test", "--expect", "allow", "cat package.json"]).assert().success();
    world.command(&["test", "missing.json"]).assert().code(2).stderr(contains("missing.json"));
    world.command(&["test", "{\"tool_name\": "]).assert().code(2).stderr(contains("EOF"));
}

#[test]
fn expect_sets_the_status_and_cwd_the_folder() {
    let world = World::new();
    world.command(&["test", "--expect", "allow", "rm -rf *"]).assert().code(1);
    world.command(&["test", "--expect", "allow", "--cwd", "build", "rm -rf *"]).assert().success();
}

#[test]
fn keys_lists_names_and_no_part_of_a_value() {
    let world = World::new();
    let text = "\u{feff}# A=b\r\nexport A=1\r\nB = \"x\r\nHIDDEN=y\"\r\n\r\nC=\r\nD=-----\n\
                MIIEvQIBADANBgkqhkiG9w0BAQ==\nE='z' # note";
    world
        .file(".env", text)
        .command(&["keys"])
        .assert()
        .success()
        .stdout("A\nB\nC (empty)\nD\nE\n");
    assert_eq!(world.bash("hx-hook keys .env").verdict, "allow");
}

#[test]
fn completions_and_man_pages_cover_the_commands() {
    let world = World::new();
    world.command(&["completions", "bash"]).assert().success().stdout(contains("--transcripts"));
    world.command(&["man", "pages"]).assert().success();
    let page = std::fs::read_to_string(format!("{}/pages/hx-hook-test.1", world.project)).unwrap();
    assert!(page.contains("expect"));
}

#[test]
fn keys_reads_utf_16_and_says_when_it_cannot_read_a_file() {
    let world = World::new();
    for bytes_of in [u16::to_le_bytes, u16::to_be_bytes] {
        let text = "\u{feff}A=one\r\nB=\r\n".encode_utf16().flat_map(bytes_of);
        world.file(".env", text.collect::<Vec<_>>());
        assert_eq!(world.prints(&["keys"], 0), "A\nB (empty)\n");
    }
    assert_eq!(world.file(".env", "# Nothing yet\n\n").prints(&["keys"], 0), "");
    assert!(world.file(".env", b"\0GITCRYPT\0a=\xff").prints(&["keys"], 2).contains("not text"));
    assert!(world.file(".env", "token: abc").prints(&["keys"], 2).contains("NAME=value"));
}

#[test]
fn a_json_file_is_never_judged_as_shell() {
    let world = World::new();
    for text in ["", "ls", "[1]", "{tool_name: 'Bash'}"] {
        assert!(world.file("p.json", text).prints(&["test", "p.json"], 2).contains("JSON"));
    }
    world.prints(&["test", "cat p.json", "--expect=allow"], 0);
}

#[test]
fn keys_lists_the_names_after_any_quoted_value() {
    let world = World::new();
    for value in [
        r"'C:\dir\'",
        r"'C:\dir\' # it's there",
        r#""C:\dir\\""#,
        r#""C:\dir\""#,
        r#""unclosed"#,
        "'unclosed",
        r"'it\'s'",
        "\"a\\\"\nHIDDEN=b\\\\\" # note",
        "'a\nHIDDEN=b='",
        "\"-----BEGIN KEY-----\nAb3dQ==\n-----END KEY-----",
    ] {
        for end in ["\n", "\r\n"] {
            let text = format!("P={value}\nA=1\n# don't\nB=\"#fff\"\nC='x'\nD=\"\"\n");
            let listed = world.file(".env", text.replace('\n', end)).prints(&["keys"], 0);
            assert_eq!(listed, "P\nA\nB\nC\nD (empty)\n", "{value}");
        }
    }
}

#[test]
fn a_mistyped_payload_is_an_error_that_gives_its_cause_once() {
    let world = World::new();
    for text in [
        r#"{tool_name:"Bash",tool_input:{command:"rm -rf ~"}}"#,
        "{\n  tool_name : 'Bash'\n}",
        "{'tool_name': 'Bash'}",
        r#"{\"tool_name\":\"Bash\"}"#,
        r#"[{"tool_name":"Bash"}]"#,
        "{“tool_name”: “Bash”}",
    ] {
        world.command(&["test", "-"]).write_stdin(text).assert().code(2).stderr(contains("JSON"));
    }
    for shell in ["{ ls; }", "{ :; }", "{ echo :a; }", "{ echo a:b; }", "{ls,a:b}", "[ a:b ]"] {
        world.prints(&["test", shell, "--expect=allow"], 0);
    }
    assert_eq!(world.prints(&["test", "{}"], 2).matches("is missing").count(), 1);
    assert_eq!(world.prints(&["test", "{a:1}"], 2).matches("column").count(), 1);
}
