//! Every command in 80 columns.

use super::*;
use crate::layers::{ACCOUNT, PROJECT, allow};

#[test]
fn every_help_fits() {
    let world = World::new();
    let help = on_screen(&world, &["--help"]);
    let listed = help.split("Commands:\n").nth(1).unwrap().lines();
    let rows = listed.take_while(|row| !row.is_empty()).filter(|row| !row.starts_with("   "));
    let names: Vec<_> = rows.filter_map(|row| row.split_whitespace().next()).collect();
    assert!(names.contains(&"log"), "{help}");
    for name in names {
        shows(&on_screen(&world, &["help", name]), &["Usage:"]);
    }
}

#[test]
fn long_lines_are_wrapped_or_cut_on_a_terminal_only() {
    let world = World::new();
    let words = "길고 긴 words ".repeat(12);
    let push = format!("git push -f # {words}");
    for command in [&push, &format!("ls # {words}")] {
        world.bash(command);
    }
    world.file(ACCOUNT, allow("git.force-push", "") + &allow("no.such.rule.anywhere", ""));
    for (arguments, part) in [
        (&["log"][..], "ls # 길고"),
        (&["replay"], "git.force-push"),
        (&["approve"], "git.force-push"),
        (&["test", "cat .env"], "secrets.read"),
        (&["check"], "no.such.rule.anywhere"),
        (&["install", "claude-code"], "~/.claude/settings.json"),
        (&["uninstall", "claude-code"], "removed ~/.local/share/hx-hook/bin/hx-hook"),
        (&["doctor", "claude-code"], "not registered"),
        (&["undo", "a-file-of-which-no-copy-has-ever-been-saved"], "nothing is saved"),
    ] {
        shows(&on_screen(&world, arguments), &[part]);
    }
    assert_eq!(world.prints(&["log"], 0).lines().count(), 2);
    assert_eq!(world.prints(&["replay"], 0).lines().count(), 2);
}

#[test]
fn init_and_trust_fit_and_shorten_the_home() {
    let world = World::new();
    let words = "many words ".repeat(12);
    let settings = json!({ "permissions": { "deny": [format!("Nope({words})")] } });
    world.file("~/.claude/settings.json", settings.to_string());
    shows(&on_screen(&world, &["init"]), &["left out: Nope("]);

    world.file(PROJECT, allow("package.publish", "").replace("It fits.", &words));
    let sized = "stty cols 80 rows 24; exec \"$0\" trust";
    let terminal = Terminal::start(&world, &["sh", "-c", sized, env!("CARGO_BIN_EXE_hx-hook")]);
    let text = terminal.waits_for("Trust this version?").types("n").ends();
    shows(&text, &["~/project/.agents/policy.toml:1"]);
    assert!(!text.contains(&world.home), "{text}");
    assert!(text.lines().all(|line| console::measure_text_width(line) <= 80), "{text}");
}

#[test]
fn doctor_says_once_what_holds_for_many_hooks() {
    let world = World::new();
    let hook = |at| json!({ "hooks": [{ "type": "command", "command": format!("their-{at}") }] });
    let hooks: Vec<_> = (0..17).chain(0..3).map(hook).collect();
    world.file("~/.claude/settings.json", json!({ "hooks": { "PreToolUse": hooks } }).to_string());
    let text = on_screen(&world, &["doctor", "claude-code"]);
    assert_eq!([text.matches("same calls").count(), text.matches("their-").count()], [1, 3]);
    shows(&text, &["- 14 more"]);
    assert_eq!(world.prints(&["doctor", "claude-code", "--all"], 1).matches("their-").count(), 17);
}
