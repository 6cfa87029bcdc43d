//! Work in worktrees, clones and ignored folders, and what `git clean` spares.
//! No judged command is ever run.

use crate::hidden_work::{clean_world, commit, expect, git};
use crate::tasks::{assert_verdicts, project};
use std::process::Command;

#[test]
fn a_stalled_git_lets_no_glob_loop_or_alias_pass() {
    let world = clean_world();
    git(&world, "config alias.st status");
    world.file("~/.gitconfig", "[include]\npath = pipe\n[alias]\nnuke = reset --hard\n");
    world.file("tmp_a.py", "").file("tmp_b.py", "");
    let commands = ["rm -f src/*.js", "for f in src/*.js; do rm \"$f\"; done", "git nuke"];
    expect(&world, "allow", &commands);
    assert!(Command::new("mkfifo").arg(format!("{}/pipe", world.home)).status().unwrap().success());
    for command in commands {
        let answer = world.bash(command);
        assert_eq!(answer.verdict, "ask", "{command}");
        assert!(answer.report.contains("git gave no answer"), "{answer:?}");
    }
    expect(&world, "allow", &["rm -f tmp_*.py", "rm src/app.js", "git status"]);
}

#[test]
fn a_worktree_is_found_by_any_name_that_git_takes() {
    let world = clean_world();
    git(&world, "worktree add data/feat; worktree add data/done; worktree add ../beside");
    let commands = [
        "git worktree remove --force feat",
        "git worktree remove data/feat/ -f",
        "cd docs && git worktree remove -f ../data/feat",
        "git -C ../beside worktree remove -f data/feat",
        "for w in data/*; do git worktree remove -f \"$w\"; done",
        "for w in $(git worktree list | awk 'NR>1{print $1}'); do git worktree remove -f $w; done",
        "git worktree list | cut -d' ' -f1 | xargs -n1 git worktree remove --force",
        "git worktree remove -f \"data/$(cat name)\"",
    ];
    expect(&world, "allow", &commands);
    world.file("data/feat/README.md", "edited").file("README.md", "edited");
    expect(&world, "ask", &commands);
    assert_verdicts(
        &world,
        "allow git worktree remove feat
        allow git worktree remove -f done
        allow git worktree remove -f eat
        allow git worktree remove -f docs
        allow git worktree remove -f /tmp/check-$$
        allow git -C data/feat commit -am done && git worktree remove -f feat",
    );
}

#[test]
fn a_worktree_keeps_its_own_secrets_and_detached_commits() {
    let world = clean_world();
    git(&world, "worktree add data/keys; worktree add --detach data/loose");
    let keys = ["git worktree remove keys", "git worktree remove -f keys", "rm -rf data/keys"];
    world.file("data/keys/.env", world.text(".env")).file("data/keys/node_modules/a/a.db", "");
    expect(&world, "allow", &keys);
    world.file("data/keys/.env", "API_KEY=another\n");
    expect(&world, "ask", &keys);

    let loose = ["git worktree remove data/loose", "rm -rf data/loose"];
    expect(&world, "allow", &loose);
    world.file("data/loose/README.md", "edited");
    git(&world, "-C data/loose commit -am loose");
    expect(&world, "ask", &loose);
    expect(&world, "allow", &["git -C data/loose branch kept && git worktree remove loose"]);
    git(&world, "-C data/loose branch kept");
    expect(&world, "allow", &loose);
}

#[test]
fn a_folder_named_target_is_skipped_only_as_build_output() {
    let world = clean_world();
    world.file("Cargo.toml", "").file("src/target/b.rs", "1");
    commit(&world, "src/target/a.rs", "1");
    world.file("target/debug/.env", "MAIL_KEY=plum-pie");
    let commands = ["find . -name '*.rs' -delete", "shopt -s globstar; rm src/**/*.rs"];
    expect(&world, "allow", &commands);
    expect(&world, "allow", &["grep -r MAIL_KEY ."]);
    world.file("src/target/a.rs", "2").file("src/target/b.rs", "2");
    expect(&world, "ask", &commands);
}

