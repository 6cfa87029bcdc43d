//! Conditions that no effect can meet: `check` rejects them, and the hook still loads them.

use crate::layers::{ACCOUNT, allow, rule};
use crate::terminal::shows;
use crate::world::World;

#[test]
fn check_names_the_keys_and_the_fix() {
    let cases = [
        ("mcp = 'a/b'\nargs = 'x'", "`args` and `mcp` never hold together; for a tool's arguments"),
        ("tool = 'mcp__a__b'\nflags = '-x'", "`flags` and `tool`"),
        ("mcp = 'a/b'\nskill = 'x'", "`mcp` and `skill`"),
        ("skill = 'x'\nwrites = 'a'", "`writes` and `skill`"),
        ("skill = 'x'\nkube_context = 'a'", "`kube_context` and `skill`"),
        ("ends = '*'\ncommand = 'a'", "`command` and `ends`"),
        ("ends = '*'\nsubagent = false", "`subagent` and `ends`"),
        ("disconnected = true\nenv = 'A=1'", "`env` and `disconnected`"),
        ("subagent = false\ndepth = 1", "`subagent` and `depth`"),
        ("sent = false\nhosts = '*'", "`sent` and `hosts`"),
        ("exists = false\ncontains = 'x'", "`exists` and `contains`"),
        ("place = 'container'\ncommitted = true", "`committed` and `place`"),
        ("writes = 'a'\nany = [{ args = 'x' }, { reads = 'b' }]", "`writes` and `reads`"),
        ("subagent = true\nany = [{ subagent = false }]", "`subagent` and `subagent`"),
        ("ceiling = 'light'\nreads = 'a'", "`reads` never holds for what the rule matches"),
        ("mcp = 'mcp__slack__post'", r#"write `mcp = "slack/post"`"#),
        ("mcp = 'mcp__slack__*'", r#"write `mcp = "slack/*"`"#),
        ("mcp = ['a/b', 'slack']", r#"`mcp` is never "slack"; write `mcp = "slack/*"`"#),
        ("hosts = 'https://a.com'", r#"write `hosts = "a.com"`"#),
        ("hosts = '*.a.com:443'", r#"write `hosts = "*.a.com"`"#),
        ("flags = 'force'", r#"write `flags = "--force"`"#),
        ("command = 'a'\nunless = { flags = 'f' }", r#"write `flags = "-f"`"#),
        ("command = 'a'\nbranch = '!refs/heads/main'", r#"write `branch = "!main"`"#),
        ("typed = 'FOO=1 *'", r#"write `env = "FOO=1"`"#),
        ("typed = 'a'\nin_task = true", "`typed` and `in_task` never hold together; take one out"),
        ("typed = 'a'\nskill = 'x'", "`typed` and `skill`"),
        ("typed = 'a'\nmcp = 'slack/post'", "`typed` and `mcp`"),
        ("tool = []", "`tool` is empty"),
        ("command = 'a'\nbranch = ''", "`branch` is empty"),
        ("command = 'a'\nunless = { command = 'a' }", "`unless` always holds"),
        ("command = 'rm'\nunless = { deletes = 'a' }", "`deletes` never holds"),
        ("mcp = 'a/b'\nunless = { args = 'x' }", "give the rule a `command`"),
    ];
    let world = World::new();
    let id = |at| format!("own-{at}");
    let rules = cases.iter().enumerate().map(|(at, (keys, _))| rule(&id(at), "deny", keys));
    world.file(ACCOUNT, String::from_iter(rules) + &allow("package.publish", "reads = 'a'"));
    let text = world.prints(&["check"], 1);
    for (at, (_, message)) in cases.into_iter().enumerate() {
        let own = text.lines().find(|line| line.ends_with(&format!("(in rule `{}`)", id(at))));
        shows(own.unwrap_or_default(), &[message]);
    }
    shows(&text, &["policy.toml:6: `args`", "6 | args = 'x'", "the override of `package.publish`"]);
    assert_eq!(world.bash("ls").report, "");
}

#[test]
fn what_can_hold_together_passes() {
    let sound = [
        "mcp = 'kube/*'\ncommand = 'kubectl delete'\nargs = 'ns'",
        "mcp = 'files/*'\nwrites = 'a'",
        "mcp = 'desktop-commander/start_process'\ntyped = 'rm *'",
        "mcp = ['*', 'slack*', '*post']",
        "hosts = ['::1', 'fd00:*', 'list:trusted-hosts']",
        "flags = ['-f', '+o']",
        "typed = ['env FOO=1 *', '*=1 *']\nin_task = false",
        "skill = 'x'\nstarts = '*'",
        "command = 'rm'\ndeletes = '**'\nunless = { deletes = 'a' }",
        "records = 'token'\ncontains = 'a'\nunless = { contains = 'b' }",
        "tool = 'WebSearch'\nunless = { hosts = '*' }",
        "reads = 'a'\nsent = true\nhosts = '*'\nbranch = 'main'",
    ];
    let rules = sound.iter().enumerate().map(|(at, keys)| rule(&format!("own-{at}"), "deny", keys));
    World::new().file(ACCOUNT, String::from_iter(rules)).prints(&["check"], 0);
}

#[test]
fn making_a_folder_adds_no_text() {
    World::new().file(ACCOUNT, rule("own", "deny", "writes = 'src/**'\nadds = 'TODO'")).judges(
        "allow mkdir -p src/a/b
        deny  mkdir src/a && date > src/a/b",
    );
}
