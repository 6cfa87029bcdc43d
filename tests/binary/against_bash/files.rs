//! Generated file operations run for real, on files that the test has made. Each file that bash
//! read, changed or destroyed must have been predicted, or marked unknown.

use super::{Generator, analysed, link_programs, report, script_count};
use crate::world::World;
use fastrand::Rng;
use hx_hook::model::effect::{Data, Effect, Kind, Target};
use std::path::Path;
use std::{fs, process::Command};

const PROGRAMS: [&str; 13] = [
    "bash", "cat", "cp", "mv", "rm", "mkdir", "ln", "touch", "tee", "grep", "find", "xargs",
    "uname",
];
const FILES: [&str; 7] = ["a", "b", "c", "d/a", "d/x", "d/.h", "e/y"];
/// None of these leads out of the folder, and nor can a link to one.
const SOME_FILE: [&str; 14] =
    ["a", "b", "c", "a", "b", "m", "n", "l", "d/a", "d/x", "e/y", "e/x", "new/a", "$v"];
const SOME_FOLDER: [&str; 6] = ["d", "e", "new", "d", "e/", "e/d"];
const SEVERAL: [&str; 6] = ["d/*", "e/*", "[ab]", "a b", "?", "new/*"];
/// The analysis cannot know how these end. Only `uname` counts as a program that may make files.
const CONDITIONS: [&str; 5] = ["((1))", "((0))", "((1))", "((0))", "uname -s >/dev/null"];

struct Script(Generator);

impl Script {
    fn file(&mut self) -> &'static str {
        self.0.pick(&SOME_FILE)
    }

    fn folder(&mut self) -> &'static str {
        self.0.pick(&SOME_FOLDER)
    }

    fn several(&mut self) -> &'static str {
        self.0.pick(&SEVERAL)
    }

    fn operation(&mut self) -> String {
        let moves = self.0.pick(&["cp", "cp", "mv", "mv", "cp -n", "mv -n", "cp -u"]);
        match self.0.0.u8(..24) {
            0..5 => format!("{moves} {} {}", self.file(), self.file()),
            5 => format!("{moves} {} {}", self.file(), self.folder()),
            6 | 7 => format!("{moves} {} {}", self.several(), self.folder()),
            8 => format!(
                "{} {} {}",
                self.0.pick(&["cp -r", "mv", "cp", "cp -rn"]),
                self.folder(),
                self.folder()
            ),
            9 | 10 => format!("cat {}", self.file()),
            11 => format!(
                "echo text {} {}",
                self.0.pick(&[">", ">>", "| tee", "| tee -a"]),
                self.file()
            ),
            12 | 13 => format!("cat {} {} {}", self.file(), self.0.pick(&[">", ">>"]), self.file()),
            14 => format!("rm -f {}", self.file()),
            15 => format!("rm -rf {}", self.folder()),
            16 => format!("rm {} {}", self.0.pick(&["-f", "-r"]), self.several()),
            17 => format!("mkdir {} {}", self.0.pick(&["", "-p"]), self.folder()),
            18 => format!("ln {} {} {}", self.0.pick(&["-s", "-sf"]), self.file(), self.file()),
            19 => format!("touch {}", self.file()),
            20 => format!("v={}", self.file()),
            21 => format!("grep -r . {}", self.folder()),
            22 => format!(
                "find {} -name {} -exec {} \\;",
                self.folder(),
                self.0.pick(&["a", "x"]),
                self.0.pick(&["cat {}", "rm {}", "cp {} m", "mv {} n"])
            ),
            _ => format!("cat {}", self.several()),
        }
    }

    fn condition(&mut self) -> String {
        match self.0.0.u8(..5) {
            0 | 1 => self.0.pick(&CONDITIONS).to_owned(),
            2 => format!("[ {} {} ]", self.0.pick(&["-f", "-e", "! -f", "-s"]), self.file()),
            3 => format!("[ {} {} ]", self.0.pick(&["-d", "! -d", "-e"]), self.folder()),
            _ => self.operation(),
        }
    }

    fn statement(&mut self, depth: u8) -> String {
        let inner = depth.saturating_sub(1);
        let leave = |this: &mut Self, how| {
            format!(
                "{}; {} {} {how}; {}",
                this.list(inner),
                this.condition(),
                this.0.pick(&["&&", "||"]),
                this.list(inner)
            )
        };
        match self.0.0.u8(..if depth == 0 { 1 } else { 20 }) {
            8..11 => format!(
                "{} {} {}",
                self.condition(),
                self.0.pick(&["&&", "||"]),
                self.statement(inner)
            ),
            11 => format!("{} && {} || {}", self.condition(), self.operation(), self.operation()),
            12 => format!(
                "if {}; then {}; else {}; fi",
                self.condition(),
                self.list(inner),
                self.list(inner)
            ),
            13 => format!("for v in {}; do {}; done", self.several(), self.list(inner)),
            14 => format!(
                "i{depth}=0; while ((i{depth}++ < {})); do {}; done",
                self.0.0.u8(..4),
                self.list(inner)
            ),
            15 => {
                let how = self.0.pick(&["break", "continue"]);
                format!("for round in 1 2; do {}; done", leave(self, how))
            }
            16 => format!("( {} )", leave(self, "exit")),
            17 => format!("f{depth}() {{ {}; }}; f{depth}", leave(self, "return")),
            18 => format!("( set -e; {} )", self.list(inner)),
            19 => format!(
                "bash -c {}",
                shlex::try_quote(&format!("v=c; {}", self.list(inner))).unwrap()
            ),
            _ => self.operation(),
        }
    }

    fn list(&mut self, depth: u8) -> String {
        (0..self.0.0.u8(1..4)).map(|_| self.statement(depth)).collect::<Vec<_>>().join("; ")
    }
}

