//! Long shell code gets its real verdict, or a refusal that names the cause.

use crate::world::World;

const HARM: &str = "rm -rf ~";

/// Longer than a piece.
fn filler() -> String {
    format!("echo {}\n", "é".repeat(40)).repeat(120)
}

fn assert_rule(world: &World, command: &str, rule: &str) {
    let report = world.bash(command).report;
    assert!(report.starts_with(&format!("hx-hook: {rule}")), "{:.60}: {report}", command);
}

#[test]
fn a_long_list_is_followed_to_its_end() {
    let world = World::new();
    for link in ["; ", " && ", " || ", " & "] {
        assert_rule(&world, &format!("{}{HARM}", [":", link].concat().repeat(3000)), "deny files.");
    }
    assert_rule(&world, &format!("[[ {}$({HARM}) ]]", "a && ".repeat(3000)), "deny files.");
}

#[test]
fn only_the_last_command_before_an_ampersand_is_in_the_background() {
    let world = World::new();
    assert_rule(&world, "d=build; : & d=~; : & rm -rf $d", "deny files.");
    assert_eq!(world.bash("d=build; { d=~; :; } & rm -rf $d").verdict, "allow");
}

#[test]
fn reading_in_pieces_changes_no_meaning() {
    let world = World::new();
    let filler = filler();
    for quoted in [
        format!("cat <<'END'\n{filler}{HARM}\nEND"),
        format!("echo '\n{filler}{HARM}\n'"),
        format!("unused() {{\n{filler}{HARM}\n}}"),
        format!("echo \\\n{}{HARM}", filler.replace('\n', " \\\n")),
    ] {
        let script = format!("d=~\n{filler}{quoted}\n{filler}{filler}{filler}");
        assert_eq!(world.bash(&script).verdict, "allow", "{quoted:.20}");
        assert_rule(&world, &format!("{script}rm -rf $d"), "deny files.");
    }
}

#[test]
fn a_rewrite_finds_its_place_in_a_later_piece() {
    let world = World::new();
    let filler = filler();
    let rewritten =
        |command: &str| world.bash(command).input["command"].as_str().unwrap().to_owned();
    let search = "grep -r API_KEY .";
    assert!(
        rewritten(&format!("{filler}{search}\n{filler}"))
            == format!("{filler}{}\n{filler}", rewritten(search))
    );
}

#[test]
fn a_syntax_error_far_below_does_not_soften_a_denial() {
    let command = format!("{HARM}\necho \"open\n{}", "ls\n".repeat(100));
    assert_rule(&World::new(), &command, "deny files.");
}

#[test]
fn work_that_grows_faster_than_the_code_is_cut_short() {
    let world = World::new();
    for command in [
        format!("x=a; {}{}", "x=$x$x; ".repeat(16), "x+=a; ".repeat(300)),
        format!("cd {} && ", "d".repeat(200)).repeat(200) + "ls",
        format!("cat <<END\n{}\nEND", "$[".repeat(4000)),
    ] {
        assert_rule(&world, &command, "ask shell.unreadable");
    }
    for open in ["{", "${"] {
        let report = world.bash(&format!("echo {}", open.repeat(2000))).report;
        assert!(report.contains("nests deeper"), "{report}");
    }
}
