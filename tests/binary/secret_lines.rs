//! A secret file or the environment is judged by what would really be printed or lost.

use crate::world::{Answer, World};
use serde_json::json;
use std::os::unix::fs::symlink;

#[test]
fn an_env_file_is_secret_unless_every_line_is_plain() {
    let world = World::new();
    for (text, is_plain) in [
        ("PORT=3000\n", true),
        ("\u{feff}# Local settings\r\nexport NODE_ENV=development\r\n\r\nAPI_KEY=\r\n", true),
        ("API_URL=\"http://localhost:3000/api\"\nDATABASE_URL=postgres://localhost/app\n", true),
        ("DATABASE_URL=postgres://me:plum@localhost/app\n", false),
        ("API_KEY=placeholder\n", false),
        ("STRIPE=q7w8e9r0t1y2\n", false),
        ("SALT=kQzXvBnMwErT\n", false),
        ("PORT=1\n# OLD_TOKEN=plum\n", false),
        ("PORT=1\nplum\n", false),
    ] {
        world.file(".env.local", text);
        let verdicts =
            ["cat", "rm"].map(|program| world.bash(&format!("{program} .env.local")).verdict);
        assert_eq!(verdicts, if is_plain { ["allow"; 2] } else { ["deny", "ask"] }, "{text}");
    }
}

#[test]
fn a_file_that_a_program_may_have_rewritten_is_not_taken_as_it_is_now() {
    let world = World::new();
    world.file(".env.local", "PORT=3000\n");
    for (verdict, command) in [
        ("deny", "vercel env pull && cat .env.local"),
        ("deny", "vercel env pull && grep KEY .env.local"),
        ("deny", "vercel env pull && grep . .env.local"),
        ("allow", "vercel env pull && grep PORT .env.local"),
        ("allow", "ls -la && wc -l README.md && cat .env.local"),
        ("deny", "cat .env >> .env.local; cat .env.local"),
    ] {
        assert_eq!(world.bash(command).verdict, verdict, "{command}");
    }
}

#[test]
fn the_search_tool_shows_only_its_lines_unless_it_asks_for_more() {
    let world = World::new();
    let search = |pattern: &str, context: Option<u8>| {
        let mut input = json!({ "pattern": pattern, "path": ".env", "output_mode": "content" });
        if let Some(lines) = context {
            input["-A"] = lines.into();
        }
        world.hook(&world.payload("Grep", input)).verdict
    };
    assert_eq!(
        [search("PORT", None), search("KEY", None), search("PORT", Some(1))],
        ["allow", "deny", "deny"]
    );
}

#[test]
fn a_search_of_the_environment_is_judged_by_the_variables_that_it_finds() {
    let world = World::new();
    let variables =
        [("SHOP_MODE", "test"), ("STRIPE_TOKEN", "plum"), ("HTTPS_PROXY", "http://me:plum@proxy")];
    for (verdict, command) in [
        ("allow", "env | grep -i shop"),
        ("allow", "printenv | grep -E 'NODE|SHOP'"),
        ("deny", "env | grep -i stripe"),
        ("deny", "env | grep plum"),
        ("deny", "env | grep -i proxy"),
        ("deny", "env | grep -i secret"),
        ("deny", "env | grep ="),
        ("deny", "env | grep -v SHOP"),
        ("deny", "env | grep -A9 SHOP"),
        ("deny", "set -a; . ./.env; env | grep API"),
        ("deny", "export $(xargs < .env); env | grep SHOP"),
        ("deny", "doppler run -- env | grep SHOP"),
        ("deny", "docker exec app env | grep SHOP"),
    ] {
        let payload = world.payload("Bash", json!({ "command": command })).to_string();
        let answer = Answer::of(
            world.command(&["hook", "claude-code"]).envs(variables).write_stdin(payload),
        );
        assert_eq!(answer.verdict, verdict, "{command}");
    }
}

#[test]
fn credentials_are_found_by_their_real_path() {
    let world = World::new();
    world.file("~/dotfiles/aws/credentials", "plum\n").file("~/dotfiles/aws/config", "region\n");
    world.file("~/dotfiles/kube/config", "plum\n").file("~/.kube/cache", "");
    symlink("dotfiles/aws", format!("{}/.aws", world.home)).unwrap();
    symlink("../dotfiles/kube/config", format!("{}/.kube/config", world.home)).unwrap();
    for (verdict, file) in
        [("deny", "aws/credentials"), ("deny", "kube/config"), ("allow", "aws/config")]
    {
        assert_eq!(world.bash(&format!("cat ~/dotfiles/{file}")).verdict, verdict, "{file}");
    }
}
