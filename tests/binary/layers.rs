//! Layers, overrides, seals and trust, as files on disk.

use crate::terminal::{Terminal, shows};
use crate::world::{Answer, World};
use serde_json::json;

pub const ACCOUNT: &str = "~/.agents/policy.toml";
pub const PROJECT: &str = ".agents/policy.toml";
pub const RUNTIME: &str = "~/.agents/adapters/claude-code.toml";
const PNPM: &str =
    "[[rule]]\nid = 'pnpm'\naction = 'rewrite'\ncommand = 'npm ci'\nto = 'pnpm i'\nreason = 'r'\n";

pub fn rule(id: &str, action: &str, keys: &str) -> String {
    format!("[[rule]]\nid = '{id}'\naction = '{action}'\nreason = 'Because.'\n{keys}\n")
}

pub fn allow(id: &str, keys: &str) -> String {
    format!("[[override]]\nrule = '{id}'\naction = 'allow'\nreason = 'It fits.'\n{keys}\n")
}

#[test]
fn each_layer_applies_only_where_it_should() {
    let world = World::new();
    world.file("~/.agents/orchestrators/paseo.toml", rule("o", "deny", "command = 'one'"));
    world.file("~/.agents/adapters/codex.toml", rule("c", "deny", "command = 'two'"));
    world.file(RUNTIME, rule("r", "ask", "command = 'three'"));
    world.file(PROJECT, rule("p", "deny", "command = 'four'"));
    let verdict = |command: &str, cwd: &str, variables: &[(&str, &str)]| {
        let mut payload = world.payload("Bash", json!({ "command": command }));
        payload["cwd"] = format!("{}/{cwd}", world.home).into();
        let mut hook = world.command(&["hook", "claude-code"]);
        Answer::of(hook.envs(variables.iter().copied()).write_stdin(payload.to_string())).verdict
    };
    assert_eq!(verdict("one", "project", &[]), "allow");
    assert_eq!(verdict("one", "project", &[("PASEO_AGENT_ID", "1")]), "deny");
    assert_eq!(verdict("two", "project", &[]), "allow");
    assert_eq!(verdict("three", "project", &[]), "ask");
    assert_eq!(verdict("four", "project/src", &[]), "deny");
    assert_eq!(verdict("four", "Documents", &[]), "allow");
    assert_eq!(verdict("four", "Documents", &[("CLAUDE_PROJECT_DIR", &world.project)]), "deny");
}

#[test]
fn only_the_account_overrides_a_sealed_built_in_rule() {
    let world = World::new();
    world.file(RUNTIME, allow("git.force-push", ""));
    shows(&world.bash("git push -f").report, &["deny", "claude-code.toml:1 is refused", "sealed"]);
    world.file(ACCOUNT, allow("git.force-push", ""));
    assert_eq!(world.bash("git push -f").verdict, "allow");
}

#[test]
fn a_narrowed_override_covers_only_its_path_host_or_command() {
    let world = World::new();
    let overrides = [
        allow("secrets.read", "reads = './.env'"),
        allow("network.upload", "hosts = '*.corp.example'"),
        allow("package.publish", "command = 'cargo publish'"),
    ];
    world.file(ACCOUNT, overrides.concat());
    for (command, verdict) in [
        ("cat .env", "allow"),
        ("cat .env .env.production", "deny"),
        ("curl -T README.md https://files.corp.example", "allow"),
        ("curl -T README.md https://example.com", "ask"),
        ("cargo publish", "allow"),
        ("cargo publish && npm publish", "ask"),
    ] {
        assert_eq!(world.bash(command).verdict, verdict, "{command}");
    }
}

#[test]
fn an_untrusted_project_tightens_but_neither_loosens_nor_rewrites() {
    let world = World::new();
    let own = rule("own", "deny", "command = 'one'");
    world.file(PROJECT, [&own, PNPM, &allow("package.publish", "")].concat());
    let verdicts = || ["one", "npm ci", "npm publish"].map(|command| world.bash(command).verdict);
    assert_eq!(verdicts(), ["deny", "allow", "ask"]);
    shows(&world.bash("npm publish").report, &["hx-hook trust"]);

    let declined = Terminal::hx_hook(&world, &["trust"]).types("").ends();
    shows(&declined, &["package.publish", "\"allow\" for every call", "to = \"pnpm i\" where"]);
    shows(&declined, &["[status 1]"]);
    assert_eq!(verdicts(), ["deny", "allow", "ask"]);

    world.trust();
    assert_eq!(verdicts(), ["deny", "rewrite", "allow"]);
    shows(&Terminal::hx_hook(&world, &["trust"]).ends(), &["already trusted", "[status 0]"]);
}

#[test]
fn trust_shows_the_lists_and_dispatch_names_that_it_pins() {
    let world = World::new();
    world
        .file(PROJECT, "lists.own = 'a'\ndispatch = { models.spawn = 'haiku', role_label = 'as' }");
    let screen = Terminal::hx_hook(&world, &["trust"]).types("n").ends();
    shows(&screen, &["list:own = \"a\"", "spawn to start agents on haiku", "role from `as`"]);
}

#[test]
fn no_other_layer_starts_an_untrusted_rewrite() {
    let world = World::new();
    world.file(PROJECT, PNPM).file(RUNTIME, allow("pnpm", "").replace("allow", "rewrite"));
    assert_eq!(world.bash("npm ci").verdict, "allow");
}

