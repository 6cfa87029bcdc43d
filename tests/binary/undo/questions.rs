//! Each run of git costs several calls' time, so none is made twice or for nothing.

use super::Session;
use crate::hidden_work::git;
use crate::world::World;

/// What `act` returns, and how often git ran this subcommand meanwhile.
fn counting<T>(world: &World, subcommand: &str, act: impl FnOnce() -> T) -> (T, usize) {
    let settings = format!("[trace2]\nnormalTarget = {}/git-trace\n", world.home);
    world.file("~/git-trace", "").file("~/.gitconfig", settings);
    (act(), world.text("~/git-trace").matches(&format!("cmd_name {subcommand} ")).count())
}

fn world_with_an_edit() -> World {
    let world = World::new();
    git(world.file("a.py", "one\n"), "add a.py; commit -qm a");
    world.file("a.py", "one\nmine\n");
    world
}

#[test]
fn the_rules_and_undo_share_one_status_of_the_whole_tree() {
    for command in ["git reset --hard", "git checkout .", "git restore ./"] {
        let world = world_with_an_edit();
        let session = Session::prompted(&world);
        // A scan's knowledge ends when the index changes.
        world.really("touch .git/index");
        let (answer, runs) = counting(&world, "status", || session.proposes(command));
        assert_eq!((answer.verdict, runs), ("ask", 1), "{command}");
        assert!(answer.report.contains("saved a.py"), "{answer:?}");
    }
}

#[test]
fn the_committed_text_is_fetched_only_if_a_write_drops_lines() {
    for (text, fetches) in [("one\nmine\nmore\n", 0), ("mine\n", 1)] {
        let world = world_with_an_edit();
        let session = Session::prompted(&world);
        let (answer, runs) = counting(&world, "cat-file", || session.writes("a.py", text));
        assert_eq!((&*answer.report, runs), ("", fetches), "{text}");
    }
}
