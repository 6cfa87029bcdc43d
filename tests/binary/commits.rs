//! `secrets.commit`: what a commit or a push would record.

use crate::world::World;
use std::process::Command;

fn token() -> String {
    ["gh", "p_", "r8Vq2LmX7cTz4NbW9s", "Kd3HfY6uJp1GaE5oRi"].concat()
}

fn private_key() -> String {
    let body =
        ["MC4CAQAwBQYDK2VwBCIEIH", "r8Vq2LmX7cTz4NbW9sKd3", "HfY6uJp1GaE5oRiZx0Qwe"].concat();
    let edge = |word| format!("-----{word} {} KEY-----\n", "PRIVATE");
    format!("{}{body}\n{}", edge("BEGIN"), edge("END"))
}

impl World {
    fn run_git(&self, commands: &str) -> &Self {
        commands.split("; ").for_each(|one| self.git(&Vec::from_iter(one.split(' '))).unwrap());
        self
    }

    fn with_remote(&self) -> &Self {
        self.run_git("init -q --bare ../remote; remote add origin ../remote; push -q origin main")
    }

    /// Each line is `stop` or `pass` and a command, in which `@@` stands for a token.
    #[track_caller]
    fn expect_of_commits(&self, lines: &str) {
        for line in lines.lines() {
            let (expected, command) = line.trim().split_once(' ').unwrap();
            let answer = self.bash(&command.replace("@@", &token()));
            let is_stopped = answer.report.contains("deny secrets.commit");
            assert!(is_stopped || answer.verdict == "allow", "{line}: {answer:?}");
            assert_eq!(is_stopped, expected == "stop", "{line}: {answer:?}");
            assert!(!answer.report.contains(&token()), "{answer:?}");
        }
    }
}

#[test]
fn a_commit_is_followed_through_the_calls_own_steps() {
    World::new().expect_of_commits(
        "stop git add -f .env && git commit -m a
        stop git add --force . && git commit --amend --no-edit
        stop cd src && git add -f ../.env* && git -C .. commit -m a
        pass git add .env; git commit -m a
        pass git add -f .env
        pass git add -f .env && git commit --dry-run
        pass git add -f .env && git restore --staged .env && git commit -m a
        pass git add -f .env && git reset && git commit -am a
        pass git add -f .env && git commit -m a src/app.js
        pass git add -f build && git add -A && git commit -m a
        stop echo @@ > a.txt && git add a.txt && git commit -m a
        stop echo @@ >> src/app.js && git commit -am a
        stop sed -i 's/2/\"@@\"/' src/app.js && git commit -am a
        stop mkdir a && cp .env a/b.env && git add a && git commit -m a
        pass echo @@ > a.txt && git commit -am a
        pass echo @@ > a.txt && git add src && git commit -m a
        pass echo @@ > build/a.txt && git add -A && git commit -m a
        pass git add -A && echo @@ >> src/app.js && git commit -m a
        pass sed 's/=.*/=/' .env > .env.example && git commit -am a
        stop git commit -am 'Use @@'
        stop echo @@ | git commit -aF -
        stop mkdir ../b && cd ../b && git init && echo @@ > a && git add . && git commit -m a",
    );
}

#[test]
fn only_what_is_staged_or_named_counts() {
    let world = World::new();
    world.file("src/app.js", format!("const a = '{}';\r\n", token()));
    world.expect_of_commits(
        "pass git commit -m a
        pass git add README.md && git commit -m a
        pass git add . ':!src' && git commit -m a
        stop git commit -am a
        stop git commit -m a src/app.js
        stop git add '*.js' && git commit -m a
        stop git add -u && git commit -m a",
    );
    world.run_git("add src/app.js").file("src/app.js", "const a = 1;\n");
    world.expect_of_commits("stop git commit -m a\npass git commit -am a");
    assert!(world.bash("git commit -m a").report.contains(" in src/app.js)"));
}

#[test]
fn an_env_file_passes_once_it_is_ignored_or_removed() {
    let world = World::new();
    world.file("app.env", "DB_PASSWORD=plum-jam\n");
    world.expect_of_commits(
        "stop git add -A && git commit -m a
        pass git add *.md src && git commit -m a
        pass echo app.env >> .gitignore && git add -A && git commit -m a
        pass mv app.env ../app.env && git add -A && git commit -m a",
    );
    world.run_git("add app.env");
    world
        .expect_of_commits("stop git commit -m a\npass git rm --cached app.env && git commit -m a");
    world.run_git("commit -qm a");
    world.expect_of_commits("pass git rm --cached app.env && git commit -m a");
    world.run_git("mv app.env other.env").expect_of_commits("pass git commit -m a");
}

