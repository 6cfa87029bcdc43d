//! The cap finds the model of a client that a command starts just as that client would.

use crate::world::{Answer, World};
use serde_json::json;

const USER: &str = "~/.claude/settings.json";
const PROJECT: &str = ".claude/settings.json";
const LOCAL: &str = ".claude/settings.local.json";
const FABLE: &str = r#"{"model": "fable"}"#;
const HAIKU: &str = r#"{"model": "haiku"}"#;

fn with_files(files: &[(&str, &str)]) -> World {
    let world = World::new();
    for (file, text) in files {
        world.file(file, world.localise(text));
    }
    world
}

/// The command that would run, or the verdict that stops it.
fn outcome(world: &World, variables: &[(&str, &str)], command: &str) -> String {
    let mut hook = world.command(&["hook", "claude-code"]);
    hook.envs(variables.iter().map(|&(name, value)| (name, world.localise(value))));
    let payload = world.payload("Bash", json!({ "command": command }));
    let answer = Answer::of(hook.write_stdin(payload.to_string()));
    match answer.verdict {
        "allow" => command,
        "rewrite" => answer.input["command"].as_str().unwrap(),
        verdict => verdict,
    }
    .to_owned()
}

#[test]
fn the_strongest_file_decides_in_both_directions() {
    let in_sub = "cd src && claude -p hi";
    for (stronger, weaker, command) in [
        ("~/cw/settings.json", USER, "claude -p hi"),
        (LOCAL, USER, in_sub),
        (LOCAL, "src/.claude/settings.local.json", in_sub),
        (LOCAL, "~/tree/.claude/settings.local.json", "cd ~/tree && claude -p hi"),
        ("src/.claude/settings.local.json", "src/.claude/settings.json", in_sub),
        (USER, PROJECT, in_sub),
        (PROJECT, USER, "claude -p hi"),
        (USER, PROJECT, "claude -p --setting-sources user hi"),
        (PROJECT, LOCAL, "claude -p --setting-sources=user,project hi"),
        ("own.json", LOCAL, "claude -p --settings own.json hi"),
    ] {
        let moved = [("CLAUDE_CONFIG_DIR", "/home/dev/cw")];
        let variables = if stronger.contains("cw") { &moved[..] } else { &[] };
        for (first, second, added) in [(FABLE, HAIKU, " --model=opus"), (HAIKU, FABLE, "")] {
            let world =
                with_files(&[(stronger, &format!("\u{feff}{first}\r\n")), (weaker, second)]);
            world.file("~/tree/.git", format!("gitdir: {}/.git/worktrees/tree\n", world.project));
            let result = outcome(&world, variables, command);
            assert_eq!(result, [command, added].concat(), "{stronger} over {weaker}");
        }
    }
}

#[test]
fn a_files_variable_beats_the_shells() {
    for name in ["ANTHROPIC_MODEL", "ANTHROPIC_DEFAULT_MODEL"] {
        for (own, shells, added) in
            [("fable", "sonnet", " --model=opus"), ("haiku", "fable", ""), ("", "fable", "")]
        {
            let settings = json!({ "env": { name: own } }).to_string();
            let command = format!("{name}={shells} claude -p hi");
            for file in [USER, "~/.claude.json"] {
                let world = with_files(&[(file, &settings)]);
                assert_eq!(outcome(&world, &[], &command), command.clone() + added, "{file}");
            }
            let command = format!("{command} --settings '{settings}'");
            assert_eq!(outcome(&World::new(), &[], &command), command.clone() + added);
        }
    }
}

