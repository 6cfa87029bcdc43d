//! What is saved, and what is told.

use super::{Session, id_in, noise};
use crate::terminal::shows;
use crate::world::World;
use serde_json::json;
use std::fs;

const UNSAVED: [&str; 4] = ["src/app.js", "src/draft.js", ".env", "data/dev.sqlite3"];

fn with_database() -> World {
    let world = World::new();
    world.file(".git/info/exclude", "data/\n").file("data/dev.sqlite3", noise(1, 3 << 20));
    world
}

fn contents(world: &World) -> [Vec<u8>; 4] {
    UNSAVED.map(|file| fs::read(world.at(file)).unwrap())
}

#[test]
fn unsaved_work_survives_an_unknown_program_even_without_git() {
    for has_git in [true, false] {
        let world = with_database();
        world.really(if has_git { "true" } else { "rm -rf .git" });
        let before = contents(&world);
        let answer = Session::prompted(&world)
            .runs_unknown("rm -rf .git data .env* src/draft.js; : > src/app.js");
        shows(&answer.report, &["has deleted or cut unsaved work: .env, "]);
        world.undo(&[id_in(&answer)]);
        assert!(contents(&world) == before);
    }
}

#[test]
fn a_first_call_scans_and_so_does_one_after_five_minutes() {
    let world = World::new();
    let session = Session::new(&world, "one");
    session.runs("ls");
    assert!(world.copy_of("export const version = 2;\n").is_some());
    world.file("later.md", "later\n");
    session.runs("ls");
    assert!(world.copy_of("later\n").is_none());
    world.really("touch -t 202001010000 ~/.local/state/hx-hook/undo/marks/*");
    session.runs("ls");
    assert!(world.copy_of("later\n").is_some());
}

#[test]
fn what_git_has_and_what_can_be_built_again_is_not_copied() {
    let world = World::new();
    world.file(".git/info/exclude", "env/\nvendor/\n*.log\n").file("server.log", "log\n");
    world.file("env/pyvenv.cfg", "venv\n").file("vendor/lib/a.go", "vendored\n");
    world.file("web/__pycache__/a.pyc", "cache\n");
    Session::prompted(&world);
    assert_eq!(world.copies().len(), UNSAVED.len());
}

#[test]
fn work_in_submodules_and_ignored_repositories_is_scanned() {
    let world = World::new();
    let commit = "git add . && git -c user.name=a -c user.email=a@example.com commit -qm a";
    world.file("lib/a.c", "1\n").file(".git/info/exclude", "trees/\n");
    world.really(&format!(
        "cd lib && git init -q && {commit} && cd .. && git submodule -q add ./lib lib"
    ));
    world.really("git worktree add -q trees/one");
    world.file("lib/a.c", "edited\n").file("trees/one/README.md", "also edited\n");
    Session::prompted(&world).runs_unknown("rm -rf lib trees");
    world.undo(&["lib", "trees"]);
    assert_eq!(
        [world.text("lib/a.c"), world.text("trees/one/README.md")],
        ["edited\n", "also edited\n"]
    );
}

#[test]
fn what_a_known_write_has_made_survives_too() {
    for hears_results in [true, false] {
        let world = World::new();
        let session = Session { hears_results, ..Session::prompted(&world) };
        session.writes("notes/plan.md", "plan\n");
        session.runs("echo more >> README.md; cp -r notes copy");
        assert_eq!(session.runs_unknown("rm -r notes copy README.md").verdict, "allow");
        world.undo(&["notes", "copy", "README.md"]);
        let texts = ["notes/plan.md", "copy/plan.md", "README.md"].map(|file| world.text(file));
        assert_eq!(texts, ["plan\n", "plan\n", "# Sample\nmore\n"]);
    }
}