#[test]
fn a_folder_that_the_call_makes_a_repository_is_looked_at() {
    let world = World::new();
    world.file("~/new/.env", "DB_PASSWORD=plum-jam\n").file("~/new/a.js", "1\n");
    let first = "cd ~/new && git init && git add . && git commit -m a";
    world.expect_of_commits(&format!("stop {first}"));
    world
        .file("~/new/.gitignore", "# mine\r\n.env*\r\n")
        .expect_of_commits(&format!("pass {first}"));
    world.run_git("-C ../new init -q; -C ../new add -f .env");
    world.expect_of_commits("stop git -C ~/new commit -m a");
}

#[test]
fn files_that_are_meant_to_be_shared_pass() {
    for (file, text, expected) in [
        ("a.env.example", "API_KEY=yours\n".into(), "pass"),
        (".env.ci", "DB_PASSWORD=plum-jam-for-ci7\n".into(), "pass"),
        (".env.ci", format!("GITHUB_TOKEN={}\n", token()), "stop"),
        (".npmrc", "_authToken=${NPM_TOKEN}\n".into(), "pass"),
        ("chart/secrets.yaml", "password: {{ .Values.password }}\n".into(), "pass"),
        (".github/workflows/secrets.yml", "name: Scan\non: push\n".into(), "pass"),
        ("config/secrets.yaml", "password: plum-jam\n".into(), "stop"),
        ("tests/fixtures/tls.key", private_key(), "pass"),
        ("deploy/notes.txt", private_key(), "stop"),
        ("tests/api.js", format!("login('{}')\n", token()), "stop"),
        ("release.p12", "0\0\x01".into(), "stop"),
        ("logo.png", "0\0\x01".into(), "pass"),
    ] {
        let world = World::new();
        world
            .file(file, text)
            .expect_of_commits(&format!("{expected} git add . && git commit -m {file}"));
        world.run_git("add .").expect_of_commits(&format!("{expected} git commit -m {file}"));
    }
}

#[test]
fn a_dummy_passes_and_a_known_value_is_named() {
    let world = World::new();
    world
        .file("README.md", format!("Set it to ghp_{}1 or AKIAIOSFODNN7EXAMPLE.\n", "x".repeat(35)));
    world.expect_of_commits("pass git commit -am a");
    let value = ["r8Vq2", "LmX7c", "Tz4Nb"].concat();
    world
        .file(".env", format!("MAPS_KEY={value}\n"))
        .file("src/app.js", format!("use('{value}')\n"));
    let report = world.bash("git commit -am a").report;
    assert!(report.contains("MAPS_KEY in src/app.js") && !report.contains(&value), "{report}");
}

#[test]
fn a_push_is_stopped_for_commits_that_no_remote_has() {
    let world = World::new();
    world.with_remote().file("a.txt", token());
    world.run_git("checkout -qb topic; add a.txt; commit -qm a; rm -q a.txt; commit -qm b");
    world.expect_of_commits(
        "stop git push origin topic
        stop git push -u origin HEAD
        stop git push --all
        stop git checkout -b other && git push origin other
        pass git push origin main
        pass git push origin --tags",
    );
    assert!(world.bash("git push").report.contains(" in a.txt of commit "));
    world.run_git("revert --no-edit HEAD; push -q origin topic").file("b.txt", token());
    world.expect_of_commits("pass git add . && git commit -m a");
    world.run_git("add b.txt; commit -qm c").expect_of_commits("pass git push origin topic");
}

#[test]
fn a_long_first_push_is_silent_unless_it_leaves_an_env_file() {
    for (first, expected) in [("a.txt", "pass"), (".env.local", "stop")] {
        let world = World::new();
        let commit = |file: &str, number| {
            let head = "commit refs/heads/long\ncommitter a <a@example.com> 1 +0000\ndata 1\na\n";
            format!("{head}M 644 inline {file}\ndata <<E\nDB_PASSWORD=plum{number}\nE\n")
        };
        let rest = (1..3000).map(|number| commit("b.txt", number));
        world.file("~/import", commit(first, 0) + &rest.collect::<String>());
        let mut import = Command::new("git");
        import.args(["-C", &world.project, "fast-import", "--quiet"]);
        let input = std::fs::File::open(format!("{}/import", world.home)).unwrap();
        assert!(import.stdin(input).status().unwrap().success());
        world.expect_of_commits(&format!("{expected} git push origin long"));
    }
}

#[test]
fn none_of_the_repositorys_programs_is_run() {
    let world = World::new();
    world.file(".gitattributes", "* diff=a filter=a\n").file("a.txt", token());
    world.run_git("add .; commit -qm a").file("a.txt", token() + "\n").file("b.txt", token());
    world.run_git("add b.txt");
    for key in ["diff.a.textconv", "diff.a.command", "diff.external", "filter.a.clean"] {
        world.git(&["config", key, &format!("touch {}/ran", world.home)]).unwrap();
    }
    world.expect_of_commits("pass git commit -am a\nstop git push origin main");
    assert!(!std::fs::exists(format!("{}/ran", world.home)).unwrap());
}

