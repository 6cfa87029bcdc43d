//! Users' own rewrites.

use crate::layers::{ACCOUNT, rule};
use crate::terminal::shows;
use crate::world::World;

fn world() -> World {
    let world = World::new();
    let rules = [
        rule("pnpm", "rewrite", "command = 'npm install'\nto = 'pnpm add'"),
        rule("quiet", "rewrite", "command = 'pytest'\nadd = ['-q', '--tag=a b']"),
        rule("push", "rewrite", "command = 'ship'\nto = 'git push -f'"),
        rule("ping", "rewrite", "command = 'tick'\nto = 'tock'"),
        rule("pong", "rewrite", "command = 'tock'\nto = 'tick'"),
    ];
    world.file(ACCOUNT, rules.concat());
    world
}

#[test]
fn a_rewrite_changes_no_other_byte() {
    let world = world();
    for (command, after) in [
        ("npm install left", "pnpm add left"),
        (
            "echo '한글'  &&\tsudo npm install \"$X\" # npm",
            "echo '한글'  &&\tsudo pnpm add \"$X\" # npm",
        ),
        (
            "npm install a; echo npm install\nnpm install b",
            "pnpm add a; echo npm install\npnpm add b",
        ),
        ("A=1 /usr/bin/npm install >out 2>&1", "A=1 pnpm add >out 2>&1"),
        ("for a in 1 2; do npm install $a; done", "for a in 1 2; do pnpm add $a; done"),
        ("pytest tests | tail", "pytest tests -q '--tag=a b' | tail"),
        ("pytest -q -- tests", "pytest -q '--tag=a b' -- tests"),
        ("npm install && pytest", "pnpm add && pytest -q '--tag=a b'"),
    ] {
        let answer = world.bash(command);
        assert_eq!((answer.verdict, answer.input["command"].as_str()), ("rewrite", Some(after)));
    }
}

#[test]
fn a_command_that_needs_no_change_passes() {
    for command in ["npm test", "echo npm install", "pytest -q '--tag=a b'"] {
        assert_eq!(world().bash(command).verdict, "allow", "{command}");
    }
}

#[test]
fn a_nested_command_is_denied_with_the_one_to_run() {
    let world = world();
    world.file("setup.sh", "npm install left\n");
    for command in ["bash -c 'npm install left'", "sh setup.sh", "n=npm; $n install left"] {
        shows(&world.bash(command).report, &["deny pnpm", "Run `pnpm add left`."]);
    }
}

#[test]
fn a_rewrite_stays_on_this_machine_unless_it_names_a_place() {
    let world = world();
    let elsewhere = ["docker exec web npm install left", "ssh web1 npm install left"];
    for command in elsewhere {
        assert_eq!(world.bash(command).verdict, "allow", "{command}");
    }
    let keys = "command = 'npm install'\nto = 'pnpm add'\nplace = 'container'";
    world.file(ACCOUNT, rule("pnpm", "rewrite", keys));
    assert_eq!(world.bash(elsewhere[0]).input["command"], "docker exec web pnpm add left");
}

#[test]
fn of_two_rewrites_with_one_id_the_same_wins_in_either_order() {
    let [a, b] =
        ["a", "b"].map(|to| rule("own", "rewrite", &format!("command = 'x'\nto = '{to}'")));
    for text in [format!("{a}{b}"), format!("{b}{a}")] {
        assert_eq!(World::new().file(ACCOUNT, text).bash("x").input["command"], "a");
    }
}

#[test]
fn the_rewritten_command_is_judged_again() {
    shows(&world().bash("ship").report, &["deny git.force-push"]);
}

#[test]
fn rewrites_that_undo_each_other_come_to_an_end() {
    assert_eq!(world().bash("tick").input["command"], "tick");
}