#[test]
fn a_light_model_is_not_upgraded_over_a_setting_that_it_beats() {
    let agent = |name, model| format!("---\nname: {name}\nmodel: {model}\n---\n");
    let world = with_files(&[
        (USER, FABLE),
        (".claude/agents/q.md", &agent("q", "haiku")),
        ("~/.claude/agents/q.md", &agent("q", "fable")),
        (".claude/agents/same.md", &agent("same", "inherit")),
    ]);
    for (options, added) in [
        ("--agent q", ""),
        ("--agent statusline-setup", ""),
        ("--model default", ""),
        (r#"--agent same --agents '{"same":{"model":"haiku"}}'"#, ""),
        (r#"--settings '{"env":{"ANTHROPIC_MODEL":"haiku"}}'"#, ""),
        ("--agent same", " --model=opus"),
        ("--agent q --setting-sources user", " --model=opus"),
        (r#"--agent q --agents '{"q":{"prompt":"p"}}'"#, " --model=opus"),
    ] {
        let command = format!("claude -p hi {options}");
        assert_eq!(outcome(&world, &[], &command), command.clone() + added);
    }
}

#[test]
fn a_raised_alias_counts_only_where_it_is_used() {
    let raised = ("ANTHROPIC_DEFAULT_OPUS_MODEL", "claude-fable-5");
    let settings = json!({ "env": { raised.0: raised.1 } }).to_string();
    let world = with_files(&[("../o/.claude/settings.json", &settings)]);
    for (start, variables) in [("", &[raised][..]), ("cd ../o && ", &[])] {
        for (options, capped) in [
            (" --model haiku", " --model haiku"),
            (" --model claude-opus-5", " --model claude-opus-5"),
            (" --model opus", " --model sonnet"),
            (" --model fable", " --model sonnet"),
            ("", " --model=sonnet"),
        ] {
            let command = |options| format!("{start}claude -p hi{options}");
            assert_eq!(outcome(&world, variables, &command(options)), command(capped));
        }
    }
    let agents = r#"claude --model haiku --agents '{"a":{"model":"opus"}}'"#;
    assert_eq!(outcome(&world, &[raised], agents), "deny");
    assert_eq!(outcome(&world, &[], &format!("{}=$(pick) claude", raised.0)), "deny");
}

#[test]
fn advisors_and_fallbacks_are_capped() {
    let world = World::new();
    for (options, capped) in [
        ("--advisor fable", "--advisor opus"),
        ("--advisor=sonnet", "--advisor=sonnet"),
        ("--fallback-model haiku,fable", "--fallback-model haiku,opus"),
        ("--fallback-model=fable,best", "--fallback-model=opus"),
        ("--fallback-model sonnet,haiku", "--fallback-model sonnet,haiku"),
    ] {
        let command = |options| format!("claude -p {options} hi");
        assert_eq!(outcome(&world, &[], &command(options)), command(capped));
    }
    world.file(
        USER,
        r#"{"model":"fable","advisorModel":"fable","fallbackModel":["haiku","fable"]}"#,
    );
    let result = outcome(&world, &[], "claude -p hi");
    for option in [" --model=opus", " --advisor=opus", " --fallback-model=haiku,opus"] {
        assert_eq!(result.matches(option).count(), 1, "{result}");
    }
    let light = "claude --model haiku --advisor sonnet --fallback-model haiku";
    assert_eq!(outcome(&world, &[], light), light);
}

#[test]
fn a_paseo_command_has_the_defaults_of_its_own_home() {
    let models = json!([{ "id": "claude-fable-5", "isDefault": true }]);
    let config = json!({ "agents": { "providers": { "claude": { "additionalModels": models } } } });
    let world = with_files(&[("~/ph/config.json", &config.to_string())]);
    let inherited = [("PASEO_HOME", "/home/dev/ph")];
    for (start, variables, provider) in [
        ("PASEO_HOME=~/ph paseo", &[][..], "claude/opus"),
        ("export PASEO_HOME=$HOME/ph; paseo", &[], "claude/opus"),
        ("paseo --home ~/ph", &[], "claude/opus"),
        ("cd ~ && paseo --home=ph", &[], "claude/opus"),
        ("paseo", &inherited, "claude/opus"),
        ("paseo", &[], "claude"),
        ("paseo --home ~/other", &inherited, "claude"),
    ] {
        let command = |provider| format!("{start} run --provider {provider} hi");
        assert_eq!(outcome(&world, variables, &command("claude")), command(provider));
    }
    let unseen =
        |provider| world.bash(&format!("paseo --home $(pick) run --provider {provider} hi"));
    assert_eq!([unseen("claude").verdict, unseen("claude/haiku").verdict], ["deny", "allow"]);
}
