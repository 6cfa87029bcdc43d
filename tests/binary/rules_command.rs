//! `hx-hook rules <id>`.

use crate::layers::{ACCOUNT, PROJECT, allow, rule};
use crate::terminal::shows;
use crate::world::World;
use serde_json::Value;

#[test]
fn it_explains_one_rule() {
    let world = World::new();
    world.file(PROJECT, allow("secrets.read", "reads = '.env'"));
    let text = world.prints(&["rules", "secrets.read"], 0);
    shows(
        &text,
        &["deny secrets.read (sealed)", "Reason    This would reveal", "Instead   Use it"],
    );
    shows(&text, &["meets \"secret-file\"", "- reveals = \"credential\"", "- cat .env.example"]);
    shows(&text, &["account, at built-in:secrets.toml:", "refused: the rule is sealed"]);
    let json: Value = world.prints(&["rules", "secrets.read", "--json"], 0).parse().unwrap();
    assert_eq!(json["sealed"], true);
}

#[test]
fn the_override_that_it_offers_quiets_the_rule() {
    let world = World::new();
    let text = world.prints(&["rules", "package.publish"], 0);
    shows(&text, &["add this to ~/.agents/policy.toml"]);
    world.file(ACCOUNT, &text[text.find("[[override]]").unwrap()..]);
    assert_eq!(world.bash("npm publish").verdict, "allow");
    assert!(!world.prints(&["rules", "package.publish"], 0).contains("To quiet"));
}

#[test]
fn it_offers_no_blanket_override_of_a_sealed_rule() {
    for id in ["guard.tamper", "secrets.read"] {
        let text = World::new().prints(&["rules", id], 0);
        shows(&text, &["decided case by case"]);
        assert!(!text.contains("action = \"allow\""), "{text}");
    }
}

#[test]
fn an_unknown_id_gets_the_nearest_ones() {
    let world = World::new();
    shows(&world.prints(&["rules", "git.forcepush"], 2), &["did you mean git.force-push?"]);
    shows(&world.prints(&["rules", "secrets"], 2), &["secrets.read, secrets.send"]);
    shows(&world.prints(&["rules", "zzz"], 2), &["`hx-hook rules` lists them"]);
}

#[test]
fn it_fits_80_columns_and_steers_no_terminal() {
    let world = World::new();
    let own = rule("own", "ask", "command = \"a\\u001b[2J\"\ninstead = \"\\u001b[2J\"");
    world
        .file(PROJECT, own + &allow("own", "args = 'x'").replace("It fits.", &"Long. ".repeat(30)));
    for arguments in [&["rules"][..], &["rules", "own"], &["rules", "secrets.read"]] {
        let output = world.command(arguments).output().unwrap().stdout;
        let text = String::from_utf8(output).unwrap();
        assert!(text.lines().all(|line| line.chars().count() <= 80), "{text}");
    }
    shows(&world.prints(&["rules", "own"], 0), &["Instead   \\u{1b}[2J"]);
}

#[test]
fn it_explains_an_id_that_is_no_rule() {
    let output = World::new().command(&["rules", "undo.unsaved"]).output().unwrap();
    assert!(!output.status.success());
    shows(&String::from_utf8(output.stderr).unwrap(), &["is not a rule", "no copy can be made"]);
}
