//! Discards that lose nothing, because the work is kept elsewhere, and their near misses.
//! No judged command is ever run.

use crate::hidden_work::{clean_world, commit, git};
use crate::world::World;

/// Each line is a verdict and a command. All wrong ones are reported together.
#[track_caller]
fn verdicts(world: &World, lines: &str) {
    let wrong = lines.lines().filter_map(|line| {
        let (verdict, command) = line.trim().split_once(' ').unwrap();
        let answer = world.bash(command.trim());
        (answer.verdict != verdict).then(|| format!("{}\n    {}\n", line.trim(), answer.report))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "\n{wrong}");
}

fn edited_world() -> World {
    let world = clean_world();
    world.file("src/app.js", "edited\n").file("src/draft.js", "edited\n");
    world
}

#[test]
fn taking_a_side_in_a_conflict_loses_nothing() {
    for step in ["merge", "rebase", "cherry-pick"] {
        let world = clean_world();
        git(&world, "checkout -b topic");
        world.file("theirs.txt", "theirs\n");
        commit(&world, "README.md", "theirs\n");
        git(&world, "checkout main");
        commit(&world, "README.md", "ours\n");
        let _ = world.git(&[step, "topic"]);
        assert!(world.text("README.md").contains("<<<<<<<"));
        let lines = "allow git checkout HEAD -- README.md
            allow git checkout topic README.md
            allow git checkout --theirs README.md && git add README.md
            allow git checkout --ours -- .
            allow git restore --source=topic --staged --worktree README.md
            allow git rm -f README.md
            allow git % --abort && git reset --hard
            allow git % --abort 2>/dev/null; git reset --hard HEAD
            ask   git % --abort && git reset --hard origin/main
            ask   git revert --abort; git reset --hard
            ask   git reset --hard";
        verdicts(&world, &lines.replace('%', step));
        world.file("src/app.js", "edited");
        let lines = "ask git % --abort && git reset --hard\nask git checkout HEAD -- README.md src";
        verdicts(&world, &lines.replace('%', step));
    }
}

#[test]
fn a_stash_may_go_once_its_changes_are_back() {
    let world = clean_world();
    commit(&world, "list.txt", "1\n2\n3\n4\n5\n6\n7\n8\n9\n");
    world.file("list.txt", "1\n2\n3\n4\n5\n6\n7\n8\n");
    git(&world, "stash");
    world.file("src/app.js", "edited\r\n").file("new file.txt", "new\n");
    git(&world, "stash -u");
    verdicts(
        &world,
        "allow git stash apply && git stash drop
        allow git stash apply stash@{1} && npm test && git stash drop 1
        ask   git stash apply; git stash drop
        ask   git stash apply && git stash drop stash@{1}
        ask   git stash apply && git stash clear
        ask   git stash apply && git stash drop && git stash drop
        ask   git stash apply && git checkout . && git stash drop
        ask   git stash apply && git stash drop && git reset --hard
        ask   git stash drop
        ask   git stash drop 1",
    );
    git(&world, "stash apply");
    let lines = "allow git stash drop
        ask   git stash drop 'stash@{1}'
        ask   git stash drop; git stash drop
        ask   git stash clear";
    verdicts(&world, lines);
    world.file("new file.txt", "other\n");
    verdicts(&world, "ask git stash drop");
    commit(&world, "new file.txt", "new\n");
    commit(&world, "list.txt", "0\n1\n2\n3\n4\n5\n6\n7\n8\n");
    git(&world, "stash apply 1");
    world.file("src/app.js", "later\n");
    verdicts(&world, "allow git stash clear");
}

#[test]
fn lock_files_and_what_tools_leave_behind_are_no_work() {
    let world = clean_world();
    world.file("package-lock.json", "1");
    commit(&world, "src/Cargo.lock", "1");
    for name in ["Cargo.lock", "../package-lock.json", "a.snap.new", "b.snap.new", "a.profraw"] {
        world.file(&format!("src/{name}"), "2");
    }
    world.file("src/app.js.orig", "2").file("src/app.js.rej", "2");
    verdicts(
        &world,
        "allow git checkout -- package-lock.json
        allow git restore src/Cargo.lock
        allow git reset --hard
        allow git clean -fd
        allow rm src/*.snap.new src/*.orig src/*.rej
        allow find . -name '*.profraw' -delete
        allow rm -rf src",
    );
    world.file("src/app.js", "edited");
    verdicts(&world, "ask git checkout -- package-lock.json src");
}

#[test]
fn a_backup_that_the_call_makes_keeps_the_work() {
    let world = edited_world();
    verdicts(
        &world,
        "allow cp src/app.js src/app.js.bak && git checkout src/app.js
        allow cp -r src /tmp/kept-src && git reset --hard
        allow cp -r src /tmp/kept-src && git restore src/app.js
        ask   cp src/app.js src/app.js.bak && git checkout src
        ask   cp src/app.js README.md && git checkout src/app.js README.md
        ask   cp src/app.js a.bak && rm a.bak && git checkout src/app.js
        allow cp .env /tmp/kept-env && git diff > x.patch && git checkout . && rm /tmp/kept-env
        allow git diff > x.patch && git checkout .
        allow git diff HEAD --binary > /tmp/x.patch; git reset --hard; git clean -fd
        allow git diff > /tmp/x-$(date +%s).patch && git checkout .
        allow git diff -- src > x.patch && git restore src/app.js
        allow git diff > x.patch && git apply -R x.patch
        ask   git diff > x.patch && git checkout . && git clean -fd
        ask   git diff > x.patch && git clean -fd && git checkout .
        ask   git diff src/app.js > x.patch && git checkout .
        ask   git diff --stat > x.patch && git checkout .
        ask   git diff --cached > x.patch && git checkout .
        ask   git diff | head > x.patch && git checkout .
        ask   git diff > /dev/null && git checkout .
        ask   git diff > x.patch && rm x.patch && git checkout .
        allow tar czf backup.tgz src && rm -rf src
        allow tar -czvf /tmp/backup.tgz docs src/ && rm -rf src
        allow tar -czf backup-$(date +%F).tgz src && rm -rf src
        allow zip -qr backup.zip src && rm -rf src
        allow tar czf /tmp/backup.tgz src && git checkout src
        ask   zip backup.zip src && rm -rf src
        ask   tar czf backup.tgz src; rm -rf src
        ask   tar czf src/backup.tgz src && rm -rf src
        ask   tar czf backup.tgz docs && rm -rf src
        ask   tar -czf /dev/null src && rm -rf src
        ask   tar -czf backup.tgz --exclude '*.js' src && rm -rf src
        ask   tar czf backup.tgz src && tar czf backup.tgz docs && rm -rf src
        ask   tar czf backup.tgz src && rm -rf src backup.tgz",
    );
    git(&world, "add src/app.js");
    verdicts(
        &world,
        "ask   git diff > x.patch && git reset --hard
        allow git diff HEAD > x.patch && git reset --hard",
    );
}

#[test]
fn commits_pushes_and_tags_count_for_their_own_branch() {
    let world = clean_world();
    git(&world, "branch spare; checkout -b topic");
    commit(&world, "topic.txt", "work");
    git(&world, "checkout main");
    verdicts(
        &world,
        "allow git checkout topic && git commit -am a && git checkout main && git reset --hard origin/main
        allow git commit -am a && git checkout spare && git reset --hard origin/main
        allow git commit -am a && git branch -D spare
        ask   git commit -am a && git reset --hard origin/main
        ask   git checkout spare && git commit -am a && git checkout - && git branch -D spare
        allow git push origin topic && git branch -D topic
        allow git checkout topic && git push -u origin HEAD && git checkout main && git branch -D topic
        ask   git push origin topic && git push origin :topic && git branch -D topic
        ask   git merge topic && git reset --hard origin/main && git branch -D topic
        ask   git push && git checkout topic && git reset --hard HEAD~1
        ask   git tag v1 && git checkout topic && git reset --hard HEAD~1",
    );
    git(&world, "checkout topic");
    let lines = "allow git push origin topic && %
        allow git tag kept && %
        allow git branch kept; %
        allow git checkout -b kept && git checkout - && %
        allow git tag -d kept; git tag kept && %
        ask   git push origin topic; %
        ask   git push --tags && %
        ask   git push origin main && %
        ask   git tag old main && %
        ask   git checkout README.md && %
        ask   git tag kept && git tag -d kept && %
        ask   git tag kept && % && git tag -d kept
        ask   git tag kept && git tag -f kept main && %
        ask   git branch kept && git branch -D kept && %
        ask   git branch kept && % && git branch -D kept
        ask   git push origin topic && git push origin --delete topic && %";
    verdicts(&world, &lines.replace('%', "git reset --hard HEAD~1"));
}

#[test]
fn listed_branches_may_go_if_none_holds_work() {
    let world = clean_world();
    git(&world, "branch done; push -u origin done; push origin :done; checkout -b lone");
    commit(&world, "lone.txt", "work");
    git(&world, "checkout main");
    let stale = "% git branch -vv | grep ': gone]' | awk '{print $1}' | xargs git branch -D
        % git fetch -p && git branch -vv | awk '/: gone]/{print $1}' | xargs -r git branch -D
        % for b in $(git branch -vv | grep gone | cut -d' ' -f3); do git branch -D $b; done";
    verdicts(&world, &stale.replace('%', "allow"));
    verdicts(
        &world,
        "allow git branch --merged | grep -v main | xargs git branch -d
        ask   git branch -vv | grep -v gone | awk '{print $1}' | xargs git branch -D
        ask   git branch -vv | awk '!/gone/{print $1}' | xargs git branch -D
        ask   git branch | grep -v main | xargs git branch -D",
    );
    git(&world, "branch twin lone; push -u origin lone twin");
    verdicts(&world, "allow git branch | grep -v main | xargs git branch -D");
    git(&world, "push origin :lone :twin");
    verdicts(&world, &stale.replace('%', "ask"));
    verdicts(&world, "allow git branch -D twin\nask git branch -D twin lone");
}

#[test]
fn remotes_caches_and_copies_are_known_by_other_names() {
    let world = edited_world();
    git(&world, "remote set-url origin git@example.com:team/app.git");
    verdicts(
        &world,
        r#"allow git push https://example.com/team/app HEAD:topic
        allow git push ssh://git@example.com:22/Team/app.git/ topic
        ask   git push https://example.com/other/app.git topic
        ask   git push https://example.org/team/app.git topic
        allow rm -rf "$(yarn cache dir)"
        allow rm -rf $(npm config get cache)/_cacache
        allow rm -rf "$(pip cache dir)"
        allow rm -rf $(go env GOCACHE)
        ask   rm -rf $(go env GOPATH)
        ask   rm -rf $(npm config get prefix)
        allow d=$(mktemp -d) && cp -r . "$d" && cd "$d" && git reset --hard
        allow d=$(mktemp -d); cp -a . "$d/app"; git -C "$d/app" reset --hard HEAD~1
        allow d=$(mktemp -d); cp -a . $d/app && cd $d/app && git checkout . && git clean -fdx
        ask   d=$(mktemp -d); ln -s "$PWD" $d/app; cd $d/app && git reset --hard
        ask   d=$(mktemp -d); cp -r . "$d"; git reset --hard; rm -rf "$d""#,
    );
}

#[test]
fn emptying_or_restoring_several_files_counts_like_a_folder() {
    let lines = r#"% truncate -s0 src/app.js src/draft.js README.md
        % for f in src/*.js; do : > "$f"; done
        % for f in src/app.js src/draft.js; do > $f; done
        % echo "" > src/app.js; cat /dev/null > src/draft.js
        % find src -name '*.js' -exec truncate -s 0 {} +
        % for f in src/app.js src/draft.js; do git show HEAD:$f > $f; done
        % for f in $(git diff --name-only); do git show "HEAD:$f" > "$f"; done
        % git diff | git apply -R
        % git diff -R src | git apply
        % git apply --reverse <(git diff HEAD)
        % git diff | patch -p1 -R
        % gh pr checkout 12 --force
        allow truncate -s0 src/app.js README.md
        allow : > a.log; : > b.log
        allow echo 1 > src/app.js; echo 2 > src/draft.js
        allow git diff HEAD~1 HEAD | git apply -R
        allow git diff | git apply -R --check
        allow git diff docs | git apply -R
        allow gh pr checkout 12"#;
    verdicts(&clean_world(), &lines.replace('%', "allow"));
    verdicts(edited_world().file("a.log", "1").file("b.log", "1"), &lines.replace('%', "ask"));
}

#[test]
fn a_forced_checkout_of_a_pull_request_drops_local_commits() {
    let world = clean_world();
    git(&world, "checkout -b topic; push -u origin topic");
    verdicts(&world, "allow gh pr checkout 12 -f");
    commit(&world, "topic.txt", "work");
    verdicts(
        &world,
        "ask   gh pr checkout 12 -f
        ask   gh pr checkout --force topic
        allow gh pr checkout --force other
        allow git push && gh pr checkout 12 -f",
    );
}

#[test]
fn a_worktree_in_a_cache_is_still_work() {
    let lines = "% rm -rf .cache\n% rm -rf .cache/tree\n% rm -rf tmp\nallow rm -rf node_modules";
    for file in ["README.md", "new.js"] {
        let world = clean_world();
        git(&world, "worktree add .cache/tree; worktree add tmp/other");
        world.file(".cache/tree/run.log", "1");
        verdicts(&world, &lines.replace('%', "allow"));
        world.file(&format!(".cache/tree/{file}"), "1").file(&format!("tmp/other/{file}"), "1");
        verdicts(&world, &lines.replace('%', "ask"));
    }
}
