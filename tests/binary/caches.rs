//! What a hook keeps between calls never changes a verdict.

use crate::world::World;
use fastrand::Rng;
use hx_hook::data::format::condition::HostName;
use hx_hook::machine::system::System;
use hx_hook::policy::{Policy, Situation};
use serde_json::{Value, json};
use std::fs;
use std::os::fd::AsRawFd;
use std::path::PathBuf;
use std::ptr::null_mut;
use std::time::Duration;

const POLICY: &str = r#"# A comment before all else.
include = ["more.toml", "preset:layered-harness"]

[lists]
vaults = ["vault/**"]

[[rule]]
id = "my.deploy"
action = "deny"
command = "fly deploy"
reason = """
[not a table]
Deploys go through CI."""

[[rule]]
id = "my.vault"
action = "ask"
reads = "list:vaults"
unless = { reads = "*.md" }
reason = "Private."
[rule.examples]
match = [{ read = "vault/a" }]

[[override]]
rule = "my.two"
action = "ask"
command = "kubectl"
reason = "Only asks."

[[rule]]
id = "my.two"
action = "deny"
reason = "Either."
[[rule.any]]
command = "kubectl delete"
[[rule.any]]
writes = "infra/**"

[[rule]]
id = "my.marked"
action = "deny"
reads = "*.txt"
contains = ['(?i)top +secret', 'id-\d{4}']
reason = "Marked."

[[rule]]
id = "my.pnpm"
action = "rewrite"
command = "npm install"
to = "pnpm install"
reason = "pnpm only."

[conditions.drops]
mcp = "db/drop_*"

[[rule]]
id = "my.mcp"
action = "ask"
meets = "drops"
reason = "It drops."
"#;
const MORE: &str = "[[rule]]\r\nid = \"my.more\"\r\naction = \"deny\"\r\nhosts = \"prod.example.com\"\r\nreason = \"Live.\"\r\n";

/// Nothing is kept of a folder that has only just changed.
fn settle() {
    std::thread::sleep(Duration::from_millis(40));
}

fn entries(world: &World) -> Vec<PathBuf> {
    let found = fs::read_dir(format!("{}/.local/state/hx-hook/cache", world.home));
    found.into_iter().flatten().map(|entry| entry.unwrap().path()).collect()
}

fn rule(id: &str, action: &str, command: &str) -> String {
    format!(
        "[[rule]]\nid = \"{id}\"\naction = \"{action}\"\ncommand = \"{command}\"\nreason = \"No.\"\n"
    )
}

fn with_policy() -> World {
    let world = World::new();
    world.file("~/.agents/policy.toml", POLICY).file("~/.agents/more.toml", MORE);
    let own = rule("my.deploy", "ask", "fly deploy") + &rule("own.make", "ask", "make release");
    world.file(".agents/policy.toml", own);
    world.file("vault/a", "a").file("vault/a.md", "a").file("plain.txt", "id-12 on top");
    world.file("loud.txt", "TOP  \u{17f}ECRET").file("id.txt", "id-1234");
    world
}

fn replies(world: &World, before_each: impl Fn()) -> Vec<(&'static str, String)> {
    let commands = "fly deploy,fly status,cat vault/a,cat vault/a.md,kubectl delete pod a,\
        echo a > infra/a,cat plain.txt,cat loud.txt,cat id.txt,npm install,make release,\
        curl https://prod.example.com,grep -r id- .";
    let shell = commands.split(',').map(|it| world.payload("Bash", json!({ "command": it })));
    let tools = ["mcp__db__drop_table", "mcp__db__list"].map(|it| world.payload(it, json!({})));
    let reply = |payload: Value| {
        before_each();
        let answer = world.hook(&payload);
        (answer.verdict, answer.report)
    };
    shell.chain(tools).map(reply).collect()
}

#[test]
fn a_kept_policy_gives_the_replies_of_the_files_themselves() {
    let world = with_policy();
    let fresh =
        replies(&world, || entries(&world).iter().for_each(|it| fs::remove_file(it).unwrap()));
    assert!(!entries(&world).is_empty());
    assert_eq!(replies(&world, || {}), fresh);
    let verdicts: Vec<_> = fresh.iter().map(|(verdict, _)| *verdict).collect();
    let expected =
        "deny allow ask allow ask deny allow deny deny rewrite ask deny rewrite ask allow";
    assert_eq!(verdicts.join(" "), expected);
}

#[test]
fn a_damaged_entry_only_costs_time() {
    let world = with_policy();
    let whole = replies(&world, || {});
    let random = std::cell::RefCell::new(Rng::with_seed(1));
    let damage = || {
        for entry in entries(&world) {
            let (mut bytes, mut random) = (fs::read(&entry).unwrap(), random.borrow_mut());
            let at = random.usize(..bytes.len().max(1));
            match random.u8(..3) {
                0 => bytes.truncate(at),
                1 if !bytes.is_empty() => bytes[at] ^= 1,
                _ => bytes = String::from_utf8_lossy(&bytes).replace("deploy", "depluy").into(),
            }
            fs::write(entry, bytes).unwrap();
        }
    };
    assert_eq!(replies(&world, damage), whole);
}

