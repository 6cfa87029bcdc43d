//! `hx-hook log` and `hx-hook replay`.

use crate::layers::{ACCOUNT, allow, rule};
use crate::terminal::{Terminal, shows};
use crate::world::World;
use serde_json::{Value, json};
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

fn world() -> World {
    let world = World::new();
    for command in ["ls", "git push -f", "npm publish", "make # \u{1b}[2J\u{9b}\nmake"] {
        world.bash(command);
    }
    world.hook(&world.payload("Agent", json!({ "model": "fable", "prompt": "hi" })));
    world
}

/// A command that runs while the test goes on.
fn running(world: &World, shell: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.env_clear().env("HOME", &world.home).env("PATH", "/usr/bin:/bin");
    command.current_dir(&world.project).args(["-c", shell, env!("CARGO_BIN_EXE_hx-hook")]);
    command
}

#[test]
fn log_filters() {
    let world = world();
    for (filter, count) in [
        (&[][..], 5),
        (&["--verdict", "ask,Deny"], 2),
        (&["--rule", "git.*"], 1),
        (&["--host", "codex"], 0),
        (&["--host", "claude-code", "--session", "session"], 5),
        (&["--session", "other"], 0),
        (&["--since", "1h"], 5),
        (&["--since", "9999-01-01"], 0),
        (&["-n", "2"], 2),
    ] {
        assert_eq!(
            world.prints(&[&["log"], filter].concat(), 0).lines().count(),
            count,
            "{filter:?}"
        );
    }
    shows(&world.prints(&["log", "-n", "1"], 0), &["rewrite", "model.cap", "on fable"]);
    shows(&world.prints(&["log", "--since", "soon"], 2), &["2h or 7d"]);
}

#[test]
fn logged_text_cannot_steer_the_terminal() {
    let world = world();
    let (text, json) = (world.prints(&["log"], 0), world.prints(&["log", "--json"], 0));
    shows(&text, &[r"make # \u{1b}[2J\u{9b}\nmake"]);
    assert!(!json.contains(['\u{1b}', '\u{9b}']));
    let records: Vec<Value> =
        json.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(records, world.log());
}

#[test]
fn the_summary_counts_stops_and_caps() {
    let world = world();
    let summary: Value = world.prints(&["log", "--summary", "--json"], 0).parse().unwrap();
    assert_eq!(summary["stops"], json!({ "git.force-push": 1, "package.publish": 1 }));
    assert_eq!([&summary["calls"], &summary["dispatches_capped"]], [5, 1]);
    assert_eq!(summary["verdicts"], json!({ "allow": 2, "rewrite": 1, "ask": 1, "deny": 1 }));
}

#[test]
fn follow_prints_each_new_call_once_across_a_new_file() {
    let world = world();
    let mut follower = running(&world, "exec \"$0\" log -f -n 1");
    let mut follower = follower.stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(follower.stdout.take().unwrap()).lines().map(Result::unwrap);
    let first = lines.next().unwrap();
    world.bash("second");
    let second = lines.next().unwrap();
    let file =
        &hx_hook::store::log::files::list(&format!("{}/.local/state/hx-hook", world.home))[0];
    std::fs::rename(file, file.with_extension("1-1.jsonl")).unwrap();
    world.bash("third");
    let third = lines.next().unwrap();
    follower.kill().unwrap();
    follower.wait().unwrap();
    for (line, call) in [(first, "fable"), (second, "second"), (third, "third")] {
        shows(&line, &[call]);
    }
}

#[test]
fn commands_end_quietly_on_a_closed_pipe() {
    let world = world();
    for arguments in ["log", "log -f", "log --summary", "replay", "rules", "check", "test ls"] {
        for trap in ["", "trap '' PIPE;"] {
            let (_, closed) = std::io::pipe().unwrap();
            let mut command = running(&world, &format!("{trap} exec \"$0\" {arguments}"));
            let output = command.stdout(closed).stderr(Stdio::piped()).output().unwrap();
            assert_eq!(String::from_utf8_lossy(&output.stderr), "", "{trap} {arguments}");
        }
    }
}

#[test]
fn replay_lists_only_the_verdicts_that_change() {
    let world = world();
    assert_eq!(world.prints(&["replay"], 0), "0 of 5 calls would change.\n");
    world.file("new.toml", rule("own", "ask", "command = 'ls'") + &allow("package.publish", ""));
    let logged = world.log();
    let text = world.prints(&["replay", "--policy", "new.toml"], 0);
    shows(&text, &["allow   → ask", "own ls", "ask     → allow", "2 of 5 calls would change."]);
    assert_eq!(text.lines().count(), 3);
    let json = world.prints(&["replay", "--policy", "new.toml", "--json"], 0);
    let first: Value = json.lines().next().unwrap().parse().unwrap();
    assert_eq!(
        json!([first["before"], first["verdict"], first["rule"]]),
        json!(["allow", "ask", "own"])
    );
    assert_eq!(world.log(), logged);
}

