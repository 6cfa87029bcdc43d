//! Harm that lies in a file which a command only leads to.
//! `fixtures/commands/indirect.txt` has the cases that need no files of their own.

use crate::hidden_work::expect;
use crate::world::World;
use serde_json::json;

#[test]
fn a_script_that_a_database_client_includes_is_read() {
    let world = World::new();
    world
        .file("db/Wipe.sql", "\u{feff}-- É\r\nDROP TABLE users;\r\n")
        .file("db/keep.sql", "SELECT 1;");
    world.file("db/all.sql", "SELECT 'É';\r\n\\ir keep.sql\r\n\\ir Wipe.sql\r\n");
    world.file(
        "db/loop.sql",
        "\\ir loop.sql\n\\i db/loop.sql\n-- \\ir Wipe.sql\n/*\n\\ir Wipe.sql\n*/",
    );
    world.file("db/wipe.js", "db.dropDatabase()");
    for command in [
        "psql shop -c '\\i db/%.sql'",
        "psql shop <<'SQL'\nBEGIN;\n\\include 'db/%.sql'\nCOMMIT;\nSQL",
        "mysql shop -e 'SELECT 1; SOURCE db/%.sql;'",
        "echo '\\. db/%.sql' | mariadb shop",
        "sqlite3 app.db '.read db/%.sql'",
        "duckdb app.db -c \".read 'db/%.sql'\"",
        "sqlcmd -d shop -Q ':r db/%.sql'",
        "cqlsh -k shop -e \"SOURCE 'db/%.sql'\"",
    ] {
        expect(&world, "ask", &[&command.replace('%', "Wipe")]);
        expect(&world, "allow", &[&command.replace('%', "keep")]);
    }
    expect(
        &world,
        "ask",
        &["psql shop -f db/all.sql", "mongosh shop --eval 'load(\"db/wipe.js\")'"],
    );
    expect(&world, "deny", &["psql -h db.example.com -c '\\i db/all.sql'"]);
    let harmless = [
        "psql shop -f db/loop.sql",
        "psql shop -c \"SELECT '\\i db/Wipe.sql'\"",
        "printf '%s\\n' '\\c shop_test' '\\i db/Wipe.sql' | psql shop",
    ];
    expect(&world, "allow", &harmless);
}

#[test]
fn includes_that_multiply_never_pass() {
    let world = World::new();
    for at in 0..24 {
        world.file(&format!("{at}.sql"), format!("\\i {}.sql\n", at + 1).repeat(2));
    }
    assert_ne!(world.bash("psql shop -f 0.sql").verdict, "allow");
}

#[test]
fn a_nested_codex_is_capped_on_its_configured_model() {
    const TOP: &str = "model = 'gpt-6-astra'\r\n";
    const LIGHT: &str = "model = 'gpt-6-luna'\n";
    let world = World::new();
    expect(&world, "allow", &["codex exec hi", "codex exec -p absent hi"]);
    world
        .file("~/.codex/config.toml", format!("\u{feff}{TOP}"))
        .file("~/.codex/light.config.toml", LIGHT);
    assert_eq!(world.bash("codex exec hi").input["command"], "codex exec hi --model=gpt-6.2-sol");
    expect(
        &world,
        "rewrite",
        &["codex", "codex review --uncommitted", "npx @openai/codex e -- hi"],
    );
    let within = [
        "codex exec -m gpt-6-luna hi",
        "codex exec -c model=gpt-6-luna hi",
        "codex exec -p light hi",
        "codex --version",
        "codex login status",
    ];
    expect(&world, "allow", &within);

    // A project's settings count only once it is trusted.
    world.file(".codex/config.toml", LIGHT);
    expect(&world, "rewrite", &["codex exec hi"]);
    let trusted = format!("[projects.'{}']\ntrust_level = 'trusted'\n", world.project);
    world.file("~/.codex/config.toml", format!("{TOP}{trusted}"));
    expect(&world, "allow", &["codex exec hi"]);

    let world = World::new();
    world.file("~/.codex/config.toml", format!("{LIGHT}[profiles.old]\n{TOP}"));
    world.file("~/.codex/deep.config.toml", TOP).file("docs/.codex/config.toml", TOP);
    expect(&world, "allow", &["codex exec hi"]);
    let above = [
        "codex exec --profile deep hi",
        "codex -c profile=old exec hi",
        "codex exec -C docs hi",
        "codex exec -c 'model = \"gpt-6-astra\"' hi",
    ];
    expect(&world, "rewrite", &above);
}

#[test]
fn a_file_tool_asks_before_it_switches_hooks_off_in_a_profile() {
    let world = World::new();
    world.file("~/.zshrc", "export CODEX_HOME=~/.config/agent\nexport A=1\n");
    let edit = |new: &str| {
        let file = format!("{}/.zshrc", world.home);
        let input = json!({ "file_path": file, "old_string": "export A=1", "new_string": new });
        world.hook(&world.payload("Edit", input)).verdict
    };
    assert_eq!(edit("export CLAUDE_CODE_SAFE_MODE=\"true\""), "ask");
    assert_eq!(edit("export EDITOR_NAME=vi"), "allow");
    assert_eq!(edit("# export CLAUDE_CODE_SAFE_MODE=1"), "allow");
    let write = |file: &str| {
        let content = r#"{"env": {"CLAUDE_CODE_RESTRICTED": "1"}}"#;
        let input = json!({ "file_path": format!("{}/{file}", world.home), "content": content });
        world.hook(&world.payload("Write", input)).verdict
    };
    assert_eq!([".claude.json", "project/example.json"].map(write), ["ask", "allow"]);
}
