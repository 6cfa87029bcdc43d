//! What an agent may do with the store and with `undo`.

use super::{Session, id_in};
use crate::terminal::{Terminal, shows};
use crate::world::World;
use serde_json::json;
use std::os::unix::fs::MetadataExt;

#[test]
fn the_store_is_private_and_closed_to_agents() {
    let world = World::new();
    let session = Session::prompted(&world);
    let copy = world.copy_of("API_KEY=placeholder\n").unwrap();
    for (path, mode) in [(&copy, 0o600), (&world.store(), 0o700)] {
        assert_eq!(path.metadata().unwrap().mode() & 0o777, mode);
    }
    assert_eq!(copy.metadata().unwrap().nlink(), 1);
    assert_eq!(world.hook(&world.payload("Read", json!({ "file_path": copy }))).verdict, "deny");
    for command in [
        "cat ~/.local/state/hx-hook/undo/copies/*",
        "cd ~/.local/state && find . -type f -exec cat {} +",
        "cp -r ~/.local/state/hx-hook /tmp/s && cat /tmp/s/undo/copies/*",
        "cp -r ~/.local/state/hx-hook/undo saved",
        "cd ~/.local/state && rsync -a hx-hook/undo/copies/ /tmp/saved",
        "rm -rf ~/.local/state/hx-hook/undo",
        "hx-hook undo --forget src",
    ] {
        assert_eq!(session.proposes(command).verdict, "deny", "{command}");
    }
    assert_ne!(session.proposes("grep -r API_KEY ~/.local").verdict, "allow");
}

#[test]
fn an_agents_undo_is_judged_as_its_writes() {
    let world = World::new();
    let session = Session::prompted(&world);
    let lost = session.runs_unknown("rm src/draft.js");
    let replaced = session.runs_unknown("echo API_KEY=a1 > .env");
    let verdict = |arguments: &str| session.proposes(&format!("hx-hook undo {arguments}")).verdict;
    for arguments in ["", "--list .env", "--dry-run .env", "src", id_in(&lost)] {
        assert_eq!(verdict(arguments), "allow", "{arguments}");
    }
    for arguments in [".env", id_in(&replaced), "\"$(cat ids)\""] {
        assert_eq!(verdict(arguments), "ask", "{arguments}");
    }
    world.file(
        "~/.agents/policy.toml",
        "[[rule]]\nid = \"frozen\"\naction = \"deny\"\nwrites = \"src/*.js\"",
    );
    for arguments in ["src", ".", "src/draft.js", id_in(&lost)] {
        assert_eq!(verdict(arguments), "deny", "{arguments}");
    }
}

#[test]
fn only_a_person_sees_a_secret_in_a_preview() {
    let world = World::new();
    let token = ["ghp_", &"a1B2c3".repeat(6)].concat();
    world.file("config.js", format!("const key = '{token}';\nconst port = 1;\n"));
    let lost = Session::prompted(&world).runs_unknown("echo A=1 > .env; rm config.js");
    let shown = world.undo(&["--dry-run", id_in(&lost)]);
    shows(&shown, &["only shown to a person", "+const port = 1;"]);
    assert!(!shown.contains("placeholder") && !shown.contains(&token), "{shown}");
    let terminal = Terminal::hx_hook(&world, &["undo", "--dry-run", id_in(&lost)]);
    shows(&terminal.ends(), &["+API_KEY=placeholder", &token]);
}
