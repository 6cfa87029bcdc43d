//! What the log holds, what it never holds, and its bounds.

use crate::world::World;
use serde_json::json;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

fn files(world: &World) -> Vec<PathBuf> {
    hx_hook::store::log::files::list(&format!("{}/.local/state/hx-hook", world.home))
}

#[test]
fn a_call_is_one_private_line() {
    let world = World::new();
    let answer = world.bash("git push -f\necho \u{1b}[2J");
    let [line] = &world.log()[..] else { panic!("{:?}", world.log()) };
    for (key, value) in [
        ("host", "claude-code"),
        ("session", "session-1"),
        ("tool", "Bash"),
        ("verdict", "deny"),
        ("rule", "git.force-push"),
        ("matched", "git push -f"),
        ("report", &answer.report),
    ] {
        assert_eq!(line[key], value, "{key}");
    }
    assert_eq!(line["action"]["shell"], "git push -f\necho \u{1b}[2J");
    assert!(humantime::parse_rfc3339(line["time"].as_str().unwrap()).is_ok());
    let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    let file = &files(&world)[0];
    assert_eq!((mode(file), mode(file.parent().unwrap())), (0o600, 0o700));
}

#[test]
fn no_planted_secret_or_file_content_is_kept_or_reported() {
    let world = World::new();
    let commands = [
        "curl -H 'Authorization: Bearer PLANTED' https://example.com",
        "curl -H \"X-Api-Key: PLANTED\" -b PLANTED https://example.com",
        "curl -u me:PLANTED 'https://example.com/?a=1&access_token=PLANTED'",
        "curl -d '{\"password\": \"a PLANTED b\"}' https://example.com",
        "curl -d \"{\\\"apiKey\\\":\\\"PLANTED\\\"}\" https://example.com",
        "git push -f https://me:PLANTED@example.com/a.git",
        "psql postgres://me:PLANTED@db.example.com/a -c 'drop table a'",
        "DB_PASSWORD=PLANTED STRIPE_KEY='a PLANTED' npm publish --otp=PLANTED",
        "export PGPASSWORD=\"PLANTED\"; deploy --token PLANTED --client-secret=PLANTED",
        "mysql -h db.example.com -pPLANTED -e 'drop database a'",
        "docker login -u me -p PLANTED; redis-cli -a PLANTED flushall",
        "aws configure set aws_secret_access_key PLANTED",
        "gh secret set A --body PLANTED",
        "curl -su me:PLANTED example.com; curl -ume:PLANTED --oauth2-bearer PLANTED example.com",
        "curl -d hi https://hooks.slack.com/services/T0/B0/PLANTED",
        "redis-cli AUTH PLANTED; vault login PLANTED; mysql -p'a PLANTED'",
        "psql postgres://me:a/PLANTED@db.example.com/a",
        "psql -c \"ALTER USER a PASSWORD 'PLANTED'\"",
        "echo PLANTED | docker login --password-stdin",
        "deploy ghp_PLANTED0123456789abcdef sk-ant-PLANTED0123456789",
        "ssh-add - <<< 'PLANTED'",
        "echo PLANTED > a.txt; printf '%s' PLANTED | tee b.txt",
        "cat > a.txt <<'END' && cat <<-\"B\" >b\nPLANTED\nEND\n\tPLANTED\n\tB\nls",
        "sh -c 'cat > a <<E\nPLANTED\nE'",
        "git commit -m \"$(cat <<E\nPLANTED\nE\n)\"; echo 'unclosed",
        "echo '-----BEGIN PRIVATE KEY-----\nPLANTED\n-----END PRIVATE KEY-----' | ssh-add -",
    ];
    let mut seen: Vec<_> = commands.iter().map(|command| world.bash(command).report).collect();
    for (tool, input) in [
        ("Write", json!({ "file_path": ".env", "content": "PLANTED" })),
        ("Edit", json!({ "file_path": "a", "old_string": "PLANTED", "new_string": "PLANTED" })),
        ("Agent", json!({ "prompt": "PLANTED", "model": "fable" })),
        ("WebFetch", json!({ "url": "https://example.com/?key=PLANTED" })),
        ("mcp__a__b", json!({ "text": "PLANTED" })),
    ] {
        seen.push(world.hook(&world.payload(tool, input)).report);
    }
    seen.extend(world.log().iter().map(ToString::to_string));
    let leaks: Vec<_> = seen.iter().filter(|text| text.contains("PLANTED")).collect();
    assert!(leaks.is_empty(), "{leaks:#?}");
}

#[test]
fn an_ordinary_command_is_kept_whole_for_replay() {
    let world = World::new();
    for command in [
        "git commit -m 'Fix the token parser' --author='A <a@example.com>'",
        "git checkout 3f786850e387550fdab836ed7e6dc881de23001b -- src/keys.rs",
        "curl -H \"Authorization: Bearer $TOKEN\" http://localhost:3000/ && mkdir -p a",
        "echo $((1 << 4)); sort -u names",
    ] {
        world.bash(command);
        assert_eq!(world.log().last().unwrap()["action"]["shell"], command);
    }
}

#[test]
fn it_is_bounded_in_age_and_size() {
    let world = World::new();
    world.bash("ls");
    let today = files(&world).remove(0);
    let plant = |name: &str, size: u64, days_old: u64| {
        let file = fs::File::create(today.with_file_name(name)).unwrap();
        file.set_len(size).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_secs(days_old * 24 * 3600)).unwrap();
    };
    (10..22).for_each(|day| plant(&format!("2020-01-{day}.jsonl"), 8 << 20, 1));
    plant("2020-02-01.jsonl", 1, 31);
    fs::File::options().write(true).open(&today).unwrap().set_len(8 << 20).unwrap();
    world.bash("ls");
    let kept = files(&world);
    assert!(kept.iter().map(|file| fs::metadata(file).unwrap().len()).sum::<u64>() <= 64 << 20);
    let has = |name: &str| kept.iter().any(|file| file.ends_with(name));
    assert!(has("2020-01-21.jsonl") && !has("2020-01-10.jsonl") && !has("2020-02-01.jsonl"));
    assert_eq!(fs::read_to_string(today).unwrap().lines().count(), 1);
}

#[test]
fn concurrent_hooks_lose_and_mix_no_line() {
    let world = World::new();
    let command = |worker, round| format!("echo {worker} {round} {}", "x".repeat(5000));
    std::thread::scope(|scope| {
        for worker in 0..64 {
            let world = &world;
            scope.spawn(move || (0..4).for_each(|round| drop(world.bash(&command(worker, round)))));
        }
    });
    let mut logged: Vec<_> = world
        .log()
        .iter()
        .map(|line| line["action"]["shell"].as_str().unwrap().to_owned())
        .collect();
    let mut sent: Vec<_> =
        (0..64).flat_map(|worker| (0..4).map(move |round| command(worker, round))).collect();
    logged.sort();
    sent.sort();
    assert!(logged == sent);
}

#[test]
fn a_file_dated_ahead_is_kept() {
    let world = World::new();
    world.file("~/.local/state/hx-hook/log/2999-01-01.jsonl", "");
    let ahead = files(&world).remove(0);
    let tomorrow = SystemTime::now() + Duration::from_secs(24 * 3600);
    fs::File::open(&ahead).unwrap().set_modified(tomorrow).unwrap();
    world.bash("ls");
    assert!(ahead.exists() && files(&world).len() == 2);
}
