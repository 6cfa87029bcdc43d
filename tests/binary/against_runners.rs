//! Generated tasks that only touch files, run by the real make and npm. The files that appear
//! must be those that hx-hook predicts.

use crate::world::World;
use fastrand::Rng;
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::process::Command;

const FOLDERS: [&str; 3] = ["", "one/", "two/"];

fn pick<'p>(random: &mut Rng, choices: &[&'p str]) -> &'p str {
    choices[random.usize(..choices.len())]
}

/// Runs the command, compares, and removes the marker files. Returns how many there were.
fn compare(world: &World, command: &str, source: &str) -> usize {
    let output = world.command(&["test", "--json", command]).output().unwrap();
    let answer: Value = serde_json::from_slice(&output.stdout).unwrap();
    let effects = answer["effects"].as_array().unwrap().iter().filter_map(Value::as_str);
    let predicted: BTreeSet<_> =
        effects.filter_map(|effect| Some(effect.strip_prefix("write ")?.to_owned())).collect();

    let mut shell = Command::new("sh");
    shell.env_clear().env("HOME", &world.home).env("PATH", std::env::var_os("PATH").unwrap());
    shell.env("npm_config_update_notifier", "false").env("npm_config_offline", "true");
    let run = shell.current_dir(&world.project).args(["-c", command]).output().unwrap();
    assert!(run.status.success(), "{command}\n{source}\n{run:?}");
    let entries =
        FOLDERS.iter().flat_map(|it| std::fs::read_dir(format!("{}/{it}", world.project)).unwrap());
    let paths = entries.map(|entry| entry.unwrap().path().to_string_lossy().into_owned());
    let made: BTreeSet<_> = paths.filter(|path| path.contains("/made-")).collect();
    assert_eq!(predicted, made, "{command}\n{source}");
    made.iter().for_each(|file| std::fs::remove_file(file).unwrap());
    made.len()
}

fn assignment(random: &mut Rng) -> String {
    let sign = pick(random, &["=", ":=", "?=", "+="]);
    // `A` never names itself, and `B` names no other variable.
    let (name, values): (_, &[_]) = match random.bool() {
        true => (
            "A",
            &["a", "$(B)", "$(UNSET)c", "$(if $(B),yes,no)", "$(B:b=d)", "$(word 2,$(B) e f)"],
        ),
        false => ("B", &["b", "", "g # comment", "$(basename h.c)", "$(shell echo i)"]),
    };
    format!("{name} {sign} {}\n", pick(random, values))
}

fn makefile(random: &mut Rng) -> String {
    let mut text = String::from(pick(random, &["", "export A\n", "include one/more.mk\n"]));
    for _ in 0..4 {
        let test = pick(random, &["", "", "ifeq ($(B),b)", "ifneq \"$(A)\" \"\"", "ifndef UNSET"]);
        let (first, second) = (assignment(random), assignment(random));
        text +=
            &if test.is_empty() { first } else { format!("{test}\n{first}else\n{second}endif\n") };
    }
    for (at, target) in ["t0", "t1", "t2", "t3"].iter().enumerate() {
        let later = (at + 1..4).filter(|_| random.bool()).map(|at| format!(" t{at}"));
        text += &format!("{target}:{}{}\n", String::from_iter(later), pick(random, &["", " p.x"]));
        text += pick(
            random,
            &[
                "\ttouch made-$@ $(addprefix made-a,$(A))\n",
                "\t@cd one && touch made-$@\n\t-touch $(foreach it,$(B),made-b$(it)) made-$@\n",
                "\tfor it in $(A) z; do \\\n\t  touch two/made-$$it; \\\n\tdone\n",
                "\t$(MAKE) -C two\n",
                "ifeq ($(strip $(A)),a)\n\ttouch made-if\nendif\n",
            ],
        );
    }
    text + "%.x:\n\ttouch made-$*\n"
}

#[test]
fn make_runs_what_is_predicted() {
    let (world, mut random, mut markers) = (World::new(), Rng::with_seed(1), 0);
    world
        .file("one/more.mk", "B = m\n")
        .file("two/Makefile", "all:\n\ttouch made-in $(addprefix made-,$(A))\n");
    for _ in 0..60 {
        let text = makefile(&mut random);
        world.file("Makefile", &text);
        let before = pick(&mut random, &["", "", "B=b "]);
        let after = pick(&mut random, &["", "t1", "t2 t3", "A=given", "-s t0 B=b", "-e"]);
        markers += compare(&world, &format!("{before}make {after}"), &text);
    }
    assert!(markers > 100, "{markers}");
}

#[test]
fn npm_runs_what_is_predicted() {
    let (world, mut random) = (World::new(), Rng::with_seed(1));
    for command in [
        "npm run a -- made-argument",
        "npm test --ignore-scripts",
        "npm run a --workspaces --include-workspace-root",
        "npm -w two run a made-argument",
        "cd one && npm restart",
        "npm --prefix two test",
    ] {
        let mut source = String::new();
        for folder in FOLDERS {
            let mut scripts = json!({ "b": "touch made-b-$npm_package_name" });
            for name in ["a", "test", "start", "prea", "posta", "pretest", "stop"] {
                let end = pick(&mut random, &["", "", " && npm run b --"]);
                if matches!(name, "a" | "test" | "start") || random.bool() {
                    scripts[name] = format!("touch made-{name}{end}").into();
                }
            }
            let name = if folder.is_empty() { "root" } else { folder.trim_end_matches('/') };
            let mut manifest = json!({ "name": name, "scripts": scripts });
            if folder.is_empty() {
                manifest["workspaces"] = json!(["one", "two"]);
            }
            world.file(&format!("{folder}package.json"), manifest.to_string());
            source += &manifest.to_string();
        }
        assert!(compare(&world, command, &source) > 0);
    }
}
