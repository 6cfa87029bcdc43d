//! Work that the top `git status` does not show, git's history, and trees past the limits.
//! No judged command is ever run.

use crate::world::World;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;

const IGNORED: &str = "/build/\n/deps/\nnode_modules/\n.env*\ndata/\ntmp/\n.claude/worktrees/\n";

pub fn git(world: &World, commands: &str) {
    for command in commands.split("; ") {
        world.git(&Vec::from_iter(command.split(' '))).unwrap();
    }
}

#[track_caller]
pub fn expect(world: &World, verdict: &str, commands: &[&str]) {
    for command in commands {
        let answer = world.bash(command);
        assert_eq!(answer.verdict, verdict, "{command}: {}", answer.report);
    }
}

/// Everything is committed and pushed.
pub fn clean_world() -> World {
    let world = World::new();
    world.file(".gitignore", IGNORED);
    git(
        &world,
        "add -A; commit -m all; init --bare ../origin.git; remote add origin ../origin.git",
    );
    git(&world, "push -u origin main; remote set-head origin main");
    world
}

pub fn commit(world: &World, file: &str, text: &str) {
    world.file(file, text);
    git(world, "add -A; commit -m work");
}

#[test]
fn edits_in_a_submodule_count() {
    let world = clean_world();
    git(&world, "-c protocol.file.allow=always submodule add -b main ../origin.git vendor/lib");
    git(&world, "commit -m library");
    let commands = [
        "rm -rf vendor",
        "rm -rf vendor/lib",
        "git submodule update --init --force",
        "cd docs && git submodule update -f",
        "git submodule foreach git reset --hard",
        "git submodule foreach --recursive 'git checkout -- .'",
        "git submodule deinit -f vendor/lib",
        "git reset --hard --recurse-submodules",
        "git -c submodule.recurse=true checkout -f",
        "git rm -rf vendor",
    ];
    expect(&world, "allow", &commands);
    world.file("vendor/lib/README.md", "edited");
    expect(&world, "ask", &commands);
    expect(&world, "ask", &["git stash -u && rm -rf vendor"]);
    expect(&world, "allow", &["git reset --hard", "git submodule update", "rm -rf docs"]);
}

#[test]
fn an_ignored_folder_is_looked_into() {
    let world = clean_world();
    world.file("data/old/a.csv", "1").file("data/new/app.db", "rows").file("build/t.db", "rows");
    world.file("deps/tls/test/server.key", "fixture");
    expect(&world, "allow", &["rm -rf deps", "rm -rf deps/tls"]);
    expect(&world, "ask", &["rm -rf data", "rm -rf data/new", "git clean -fdx data"]);
    expect(&world, "allow", &["rm -rf data/old", "rm -rf build", "git clean -fd"]);

    git(&world, "worktree add .claude/worktrees/one; worktree add tmp/two");
    let commands = ["rm -rf .claude/worktrees", "rm -rf tmp", "git clean -ffdx .claude"];
    expect(&world, "allow", &commands);
    world.file(".claude/worktrees/one/README.md", "edited").file("tmp/two/README.md", "edited");
    expect(&world, "ask", &commands);
    expect(&world, "allow", &["git clean -fdx .claude"]);
}

#[test]
fn a_nested_clone_counts_only_for_what_it_has_not_pushed() {
    let world = clean_world();
    git(&world, "clone -b main ../origin.git data/a/lib; clone -b main ../origin.git extern/lib");
    expect(&world, "allow", &["rm -rf data", "rm -rf extern"]);
    git(&world, "-C data/a/lib commit --allow-empty -m mine");
    world.file("extern/lib/new.c", "int a;");
    expect(&world, "ask", &["rm -rf data", "rm -rf extern"]);
}

#[test]
fn a_glob_or_a_loop_counts_when_it_takes_several_unsaved_files() {
    let world = clean_world();
    let commands = [
        "rm docs/*.md",
        "for f in docs/*.md; do rm \"$f\"; done",
        "for f in docs/*.md; do mv \"$f\" sorted; done",
    ];
    world.file("docs/a.md", "draft");
    expect(&world, "allow", &commands);
    world.file("docs/b.md", "draft").file("docs/c.md", "draft");
    expect(&world, "ask", &commands);
    expect(
        &world,
        "allow",
        &["rm docs/a.md docs/b.md", "git add -A && git commit -m a && rm docs/*.md"],
    );
    git(&world, "add -A; commit -m drafts");
    expect(&world, "allow", &commands);
}

