//! Bad input, limits and a hostile machine each end in a proper verdict.

use crate::world::{Answer, World};
use serde_json::json;
use std::io::Write;
use std::process::{Command, Stdio};

const MIB: usize = 1 << 20;

/// The hook, started by a shell that first runs `setup`.
fn hook_after(world: &World, setup: &str) -> Command {
    let mut shell = Command::new("sh");
    shell.args([
        "-c",
        &format!("{setup}; exec \"$0\" hook claude-code"),
        env!("CARGO_BIN_EXE_hx-hook"),
    ]);
    shell.env_clear().env("HOME", &world.home).current_dir(&world.project);
    shell
}

fn answer(hook: Command, payload: impl Into<Vec<u8>>) -> Answer {
    Answer::of(assert_cmd::Command::from_std(hook).write_stdin(payload))
}

fn bash_payload(world: &World, command: &str) -> String {
    world.payload("Bash", json!({ "command": command })).to_string()
}

fn assert_fault(answer: &Answer, cause: &str) {
    assert_eq!(answer.verdict, "deny", "{cause}");
    assert!(
        answer.report.starts_with("hx-hook: deny guard.fault: ") && answer.report.contains(cause),
        "{cause}: {answer:?}"
    );
}

#[test]
fn a_malformed_payload_is_denied_with_its_cause() {
    let world = World::new();
    let cases: [(&[u8], &str); 7] = [
        (b"", "EOF"),
        (b"{\"tool_name\": \"Bash\"", "EOF"),
        (b"[1]", "not a JSON object"),
        (b"{}", "`tool_name` is missing"),
        (b"{\"tool_name\": \"Bash\", \"tool_input\": {\"command\": 5}}", "`command`"),
        (b"{\"tool_name\": \"Read\", \"tool_input\": {}}", "`file_path` is missing"),
        (b"{\"tool_name\": \"\xff\"}", "utf-8"),
    ];
    for (payload, cause) in cases {
        assert_fault(&answer(hook_after(&world, ":"), payload), cause);
    }
    assert_eq!(world.log().len(), cases.len());
}

#[test]
fn unknown_fields_events_and_tools_pass() {
    let world = World::new();
    let mut payload = world.payload("Teleport", json!({ "command": "rm -rf ~" }));
    payload["future"] = json!([{ "a": null }]);
    assert_eq!(world.hook(&payload).verdict, "allow");
    assert_eq!(world.hook(&json!({ "hook_event_name": "Sunrise" })).verdict, "allow");
    let saved_on_windows = format!("\u{feff}{}\r\n", bash_payload(&world, "ls"));
    assert_eq!(answer(hook_after(&world, ":"), saved_on_windows).verdict, "allow");
}

#[test]
fn each_limit_refuses_within_half_a_gigabyte() {
    let world = World::new();
    let limited = |payload: String| answer(hook_after(&world, "ulimit -v 524288"), payload);
    let nested = |open: &str, close: &str, depth| {
        bash_payload(&world, &format!("{}ls{}", open.repeat(depth), close.repeat(depth)))
    };
    assert_fault(&limited(" ".repeat(64 * MIB + 1)), "64 MiB");
    assert_fault(&limited(bash_payload(&world, &"x".repeat(4 * MIB + 1))), "4 MiB");
    for (open, close) in [
        ("echo $(", ")"),
        ("eval ", ""),
        ("sudo ", ""),
        ("( ", " )"),
        ("{ ", "; }"),
        ("echo ${x:-", "}"),
    ] {
        assert_eq!(limited(nested(open, close, 12)).verdict, "allow", "{open}");
        assert_fault(&limited(nested(open, close, 40)), "limit of 32");
    }
    world.file("big.sh", "#".repeat(4 * MIB + 1));
    assert_fault(&limited(bash_payload(&world, "sh big.sh")), "4 MiB");
    world.file("~/.agents/policy.toml", "#".repeat(4 * MIB + 1));
    let answer = limited(bash_payload(&world, "ls"));
    assert!(answer.verdict == "ask" && answer.report.contains("4 MiB"), "{answer:?}");
}

#[test]
fn runaway_expansion_is_stopped() {
    let world = World::new();
    let doubling = format!("x=ab; {} rm -rf ~", "x=$x$x; ".repeat(60));
    let calls: String = (1..30).map(|at| format!("f{at}() {{ f{0}; f{0}; }}; ", at - 1)).collect();
    for command in
        [doubling, format!("{calls} f29; rm -rf ~"), format!("rm -rf {} ~", "{a,b}".repeat(40))]
    {
        assert_ne!(
            answer(hook_after(&world, "ulimit -v 524288"), bash_payload(&world, &command)).verdict,
            "allow"
        );
    }
}