#[test]
fn ignored_databases_count_by_any_of_their_names() {
    let world = clean_world();
    for name in ["PG_VERSION", "a.duckdb", "a.db3", "dump.rdb", "ibdata1", "WiredTiger"] {
        world.file(&format!("data/of-{name}/{name}"), "rows");
        expect(&world, "ask", &[&format!("rm -rf data/of-{name}")]);
    }
    for name in ["data/dev.sqlite3", "data/queue.sqlite3", "data/one.db", "data/one.db-wal"] {
        world.file(name, "rows");
    }
    for name in ["data/r/a.rdb", "data/r/b.rdb", "tmp/a.db", "tmp/b.db"] {
        world.file(name, "rows");
    }
    assert_verdicts(
        &world,
        "ask   rm -f data/*.sqlite3
        ask   for f in data/*.sqlite3; do rm \"$f\"; done
        ask   rm -f data/*.db
        allow rm -f data/one.db*
        allow rm data/dev.sqlite3
        allow rm -f tmp/*.db data/r/*.rdb
        allow rm -rf data/r",
    );
}

#[test]
fn clones_among_installed_packages_and_stores_of_submodules_count() {
    let world = clean_world();
    git(&world, "clone -b main ../origin.git deps/team/lib");
    git(&world, "-c protocol.file.allow=always submodule add -b main ../origin.git com/mit");
    world.file("deps/team/lib/.env", "API_KEY=fixture").file("deps/team/lib/.fetch", "");
    let commands = ["rm -rf deps", "rm -rf deps/team", "rm -rf .git/modules/com"];
    expect(&world, "allow", &commands);
    world.file("deps/team/lib/README.md", "edited");
    git(&world, "-C com/mit commit --allow-empty -m mine");
    expect(&world, "ask", &commands);
    expect(&world, "ask", &["git clean -ffdx deps"]);
    expect(&world, "allow", &["git clean -fdx deps"]);
}

#[test]
fn a_clean_takes_what_its_dry_run_names() {
    let world = clean_world();
    commit(&world, "apps/api/main.js", "");
    world.file("apps/api/.env", "API_KEY=placeholder").file("apps/api/node_modules/a.js", "");
    assert_verdicts(
        &world,
        "allow git clean -fdx -e '.env*'
        allow git clean -fdx -e .env --exclude=.env.production
        allow git clean -fdX -e '!.env*'
        ask   git clean -fdx -e '/.env*'
        ask   git clean -fdX -e '.env*'
        ask   git clean -fdx -e \"$(cat kept)\"",
    );
    world.file("data/\"ä\"/app.db", "rows").file("data/f/a.csv", "1").file("new/draft.js", "new");
    assert_verdicts(
        &world,
        "allow git clean -fdx -e '.env*' -e data -e new/
        allow git clean -fdx data/f
        allow cd data/f && git clean -fdx
        allow git clean -f
        ask   git clean -f .
        ask   git clean -fdx -e '.env*' -e new
        ask   git clean -fdx -e '.env*' -e new -e '*.csv'
        ask   cd data && git clean -fdx
        ask   cd data/*ä* && git clean -fdx .
        ask   cd docs && git clean -fd :/
        ask   git clean -fdX -e '*.js' new",
    );
}

#[test]
fn every_way_to_run_a_workspaces_task_is_followed() {
    let root = r#"{ "workspaces": ["packages/*"],
        "scripts": { "fine": "tsc", "wipe:all": "rm -rf src" } }"#;
    let world = project(&[
        ("package.json", root),
        ("packages/a/package.json", r#"{ "name": "a", "scripts": { "wipe": "rm -rf lib" } }"#),
        (".config/mise/conf.d/a.toml", "tasks.wipe.run = 'rm -rf src'\ntasks.fine.run = 'ls'"),
    ]);
    world.file("packages/a/lib/draft.js", "new");
    assert_verdicts(
        &world,
        "ask   pnpm recursive run wipe
        ask   pnpm m exec rm -rf lib
        allow pnpm recursive run fine
        ask   yarn workspaces foreach -A exec rm -rf lib
        ask   yarn workspaces foreach --all exec 'rm -rf lib'
        allow yarn workspaces foreach -A --exclude a exec rm -rf lib
        allow yarn workspaces foreach -A exec rm -rf dist
        ask   npx lerna exec -- rm -rf lib
        ask   bun run --parallel fine 'wipe:*'
        ask   bun run --sequential --filter '*' fine wipe
        allow bun run --parallel fine
        allow bun run fine wipe:all
        ask   mise run wipe
        allow mise run fine",
    );
}

#[test]
fn a_delete_that_cannot_be_known_names_its_variable() {
    let world = clean_world();
    world.file("tidy.sh", "rm -rf $OUT\n");
    for (command, subject) in [
        ("sh tidy.sh", "$OUT."),
        ("rm -rf \"$OUT\"/*", "$OUT."),
        ("rm -rf $OUT/$(cat name)/bin", "$OUT/…/bin."),
        ("rm -rf src/$PART", "src/$PART."),
    ] {
        let report = world.bash(command).report;
        assert!(report.contains(&format!("cannot be known: {subject}")), "{command}: {report}");
    }
}

#[test]
fn a_worktree_outside_the_project_may_go_while_nothing_can_be_lost() {
    for file in ["README.md", "new.js", ".env.local", "data/results.csv"] {
        let world = clean_world();
        git(&world, "worktree add ../trees/beside; clone . ../clone");
        world.file("../trees/beside/node_modules/a/index.js", "1");
        expect(&world, "allow", &["rm -rf ../trees/beside"]);
        expect(
            &world,
            "ask",
            &["rm -rf ../trees", "rm -rf ../trees/beside/src", "rm -rf ../clone"],
        );
        world.file(&format!("../trees/beside/{file}"), "1");
        expect(&world, "ask", &["rm -rf ../trees/beside"]);
    }
    let world = clean_world();
    git(&world, "worktree add --detach ../loose");
    git(world.file("../loose/README.md", "edited"), "-C ../loose commit -am loose");
    expect(&world, "ask", &["rm -rf ../loose"]);
}