#[test]
fn replay_follows_links_and_searches_folders_as_the_hook_does() {
    let world = World::new();
    for (target, link) in [(".env", "notes"), ("../.ssh", "keys")] {
        std::os::unix::fs::symlink(target, format!("{}/{link}", world.project)).unwrap();
    }
    world.file("~/.ssh/deploy", "placeholder");
    let commands = ["cat notes", "cat keys/deploy", "cat keys/config", "grep -r API_KEY ."];
    for _ in 0..2 {
        let verdicts = commands.map(|command| world.bash(command).verdict);
        assert_eq!(verdicts, ["deny", "deny", "allow", "rewrite"]);
    }
    assert_eq!(world.prints(&["replay"], 0), "0 of 8 calls would change.\n");
}

#[test]
fn replay_shows_progress_on_a_long_run() {
    let world = world();
    world.file("long.jsonl", format!("{}\n", json!({ "text": "x".repeat(1 << 20) })).repeat(3));
    let command = ["env", "TERM=xterm", env!("CARGO_BIN_EXE_hx-hook"), "replay", "long.jsonl"];
    shows(&Terminal::start(&world, &command).ends(), &["%, ", "0 of 0 calls"]);
}

#[test]
fn replay_tells_a_hosts_limit_from_a_change_of_policy() {
    let world = World::new();
    let mut inline = world.payload("Bash", json!({ "command": "npm publish" }));
    inline["hook_event_name"] = "PreSkillShellCommand".into();
    assert_eq!(world.hook(&inline).verdict, "deny");
    world.bash("git push -f");
    world.file(ACCOUNT, allow("git.force-push", "").replace("allow", "ask"));
    shows(&world.prints(&["replay"], 0), &["git push -f", "1 of 2 calls"]);
}

#[test]
fn replay_names_the_calls_that_redaction_made_unjudgeable() {
    let world = World::new();
    assert_eq!(world.bash("bash <<EOF\ngit push -f\nEOF").verdict, "deny");
    let text = world.prints(&["replay"], 0);
    shows(
        &text,
        &["unjudgeable", "bash <<EOF", "0 of 1 call would change; gaps in the log made 1"],
    );
}

#[test]
fn replay_refuses_a_missing_or_faulty_candidate() {
    let world = world();
    world.file("typo.toml", "includes = []").file("stray.toml", allow("nothing", ""));
    for (file, cause) in
        [("gone.toml", "cannot read"), ("typo.toml", "`include`?"), ("stray.toml", "no such rule")]
    {
        shows(&world.prints(&["replay", "--policy", file], 2), &[file, cause]);
    }
}

#[test]
fn replay_reads_claude_codes_transcripts() {
    let world = World::new();
    let row = |kind: &str, name: &str, input: Value| {
        let blocks =
            json!([{ "type": "text" }, { "type": "tool_use", "name": name, "input": input }]);
        let row = json!({
            "type": kind, "cwd": world.project, "sessionId": "s",
            "timestamp": "2030-01-31T10:00:00.000Z",
            "message": { "model": "claude-fable-5-2", "content": blocks },
        });
        format!("{row}\r\n")
    };
    let rows = [
        row("assistant", "Bash", json!({ "command": "ls" })),
        row("assistant", "Bash", json!({ "command": "API_TOKEN=hunter2 git push -f" })),
        row("user", "Bash", json!({ "command": "npm publish" })),
        row("assistant", "Agent", json!({ "prompt": "hi" })),
        "\n{\"type\":\"assis".into(),
    ];
    world.file("~/.claude/projects/p/s.jsonl", rows.concat());
    let read = row("assistant", "Read", json!({ "file_path": ".env" }));
    world.file("~/.claude/projects/p/s/subagents/agent-1.jsonl", read);
    let text = world.prints(&["replay", "--transcripts"], 0);
    shows(
        &text,
        &["git.force-push", "model.cap", "secrets.read read .env", "2030-01-31T10:00:00Z"],
    );
    shows(&text, &["3 of 4 calls would change; 1 line could not be read."]);
    assert!(!text.contains("hunter2"), "{text}");
    shows(&world.prints(&["replay", "../.claude/projects/p/s.jsonl"], 0), &["2 of 3 calls"]);
}