#[test]
fn a_call_reads_only_its_own_part_of_an_entry_and_mends_that() {
    let world = World::new();
    let rules = rule("a", "deny", "fly deploy") + &rule("b", "ask", "make release");
    world.file("~/.agents/policy.toml", rules);
    assert_eq!(world.bash("ls").verdict, "allow");
    let [entry] = &entries(&world)[..] else { panic!("one entry") };
    let whole = fs::read_to_string(entry).unwrap();
    let damaged = whole.replace("fly deploy", "fly depluy");
    fs::write(entry, &damaged).unwrap();
    assert_eq!(world.bash("make release").verdict, "ask");
    assert_eq!(fs::read_to_string(entry).unwrap(), damaged);
    assert_eq!([(); 2].map(|()| world.bash("fly deploy").verdict), ["deny"; 2]);
    assert_eq!(fs::read_to_string(entry).unwrap(), whole);
}

#[test]
fn each_change_to_the_files_counts_at_once() {
    let world = World::new();
    let (account, included) = ("~/.agents/policy.toml", "~/.agents/more.toml");
    let kept = |verdict: &str| {
        (0..2).for_each(|_| assert_eq!(world.bash("fly deploy").verdict, verdict));
    };
    world
        .file(account, "include = \"more.toml\"\n")
        .file(included, rule("a", "deny", "fly status"));
    kept("allow");
    // Size and time stay as they were.
    let file = format!("{}/.agents/more.toml", world.home);
    let time = fs::metadata(&file).unwrap().modified().unwrap();
    world.file(included, rule("a", "deny", "fly deploy"));
    fs::File::options().write(true).open(&file).unwrap().set_modified(time).unwrap();
    kept("deny");
    world.file("~/other.toml", rule("a", "ask", "fly deploy"));
    fs::remove_file(&file).unwrap();
    std::os::unix::fs::symlink("../other.toml", &file).unwrap();
    kept("ask");
    world.file(".agents/policy.toml", rule("b", "deny", "fly"));
    kept("deny");
    fs::remove_file(format!("{}/.agents/policy.toml", world.project)).unwrap();
    kept("ask");
    world.file(
        ".agents/policy.toml",
        "[[override]]\nrule = \"a\"\naction = \"allow\"\nreason = \"Ours.\"\n",
    );
    kept("ask");
    let situation = Situation::in_folder(HostName::ClaudeCode, &world.project);
    let system = System::isolated(&world.home);
    let pin = Policy::load(&situation, &system).layers[1].pin.clone().unwrap();
    world.file(&format!("~/.local/state/hx-hook/trusted/{pin}"), "");
    kept("allow");
}

#[test]
fn an_agent_cannot_write_to_them() {
    let world = World::new();
    assert_eq!(world.bash("echo a > ~/.local/state/hx-hook/cache/a").verdict, "deny");
}

#[test]
fn a_search_sees_each_change_deep_in_a_large_tree() {
    let (world, mut random) = (World::new(), Rng::with_seed(1));
    let folder = |at: usize| format!("lib/{}/{}/{at}", at % 3, at % 7);
    for at in 0..60 {
        world.file(&format!("{}/a.js", folder(at)), "a");
    }
    let search = || world.bash("grep -r NEEDLE lib").verdict;
    settle();
    assert_eq!(search(), "allow");
    assert!(!entries(&world).is_empty());
    for round in 0..12 {
        let name = ["id_rsa", "new/credentials.json", "deep/er/.netrc"][round % 3];
        let file = format!("{}/{name}", folder(random.usize(..60)));
        world.file(&file, "NEEDLE");
        if round % 2 == 0 {
            settle();
        }
        assert_eq!([search(), search()], ["rewrite"; 2], "{file}");
        world.file(&file, "other");
        assert_eq!(search(), "allow", "{file}");
        fs::remove_file(format!("{}/{file}", world.project)).unwrap();
        settle();
        assert_eq!(search(), "allow");
    }
    let own = "[[rule]]\nid = \"a\"\naction = \"deny\"\nreads = \"**/17/*.js\"\nreason = \"No.\"\n";
    world.file("~/.agents/policy.toml", own).file(&format!("{}/a.js", folder(17)), "NEEDLE");
    assert_eq!(search(), "rewrite");
}

#[test]
fn a_new_env_file_is_known_at_once() {
    let world = World::new();
    for at in 0..8 {
        world.file(&format!("packages/p{at}/index.js"), "a");
    }
    let value = "Wq7Lw2Rv9Xc4Tn8B";
    let logged = || {
        world.bash(&format!("frob {value}"));
        world.log().pop().unwrap()["action"]["shell"].as_str().unwrap().contains(value)
    };
    settle();
    assert!(logged() && logged());
    assert!(!entries(&world).is_empty());
    world.file("packages/p5/.env", format!("API_KEY={value}\n"));
    assert!(!logged());
}

