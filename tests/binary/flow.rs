//! Loops, listings and limits. `fixtures/commands/flow.txt` has the cases that need no files of their own.

use crate::world::{Answer, World};
use serde_json::json;

fn assert_verdicts(world: &World, cases: &[(&str, &str)]) {
    let answers = cases.iter().map(|(verdict, command)| (verdict, command, world.bash(command)));
    let wrong: Vec<_> =
        answers.filter(|(verdict, _, answer)| answer.verdict != **verdict).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

fn commit_all(world: &World, folder: &str) {
    world.git(&["add", folder]).unwrap();
    world.git(&["commit", "--quiet", "--message=Add"]).unwrap();
}

#[test]
fn moving_each_file_to_one_name_loses_all_but_the_last() {
    for count in [3, 40] {
        let world = World::new();
        for number in 0..count {
            world.file(&format!("notes/{number}.md"), "draft\n");
            world.file(&format!("parts/{number}/index.md"), "draft\n");
        }
        let into_one = r#"for f in notes/*.md; do mv "$f" archive; done"#;
        assert_verdicts(
            &world,
            &[
                ("ask", into_one),
                ("ask", &format!("sh -c '{into_one}'")),
                ("ask", r#"for f in $(ls notes/*.md); do mv "$f" archive; done"#),
                ("ask", r"find notes -name '*.md' -exec mv {} archive \;"),
                ("ask", r#"for f in parts/*/index.md; do mv "$f" docs/; done"#),
                ("allow", r#"for f in notes/*.md; do mv "$f" docs; done"#),
                ("allow", r#"for f in notes/*.md; do cp "$f" current; done"#),
                ("allow", r#"for f in notes/*.md; do mv -n "$f" archive; done"#),
                (
                    "allow",
                    r#"for f in $(ls notes/*.md); do mv "$f" work; make; mv work "$f"; done"#,
                ),
                (
                    "allow",
                    r#"for f in $(ls notes/*.md); do mv "$f" work; sort < work > "$f"; done"#,
                ),
                ("allow", r#"ls notes/*.md | while read f; do mv $f work; sort work > $f; done"#),
                (
                    "ask",
                    r#"find notes -name '*.md' | while read f; do mv $f archive; echo $f; done"#,
                ),
                ("allow", &format!("mkdir archive; {into_one}")),
            ],
        );
        commit_all(&world, "notes");
        assert_verdicts(&world, &[("allow", into_one)]);
    }
}

#[test]
fn a_rule_sees_every_file_of_a_large_delete() {
    let world = World::new();
    for number in 0..600 {
        world.file(&format!("lib/{number}.sql"), "select 1;\n");
    }
    world.file("lib/z/migrations/1.sql", "select 1;\n");
    commit_all(&world, "lib");
    let deletes = ["find lib -name '*.sql' -delete", "git ls-files lib | xargs rm"];
    assert_verdicts(&world, &deletes.map(|command| ("allow", command)));
    world.file(
        ".agents/policy.toml",
        "[[rule]]\nid = 'my.migrations'\naction = 'deny'\ndeletes = '**/migrations/*'\nreason = 'Keep them.'\n",
    );
    assert_verdicts(&world, &deletes.map(|command| ("deny", command)));
}

#[test]
fn a_find_from_above_the_home_still_looks_through_it() {
    let world = World::new();
    let above = world.home.strip_suffix("/home").unwrap();
    world.file("config/deep/credentials.json", "{}\n");
    commit_all(&world, "config");
    for (verdict, command) in [
        ("deny", "find / -name 'credential*.json' -exec cat {} +".to_owned()),
        ("deny", format!("find {above} -name '*.json' -exec cat {{}} +")),
        ("allow", "find / -name 'no-such-*.txt' -exec cat {} +".to_owned()),
    ] {
        assert_eq!(world.bash(&command).verdict, verdict, "{command}");
    }
}

#[test]
fn an_env_file_stays_plain_unless_a_program_may_fill_it() {
    let world = World::new();
    world.file(".env.local", "PORT=3000\n");
    let after = |verdict, before: &str| {
        let command = format!("{before} && cat .env.local");
        assert_eq!(world.bash(&command).verdict, verdict, "{command}");
    };
    for before in [
        "git status",
        "git diff .env.example",
        "git commit -am 'Set up the config'",
        "git pull",
        "grep -q KEY .env.local",
        "find . -name '.env*'",
        "npm test",
        "cargo build --release",
        "docker compose up -d",
    ] {
        after("allow", before);
    }
    for before in [
        "php artisan key:generate",
        "doppler secrets download",
        "npm run setup",
        "git checkout other -- .env.local",
        "tar xzf settings.tgz",
        "$TOOL",
    ] {
        after("deny", before);
    }
}

#[test]
fn only_a_file_with_one_token_may_go_into_an_auth_header() {
    let world = World::new();
    for (verdict, content) in [
        ("allow", "cGx1bXBsdW1wbHVtcGx1bQ==\n"),
        ("allow", "\u{feff}Bearer plumplumplumplumplum\r\n\r\n"),
        ("deny", "USER=me\nPASSWORD=plum\n"),
        ("deny", "{\"user\":\"me\",\"password\":\"plum\"}"),
        ("deny", "-----BEGIN PRIVATE KEY-----\nplum\n"),
    ] {
        world.file("~/.vault-token", content);
        let command = r#"curl -H "X-Vault-Token: $(cat ~/.vault-token)" https://vault.example"#;
        assert_eq!(world.bash(command).verdict, verdict, "{content}");
    }
}

#[test]
fn zshs_repeat_is_a_loop() {
    let world = World::new();
    for (verdict, command) in [
        ("deny", "repeat 2 { cat .env }"),
        ("deny", "repeat $n { echo '}'; cat .env; }"),
        ("deny", "true && repeat 2 {\n  cat .env\n}"),
        ("deny", "repeat 2; do cat .env; done"),
        ("deny", "repeat 2 do cat .env; done"),
        ("deny", "repeat 2 (cat .env)"),
        ("deny", "repeat 2 { repeat 3 { cat .env } }"),
        ("deny", "repeat 2 { cat /tmp/e; cp .env /tmp/e }"),
        ("deny", "show() { cat .env; }; repeat 2 show"),
        ("deny", "zsh -c 'true; repeat 2 { cat .env }'"),
        ("allow", "repeat 3 { npm test; sleep 1 }"),
        ("allow", "repeat 3; do npm test && break; done"),
        ("allow", "repeat 3 npm test"),
        ("allow", "echo repeat 2 { cat .env }"),
    ] {
        let payload = world.payload("Bash", json!({ "command": command })).to_string();
        let mut hook = world.command(&["hook", "claude-code"]);
        let answer = Answer::of(hook.env("SHELL", "/bin/zsh").write_stdin(payload));
        assert_eq!(answer.verdict, verdict, "{command}: {}", answer.report);
        assert!(!answer.report.contains("shell.syntax"), "{command}: {}", answer.report);
    }
}