#[test]
fn an_unanswered_question_asks_and_an_override_lets_one_file_through() {
    let world = World::new();
    let lifted = "[[override]]\nrule = 'secrets.commit'\naction = 'allow'\nrecords_in = 'a.txt'\nreason = 'Revoked.'";
    world.file("~/.agents/policy.toml", lifted).file("a.txt", token()).file("b.txt", token());
    world.expect_of_commits(
        "pass git add a.txt && git commit -m a\nstop git add . && git commit -m a",
    );
    let answer = world.file(".git/index", "broken").bash("git commit -m a");
    assert!(answer.verdict == "ask" && answer.report.contains("git gave no answer"), "{answer:?}");
}

#[test]
fn a_file_counts_once_the_call_stops_ignoring_it() {
    let world = World::new();
    world.file("private/a.txt", token()).file(".gitignore", ".env*\nprivate/\nbuild/\n");
    world.expect_of_commits(
        "stop echo dist > .gitignore && git add -A && git commit -m a
        stop rm .gitignore; git add -A; git commit -m a
        stop echo '.env*' > .gitignore && git add -A && git commit -m a
        stop echo '!.env' >> .gitignore && git add -A && git commit -m a
        stop sed -i '/^private/d' .gitignore && git add -A && git commit -m a
        pass sed -i /build/d .gitignore && git add -A && git commit -m a
        pass echo dist >> .gitignore && git add -A && git commit -m a
        pass printf '.env*\\nprivate\\n' > .gitignore && git add -A && git commit -m a
        pass echo dist > .gitignore && git add .gitignore && git commit -m a",
    );
    world.file(".git/info/exclude", ".env*\nprivate\n");
    world.expect_of_commits("pass rm .gitignore; git add -A; git commit -m a");
    world.file("~/new/.env", "DB_PASSWORD=plum-jam\n").file("~/new/.gitignore", ".env\n");
    world.expect_of_commits(
        "stop cd ~/new && git init && echo a > .gitignore && git add . && git commit -m a",
    );
}

#[test]
fn passwords_for_development_and_published_keys_pass() {
    let random = &token()[4..];
    let (google, amazon) =
        (format!("AIza{}", &random[1..]), format!("AKIA{}", random[..16].to_uppercase()));
    for (file, text, expected) in [
        ("compose.yml", "POSTGRES_PASSWORD: plum-jam-tart".into(), "pass"),
        (".env.example", "DB_PASSWORD=shop_dev_pw".into(), "pass"),
        ("a.yml", "password: shop_dev_pw".into(), "pass"),
        ("a.yml", "password: plum-jam-tart".into(), "stop"),
        ("a.py", format!("DB = 'postgres://a:{random}@db.shop.io/a'"), "stop"),
        ("a.py", format!("DB = 'postgres://a:{random}@localhost/a'"), "pass"),
        ("a.py", format!("DB = 'postgres://a:{random}@db.example.com/a'"), "pass"),
        ("a.js", format!("const firebaseConfig = {{ apiKey: '{google}' }}"), "pass"),
        ("a.js", format!("const firebaseConfig = {{}}, gemini = '{google}'"), "stop"),
        ("google-services.json", format!("{{\"current_key\": \"{google}\"}}"), "pass"),
        ("a.md", format!("https://example.com/a?X-Amz-Credential={amazon}%2F2024"), "pass"),
        ("a.md", amazon, "stop"),
    ] {
        let world = World::new();
        world
            .file(".env", "DB_PASSWORD=shop_dev_pw\nMAIL_PASSWORD=plum-jam-tart\n")
            .file(file, text);
        world.expect_of_commits(&format!("{expected} git add . && git commit -m {file}"));
    }
}

#[test]
fn a_file_that_git_shows_no_diff_of_is_read() {
    let world = World::new();
    world.with_remote().file(".gitattributes", "*.ipynb -diff\n").file("a.ipynb", "{}\n");
    world.run_git("add .").expect_of_commits("pass git commit -m a");
    world.run_git("commit -qm a").file("a.ipynb", token());
    world.run_git("add .").expect_of_commits("stop git commit -m a");
    world.run_git("commit -qm b").expect_of_commits("stop git push origin main");
}

#[test]
fn a_push_takes_along_what_is_merged() {
    let world = World::new();
    world.with_remote().file("a.txt", token()).file("b.txt", "b\n").file("c.txt", "c\n");
    world.run_git("checkout -qb other; add a.txt; commit -qm a; add b.txt; commit -qm b");
    world.expect_of_commits(
        "stop gh pr create --fill\npass gh pr create --head main\npass gh pr list",
    );
    world.run_git("checkout -qb clean main; add c.txt; commit -qm c; checkout -qb topic main");
    world.expect_of_commits(
        "stop git merge other && git push
        stop git cherry-pick other~ && git push
        pass git cherry-pick other && git push
        pass git merge clean && git push
        pass git merge other
        pass gh pr create --fill",
    );
    world.run_git("merge -q --no-ff --no-commit clean").file("c.txt", token());
    world.run_git("add c.txt; commit -qm merge");
    assert!(world.bash("git push").report.contains(" in c.txt of commit "));
}
