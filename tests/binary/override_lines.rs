//! `override:` lines in instruction files.

use crate::world::World;
use predicates::str::contains;

const CORE: &str = "\u{feff}# Core\r\n## 1. Style\r\nBe brief.\r\n## Tests — fast ones\r\n\
    ## 3. Safety [sealed]\r\n### Secrets\r\n## 보고 [봉인]\r\n## Git\r\n- [sealed] Never force.\r\n\
    ```\r\n## Not a section\r\noverride: in a code block\r\n```\r\n\
    `override: <document § section> — <reason>`\r\n";

/// Each line with part of its fault, if it has one.
const LINES: &[(&str, &str)] = &[
    ("override: core.md § Style — This is a docs site.", ""),
    ("- Override: <core § 1> – generated code", ""),
    ("**override:** ~/.agents/core.md §1. style -- why", ""),
    ("override: core.md § Tests — fast ones — they need a database", ""),
    ("override: docs/guide.md § Guide — it is old", ""),
    ("To override: read on.", ""),
    ("override: core.md § Style", "has no reason"),
    ("override: core.md § Style — ", "has no reason"),
    ("override: core.md § Tests — fast ones", "has no reason"),
    ("override: core.md § Stile — why", "did you mean `style`"),
    ("override: core.md § Not a section — why", "has no section"),
    ("override: cora.md § Style — why", "no such Markdown file"),
    ("override: the style rules", "write it as"),
    ("override: core.md § Safety — why", "is sealed"),
    ("override: core.md § 3 — why", "is sealed"),
    ("override: core.md § Secrets — why", "is sealed"),
    ("override: core.md § 보고 — 이유", "is sealed"),
    ("override: core.md § Git — why", "is sealed"),
    ("override: core.md § Core — why", "is sealed"),
];

#[test]
fn each_needs_a_real_unsealed_section_and_a_reason() {
    let world = World::new();
    world.file("~/.agents/core.md", CORE).file("core.md", "## Safety\n");
    world.file("AGENTS.md", LINES.iter().map(|(line, _)| format!("{line}\n")).collect::<String>());
    let output = world.command(&["check"]).assert().code(1).get_output().stdout.clone();
    let output = String::from_utf8(output).unwrap();
    for (number, (line, fault)) in (1..).zip(LINES) {
        let report = output.lines().find(|report| report.contains(&format!("AGENTS.md:{number}:")));
        let is_right =
            report.map_or(fault.is_empty(), |it| !fault.is_empty() && it.contains(fault));
        assert!(is_right, "{line}: {report:?}");
    }
    assert!(!output.contains("core.md:"), "{output}");
}

#[test]
fn a_fault_is_shown_at_its_source_and_not_in_the_copy() {
    let world = World::new();
    world.file("~/.agents/core.md", CORE);
    world.file("~/.agents/adapters/claude-code.md", "override: core.md § Stile — why\n");
    world.command(&["sync"]).assert().success();
    let validated = world.command(&["sync", "--validate"]).assert().code(1);
    validated.stdout(contains("claude-code.md:1:")).stdout(contains("1 fault:"));
}
