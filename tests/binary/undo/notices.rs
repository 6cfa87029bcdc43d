//! What is told and listed after a loss, and what is not.

use super::{Session, id_in, noise};
use crate::hidden_work::git;
use crate::world::World;

#[test]
fn a_call_that_never_ran_is_not_blamed() {
    let world = World::new();
    let session = Session::prompted(world.file("notes/a.md", "mine"));
    assert_eq!(session.proposes("rm -rf notes").verdict, "ask");
    let answer = session.runs_unknown("rm -r notes");
    let [incident] = &world.incidents()[..] else { panic!("{}", world.undo(&[])) };
    assert_eq!([&incident["id"], &incident["call"]], [id_in(&answer), "tidy-up --all"]);
}

#[test]
fn a_declined_call_is_not_blamed_for_the_first_moment_of_the_next() {
    use std::os::unix::fs::MetadataExt;
    let world = World::new();
    let session = Session::prompted(world.file("notes.md", "mine"));
    assert_eq!(session.proposes("tidy-up && npm publish").verdict, "ask");
    let answer = session.call("Bash", serde_json::json!({ "command": "tidy-up --all" }), || {
        std::thread::sleep(super::TICK);
        world.really("rm notes.md");
        // As a coarse clock has it: the file went just before this call began.
        let folder = world.at("").metadata().unwrap();
        let mut registers = world.store().join("projects").read_dir().unwrap();
        let file = registers.next().unwrap().unwrap().path().join("spans");
        let text = std::fs::read_to_string(&file).unwrap();
        let mut spans: Vec<serde_json::Value> =
            text.lines().filter_map(|line| line.parse().ok()).collect();
        assert_eq!(spans.len(), 2);
        spans[1]["incident"]["time"] =
            (folder.ctime() * 1_000_000_000 + folder.ctime_nsec() + 1).into();
        std::fs::write(file, format!("{}\n{}\n", spans[0], spans[1])).unwrap();
    });
    let [incident] = &world.incidents()[..] else { panic!("{}", world.undo(&[])) };
    assert_eq!([&incident["id"], &incident["call"]], [id_in(&answer), "tidy-up --all"]);
}

#[test]
fn what_an_unknown_program_destroys_counts_as_saved() {
    let world = World::new();
    let session = Session::prompted(world.file("a.md", "mine").file("b.md", "mine"));
    session.writes("own.md", "the agent's");
    world.undo(&[id_in(&session.runs_unknown("rm a.md b.md own.md"))]);
    let totals: serde_json::Value =
        world.prints(&["log", "--summary", "--json"], 0).parse().unwrap();
    assert_eq!([&totals["calls"], &totals["files_saved"], &totals["files_restored"]], [2, 3, 3]);
    assert!(world.prints(&["log"], 0).contains("undo has 3 files that a call destroyed"));
    assert!(world.prints(&["replay"], 0).contains("of 2 calls"));
}

#[test]
fn making_a_branch_first_hides_no_loss() {
    let world = World::new();
    let session = Session::prompted(world.file("notes.md", "mine"));
    let input = serde_json::json!({ "command": "git checkout -b tidy && tidy-up" });
    let answer = session.call("Bash", input, || {
        std::thread::sleep(super::TICK);
        world.really("rm notes.md");
    });
    assert!(answer.report.contains("notes.md"), "{answer:?}");
}

#[test]
fn ignored_files_are_news_only_if_nothing_takes_their_place() {
    let world = World::new();
    world
        .file(".gitignore", ".env\nreport.xml\nassets/\ndata/\n")
        .file("report.xml", "<long></long>");
    let session = Session::prompted(world.file("assets/a1.js", "old").file("data/rows.csv", "1,2"));
    let build = "echo x > report.xml; rm assets/a1.js; echo new > assets/b2.js";
    assert_eq!(session.runs_unknown(build).report, "");
    assert!(session.runs_unknown("rm data/rows.csv").report.contains("data/rows.csv"));
}

#[test]
fn an_older_copy_is_not_offered_for_a_file_that_outgrew_the_limit() {
    let world = World::new().with_settings("file_mib = 1");
    let session = Session::prompted(world.file("rows.csv", "1,2"));
    world.file("rows.csv", noise(1, 2 << 20));
    assert!(session.prompt().contains("does not cover rows.csv"));
    assert_eq!(session.runs_unknown("rm rows.csv").report, "");
}

#[test]
fn the_list_keeps_a_loss_in_sight_and_calls_each_change_what_it_was() {
    let world = World::new();
    let session = Session::prompted(world.file("notes.md", "mine").file("d/kept.md", "moved"));
    session.runs("rm notes.md");
    (0..12).for_each(|round| _ = session.writes("try.py", &format!("print({round})")));
    session.runs("rm try.py");
    session.runs("mv d e");
    let list = world.undo(&[]);
    for line in ["deleted    notes.md", "replaced   try.py", "moved      d/kept.md"] {
        assert!(list.contains(line), "{list}");
    }
    assert_eq!(list.matches("deleted    try.py").count(), 1, "{list}");
    world.undo(&["."]);
    assert!(world.has("notes.md") && !world.has("d"));
}

#[test]
fn a_rewrite_that_keeps_the_unsaved_lines_is_no_news() {
    let world = World::new();
    git(world.file("a.py", "one\ntwo\n"), "add a.py; commit -qm a");
    world.file("a.py", "one\ntwo\nmine\n").file("b.py", "mine\n").file("c.py", "mine\n");
    let session = Session::prompted(&world);
    assert_eq!(session.writes("a.py", "uno\nmine\nmore\n").report, "");
    assert!(session.writes("b.py", "more\n").report.contains("saved b.py"));
    for edit in [
        "python3 -c \"s = open('c.py').read(); open('c.py', 'w').write(s.replace('a', 'b'))\"",
        "python3 - <<E\nimport re\nwith open('c.py') as f:\n  s = f.read()\n\
         with open('c.py', 'w') as f:\n  f.write(re.sub('a', 'b', s))\nE",
        "python3 -c \"p = Path('c.py'); p.write_text(p.read_text().upper())\"",
        "node -e \"fs.writeFileSync('c.py', fs.readFileSync('c.py', 'utf8').trim())\"",
    ] {
        assert_eq!(session.proposes(edit).report, "", "{edit}");
    }
}

#[test]
fn a_rewrite_from_other_text_is_news() {
    for command in [
        "echo 's.replace(a, b)' > c.py",
        "python3 -c \"open('c.py', 'w').write(open('README.md').read().replace('a', 'b'))\"",
        "python3 -c \"print(open('c.py').read())\"; echo new > c.py",
    ] {
        let world = World::new();
        let session = Session::prompted(world.file("c.py", "mine\n"));
        assert!(session.proposes(command).report.contains("saved c.py"), "{command}");
    }
}

#[test]
fn deleting_an_ignored_program_or_a_test_database_is_no_news() {
    let world = World::new();
    world.file(".gitignore", ".env\napi\n*.db\n").file("api", "ELF").really("chmod +x api");
    let session = Session::prompted(world.file("test.db", "rows").file("dev.db", "other rows"));
    assert_eq!(session.runs("rm api test.db").report, "");
    assert!(session.runs("rm dev.db").report.contains("saved dev.db"));
}
