//! Deleting what the session itself has made does not ask.

use super::{Session, TICK};
use crate::world::World;

#[test]
fn a_session_deletes_its_own_files_in_silence_and_they_are_saved() {
    for hears_results in [true, false] {
        for command in [
            "rm -rf scratch",
            "rm scratch/*.py",
            "find scratch -type f -delete",
            "git clean -fdq scratch",
        ] {
            let world = World::new();
            let session = Session { hears_results, ..Session::prompted(&world) };
            session.writes("scratch/a.py", "a\n");
            session.runs("echo b > scratch/b.py");
            session.prompt();
            let answer = session.runs(command);
            assert_eq!((answer.verdict, &*answer.report), ("allow", ""), "{command}");
            world.undo(&["scratch"]);
            assert_eq!([world.text("scratch/a.py"), world.text("scratch/b.py")], ["a\n", "b\n"]);
        }
    }
}

#[test]
fn so_it_does_what_its_programs_made_and_what_it_put_outside_the_project() {
    let world = World::new();
    let session = Session::prompted(&world);
    session.runs_unknown("mkdir -p demo/src && echo a > demo/src/a.js");
    session.writes("../trial/a.txt", "a\n");
    for command in ["rm -rf demo", "rm -rf ~/trial"] {
        assert_eq!(session.proposes(command).verdict, "allow", "{command}");
    }
    session.prompt();
    assert_eq!(session.proposes("rm -rf demo").verdict, "allow");
}

#[test]
fn anything_of_somebody_elses_still_asks() {
    let steps: [fn(&World, &Session); 5] = [
        |world, _| _ = world.file("scratch/mine.md", "the user's\n"),
        |world, _| _ = world.file("scratch/a.py", "edited by the user\n"),
        |world, _| _ = Session::new(world, "two").writes("scratch/b.py", "another session's\n"),
        |_, session| _ = session.runs("mv src/draft.js scratch/draft.js"),
        |_, session| _ = session.runs_unknown("mv src/draft.js scratch/"),
    ];
    for (at, step) in steps.into_iter().enumerate() {
        let world = World::new();
        let session = Session::prompted(&world);
        session.writes("scratch/a.py", "a\n");
        std::thread::sleep(TICK);
        step(&world, &session);
        assert_eq!(session.proposes("rm -rf scratch").verdict, "ask", "step {at}");
        session.prompt();
        assert_eq!(session.proposes("rm -rf scratch").verdict, "ask", "step {at}");
    }
}

#[test]
fn other_asks_stay_and_so_does_this_one_without_undo() {
    let own_rule = "[[rule]]\nid = \"mine\"\naction = \"ask\"\ndeletes = \"scratch\"";
    for policy in ["[undo]\nenabled = false", "[undo]\nskip = \"*.py\"", own_rule] {
        let world = World::new();
        let session = Session::prompted(world.file("~/.agents/policy.toml", policy));
        session.writes("scratch/a.py", "a\n");
        assert_eq!(session.proposes("rm -rf scratch").verdict, "ask", "{policy}");
    }
    let world = World::new();
    let session = Session::prompted(&world);
    session.writes("README.md", "edited\n");
    assert_eq!(session.proposes("git checkout -- README.md").verdict, "ask");
}
