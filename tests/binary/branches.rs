//! The condition `branch`. No command here is ever run.

use crate::layers::{ACCOUNT, allow, rule};
use crate::terminal::shows;
use crate::world::World;
use serde_json::json;

impl World {
    /// Holds each command to the verdict that stands before it.
    #[track_caller]
    pub fn judges(&self, table: &str) {
        let cases = table.lines().filter_map(|line| line.trim().split_once(' '));
        let wrong = cases.filter_map(|(verdict, command)| {
            let answer = self.bash(command.trim());
            (answer.verdict != verdict).then(|| format!("{command}: not {verdict}, but {answer:?}"))
        });
        let wrong: Vec<_> = wrong.collect();
        assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    }
}

/// The project is on `fix`, and its worktree `../trunk` on `main`.
fn on_a_branch(policy: &str) -> World {
    let world = World::new();
    world.git(&["switch", "-c", "fix"]).unwrap();
    world.git(&["worktree", "add", "../trunk", "main"]).unwrap();
    world.file(ACCOUNT, policy);
    world
}

#[test]
fn a_command_is_on_the_branch_that_the_call_has_come_to() {
    let world = on_a_branch(&rule("own", "deny", "command = 'git commit'\nbranch = 'main'"));
    world.judges(
        r#"
        allow git commit
        allow git commit && git checkout main
        deny  git checkout main && git commit
        deny  git checkout main -- && git commit
        deny  B=main; git switch $B; git commit
        deny  (git switch main); git commit
        deny  bash -c 'git switch main' && sudo git commit
        deny  test -f x && git switch main; git commit
        deny  git switch --track origin/main && git commit
        deny  git branch -m main && git commit
        deny  git symbolic-ref HEAD refs/heads/main && git commit
        deny  git rebase fix main && git commit
        allow git branch -m other main && git commit
        allow git checkout main -- README.md && git commit
        allow git switch main && git switch - && git commit
        deny  cd ../trunk && git commit
        deny  git -C .. -C trunk/src commit
        deny  env -C ../trunk git commit
        deny  cd ../trunk && git checkout gone.js && git commit
        deny  cd ../trunk && git checkout HEAD && git commit
        deny  git switch -c other && git -C ../trunk commit
        allow (cd ../trunk && ls); git commit
        allow git -C ../trunk status && git commit
        allow cd ../trunk && git checkout -b other && git commit
        deny  git worktree add ../new main && cd ../new && git commit
        allow cd ../trunk && git worktree add -b new .trees/a && cd .trees/a && git commit
        deny  cd ../trunk && git worktree add -b a .trees/a && git -C .trees/a switch -c b && git commit
        allow cd ~/Documents && git commit
        ask   git switch "$(cat name)" && git commit
        ask   git switch - && git commit
        ask   gh pr checkout 7 && git commit
        ask   cd "$(cat name)" && git commit
        ask   git -C "$(cat name)" switch main && git commit
        ask   git --git-dir ../x.git commit
        ask   git clone ../x.git copy && cd copy && git commit
        ask   ssh localhost git commit
        "#,
    );
    shows(&world.bash("git switch - && git commit").report, &["The branch is not known before"]);
}

#[test]
fn a_checkout_that_fails_leaves_the_old_branch() {
    let world = World::new();
    world.file(ACCOUNT, rule("own", "deny", "command = 'git commit'\nbranch = 'main'"));
    for step in [
        "branch fix",
        "tag v1",
        "remote add fork ../fork.git",
        "update-ref refs/remotes/fork/theirs HEAD",
        "worktree add -b busy ../busy",
    ] {
        world.git(&Vec::from_iter(step.split(' '))).unwrap();
    }
    let table = "
        deny  git checkout -b fix; git commit
        deny  git switch -c fix 2>&1 | tail -1; git commit
        deny  git -C . switch -c fix || true; git commit
        deny  git fetch; git checkout -b fix; git commit
        deny  git branch new; git checkout -b new; git commit
        deny  git checkout -b new nope; git commit
        deny  git switch nope; git commit
        deny  git checkout nope; git commit
        deny  git switch v1; git commit
        deny  git switch fork/theirs; git commit
        deny  git switch --track fork/nope; git commit
        deny  git switch busy; git commit
        deny  git switch -c new || git commit
        deny  (sudo git switch fix) || git commit
        deny  git switch -c new && make || git commit
        deny  if git switch -c new; then :; else git commit; fi
        deny  if ! git switch -c new; then git commit; fi
        allow git checkout -b new; git commit
        allow git checkout -b new fork/theirs; git commit
        allow git checkout -b new HEAD~1; git commit
        allow git checkout -B fix; git commit
        allow git switch fix; git commit
        allow git switch theirs; git commit
        allow git switch --track fork/theirs; git commit
        allow git checkout v1; git commit
        allow git switch --detach busy; git commit
        allow git switch -d && git commit
        allow git checkout --detach main && git commit
        deny  git switch --detach nope; git commit
        allow git switch nope && git commit
        allow set -e; git switch nope; git commit
        allow git switch -c fix || exit 1; git commit
        allow git switch -c new || true; git commit
        allow git switch -c new || git switch new; git commit
        allow git switch -c fix || git switch fix; git commit
        allow git switch new || git switch -c new; git commit
        allow git switch fix || git switch -c fix; git commit
        allow if git show-ref -q refs/heads/fix; then git switch fix; else git switch -c fix; fi; git commit
        allow if git switch -c new; then git commit; fi
        allow if ! git switch -c new; then exit; fi; git commit
        allow git branch new; git switch new; git commit
        allow git branch -d fix; git switch -c fix; git commit
        allow git fetch; git switch new; git commit";
    world.judges(table);
    world.git(&["pack-refs", "--all"]).unwrap();
    world.judges(table);
    assert_eq!(world.bash("git checkout -b fix\ngit add -A\ngit commit -m x").verdict, "deny");
}

