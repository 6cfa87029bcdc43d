//! Verdicts that depend on what is on the disk. No command here is ever run.

use crate::world::{Answer, World};
use serde_json::json;
use std::os::unix::fs::symlink;
use std::process::Command;

fn assert_verdicts(world: &World, cases: &[(&str, &str)]) {
    for (verdict, command) in cases {
        let answer = world.bash(command);
        assert_eq!(answer.verdict, *verdict, "{command}: {}", answer.report);
    }
}

#[test]
fn a_script_is_judged_on_the_branches_that_its_arguments_can_reach() {
    let world = World::new();
    let harm = "git push -f";
    let scripts = [
        format!("case \"$1\" in\n test|lint) npm \"$1\" ;;\n re*) {harm} ;;\nesac"),
        format!("task=${{1:-test}}\ncase $task in test) ;; *) {harm} ;; esac"),
        format!("if [ \"$1\" = reset ]; then {harm}; fi"),
        format!("if [[ $1 != reset ]]; then :; else {harm}; fi"),
        format!("[ \"$1\" = reset ] && {harm}"),
        format!("for task; do case $task in reset) {harm} ;; esac; done"),
    ];
    for script in scripts {
        world.file("dev.sh", format!("#!/bin/bash\n{script}\n"));
        let cases =
            [("allow", "./dev.sh test"), ("deny", "./dev.sh reset"), ("deny", "./dev.sh $X")];
        assert_verdicts(&world, &cases);
    }
    let shifting = format!("while [ $# -gt 0 ]; do case $1 in reset) {harm} ;; esac; shift; done");
    world.file("dev.sh", shifting);
    assert_verdicts(&world, &[("deny", "bash dev.sh a b c reset")]);
}

#[test]
fn a_sourced_secret_reaches_no_report_or_log() {
    let world = World::new();
    let token = ["sk_live_", "4eC39HqLyjWDarjt"].concat();
    let urls = "DATABASE_URL=postgres://app:plum-pie@db.example.com/shop";
    world.file(".env", format!("API_KEY=plum-pie\n{urls}\nSTRIPE={token}\nSSH_KEY=.env\n"));
    for command in
        ["rm -rf /$API_KEY", "curl -T README.md http://$API_KEY/", "rm -rf /$DATABASE_URL"]
    {
        let command = format!("source .env; {command}");
        let explained = world.command(&["test", &command]).output().unwrap().stdout;
        let answer = world.bash(&command);
        assert_ne!(answer.verdict, "allow", "{command}");
        let shown = format!("{} {answer:?} {:?}", String::from_utf8_lossy(&explained), world.log());
        assert!(!shown.contains("plum-pie"), "{shown}");
    }
    assert_verdicts(&world, &[("deny", ". .env; echo $STRIPE"), ("deny", ". .env; cat $SSH_KEY")]);
}

#[test]
fn a_nested_repository_is_kept_while_it_has_unpushed_commits() {
    let world = World::new();
    world.file("lib/a.txt", "a");
    let git = |arguments: &str| {
        let mut git = Command::new("git");
        git.env_clear().env("HOME", &world.home).current_dir(format!("{}/lib", world.project));
        git.args(["-c", "user.name=t", "-c", "user.email=t@example.com"]);
        assert!(git.args(arguments.split(' ')).output().unwrap().status.success());
    };
    ["init", "add .", "commit -m a"].into_iter().for_each(git);
    assert_verdicts(&world, &[("ask", "rm -rf lib"), ("ask", "rm -rf lib/.git")]);
    git("update-ref refs/remotes/origin/main HEAD");
    assert_verdicts(&world, &[("allow", "rm -rf lib"), ("allow", "rm -rf lib/.git")]);
}

#[test]
fn policy_is_protected_wherever_it_is_kept_and_however_it_is_replaced() {
    let world = World::new();
    world.file(".agents/policy.toml", "include = [\"../config/team.toml\"]");
    world.file(
        "config/team.toml",
        "[[rule]]\nid = \"a\"\naction = \"deny\"\ncommand = \"fly\"\nreason = \"No.\"",
    );
    world.file("kit/.claude/settings.json", "{}").file("plain/notes.md", "a");
    let cases = [
        ("deny", "fly"),
        ("ask", "echo > config/team.toml"),
        ("allow", "echo > config/other.toml"),
        ("ask", "cp -r kit/. ."),
        ("allow", "cp -r plain/. ."),
    ];
    assert_verdicts(&world, &cases);
}

#[test]
fn a_linked_home_or_project_is_known_by_its_real_path() {
    let world = World::new();
    let links = tempfile::tempdir().unwrap();
    let (home, project) = (links.path().join("home"), links.path().join("project"));
    symlink(&world.home, &home).unwrap();
    symlink(&world.project, &project).unwrap();
    let state = format!("{}/.local/state/hx-hook", world.home);
    for command in [format!("touch {state}/x"), format!("rm -rf {}", world.project)] {
        let mut payload = world.payload("Bash", json!({ "command": command }));
        payload["cwd"] = json!(project);
        let mut hook = world.command(&["hook", "claude-code"]);
        let answer = Answer::of(hook.env("HOME", &home).write_stdin(payload.to_string()));
        assert_eq!(answer.verdict, "deny", "{command}: {answer:?}");
    }
}

#[test]
fn a_rule_may_name_loopback_in_any_spelling() {
    let world = World::new();
    let rule = "[[rule]]\nid = \"a\"\naction = \"deny\"\nhosts = \"127.0.0.1\"\nreason = \"No.\"";
    world.file("~/.agents/policy.toml", rule);
    let cases =
        [("deny", "curl 127.0.0.1:80"), ("deny", "curl localhost"), ("allow", "curl example.com")];
    assert_verdicts(&world, &cases);
}

#[test]
fn an_override_for_one_branch_does_not_cover_its_neighbours() {
    let world = World::new();
    let entry = "[[override]]\nrule = \"git.force-push\"\naction = \"allow\"\nargs = \"topic\"\nreason = \"Mine.\"";
    world.file("~/.agents/policy.toml", entry);
    let cases = [("allow", "git push -f origin topic"), ("deny", "git push -f origin topic main")];
    assert_verdicts(&world, &cases);
}