#[test]
fn a_rule_in_an_inline_array_takes_nothing_after_it_along() {
    let world = World::new();
    let rule = r#"rule = [{ id = "a", action = "deny", command = "list:bad", reason = "No." }]"#;
    world.file("~/.agents/policy.toml", format!("{rule}\nlists.bad = [\"frob\"]\n"));
    assert_eq!([(); 2].map(|()| world.bash("frob").verdict), ["deny"; 2]);
}

#[test]
fn thousands_of_rules_with_named_conditions_are_kept_within_the_deadline() {
    let world = World::new();
    let named = (0..1000).map(|at| format!("[conditions.c{at}x]\ncommand = \"frob{at}\"\n"));
    let rules = (0..3000).map(|at| {
        format!(
            "[[rule]]\nid = \"r{at}\"\naction = \"deny\"\nmeets = \"c{}x\"\nreason = \"No.\"\n",
            at / 3
        )
    });
    world.file("~/.agents/policy.toml", String::from_iter(named.chain(rules)));
    let verdicts = ["ls", "ls", "frob0", "frob999"].map(|command| world.bash(command).verdict);
    assert_eq!(verdicts, ["allow", "allow", "deny", "deny"]);
}

#[test]
fn a_cache_folder_that_is_a_link_is_left_alone() {
    let world = with_policy();
    world.file("~/elsewhere/old", "mine").file("~/.local/state/hx-hook/other", "");
    let old = fs::File::options().write(true).open(format!("{}/elsewhere/old", world.home));
    old.unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    let link = format!("{}/.local/state/hx-hook/cache", world.home);
    std::os::unix::fs::symlink(format!("{}/elsewhere", world.home), link).unwrap();
    assert_eq!(world.bash("fly deploy").verdict, "deny");
    assert_eq!((entries(&world).len(), world.text("~/elsewhere/old")), (1, "mine".into()));
}

#[test]
fn a_search_leaves_out_whatever_a_read_is_denied() {
    let cases = [
        ("nothing", "kube/prod.yaml", Some((".kube/config", "kube/prod.yaml"))),
        ("~/.config/acme/**", "config/work/a", Some((".config/acme", "config/work"))),
        ("~/.acme-key", "key", Some((".acme-key", "key"))),
        ("docs/!*.md", "docs/!a.md", None),
        ("docs/!*/**", "docs/!a/b.md", None),
    ];
    for (pattern, file, link) in cases {
        let world = World::new();
        let rule = format!(
            "[[rule]]\nid = \"a\"\naction = \"deny\"\nreads = \"{pattern}\"\nreason = \"No.\"\n"
        );
        world.file("~/.agents/policy.toml", rule).file(file, "NEEDLE");
        if let Some((from, to)) = link {
            let from = PathBuf::from(format!("{}/{from}", world.home));
            fs::create_dir_all(from.parent().unwrap()).unwrap();
            std::os::unix::fs::symlink(format!("{}/{to}", world.project), from).unwrap();
        }
        assert_eq!(world.bash(&format!("cat '{file}'")).verdict, "deny", "{file}");
        assert_eq!(world.bash("grep -r NEEDLE .").verdict, "rewrite", "{file}");
    }
}

#[test]
fn a_rule_is_found_whichever_of_its_conditions_names_the_program() {
    let world = World::new();
    let rule = "[[rule]]\nid = 'a'\naction = 'deny'\nreason = 'No.'\n\
        place = 'this-machine'\nargs = 'push'\ntyped = 'git.exe *'\n";
    world.file("~/.agents/policy.toml", rule);
    assert_eq!([(); 2].map(|()| world.bash("git.exe push").verdict), ["deny"; 2]);
}

/// Only the first write through a memory map sets a file's times.
#[test]
#[allow(unsafe_code)]
fn a_change_that_leaves_a_files_times_as_they_were_counts_at_once() {
    let (world, text) = (World::new(), rule("a", "deny", "aaa"));
    world.file("~/.agents/policy.toml", &text);
    let path = format!("{}/.agents/policy.toml", world.home);
    let file = fs::File::options().read(true).write(true).open(path).unwrap();
    let (access, descriptor) = (libc::PROT_READ | libc::PROT_WRITE, file.as_raw_fd());
    // SAFETY: the file has this length, nothing else writes to it, and the map is never taken away.
    let mapped = unsafe {
        let start = libc::mmap(null_mut(), text.len(), access, libc::MAP_SHARED, descriptor, 0);
        assert_ne!(start, libc::MAP_FAILED);
        std::slice::from_raw_parts_mut(start.cast::<u8>(), text.len())
    };
    for program in ["bbb", "ccc"] {
        mapped.copy_from_slice(rule("a", "deny", program).as_bytes());
        settle();
        assert_eq!([(); 2].map(|()| world.bash(program).verdict), ["deny"; 2], "{program}");
    }
}