#[test]
fn what_is_known_of_a_name_counts() {
    let own = |keys: &str| rule("own", "deny", &format!("command = 'one'\n{keys}"));
    for (keys, name, verdict) in [
        ("branch = ['main', 'release/*']", "fix-$(date +%s)", "allow"),
        ("branch = 'main'", "$(whoami)/fix", "allow"),
        ("branch = 'main'", "ma$(cat rest)", "ask"),
        ("branch = 'release/*'", "re$(cat rest)", "ask"),
        ("branch = 'release/*'", "release/$(date +%s)", "deny"),
        ("branch = '!fix-*'", "fix-$(date +%s)", "allow"),
        ("branch = '!fix-1'", "fix-$(date +%s)", "ask"),
        ("unless = { branch = 'fix-*' }", "fix-$(date +%s)", "allow"),
        ("unless = { branch = 'fix-???' }", "fix-$(date +%s)", "ask"),
    ] {
        let table = format!("{verdict} git checkout -b \"{name}\" && one");
        World::new().file(ACCOUNT, own(keys)).judges(&table);
    }
}

#[test]
fn a_file_is_on_the_branch_of_its_own_checkout() {
    let world = on_a_branch(&rule("own", "deny", "writes = '*.js'\nbranch = 'main'"));
    world.judges(
        "allow echo 1 > a.js
        deny  echo 1 > ../trunk/new/a.js
        deny  git switch main && echo 1 > a.js
        allow echo 1 > a.js && git switch main
        allow cd ../trunk && touch ../project/a.js
        allow touch ~/Documents/a.js",
    );
    let write = |file| world.hook(&world.payload("Write", json!({ "file_path": file }))).verdict;
    assert_eq!([write("a.js"), write("../trunk/a.js")], ["allow", "deny"]);
}

#[test]
fn a_push_is_on_the_branch_that_it_goes_to() {
    on_a_branch(&rule("own", "deny", "pushes = 'plain'\nbranch = 'release'")).judges(
        "allow git push
        deny  git push origin HEAD:release
        deny  git switch release && git push origin HEAD",
    );
}

#[test]
fn an_unknown_branch_makes_no_exception_hold() {
    let own = |keys: &str| rule("own", "deny", &format!("command = 'one'\n{keys}"));
    for (policy, unknown) in [
        (own("unless = { branch = 'fix' }"), "ask"),
        (own("branch = '!fix'"), "ask"),
        (own("") + &allow("own", "branch = '!main'"), "deny"),
    ] {
        on_a_branch(&policy).judges(&format!(
            "allow one
            deny test -f x && git switch main; one
            {unknown} git switch $(cat name); one"
        ));
    }
    let lifted = "[[override]]\nrule = 'model.cap'\nceiling = 'top'\nbranch = 'fix'\nreason = 'r'";
    on_a_branch(lifted).judges(
        "allow claude -p --model fable
        rewrite git switch $(cat name); claude -p --model fable",
    );
}

#[test]
fn a_detached_checkout_is_on_head() {
    let world = World::new();
    world.git(&["switch", "--detach"]).unwrap();
    let on = |branch| rule(branch, "deny", &format!("command = '{branch}'\nbranch = '{branch}'"));
    world.file(ACCOUNT, on("main") + &on("HEAD")).judges("allow main\ndeny head");
}
