//! Files that a call moves about, and names that look like the analysis's own marks.
//! `fixtures/commands/files.txt` has the cases that need no files of their own.

use crate::world::World;
use serde_json::json;
use std::os::unix::fs::symlink;

/// Characters from the ranges that marked text uses.
const LIKE_MARKS: [char; 5] = ['\u{100000}', '\u{100001}', '\u{10FFFD}', '\u{10FFFF}', '\u{F0000}'];

#[test]
fn a_folder_is_empty_only_once_its_hidden_files_have_left_too() {
    let world = World::new();
    world.file("old/a.txt", "a\n").file("old/deep/b.txt", "b\n").file("new/c.txt", "c\n");
    assert_eq!(world.bash("mv old/* new/ && rm -rf old").verdict, "allow");
    world.file("old/.notes", "keep\n");
    assert_eq!(world.bash("mv old/* new/ && rm -rf old").verdict, "ask");
    assert_eq!(world.bash("mv old/* old/.notes new/ && rm -rf old").verdict, "allow");
}

#[test]
fn a_name_that_looks_like_a_mark_is_an_ordinary_name() {
    let world = World::new();
    for odd in LIKE_MARKS {
        symlink(".env", format!("{}/to{odd}", world.project)).unwrap();
        world.file(&format!("in{odd}/.env"), "API_KEY=placeholder\n");
        world.file(&format!("plain{odd}/a.txt"), "a\n");
        for command in [
            format!("cat to{odd}"),
            format!("cat 'in{odd}/.env'"),
            format!("cat to$'\\U{:08x}'", u32::from(odd)),
            format!("f=to{odd}; sh -c \"cat $f\""),
            format!("cd in{odd} && cat .e*"),
            format!("python3 -c \"print(open('to{odd}').read())\""),
            "cat to*".into(),
        ] {
            assert!(world.bash(&command).report.contains("deny secrets.read"), "{command}");
        }
        let read = json!({ "file_path": format!("{}/to{odd}", world.project) });
        assert_eq!(world.hook(&world.payload("Read", read)).verdict, "deny");
        assert_eq!(world.bash(&format!("cat plain{odd}/a.txt")).verdict, "allow");
        let loss = world.bash(&format!("rm -rf plain{odd}"));
        assert_eq!(loss.verdict, "ask");
        assert!(!loss.report.contains('…'), "{loss:?}");
    }
}

#[test]
fn a_rewrite_lands_in_the_right_place_beside_such_a_name() {
    let world = World::new();
    let rewritten = |name: &str| {
        let answer = world.bash(&format!("echo {name}; grep -r API_KEY . ; echo {name}"));
        answer.input["command"].as_str().unwrap().replace(name, "NAME")
    };
    for odd in LIKE_MARKS {
        assert_eq!(rewritten(&format!("a{odd}{odd}")), rewritten("plain"));
    }
}

#[test]
fn a_loop_over_many_files_renames_each_by_itself() {
    let world = World::new();
    for number in 0..300 {
        world.file(&format!("many/f{number}.js"), "draft\n");
    }
    for (command, verdict) in [
        (r#"for f in many/*.js; do mv "$f" "$f.bak"; done"#, "allow"),
        (r#"for f in many/*.js; do git mv "$f" "${f%.js}.ts"; done"#, "allow"),
        (r#"for f in many/*.js; do sed s/a/b/ "$f" > "$f.tmp" && mv "$f.tmp" "$f"; done"#, "allow"),
        (r#"for f in many/*; do mv "$f" "docs/$(basename "$f")"; done"#, "allow"),
        (r#"find many -type f | while read -r f; do mv "$f" "${f%.js}.ts"; done"#, "allow"),
        (
            r#"mkdir new; for f in many/*; do mv "$f" "new/$(basename "$f")"; done; rm -rf new"#,
            "ask",
        ),
        (r#"for f in many/*.js; do sed s/a/b/ "$f" > tmp && mv tmp "$f"; done"#, "allow"),
        (r#"cp many/* .env "$OUT"; cat "$OUT""#, "deny"),
    ] {
        let answer = world.bash(command);
        assert_eq!(answer.verdict, verdict, "{command}: {}", answer.report);
    }
}