/// What only this file holds at the start.
fn token(file: &str) -> String {
    format!("<{file}>")
}

fn lay_out(root: &str) {
    let _ = fs::remove_dir_all(root);
    for file in FILES {
        let path = Path::new(root).join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, token(file) + "\n").unwrap();
    }
    std::os::unix::fs::symlink("b", format!("{root}/l")).unwrap();
}

fn all_text(folder: &Path) -> String {
    let text = |entry: fs::DirEntry| match entry.file_type().unwrap() {
        kind if kind.is_dir() => all_text(&entry.path()),
        kind if kind.is_file() => fs::read_to_string(entry.path()).unwrap(),
        _ => String::new(),
    };
    folder.read_dir().unwrap().map(Result::unwrap).map(text).collect()
}

#[derive(Clone, Copy, Debug)]
enum Fate {
    Read,
    /// Its path holds something else, or nothing.
    Changed,
    /// What it held is nowhere any more.
    Destroyed,
}

/// With `vaguely`, a path that is marked unknown stands for any.
fn predicts(effect: &Effect, fate: Fate, file: &str, vaguely: bool) -> bool {
    let is_in = |folder: &str| Path::new(file).starts_with(folder);
    let takes = |target: &Target| {
        target.resolved() == file
            || target.tree && is_in(target.resolved())
            || vaguely && !target.is_known
    };
    match (&effect.kind, fate) {
        (Kind::Reveal { data: Data::File(target), .. }, Fate::Read) => takes(target),
        (Kind::Reveal { data: Data::Search(search), .. }, Fate::Read) => {
            search.roots.iter().any(|root| is_in(root) || vaguely && root.contains('…'))
        }
        (Kind::Write { target, .. } | Kind::Delete { target, .. }, Fate::Changed) => takes(target),
        (Kind::Write { target, replaces }, Fate::Destroyed) => *replaces && takes(target),
        (Kind::Delete { target, moved_out, .. }, Fate::Destroyed) => {
            takes(target) && !moved_out.iter().any(|kept| is_in(kept))
        }
        _ => false,
    }
}

#[test]
fn every_file_that_bash_reads_or_destroys_was_predicted() {
    let world = World::new();
    link_programs(&world, &PROGRAMS);
    let (bin, root) = (format!("{}/bin", world.home), format!("{}/play", world.home));
    let (mut missed, mut happened, mut named, mut needless) = (Vec::new(), 0, 0, 0);
    let (scripts, mut given_up) = (script_count() * 2, 0);
    for seed in 0..scripts {
        let mut generator = Script(Generator(Rng::with_seed(seed)));
        let script = format!(
            "v=c; {}; cat {} {}",
            generator.list(if seed % 4 == 0 { 2 } else { 1 }),
            generator.file(),
            generator.file()
        );
        lay_out(&root);
        let (effects, gave_up) = analysed(&world, &root, &script);
        given_up += u64::from(gave_up);
        let mut bash = Command::new(format!("{bin}/bash"));
        // The size limit ends a file that is appended to itself.
        bash.args(["-c", &format!("ulimit -f 64; {script}")]).env_clear().env("PATH", &bin);
        let printed = String::from_utf8(bash.current_dir(&root).output().unwrap().stdout).unwrap();
        let left = all_text(Path::new(&root));

        for file in FILES {
            let (path, token) = (format!("{root}/{file}"), token(file));
            let is_changed = fs::read_to_string(&path).ok() != Some(format!("{token}\n"));
            let fates = [
                (Fate::Read, printed.contains(&token)),
                (Fate::Changed, is_changed),
                (Fate::Destroyed, !left.contains(&token)),
            ];
            for (fate, is_real) in fates {
                let is_predicted =
                    |vaguely| effects.iter().any(|effect| predicts(effect, fate, &path, vaguely));
                if is_real && !gave_up && !is_predicted(true) {
                    missed.push(format!("seed {seed}, {file} {fate:?}: {script}"));
                }
                happened += usize::from(is_real);
                named += usize::from(is_real && is_predicted(false));
                needless += usize::from(!is_real && is_predicted(false));
            }
        }
    }
    report(missed);
    println!(
        "{named} of {happened} fates were predicted by name, beside {needless} that did not come"
    );
    assert!(given_up * 50 < scripts, "it gave up on {given_up} scripts");
    assert!(named * 20 > happened * 19, "calling everything unknown would pass too");
    assert!(needless < happened, "predicting everything would pass too");
}
