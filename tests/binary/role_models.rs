//! A role that names a tier, or a side of a routing pair.

use crate::sync::{home, sync};
use crate::terminal::shows;
use crate::world::World;
use serde_json::{Value, json};

const POLICY: &str = "~/.agents/policy.toml";
const TIERS: &str = "~/.agents/model-tiers.json";

fn with_role(model: &str) -> World {
    let world = home();
    let seat = |provider, tier| json!({ "provider": provider, "tier": tier });
    let light = json!({ "provider": "anthropic", "tier": "light", "effort": "low" });
    let routing = json!({
        "usual": { "lead": seat("anthropic", "top"), "work": light },
        "mixed": { "lead": seat("anthropic", "high"), "work": seat("openai", "standard") },
    });
    world.file(TIERS, json!({ "routing": routing }).to_string());
    world.file(
        POLICY,
        format!("[[role]]\nname = 'qa'\nalso = 'general-purpose'\nmodel = '{model}'"),
    );
    world
}

#[test]
fn claude_code_starts_it_on_that_model_within_the_cap() {
    for (wanted, caller, named, model, effort) in [
        ("tier:standard", "opus", None, Some("sonnet"), None),
        ("tier:standard", "fable", None, Some("sonnet"), None),
        ("tier:standard", "claude-sonnet-4-6", None, None, None),
        ("tier:standard", "opus", Some("haiku"), None, None),
        ("tier:light", "opus", Some("fable"), Some("opus"), None),
        ("tier:top", "haiku", None, Some("opus"), None),
        ("routing:work", "opus", None, Some("haiku"), Some("low")),
        ("routing:usual.lead", "fable", None, Some("opus"), None),
        ("routing:mixed.work", "opus", None, Some("sonnet"), None),
        ("routing:absent.work", "opus", None, None, None),
    ] {
        let world = with_role(wanted);
        let mut payload = world.payload("Agent", json!({ "prompt": "Test it" }));
        payload["model"] = caller.into();
        named.inspect(|&named| payload["tool_input"]["model"] = named.into());
        let answer = world.hook(&payload);
        let got = (answer.input["model"].as_str(), answer.input["effort"].as_str());
        assert_eq!(got, (model, effort), "{wanted} from {caller}: {}", answer.report);
        assert_eq!(answer.verdict, if model.is_some() { "rewrite" } else { "allow" });
    }
}

#[test]
fn opencode_goes_to_another_provider_only_if_it_has_that() {
    let world = with_role("routing:mixed.work");
    let started_on = |models: Value, defined: Option<&str>| {
        let payload = json!({
            "tool": "subagent", "sessionID": "s", "cwd": world.project,
            "model": "anthropic/claude-opus-5", "input": { "agent": "qa", "prompt": "Test it" },
            "child": { "models": models, "agentModel": defined },
        });
        let hook = world.command(&["hook", "opencode"]).write_stdin(payload.to_string()).output();
        serde_json::from_slice::<Value>(&hook.unwrap().stdout).unwrap()["model"].clone()
    };
    let mut models = json!({ "anthropic/claude-opus-5": [], "anthropic/claude-sonnet-5": [] });
    for defined in [None, Some("openai/gpt-5.6-terra")] {
        assert_eq!(started_on(models.clone(), defined), "anthropic/claude-sonnet-5");
    }
    models["openai/gpt-5.6-terra"] = json!([]);
    assert_eq!(started_on(models, None), "openai/gpt-5.6-terra");
}

#[test]
fn the_synced_definitions_name_it() {
    for (wanted, claude, opencode) in [
        ("tier:standard", Some("sonnet"), Some("work/claude-sonnet-5")),
        ("tier:top", Some("opus"), Some("work/claude-opus-5")),
        ("routing:mixed.work", Some("sonnet"), Some("openai/gpt-5.6-terra")),
        ("routing:absent.work", None, None),
    ] {
        let world = with_role(wanted);
        world.file("~/.config/opencode/opencode.json", r#"{"model":"work/claude-opus-5"}"#);
        sync(&world, &[]).success();
        for (folder, expected) in [(".claude", claude), (".config/opencode", opencode)] {
            let text = world.text(&format!("~/{folder}/agents/qa.md"));
            let model = text.lines().find_map(|line| line.strip_prefix("model: "));
            assert_eq!(model.map(|model| model.trim_matches('"')), expected, "{wanted}");
        }
    }
}

#[test]
fn check_fails_on_a_bad_form_and_notes_a_missing_pair() {
    shows(&with_role("tier:huge").prints(&["check"], 1), &["cannot run on `tier:huge`"]);
    shows(&with_role("routing:absent.work").prints(&["check"], 0), &["has no pair"]);
}
