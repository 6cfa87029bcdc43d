//! Calls of a user whose shell is zsh. `against_bash` compares its expansions with the real one's.

use crate::world::{Answer, World};
use serde_json::json;

fn in_zsh(world: &World, command: &str) -> Answer {
    let payload = world.payload("Bash", json!({ "command": command }));
    Answer::of(
        world
            .command(&["hook", "claude-code"])
            .env("SHELL", "/bin/zsh")
            .write_stdin(payload.to_string()),
    )
}

#[test]
fn its_own_syntax_is_followed() {
    let world = World::new();
    world.file("my notes/a.md", "draft\n").file("a/b/c/main.tfstate", "{}\n");
    for (verdict, command) in [
        ("deny", "print -r -- \"$(<.env)\""),
        ("deny", "a=(.env x); cat ${a[1]}"),
        ("deny", "a=(x .env); cat $a"),
        ("deny", "a=(x .env); cat $a[-1]"),
        ("deny", "echo .env | read f; cat $f"),
        ("deny", "f=.env.bak; cat ${f:r}"),
        ("deny", "cat .(env|other)"),
        ("deny", "cat *(D.)"),
        ("ask", "rm -rf \"$PWD\"/src(/)"),
        ("deny", "repeat 2 cat .env"),
        ("deny", "=cat .env"),
        ("deny", "cat **/*.tfstate"),
        ("deny", "cat **/.env"),
        ("deny", "cat =(cat .env)"),
        ("deny", "print -l ${(f)\"$(<.env)\"}"),
        ("deny", "typeset API_TOKEN"),
        ("deny", "cat .env > /tmp/a > /dev/stdout > /tmp/b"),
        ("ask", "echo x >! ~/.claude/settings.json"),
        ("ask", "d='my notes'; rm -rf $d"),
        ("ask", "rm -rf src(/)"),
        ("allow", "ls src/**/*.js(.)"),
        ("allow", "cat *.md(N) src/*.(js|ts)"),
        ("allow", "rm -rf (build|dist)"),
        ("allow", "for f in src/*(.om[1]); do echo $f:t; done"),
        ("allow", "npm start &!"),
        ("allow", "python3 - <<'E'\nprint(len('a'))\nE\nls *(/)"),
        ("allow", "git show $rev:README.md"),
    ] {
        let answer = in_zsh(&world, command);
        assert_eq!(answer.verdict, verdict, "{command}: {}", answer.report);
        assert!(!answer.report.contains("shell.syntax"), "{command}: {}", answer.report);
    }
}

#[test]
fn bashs_reading_counts_too_since_some_hosts_run_it_for_everyone() {
    let world = World::new();
    for command in ["files='README.md .env'; cat $files", "a=(.env x); cat ${a[0]}"] {
        assert_eq!(in_zsh(&world, command).verdict, "deny", "{command}");
    }
}

#[test]
fn a_nested_shell_has_its_own_dialect() {
    let world = World::new();
    world.file("z", "#!/usr/bin/env zsh\na=(.env x); cat $a[1]\n");
    assert_eq!(world.bash("./z").verdict, "deny");
    assert_eq!(world.bash("zsh -c 'a=(.env x); cat ${a[1]}'").verdict, "deny");
    assert_eq!(in_zsh(&world, "bash -c 'a=(.env x); cat ${a[1]}'").verdict, "allow");
}

#[test]
fn code_that_does_not_parse_goes_back_with_its_cause() {
    let world = World::new();
    let answer = world.bash("ls\nls src/*.js(.) docs");
    assert_eq!(answer.verdict, "deny");
    assert!(
        answer.report.contains("shell.syntax") && answer.report.contains("ls src/*.js("),
        "{answer:?}"
    );
    world.file("broken.sh", "if true; then\n");
    assert!(world.bash("sh broken.sh").report.contains("in broken.sh, "));
}