#[test]
fn a_reset_asks_when_it_drops_commits_that_are_nowhere_else() {
    let world = clean_world();
    let commands = [
        "git reset --hard origin/main",
        "git fetch && git reset --hard @{u}",
        "git reset --keep HEAD~1",
        "git checkout -B main origin/main",
        "git switch -C main origin/main",
        "git branch -f main origin/main",
        "git update-ref HEAD origin/main",
        "git update-ref refs/heads/main origin/main",
    ];
    expect(&world, "allow", &commands);
    expect(&world, "ask", &["git commit -am wip && git reset --hard origin/main"]);
    commit(&world, "new.txt", "mine");
    expect(&world, "ask", &commands);
    let harmless = [
        "git reset --hard",
        "git reset --hard HEAD",
        "git reset --soft HEAD~1",
        "git branch backup && git reset --hard origin/main",
        "git commit -am wip && git push origin main && git reset --hard origin/main",
        "git push && git reset --hard HEAD~1",
        "git checkout -b other && git reset --hard origin/main",
        "git checkout -B other origin/main",
    ];
    expect(&world, "allow", &harmless);
    git(&world, "branch backup");
    expect(&world, "allow", &commands);
}

#[test]
fn a_branch_whose_changes_were_merged_may_go() {
    for merge in ["merge --squash topic; commit -m squashed", "cherry-pick main..topic"] {
        let world = clean_world();
        let lines = |first, last| format!("{first}\n{}{last}\n", "same\n".repeat(9));
        commit(&world, "a.txt", &lines("1", "1"));
        git(&world, "checkout -b topic");
        commit(&world, "a.txt", &lines("1", "2"));
        commit(&world, "b.txt", "b");
        git(&world, "checkout main");
        commit(&world, "a.txt", &lines("0\n1", "1"));
        expect(&world, "ask", &["git branch -D topic"]);
        git(&world, merge);
        commit(&world, "b.txt", "later");
        expect(&world, "allow", &["git branch -D topic"]);
        git(&world, "checkout topic");
        commit(&world, "c.txt", "more");
        git(&world, "checkout main");
        expect(&world, "ask", &["git branch -D topic", "git update-ref -d refs/heads/topic"]);
    }
}

#[test]
fn a_push_is_judged_by_where_the_settings_send_it() {
    let world = clean_world();
    git(&world, "checkout -b topic --track origin/main");
    let leases = ["git push --force-with-lease", "git push --force-with-lease origin topic"];
    expect(&world, "allow", &leases);
    expect(&world, "deny", &["git -c push.default=matching push --force-with-lease"]);
    git(&world, "config push.default upstream");
    expect(&world, "deny", &leases);
    expect(&world, "allow", &["git push", "git push --force-with-lease origin topic:topic"]);
    git(&world, "config remote.origin.push +refs/heads/*:refs/heads/*");
    expect(&world, "deny", &["git push"]);
}

#[test]
fn a_question_that_git_leaves_unanswered_asks_and_says_so() {
    let world = clean_world();
    commit(&world, "scripts/build/run.sh", "true");
    git(&world, "checkout -b topic");
    let commands = ["rm -rf scripts/build", "git push --force-with-lease"];
    expect(&world, "allow", &commands);
    // git waits for ever to read settings from a pipe.
    let pipe = format!("{}/.gitconfig", world.home);
    assert!(std::process::Command::new("mkfifo").arg(pipe).status().unwrap().success());
    for command in commands {
        let answer = world.bash(command);
        assert_eq!(answer.verdict, "ask", "{answer:?}");
        assert!(answer.report.contains("git gave no answer"), "{answer:?}");
    }
    expect(&world, "deny", &["git push --force-with-lease origin main", "git push -f"]);
    expect(&world, "allow", &["rm -rf node_modules"]);
}

