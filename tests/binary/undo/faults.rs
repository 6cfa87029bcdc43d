//! Races, kills, full disks and odd files lose nothing and corrupt nothing.

use super::{Session, id_in, noise};
use crate::terminal::shows;
use crate::world::{Answer, World};
use serde_json::json;
use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

const BINARY: &str = env!("CARGO_BIN_EXE_hx-hook");

/// Starts the binary after the shell code in `setup`.
fn start(world: &World, setup: &str, arguments: &[&str], input: &str) -> Child {
    let mut shell = Command::new("/bin/sh");
    shell
        .env_clear()
        .env("HOME", &world.home)
        .env("PATH", "/usr/bin:/bin")
        .current_dir(&world.project);
    shell.args(["-c", &format!("{setup}\nexec \"$@\""), "sh", BINARY]).args(arguments);
    let mut child =
        shell.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    child
}

fn start_hook(session: &Session, setup: &str, command: &str) -> Child {
    let payload = session.payload("Bash", json!({ "command": command }));
    start(session.world, setup, &["hook", "claude-code"], &payload.to_string())
}

fn reply_of(hook: Child) -> String {
    String::from_utf8(hook.wait_with_output().unwrap().stdout).unwrap()
}

/// Kills runs at moments spread over the time that a whole one takes.
fn kill_throughout(mut begin: impl FnMut(u64) -> Child, mut check: impl FnMut(u64)) {
    let (mut whole, started) = (begin(0), Instant::now());
    whole.wait().unwrap();
    let length = started.elapsed();
    check(0);
    for round in 1..=10 {
        let mut child = begin(round);
        std::thread::sleep(length * round as u32 / 10);
        child.kill().unwrap();
        child.wait().unwrap();
        check(round);
    }
}

fn holds(world: &World, file: &str, content: &[u8]) -> bool {
    fs::read(world.at(file)).is_ok_and(|found| found == content)
}

#[test]
fn sixty_four_hooks_at_once_save_every_file() {
    let world = World::new();
    let session = Session::new(&world, "one");
    let files: Vec<_> =
        (0..64).map(|at| (format!("notes/{at}.bin"), noise(at / 2, 20_000))).collect();
    files.iter().for_each(|(file, content)| _ = world.file(file, content));
    let hooks: Vec<_> =
        files.iter().map(|(file, _)| start_hook(&session, "", &format!("rm {file}"))).collect();
    for reply in hooks.into_iter().map(reply_of) {
        assert!(
            reply.contains("hx-hook: saved notes/") && !reply.contains("permissionDecision"),
            "{reply}"
        );
    }
    world.really("rm -r notes");
    assert_eq!(world.incidents().len(), 64);
    world.undo(&["notes"]);
    assert!(files.iter().all(|(file, content)| holds(&world, file, content)));
    assert_eq!(world.copies().len(), 32 + 4);
}

#[test]
fn a_save_that_is_killed_spoils_nothing() {
    let world = World::new();
    let session = Session::prompted(&world);
    let begin = |round| {
        world.file("big.bin", noise(round, 3 << 20));
        // Every other one has a scan to do as well.
        start_hook(
            &session,
            if round % 2 == 0 { "rm ~/.local/state/hx-hook/undo/marks/*" } else { "" },
            "rm big.bin",
        )
    };
    kill_throughout(begin, |round| {
        session.runs("rm big.bin src/draft.js");
        world.undo(&["big.bin", "src/draft.js"]);
        assert!(
            holds(&world, "big.bin", &noise(round, 3 << 20))
                && holds(&world, "src/draft.js", b"export {};\n")
        );
    });
}

#[test]
fn a_restore_that_is_killed_leaves_one_whole_version_and_keeps_the_other() {
    let (world, old) = (World::new(), noise(99, 3 << 20));
    let answer = Session::prompted(world.file("data/big.bin", &old)).runs("rm data/big.bin");
    let begin = |round| {
        world.file("data/big.bin", noise(round, 2 << 20));
        start(&world, "", &["undo", id_in(&answer)], "")
    };
    kill_throughout(begin, |round| {
        let new = noise(round, 2 << 20);
        assert!(holds(&world, "data/big.bin", &old) || holds(&world, "data/big.bin", &new));
        world.undo(&[id_in(&answer)]);
        assert!(holds(&world, "data/big.bin", &old));
        assert_eq!(fs::read_dir(world.at("data")).unwrap().count(), 1);
        world.undo(&["data/big.bin"]);
        assert!(holds(&world, "data/big.bin", &new));
    });
}

