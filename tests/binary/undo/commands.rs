//! The `undo` command, as a person uses it.

use super::{Session, id_in};
use crate::terminal::{Terminal, shows};
use crate::world::World;
use std::fs;
use std::os::unix::fs::PermissionsExt;

#[test]
fn the_list_tells_when_by_which_call_and_which_files() {
    let world = World::new();
    assert_eq!(world.undo(&[]), "Nothing has been lost or replaced here.\n");
    let session = Session::prompted(&world);
    session.runs(&format!("rm src/draft.js # {}", "a long remark ".repeat(9)));
    session.runs_unknown("rm .env*; : > src/app.js");
    // A call that never ran has lost nothing.
    session.proposes("rm README.md");
    let list = world.undo(&[]);
    let lines: Vec<_> = list.lines().collect();
    shows(lines[0], &["s ago", "claude-code  tidy-up --all"]);
    assert_eq!(
        lines[1..3],
        ["        deleted    .env, .env.production", "        replaced   src/app.js"]
    );
    shows(lines[3], &["claude-code  rm src/draft.js # a long", "…"]);
    assert_eq!(lines[4..6], ["        deleted    src/draft.js", ""]);
    assert!(lines.iter().all(|line| line.chars().count() <= 80), "{list}");

    let incidents = world.incidents();
    assert_eq!([&incidents[0]["call"], &incidents[0]["session"]], ["tidy-up --all", "one"]);
    assert_eq!(incidents[1]["files"][0]["path"], world.at("src/draft.js").to_str().unwrap());
    world.undo(&[&lines[0][..6], ".env"]);
    assert!(world.has(".env") && !world.has(".env.production"));
}

#[test]
fn a_loss_is_listed_under_its_call_even_if_no_hook_has_run_since() {
    let world = World::new();
    Session { hears_results: false, ..Session::prompted(&world) }.runs_unknown("rm src/draft.js");
    let incidents = world.incidents();
    assert_eq!(incidents[0]["call"], "tidy-up --all");
    world.undo(&[incidents[0]["id"].as_str().unwrap()]);
    assert!(world.has("src/draft.js") && world.incidents().is_empty());
}

#[test]
fn running_it_again_goes_back_and_modes_come_back_too() {
    let world = World::new();
    world.really("chmod 750 src/app.js");
    let answer = Session::prompted(&world)
        .runs("rm src/app.js; echo new > src/app.js; echo kept > src/new.js");
    let (old, mode) = ("export const version = 2;\n", || {
        fs::metadata(world.at("src/app.js")).unwrap().permissions().mode() & 0o777
    });
    for expected in [old, "new\n", old, "new\n"] {
        shows(&world.undo(&["src/app.js"]), &["restored src/app.js", "goes back"]);
        assert_eq!(world.text("src/app.js"), expected);
        assert_eq!(mode() == 0o750, expected == old);
    }
    let printed = world.undo(&[id_in(&answer)]);
    assert_eq!([world.text("src/app.js"), world.text("src/new.js")], [old, "kept\n"]);
    assert_eq!(world.undo(&[id_in(&answer)]), "Nothing differs from what was saved.\n");
    world.undo(&[&printed.split_once("`hx-hook undo ").unwrap().1[..6]]);
    assert_eq!(world.text("src/app.js"), "new\n");
}

#[test]
fn any_version_can_be_listed_previewed_and_picked() {
    let world = World::new();
    let session = Session::prompted(&world);
    for text in ["one\n", "two two\n", "three\n"] {
        session.writes("notes.md", text);
    }
    let list = world.undo(&["--list", "notes.md"]);
    let lines: Vec<_> = list.lines().collect();
    assert_eq!(lines.len(), 4, "{list}");
    shows(lines[1], &["6 B  as it is now"]);
    shows(&world.undo(&["--dry-run", "notes.md"]), &["-three\n+two two\n"]);
    assert_eq!(world.text("notes.md"), "three\n");
    world.undo(&[&lines[3][2..8]]);
    assert_eq!(world.text("notes.md"), "one\n");
    shows(&world.prints(&["undo", "never.md"], 2), &["nothing is saved under `never.md`"]);
}

#[test]
fn a_person_can_have_copies_forgotten() {
    let world = World::new();
    Session::prompted(&world).runs("echo X=1 >> .env");
    let secret = "PORT=3000\nAPI_KEY=placeholder\n";
    shows(&world.prints(&["undo", "--forget", ".env"], 2), &["is for a person"]);
    assert!(world.copy_of(secret).is_some());
    shows(&Terminal::hx_hook(&world, &["undo", "--forget", ".env"]).ends(), &["[status 0]"]);
    assert!(
        world.copy_of(secret).is_none() && world.copy_of(secret.to_owned() + "X=1\n").is_none()
    );
    assert!(world.has(".env") && world.copy_of("export {};\n").is_some());
    world.prints(&["undo", ".env"], 2);
}

#[test]
fn doctor_shows_the_store_and_proves_it() {
    let world = World::new();
    world.prints(&["install", "claude-code"], 0);
    shows(
        &world.prints(&["doctor", "claude-code"], 0),
        &["of 2.00 GiB, for 7 days", "saved, deleted and brought back"],
    );
    world.really("cd ~/.local/state/hx-hook/undo && rm -r copies && touch copies");
    shows(&world.prints(&["doctor", "claude-code"], 1), &["fault a trial file was not saved"]);
}

#[test]
fn doctor_asks_for_an_earlier_registration_to_be_renewed() {
    let world = World::new();
    world.prints(&["install", "gemini"], 0);
    assert!(!world.prints(&["doctor", "gemini"], 0).contains("again"));
    world.file(
        "~/.gemini/settings.json",
        world.text("~/.gemini/settings.json").replace("BeforeAgent", "SessionEnd"),
    );
    shows(&world.prints(&["doctor", "gemini"], 0), &["run `hx-hook install gemini` again"]);
}

#[test]
fn a_database_is_not_put_under_a_newer_ones_log() {
    let world = World::new();
    let session = Session::prompted(world.file("dev.db", "the rows"));
    let answer = session.runs_unknown("rm dev.db; echo > dev.db; echo pages > dev.db-wal");
    let id = super::id_in(&answer);
    let refusal = world.command(&["undo", id]).output().unwrap();
    assert!(String::from_utf8_lossy(&refusal.stderr).contains("left dev.db-wal"), "{refusal:?}");
    world.really("rm dev.db-wal");
    assert!(!world.command(&["undo", id, "dev.db", "typo"]).output().unwrap().status.success());
    world.undo(&[id]);
    assert_eq!(std::fs::read(world.at("dev.db")).unwrap(), b"the rows");
}

#[test]
fn the_readme_shows_a_real_loss_and_its_undo() {
    let world = World::new();
    let session = Session::prompted(world.file("notes/findings.md", "mine"));
    let input = serde_json::json!({ "command": "./scripts/reset.sh" });
    let answer = session.call("Bash", input, || {
        std::thread::sleep(super::TICK);
        world.really("rm -r .env notes");
    });
    let id = super::id_in(&answer);
    let mut list = world.undo(&[]);
    list.replace_range(8..10, "2m");
    let real = format!("$ hx-hook undo\n{list}$ hx-hook undo {id}\n{}", world.undo(&[id]));
    let shown =
        crate::readme::block(crate::readme::README.split_once("**It undoes").unwrap().1, "console");
    assert_eq!(real.replace(id, "k3m9xq"), shown);
}
