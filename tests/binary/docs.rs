//! The manual's policy examples work, and its reference is complete.

use crate::check::faults;
use crate::layers::ACCOUNT;
use crate::world::World;
use serde_json::Value;

const REFERENCE: &str = include_str!("../../docs/policy.md");

#[test]
fn the_toml_examples_pass_check() {
    let world = World::new();
    let first_rule = include_str!("../../docs/first-rule.md");
    let browser = include_str!("../../docs/browser.md");
    let teams = include_str!("../../docs/teams.md");
    let budgets = include_str!("../../docs/budgets.md");
    for page in
        [first_rule, browser, budgets, REFERENCE, include_str!("../../docs/layers.md"), teams]
    {
        let blocks = page.split("```toml\n").skip(1).map(|rest| rest.split_once("```").unwrap().0);
        let policy: String = blocks.collect();
        assert!(policy.contains("[["));
        assert_eq!(faults(world.file(ACCOUNT, policy)), "");
    }
}

#[test]
fn each_way_to_adapt_a_preset_passes_check() {
    let world = World::new();
    for rest in include_str!("../../docs/presets.md").split("```toml\n").skip(1) {
        assert_eq!(faults(world.file(ACCOUNT, rest.split_once("```").unwrap().0)), "");
    }
}

#[test]
fn the_reference_names_every_key() {
    let schema: Value = include_str!("../../docs/policy.schema.json").parse().unwrap();
    let tables = ["Rule", "Override", "ExampleCall"].map(|name| &schema["definitions"][name]);
    for table in tables.into_iter().chain([&schema]) {
        for key in table["properties"].as_object().unwrap().keys() {
            assert!(REFERENCE.contains(&format!("`{key}`")), "docs/policy.md lacks `{key}`");
        }
    }
}