#[test]
fn a_clean_up_that_is_killed_keeps_what_it_should() {
    let world = World::new().with_settings("store_mib = 3");
    let session = Session::prompted(&world);
    session.runs("rm src/draft.js");
    let begin = |round| {
        for seed in 0..100 {
            world.file(&format!("many/{seed}"), noise(round * 100 + seed, 8 << 10));
        }
        session.runs("sed -i.old 1d many/*; rm many/*.old");
        world.file("big.bin", noise(round, 2 << 20));
        start_hook(&session, "", "echo > big.bin")
    };
    kill_throughout(begin, |_| {
        assert_eq!(session.runs("echo > big.bin").verdict, "allow");
        // Each version that is still listed has its copy.
        world.undo(&["--dry-run", "src/draft.js", "big.bin"]);
        world
            .incidents()
            .iter()
            .for_each(|one| _ = world.undo(&["--dry-run", one["id"].as_str().unwrap()]));
    });
}

#[test]
fn on_a_full_disk_the_call_asks_and_a_restore_changes_nothing() {
    let (world, content) = (World::new(), noise(1, 200_000));
    let session = Session::prompted(&world);
    world.file("big.bin", &content);
    let full = "trap '' XFSZ; ulimit -f 64";
    shows(&reply_of(start_hook(&session, full, "rm big.bin")), &["ask undo.unsaved: big.bin"]);
    assert_eq!(world.copies().len(), 4);

    session.runs("echo new > big.bin");
    assert_eq!(start(&world, full, &["undo", "big.bin"], "").wait().unwrap().code(), Some(1));
    assert_eq!(world.text("big.bin"), "new\n");
    world.undo(&["big.bin"]);
    assert!(holds(&world, "big.bin", &content));

    world.file("big.bin", noise(2, 200_000)).file("src/app.js", noise(3, 200_000));
    assert_eq!(start(&world, full, &["undo", "src/app.js"], "").wait().unwrap().code(), Some(1));
    assert!(holds(&world, "src/app.js", &noise(3, 200_000)));
}

#[test]
fn a_store_that_cannot_be_made_only_stops_losses() {
    let world = World::new();
    world.file("~/.local/state/hx-hook/undo", "in the way");
    let session = Session::new(&world, "one");
    shows(&session.prompt(), &["undo does not cover"]);
    shows(&session.proposes("rm src/draft.js").report, &["ask undo.unsaved: src/draft.js"]);
    for command in ["ls", "make", "rm README.md", "echo a >> src/app.js", "echo a > new.md"] {
        assert_eq!(session.proposes(command).report, "", "{command}");
    }
}

#[test]
fn a_file_that_changes_while_it_is_copied_is_never_kept_torn() {
    const LENGTH: usize = 6 << 20;
    let world = World::new();
    let (session, is_over) = (Session::prompted(&world), AtomicBool::new(false));
    let file = fs::File::create(world.at("live.db")).unwrap();
    file.set_len(LENGTH as u64).unwrap();
    let answers: Vec<Answer> = std::thread::scope(|scope| {
        // The end is never behind the start by more than one step.
        scope.spawn(|| {
            for step in (0u32..).take_while(|_| !is_over.load(Relaxed)) {
                [0, LENGTH as u64 - 4]
                    .iter()
                    .for_each(|&at| file.write_all_at(&step.to_le_bytes(), at).unwrap());
                std::thread::sleep(Duration::from_micros(200));
            }
        });
        let answers = (0..3).map(|_| session.proposes("rm live.db")).collect();
        is_over.store(true, Relaxed);
        answers
    });
    let copies: Vec<_> = world
        .copies()
        .iter()
        .map(|copy| fs::read(copy).unwrap())
        .filter(|copy| copy.len() == LENGTH)
        .collect();
    for answer in answers {
        assert!(answer.report.contains("it keeps changing") || !copies.is_empty(), "{answer:?}");
    }
    for copy in copies {
        let [start, end] =
            [0, LENGTH - 4].map(|at| u32::from_le_bytes(copy[at..at + 4].try_into().unwrap()));
        assert!(start == end || start == end + 1, "{start} {end}");
    }
}