#[test]
fn a_stack_overflow_is_a_deny() {
    let world = World::new();
    let deep = format!("{}ls{}", "( ".repeat(900), " )".repeat(900));
    assert_fault(
        &answer(hook_after(&world, "ulimit -s 128"), bash_payload(&world, &deep)),
        "stack overflow",
    );
    let [line] = &world.log()[..] else { panic!("{:?}", world.log()) };
    assert_eq!([&line["rule"], &line["session"]], ["guard.fault", "session-1"]);
    assert!(world.prints(&["log", "--host=claude-code"], 0).contains("guard.fault"));
}

#[test]
fn a_stdin_that_never_closes_meets_the_deadline() {
    let world = World::new();
    let mut hook =
        hook_after(&world, ":").stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut stdin = hook.stdin.take().unwrap();
    stdin.write_all(b"{").unwrap();
    let output = hook.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("3 seconds"));
    assert!(world.prints(&["log", "--verdict=deny"], 0).contains("3 seconds"));
}

#[test]
fn with_stdout_gone_the_status_still_denies() {
    let world = World::new();
    for setup in ["exec >&-", "exec </dev/stdin 1</dev/null"] {
        let denied = answer(hook_after(&world, setup), bash_payload(&world, "cat .env"));
        assert!(denied.report.contains("secrets.read"), "{setup}: {denied:?}");
        assert_eq!(answer(hook_after(&world, setup), bash_payload(&world, "ls")).verdict, "allow");
    }
}

#[test]
fn a_log_that_cannot_be_written_changes_no_verdict() {
    let world = World::new();
    for setup in [
        "ulimit -f 0",
        "export HOME=/proc/none",
        "unset HOME; export XDG_STATE_HOME=/dev/null",
        "export XDG_STATE_HOME=$PWD/README.md",
    ] {
        assert_eq!(
            answer(hook_after(&world, setup), bash_payload(&world, "ls")).verdict,
            "allow",
            "{setup}"
        );
        assert!(
            answer(hook_after(&world, setup), bash_payload(&world, "cat .env"))
                .report
                .contains("secrets.read"),
            "{setup}"
        );
    }
}

#[test]
fn a_line_cut_short_by_a_full_disk_spoils_no_other() {
    let world = World::new();
    world.bash("echo first");
    let long = bash_payload(&world, &"ls src; ".repeat(500));
    assert_eq!(answer(hook_after(&world, "ulimit -f 2"), long).verdict, "allow");
    world.bash("echo last");
    let log = world.log();
    let commands: Vec<_> = log.iter().map(|line| &line["action"]["shell"]).collect();
    assert_eq!(commands, ["echo first", "echo last"]);
}

#[test]
fn a_fifo_blocks_nothing() {
    let world = World::new();
    world.file("~/.agents/.keep", "");
    let fifo = |path: &str| {
        assert!(
            Command::new("mkfifo")
                .arg(path)
                .current_dir(&world.project)
                .status()
                .unwrap()
                .success()
        )
    };
    fifo("run.sh");
    assert_eq!(world.bash("sh run.sh; ./run.sh; grep -r x .").verdict, "allow");
    fifo("../.agents/policy.toml");
    let answer = world.bash("ls");
    assert!(answer.verdict == "ask" && answer.report.contains("not a regular file"), "{answer:?}");
}

#[test]
fn an_error_is_told_when_backtraces_are_switched_on() {
    for variable in ["RUST_BACKTRACE", "RUST_LIB_BACKTRACE"] {
        let world = World::new();
        let failed = world.command(&["keys", "missing"]).env(variable, "1").assert().code(2);
        failed.stderr(predicates::str::contains("cannot read missing"));
        world.file("~/.claude/settings.json", "{");
        let mut hook = world.command(&["hook", "claude-code"]);
        let answer =
            Answer::of(hook.env(variable, "1").write_stdin(bash_payload(&world, "npm publish")));
        assert_eq!(answer.verdict, "ask", "{answer:?}");
    }
}

#[test]
fn a_damaged_table_of_scopes_frees_nothing() {
    let world = World::new();
    let rule = "[[rule]]\nid = 'first'\naction = 'deny'\nowns = 'written-file'\nreason = 'x'";
    world.file("~/.agents/policy.toml", rule);
    let write = |agent: &str, file: &str| {
        let mut payload = world.payload("Write", json!({ "file_path": file, "content": "" }));
        payload["agent_id"] = agent.into();
        world.hook(&payload)
    };
    let truncate = |name: &str| {
        let file = format!("~/.local/state/hx-hook/team/{name}");
        world.file(&file, &world.text(&file)[..20]);
    };
    assert_eq!(write("one", "a.js").verdict, "allow");
    truncate("scopes.json");
    assert_eq!([write("two", "a.js").verdict, write("two", "b.js").verdict], ["deny", "allow"]);

    ["scopes.json", "scopes.copy.json"].into_iter().for_each(truncate);
    let refused = write("two", "a.js");
    assert!(refused.report.contains("`hx-hook scopes --release lost`"), "{refused:?}");
    world.prints(&["scopes", "--release", "lost"], 0);
    assert_eq!(write("two", "a.js").verdict, "allow");
}