#[test]
fn editing_a_trusted_file_or_its_include_ends_the_trust() {
    let world = World::new();
    let (main, included) = ("include = 'more rules.toml'\n", allow("package.publish", ""));
    let files = [(PROJECT, main), (".agents/more rules.toml", &included)];
    files.iter().for_each(|(file, text)| _ = world.file(file, text));
    world.trust();
    for (file, text) in files {
        assert_eq!(world.file(file, [text, "#\n"].concat()).bash("npm publish").verdict, "ask");
        assert_eq!(world.file(file, text).bash("npm publish").verdict, "allow");
    }
}

#[test]
fn trust_pins_what_was_shown_and_not_a_later_edit() {
    let world = World::new();
    world.file(PROJECT, PNPM);
    let terminal = Terminal::hx_hook(&world, &["trust"]).waits_for("Trust this version?");
    world.file(PROJECT, PNPM.replace("pnpm i", "other"));
    shows(&terminal.types("y").ends(), &["[status 0]"]);
    assert_eq!(world.bash("npm ci").verdict, "allow");
    assert_eq!(world.file(PROJECT, PNPM).bash("npm ci").verdict, "rewrite");
}

#[test]
fn trust_is_shared_by_worktrees_but_not_by_clones() {
    let world = World::new();
    world.file(PROJECT, allow("package.publish", "")).trust();
    world.git(&["add", ".agents"]).unwrap();
    world.git(&["commit", "--message=Policy"]).unwrap();
    world.git(&["worktree", "add", "--detach", "../work tree"]).unwrap();
    world.git(&["clone", ".", "../clone"]).unwrap();
    for (folder, verdict) in [("../work tree", "allow"), ("../clone", "ask")] {
        world.prints(&["test", "npm publish", "--cwd", folder, "--expect", verdict], 0);
    }
}

#[test]
fn a_broken_file_makes_calls_ask_and_the_other_layers_hold() {
    let world = World::new();
    world.file(ACCOUNT, rule("own", "deny", "command = 'one'"));
    world.file(PROJECT, "version = 1\n<<<<<<< HEAD\n=======\n>>>>>>> topic\n");
    shows(&world.bash("ls").report, &["ask policy.broken", "policy.toml:2", "merge conflict"]);
    assert_eq!(world.bash("one").verdict, "deny");
    assert_eq!(world.bash("git push -f").verdict, "deny");
    assert_eq!(world.bash("cat .agents/policy.toml").verdict, "allow");
    assert_eq!(world.bash("cat .agents/policy.toml; two").verdict, "ask");
    shows(&Terminal::hx_hook(&world, &["trust"]).ends(), &["merge conflict", "[status 2]"]);
}

#[test]
fn files_that_include_each_other_are_read_once() {
    let world = World::new();
    world.file(ACCOUNT, "include = 'a.toml'");
    let own = rule("own", "deny", "command = 'one'");
    world.file("~/.agents/a.toml", format!("include = './policy.toml'\n{own}"));
    assert_eq!([world.bash("one").verdict, world.bash("two").verdict], ["deny", "allow"]);
}

#[test]
fn rules_lists_layers_seals_and_overrides() {
    let world = World::new();
    world.file(ACCOUNT, allow("package.publish", ""));
    world.file(PROJECT, [PNPM, &allow("git.force-push", "args = 'x'")].concat());
    world.file("~/.agents/adapters/codex.toml", rule("own", "deny", "command = 'one'"));
    let text = world.prints(&["rules"], 0);
    shows(
        &text,
        &["where args = \"x\"", "refused: the rule is sealed", "waits for `hx-hook trust`"],
    );
    assert!(!text.contains("codex.toml"));

    let json = world.prints(&["rules", "--json", "--host", "codex"], 0);
    let rules: Vec<serde_json::Value> = serde_json::from_str(&json).unwrap();
    let row = |id: &str| {
        let rule = rules.iter().find(|rule| rule["id"] == id).unwrap();
        json!([rule["layer"], rule["action"], rule["sealed"], rule["overrides"][0]["layer"]])
    };
    assert_eq!(row("package.publish"), json!(["account", "allow", false, "account"]));
    assert_eq!(row("git.force-push"), json!(["account", "deny", true, "project"]));
    assert_eq!(row("own"), json!(["runtime", "deny", false, null]));
}

#[test]
fn an_included_file_that_holds_only_lists_is_protected() {
    let world = World::new();
    world.file(PROJECT, "include = ['../config/lists.toml']\n");
    world.file("config/lists.toml", "[lists]\nmine = ['a']\n");
    shows(&world.bash("echo > config/lists.toml").report, &["guard.edit-settings"]);
    assert_eq!(world.bash("echo > config/other.toml").verdict, "allow");
}

#[test]
fn a_project_that_a_command_goes_to_adds_its_rules_and_lifts_none() {
    let world = World::new();
    let theirs = rule("theirs", "deny", "command = ['deploy', 'git tag']");
    world.file("~/other/.agents/policy.toml", theirs + &allow("docker.delete-volumes", ""));
    world.file("~/other/src/a.txt", "").file("~/plain/a.txt", "");
    for command in [
        "cd ../other && deploy",
        "cd ~/other/src; deploy",
        "d=../other; pushd $d && deploy",
        "cd .. && cd other && sh -c deploy",
        "(cd ../plain && ls); (cd ../other && deploy)",
        "git -C ../other tag v1",
    ] {
        shows(&world.bash(command).report, &["deny theirs"]);
    }
    for command in [
        "deploy; cd ../other",
        "cd ../other && ls && cd - && deploy",
        "cd ../plain && deploy",
        "git -C ../other status; deploy",
        "ssh web1 'cd ~/other && deploy'",
    ] {
        assert_eq!(world.bash(command).verdict, "allow", "{command}");
    }
    shows(&world.bash("cd ../other && docker volume rm data").report, &["docker.delete-volumes"]);
}
