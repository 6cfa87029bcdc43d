//! The README's output is real, and the manual's links and lists are true.

use crate::check::faults;
use crate::layers::ACCOUNT;
use crate::world::World;
use std::path::Path;

pub const README: &str = include_str!("../../README.md");

pub fn block<'t>(page: &'t str, language: &str) -> &'t str {
    let (_, rest) = page.split_once(&format!("```{language}\n")).unwrap();
    rest.split_once("```").unwrap().0
}

#[test]
fn the_first_screen_shows_real_output_and_a_working_rule() {
    let world = World::new();
    let blocks = README.split("```console\n").filter_map(|rest| Some(rest.split_once("```")?.0));
    let trials: Vec<_> = blocks.filter(|block| block.starts_with("$ hx-hook test")).collect();
    assert_eq!(trials.len(), 3);
    for example in trials.concat().split("$ hx-hook ").skip(1) {
        let (command, shown) = example.split_at(example.find("'\n").unwrap() + 2);
        let words = shlex::split(command).unwrap();
        let run = world.command(&words.iter().map(String::as_str).collect::<Vec<_>>()).output();
        let printed = String::from_utf8(run.unwrap().stdout).unwrap();
        assert!(printed.starts_with(shown), "{printed}");
    }
    assert_eq!(faults(world.file(ACCOUNT, block(README, "toml"))), "");
    assert_eq!(world.bash("sudo fly -a shop deploy").verdict, "deny");
}

#[test]
fn the_page_of_built_in_rules_lists_each_one() {
    let page = include_str!("../../docs/rules.md");
    let listed = World::new().command(&["rules"]).output().unwrap().stdout;
    let listed = String::from_utf8(listed).unwrap();
    let lines = listed.lines().filter(|line| line.starts_with("  "));
    let ids: Vec<_> =
        lines.filter_map(|line| line.split(' ').find(|word| word.contains('.'))).collect();
    assert!(ids.len() > 30, "{listed}");
    for id in ids {
        let family = id.split('.').next().unwrap();
        assert!(
            page.contains(&format!("`{id}`")) || page.contains(&format!("`{family}.*`")),
            "{id}"
        );
    }
}

#[test]
fn every_link_and_source_path_in_the_manual_exists() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let folders =
        ["docs", "docs/hosts"].into_iter().flat_map(|folder| root.join(folder).read_dir().unwrap());
    let pages = folders.map(|entry| entry.unwrap().path()).chain([root.join("README.md")]);
    for page in pages.filter(|page| page.extension().is_some_and(|end| end == "md")) {
        let text = std::fs::read_to_string(&page).unwrap();
        for link in text.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next()) {
            assert!(
                link.starts_with("http") || page.with_file_name(link).exists(),
                "{page:?}: {link}"
            );
        }
        let is_ours =
            |code: &&str| code.ends_with(".rs") && code.contains('/') && !code.contains([' ', '*']);
        for file in text.split('`').filter(is_ours) {
            assert!(root.join(file).exists(), "{page:?}: {file}");
        }
    }
}
