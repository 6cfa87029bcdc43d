//! Folders whose names are not UTF-8, which only some file systems allow.
#![cfg(target_os = "linux")]

use crate::world::World;
use serde_json::json;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// A repository at `~/a/caf\xe9` with an edit and a secret in it.
fn repository(world: &World) -> PathBuf {
    let folder = Path::new(&world.home).join(OsStr::from_bytes(b"a/caf\xe9"));
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("notes.txt"), "saved\n").unwrap();
    for words in ["init -q", "add .", "-c user.name=a -c user.email=a@b commit -qm first"] {
        let mut git = std::process::Command::new("git");
        git.env_clear().env("HOME", &world.home).current_dir(&folder).args(words.split(' '));
        assert!(git.status().unwrap().success());
    }
    fs::write(folder.join("notes.txt"), "edited\n").unwrap();
    fs::write(folder.join(".env"), "API_KEY=k8s7d6f5g4h3j2k1l0q9w8e7\n").unwrap();
    folder
}

#[test]
fn a_working_folder_with_such_a_name_is_looked_into() {
    let world = World::new();
    let folder = repository(&world);
    for (command, verdict) in
        [("grep -r API_KEY .", "rewrite"), ("git checkout .", "ask"), ("grep -r edited .", "allow")]
    {
        let test = || world.command(&["test", command, "--expect", verdict]);
        test().current_dir(&folder).assert().success();
        test().arg("--cwd").arg(&folder).assert().success();

        let mut payload = world.payload("Bash", json!({ "command": command }));
        payload["cwd"] = folder.to_string_lossy().into();
        assert_eq!(world.hook(&payload).verdict, verdict, "{command}");
    }
}

#[test]
fn of_two_names_that_look_alike_the_hooks_own_counts() {
    let world = World::new();
    let folder = repository(&world);
    let twin = folder.with_file_name(OsStr::from_bytes(b"caf\xe8"));
    fs::create_dir(&twin).unwrap();
    let mut payload = world.payload("Bash", json!({ "command": "grep -r API_KEY ." }));
    payload["cwd"] = folder.to_string_lossy().into();
    for (own, verdict) in [(folder, "rewrite"), (twin, "allow")] {
        let mut hook = world.command(&["hook", "claude-code"]);
        hook.current_dir(own).write_stdin(payload.to_string());
        assert_eq!(crate::world::Answer::of(&mut hook).verdict, verdict);
    }
}

#[test]
fn an_escape_in_a_command_names_its_byte() {
    let world = World::new();
    repository(&world);
    for name in [r"$'caf\xe9'", r"caf$'\351'", r#""$(printf 'caf\xe9')""#] {
        assert_ne!(world.bash(&format!("rm -rf ~/a/{name}")).verdict, "allow", "{name}");
        assert_eq!(world.bash(&format!("grep -r API_KEY ~/a/{name}")).verdict, "rewrite", "{name}");
    }
    assert_eq!(world.bash(r"grep -r API_KEY ~/a/$'caf\xe8'").verdict, "allow");
}