#[test]
fn what_lies_past_twenty_thousand_entries_is_seen() {
    let world = clean_world();
    world.file("many/0/0.txt", "");
    let first = format!("{}/many/0/0.txt", world.project);
    for at in 1..21_000 {
        fs::hard_link(&first, format!("{}/many/0/{at}.txt", world.project)).unwrap();
    }
    world.file("many/0/a/b/draft.ts", "new").file("many/0/a/b/secrets.yml", "MAIL_KEY: plum-pie");
    expect(&world, "ask", &["find . -name '*.ts' -delete"]);
    expect(&world, "rewrite", &["grep -r MAIL_KEY ."]);
    expect(&world, "allow", &["find . -name '*.pyc' -delete", "grep -r absent ."]);
}

#[test]
fn a_folder_whose_name_is_not_text_hides_nothing() {
    let world = clean_world();
    let folder = std::path::Path::new(&world.project).join(OsStr::from_bytes(b"docs/caf\xe9"));
    // Some file systems refuse such a name.
    if fs::create_dir(&folder).is_err() {
        return;
    }
    fs::write(folder.join(".env"), "MAIL_KEY=plum-pie").unwrap();
    fs::write(folder.join("draft.ts"), "new").unwrap();
    expect(&world, "rewrite", &["grep -r MAIL_KEY docs"]);
    expect(&world, "ask", &["find . -name '*.ts' -delete", "rm -r docs/caf*"]);
}

#[test]
fn a_search_that_follows_links_is_followed() {
    let world = World::new();
    std::os::unix::fs::symlink("../../.ssh", format!("{}/docs/keys", world.project)).unwrap();
    expect(&world, "allow", &["grep -r placeholder docs"]);
    expect(&world, "rewrite", &["grep -R placeholder docs", "rg -L placeholder docs"]);
}

#[test]
fn git_changes_no_settings_file_without_an_ask() {
    let world = clean_world();
    commit(&world, ".claude/settings.json", "{}");
    git(&world, "branch same");
    let patch = |file| format!("--- a/{file}\r\n+++ b/{file}\r\n@@ -1 +1 @@\r\n-a\r\n+b\r\n");
    world.file("bad.patch", patch(".claude/settings.json")).file("ok.patch", patch("README.md"));
    let changing = [
        "git checkout origin/main -- .",
        "git checkout HEAD~1 .claude",
        "git restore --source=HEAD~1 .claude/settings.json",
        "git apply bad.patch",
        "cat bad.patch | git apply -R",
        "git am < bad.patch",
    ];
    expect(&world, "ask", &changing);
    let harmless = [
        "git checkout same -- .",
        "git checkout origin/main -- src",
        "git checkout origin/main",
        "git restore --staged .claude/settings.json",
        "git apply --check bad.patch",
        "git apply ok.patch",
    ];
    expect(&world, "allow", &harmless);
}

#[test]
fn scratch_files_are_no_work() {
    let world = clean_world();
    for name in ["tmp_a.py", "tmp_b.py", "a.orig", "b.orig", "template.py", "temple.py"] {
        world.file(name, "new");
    }
    expect(
        &world,
        "allow",
        &["rm -f tmp_*.py *.orig", "for f in tmp_a.py tmp_b.py; do rm $f; done"],
    );
    expect(&world, "ask", &["rm -f temp*.py"]);
}

#[test]
fn a_branch_that_is_missing_or_that_the_call_has_kept_holds_nothing() {
    let world = clean_world();
    world.git(&["checkout", "--quiet", "-b", "lone"]).unwrap();
    world.file("lone.txt", "work").git(&["add", "."]).unwrap();
    world.git(&["commit", "--quiet", "--message=Work"]).unwrap();
    world.git(&["checkout", "--quiet", "main"]).unwrap();
    expect(
        &world,
        "allow",
        &[
            "git branch -D missing",
            "git merge lone && git branch -D lone",
            "git push origin lone && git branch -D lone",
        ],
    );
    expect(
        &world,
        "ask",
        &[
            "git branch -D lone",
            "git merge lone; git branch -D lone",
            "git merge --squash lone && git branch -D lone",
            "git branch | xargs git branch -D",
        ],
    );
}
