//! Work is saved even where a folder's name or kind suggests that it holds none.

use super::{Session, noise};
use crate::world::World;
use std::fs;

#[test]
fn work_in_a_folder_that_is_named_like_build_output_is_saved() {
    let world = World::new();
    world.file(".gitignore", ".env*\ntmp/\n").file("src/build/gen.py", "print(1)\n");
    world.really("git add .gitignore src/build");
    world.file("tmp/dev.sqlite3", "rows").file("tmp/trace.json", "noise").file(".env.bak", "A=1");
    let session = Session::prompted(&world);
    assert!(session.writes("src/build/gen.py", "").report.contains("saved src/build/gen.py"));
    let recording = noise(1, 9 << 20);
    world.file("out/interview.wav", &recording);
    session.runs("rm out/interview.wav");
    session.runs_unknown("rm -r tmp .env.bak");
    world.undo(&["."]);
    assert!(fs::read(world.at("out/interview.wav")).unwrap() == recording);
    assert!(world.has("tmp/dev.sqlite3") && world.has(".env.bak") && !world.has("tmp/trace.json"));
}

#[test]
fn outside_git_a_large_product_or_a_venv_hides_no_work() {
    let world = World::new();
    world.really("rm -rf .git && mkdir -p .agents && touch .agents/policy.toml");
    world.file("logs/flight.csv", noise(1, 9 << 20)).file("src/build/gen.py", "print(1)\n");
    world.file("pyvenv.cfg", "home = /usr").file("main.py", "print(2)\n");
    world.file("tool/pyvenv.cfg", "home = /usr").file("tool/run.py", "print(3)\n");
    world.file("tool/lib/six.py", "installed");
    Session::prompted(&world).runs_unknown("rm -r src main.py tool");
    world.undo(&["."]);
    assert!(["src/build/gen.py", "main.py", "tool/run.py"].iter().all(|file| world.has(file)));
    assert!(!world.has("tool/lib"));
}

#[test]
fn ignored_data_does_not_crowd_out_an_edit() {
    let world = World::new().with_settings("store_mib = 1");
    world.file(".gitignore", ".env\ndata/\n");
    (0..200).for_each(|at| _ = world.file(&format!("data/{at}.txt"), at.to_string()));
    let session = Session::new(&world, "one");
    assert!(session.prompt().contains("undo does not cover data/…:"));
    world.file("src/app.js", noise(1, 20_000));
    session.prompt();
    assert!(world.copy_of(noise(1, 20_000)).is_some());
}

#[test]
fn a_skipped_folder_is_skipped_for_a_known_target_too() {
    let world = World::new().with_settings("skip = ['datasets']");
    Session::prompted(world.file("datasets/a.csv", "1,2")).runs("rm datasets/a.csv");
    assert!(world.copy_of("1,2").is_none());
}