#[test]
fn a_damaged_copy_is_refused_and_one_that_can_be_mended_is() {
    let world = World::new();
    let session = Session::prompted(&world);
    fs::write(world.copy_of("export {};\n").unwrap(), "EXPORT {};\n").unwrap();
    let answer = session.runs("rm src/draft.js; echo new > src/app.js");
    fs::write(world.copy_of("export const version = 2;\n").unwrap(), "export const version = 3;\n")
        .unwrap();
    shows(
        &world.prints(&["undo", id_in(&answer)], 1),
        &["refused  src/app.js: its saved copy is damaged"],
    );
    assert_eq!([world.text("src/app.js"), world.text("src/draft.js")], ["new\n", "export {};\n"]);
    assert_eq!(fs::read_dir(world.at("src")).unwrap().count(), 2);
}

#[test]
fn a_symlink_is_kept_as_one_and_never_followed() {
    let world = World::new();
    world.really("ln -s ../Documents/notes.txt link; ln -s nowhere dangling; mkfifo pipe; mkdir sub; echo a > sub/notes.txt");
    let lost = Session::prompted(&world).runs_unknown("rm -r link dangling pipe sub src/*; ln -s ../Documents sub; ln -s ../../Documents/notes.txt src/draft.js; mkfifo src/app.js");
    assert!(world.copy_of("keep\n").is_none());
    let printed = world.prints(&["undo", id_in(&lost), "link", "dangling", "sub", "src"], 1);
    shows(
        &printed,
        &["sub is a symlink now", "src/app.js: something that is no file stands there"],
    );
    assert_eq!(world.text("~/Documents/notes.txt"), "keep\n");
    assert_eq!(fs::read_link(world.at("link")).unwrap().to_str(), Some("../Documents/notes.txt"));
    assert!(
        world.at("dangling").is_symlink()
            && !world.at("src/draft.js").is_symlink()
            && !world.has("pipe")
    );
    world.undo(&["src/draft.js"]);
    assert!(world.at("src/draft.js").is_symlink());
}

#[test]
fn odd_names_come_back_and_are_shown_safely() {
    let world = World::new();
    let long = "n".repeat(255);
    let names: [&[u8]; 7] = [
        b"caf\xe9",
        b"two\nlines",
        b"\x1b[2Jclear",
        b"-rf",
        b"a \"b\" \\c*",
        "é, \",\"version\":".as_bytes(),
        long.as_bytes(),
    ];
    let paths = names.map(|name| world.at("odd").join(OsStr::from_bytes(name)));
    fs::create_dir(world.at("odd")).unwrap();
    paths.iter().zip(names).for_each(|(path, name)| fs::write(path, name).unwrap());
    let session = Session::prompted(&world);
    for answer in
        [Session::runs, Session::runs_unknown].into_iter().map(|runs| runs(&session, "rm -r odd"))
    {
        let shown =
            [answer.report.clone(), world.undo(&[]), world.undo(&["--json"]), world.undo(&["odd"])]
                .concat();
        assert!(!shown.contains('\x1b') && !shown.contains("two\nlines"), "{shown}");
        paths.iter().zip(names).for_each(|(path, name)| assert_eq!(fs::read(path).unwrap(), name));
        session.prompt();
    }
    fs::remove_file(&paths[0]).unwrap();
    world.command(&["undo"]).arg(&paths[0]).assert().success();
    assert!(paths[0].exists());
}

#[test]
fn a_torn_line_spoils_no_other() {
    let world = World::new();
    let session = Session::prompted(&world);
    session.runs("rm src/draft.js");
    world.really("cd ~/.local/state/hx-hook/undo/projects/* && for f in history recent spans; do printf '\\n{\"path\":\"\\303' >> $f; done");
    session.runs("rm src/app.js");
    world.undo(&["src"]);
    assert!(world.has("src/app.js") && world.has("src/draft.js"));
}
