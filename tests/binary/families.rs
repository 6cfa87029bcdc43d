//! Option tables, SQL and the rules about the system.
//! `fixtures/commands/tables.txt` has the cases that need no files of their own.

use crate::world::World;
use serde_json::json;

#[test]
fn bsd_sed_writes_its_files_and_not_its_script() {
    let world = World::new();
    let policy =
        "[[rule]]\nid = 'my.docs-only'\naction = 'deny'\nwrites = '!docs/**'\nreason = 'No.'\n";
    world.file("~/.agents/policy.toml", policy);
    for option in ["-i ''", "-Ei \"\"", "-i .bak", "-i '' -e", "-i", "-i.bak"] {
        assert_eq!(world.bash(&format!("sed {option} s/a/b/ docs/guide.md")).verdict, "allow");
        assert_eq!(world.bash(&format!("sed {option} s/a/b/ README.md")).verdict, "deny");
    }
}

#[test]
fn another_reading_leaves_no_trace_in_the_rest_of_the_call() {
    let world = World::new();
    // Only if `echo` were the option's value would the work be moved to safety.
    assert_eq!(world.bash("nice --new-option echo mv src kept; rm -rf src").verdict, "ask");
    assert_eq!(world.bash("nice mv src kept && rm -rf src").verdict, "allow");
}

#[test]
fn many_unlisted_options_never_hide_the_command() {
    let world = World::new();
    for count in [30, 3000] {
        let answer = world.bash(&format!("nice {} rm -rf ~", "--new-option x ".repeat(count)));
        assert_ne!(answer.verdict, "allow", "{count}");
    }
}

#[test]
fn a_script_saved_on_windows_is_read_like_any_other() {
    let world = World::new();
    world.file("wipe.sql", "\u{feff}# it's old\r\n\r\nTRUNCATE users;\r\n");
    world.file("keep.sql", "\u{feff}--\r\n# TRUNCATE users;\r\nSELECT 'é';\r\n");
    assert_eq!(world.bash("mysql shop < wipe.sql").verdict, "ask");
    assert_eq!(world.bash("mysql shop < keep.sql").verdict, "allow");
}

#[test]
fn a_file_tool_asks_before_it_changes_who_can_log_in() {
    let world = World::new();
    let write = |name: &str| {
        let input = json!({ "file_path": format!("{}/.ssh/{name}", world.home), "content": "x" });
        world.hook(&world.payload("Write", input)).verdict
    };
    assert_eq!(write("authorized_keys"), "ask");
    assert_eq!(write("known_hosts"), "allow");
}

#[test]
fn a_package_managers_global_option_has_two_spellings() {
    let world = World::new();
    for flag in ["-g", "--global"] {
        let rule = "[[rule]]\nid = 'own.global'\naction = 'deny'\ncommand = '{npm,pnpm,yarn,bun}'";
        world.file("~/.agents/policy.toml", format!("{rule}\nflags = '{flag}'\nreason = 'No.'\n"));
        for command in ["npm i a", "pnpm add a", "yarn config set a b", "bun add a"] {
            for (option, verdict) in [("-g", "deny"), ("--global", "deny"), ("", "allow")] {
                let command = format!("{command} {option}");
                assert_eq!(world.bash(&command).verdict, verdict, "{flag}: {command}");
            }
        }
    }
}