#[test]
fn a_known_target_is_saved_wherever_it_is() {
    let commands = [
        ("rm ~/Documents/notes.txt", "../Documents/notes.txt"),
        ("sed -i s/keep/lose/ ~/Documents/notes.txt", "../Documents/notes.txt"),
        ("rm -r ~/Documents/old", "../Documents/old/a.txt"),
        ("cp README.md late.md", "late.md"),
        ("mv README.md late.md", "late.md"),
        ("git clean -fdq", "late.md"),
        ("git checkout -q -- .", "docs/guide.md"),
        ("rm README.md", "README.md"),
        ("rm -rf build", "build/app.log"),
        ("find . -name 'late.*' -delete", "late.md"),
    ];
    for (command, file) in commands {
        let world = World::new();
        let session = Session::prompted(&world);
        // No scan has seen these.
        world
            .file("late.md", "late\n")
            .file("docs/guide.md", "late\n")
            .file("~/Documents/old/a.txt", "a\n");
        let before = world.text(file);
        session.runs(command);
        world.undo(&[file]);
        assert_eq!(world.text(file), before, "{command}");
    }
}

#[test]
fn work_that_was_committed_since_outlives_the_repository() {
    let world = World::new();
    let session = Session::prompted(&world);
    world.git(&["commit", "--quiet", "--all", "--message=Save"]).unwrap();
    session.prompt();
    session.runs_unknown("rm -rf .git src");
    world.undo(&["src/app.js"]);
    assert_eq!(world.text("src/app.js"), "export const version = 2;\n");
}

#[test]
fn only_the_loss_of_others_unsaved_work_is_told() {
    let world = World::new();
    let session = Session::prompted(&world);
    let answer = session.writes("src/app.js", "gone\n");
    assert_eq!(answer.verdict, "allow");
    shows(&answer.report, &["hx-hook: saved src/app.js before"]);
    assert_eq!(world.log().last().unwrap()["saved"], 1);

    let edit =
        json!({ "file_path": world.at("src/moved.js"), "old_string": "{}", "new_string": "{ a }" });
    let silent = [
        session.runs("mv src/draft.js src/moved.js"),
        session.writes("src/app.js", "again\n"),
        session.writes("README.md", "committed until now\n"),
        session.writes("README.md", "and then its own\n"),
        session.call("Edit", edit, || _ = world.file("src/moved.js", "export { a };\n")),
        session.runs("rm docs/guide.md"),
        session.runs("rm -rf build node_modules"),
        session
            .runs("git -c user.name=a -c user.email=a@example.com stash -uq && git stash pop -q"),
        session.runs_unknown("echo '// formatted' >> .env.production"),
    ];
    for answer in silent {
        assert_eq!((answer.verdict, &*answer.report), ("allow", ""));
    }
    shows(&session.runs("rm src/moved.js").report, &["saved src/moved.js"]);
}

#[test]
fn a_home_is_no_project() {
    let world = World::new();
    let mut payload = world.payload("Bash", json!({ "command": "ls" }));
    payload["cwd"] = world.home.clone().into();
    world.hook(&payload);
    assert_eq!(world.copies().len(), 0);
    payload["tool_input"]["command"] = "rm Documents/notes.txt".into();
    let answer = world.hook(&payload);
    world.really("rm ~/Documents/notes.txt");
    world.undo(&[id_in(&answer)]);
    assert_eq!(world.text("~/Documents/notes.txt"), "keep\n");
}

#[test]
fn a_denied_call_and_a_trial_save_nothing() {
    let world = World::new();
    assert_eq!(world.bash("rm src/draft.js; cat .env").verdict, "deny");
    world.prints(&["test", "rm src/draft.js"], 0);
    assert!(!world.store().exists());
}

#[test]
fn every_host_scans_when_the_user_speaks() {
    let claude_like = |event: &str, world: &World| json!({ "hook_event_name": event, "session_id": "s", "cwd": world.project, "prompt": "Hi" });
    for host in ["codex", "gemini", "dsh", "cursor", "opencode"] {
        let world = World::new();
        let event = match host {
            "gemini" => claude_like("BeforeAgent", &world),
            "cursor" => {
                json!({ "hook_event_name": "beforeSubmitPrompt", "workspace_roots": [world.project] })
            }
            "opencode" => {
                json!({ "sessionID": "s", "prompt": {}, "cwd": world.project, "ancestors": [] })
            }
            _ => claude_like("UserPromptSubmit", &world),
        };
        world.command(&["hook", host]).write_stdin(event.to_string()).assert().success();
        assert!(world.copy_of("export {};\n").is_some(), "{host}");
    }
}
