//! The store's limits, and what happens at them.

use super::{Session, noise};
use crate::terminal::shows;
use crate::world::World;
use std::fs;
use std::path::Path;

const MIB: usize = 1 << 20;

fn size_of(path: &Path) -> u64 {
    let entries = fs::read_dir(path).into_iter().flatten();
    let own = Some(path.metadata().unwrap())
        .filter(|found| found.is_file())
        .map_or(0, |found| found.len());
    own + entries.map(|entry| size_of(&entry.unwrap().path())).sum::<u64>()
}

#[test]
fn destroying_what_cannot_be_saved_asks_and_a_scan_tells_once() {
    let world = World::new().with_settings("file_mib = 1");
    for file in ["big.bin", "committed.bin", "build/big.bin"] {
        world.file(file, noise(1, 2 * MIB));
    }
    world.git(&["add", "committed.bin"]).unwrap();
    world.git(&["commit", "--quiet", "--message=Add"]).unwrap();
    let session = Session::new(&world, "one");
    shows(&session.prompt(), &["undo does not cover big.bin: it is over the limit of 1 MiB"]);
    assert_eq!(session.prompt(), "");
    for command in ["rm big.bin", "echo > big.bin"] {
        shows(
            &session.proposes(command).report,
            &["ask undo.unsaved: big.bin", "over the limit of 1 MiB"],
        );
    }
    for command in [
        "rm committed.bin",
        "rm build/big.bin",
        "rm -rf build",
        "echo >> big.bin",
        "mv big.bin b.bin",
    ] {
        let answer = session.proposes(command);
        assert_eq!((answer.verdict, &*answer.report), ("allow", ""), "{command}");
    }
    let mut headless = world.command(&["hook", "claude-code"]);
    headless.env("CLAUDE_CODE_SESSION_ATTENDED", "0").write_stdin(
        session.payload("Bash", serde_json::json!({ "command": "rm big.bin" })).to_string(),
    );
    shows(&crate::world::Answer::of(&mut headless).report, &["deny undo.unsaved", "[approve: "]);
}

#[test]
fn a_full_store_drops_the_copies_of_gone_files_last() {
    let world = World::new().with_settings("store_mib = 4");
    let session = Session::prompted(world.file("first.bin", noise(0, MIB)));
    session.runs("rm first.bin");
    for round in 1..12 {
        world.file("churn.bin", noise(round, MIB));
        assert_eq!(session.runs("echo > churn.bin").verdict, "allow");
        assert!(size_of(&world.store()) <= 4 * MIB as u64);
    }
    world.undo(&["first.bin", "churn.bin"]);
    assert!(fs::read(world.at("first.bin")).unwrap() == noise(0, MIB));
    assert!(fs::read(world.at("churn.bin")).unwrap() == noise(11, MIB));

    for round in 20..26 {
        world.file(&format!("{round}.bin"), noise(round, MIB));
        assert_eq!(session.runs(&format!("rm {round}.bin")).verdict, "allow");
        assert!(size_of(&world.store()) <= 4 * MIB as u64);
    }
    assert!(world.copy_of(noise(25, MIB)).is_some() && world.copy_of(noise(20, MIB)).is_none());
}

#[test]
fn a_scan_that_cannot_hold_everything_takes_the_small_files() {
    let world = World::new().with_settings("store_mib = 4");
    for seed in 0..4 {
        world.file(&format!("data/{seed}.bin"), noise(seed, MIB));
    }
    shows(
        &Session::new(&world, "one").prompt(),
        &["undo does not cover data/", "the store is full"],
    );
    assert!(world.copy_of("export {};\n").is_some() && size_of(&world.store()) <= 2 * MIB as u64);
}

#[test]
fn replaced_versions_expire_and_present_work_does_not() {
    let world = World::new();
    let session = Session::prompted(&world);
    session.runs("rm src/draft.js");
    session.prompt();
    let clean_up = || {
        fs::remove_file(world.store().join("marks/cleaned")).unwrap();
        session.prompt();
    };
    clean_up();
    assert!(world.copy_of("export {};\n").is_some());
    // A time that starts with 10 is early in this century.
    world.really("sed -i.old -E 's/\"(time|seen)\":1./\"\\1\":10/g' ~/.local/state/hx-hook/undo/projects/*/history");
    clean_up();
    assert!(world.copy_of("export {};\n").is_none());
    assert!(world.copy_of("export const version = 2;\n").is_some());
}

#[test]
fn only_the_account_can_change_it_or_switch_it_off() {
    let world = World::new().with_settings("enabled = false");
    let answer = Session::prompted(&world).runs("rm src/draft.js");
    assert!(answer.report.is_empty() && !world.store().exists());

    let world = World::new().with_settings("skip = [\"src/**\"]");
    Session::prompted(&world).runs("rm src/draft.js");
    assert_eq!(world.copies().len(), 2);

    let world = World::new();
    world.file(".agents/policy.toml", "# Ours\n[undo]\nenabled = false\n");
    shows(&world.bash("ls").report, &["policy.toml:2", "only the account's policy"]);
    assert!(world.copy_of("export {};\n").is_some());
}

#[test]
fn large_leftovers_push_no_small_work_out() {
    let world = World::new().with_settings("store_mib = 16");
    let session = Session::prompted(world.file("notes.md", "mine"));
    session.writes("notes.md", "the agent's");
    for round in 0..8 {
        world.file("download.zip", noise(round, 3 * MIB));
        session.runs("rm download.zip");
    }
    assert!(world.copy_of("mine").is_some() && world.copy_of("API_KEY=placeholder\n").is_some());
}

#[test]
fn a_broken_policy_neither_drops_copies_nor_switches_undo_on() {
    let world = World::new().with_settings("days = 60");
    let session = Session::prompted(world.file("notes.md", "mine"));
    session.runs("rm notes.md");
    session.prompt();
    for project in fs::read_dir(world.store().join("projects")).unwrap() {
        let history = project.unwrap().path().join("history");
        let ten_days_older = |line: &str| {
            let mut incident: serde_json::Value = line.parse().unwrap();
            incident["time"] = (incident["time"].as_u64().unwrap() - 864_000_000_000_000).into();
            format!("\n{incident}")
        };
        let lines = fs::read_to_string(&history).unwrap();
        fs::write(history, lines.lines().skip(1).map(ten_days_older).collect::<String>()).unwrap();
    }
    let world = world.with_settings("days = 60\n[[rule]]\nacton = 'deny'");
    fs::remove_file(world.store().join("marks/cleaned")).unwrap();
    Session::prompted(&world);
    assert!(world.copy_of("mine").is_some());

    let off = World::new().with_settings("enabled = false\n[[rule]]\nacton = 'deny'");
    Session::prompted(&off);
    assert!(off.copies().is_empty());
}
