//! A placeholder is not written back over its secret.

use super::token;
use crate::world::World;
use serde_json::{Value, json};

const DENIED: &str = "deny secrets.placeholder";

/// With a secret in `app.ini`. The text is that secret's placeholder.
fn planted(comment: bool) -> (World, String) {
    let (world, token) = (World::new(), token());
    let mark = world.seen("cat app.ini", &format!("token={token}"))["token=".len()..].to_owned();
    let comment = if comment { format!("# Agents see {mark}.\n") } else { String::new() };
    world.file("app.ini", format!("{comment}name=app\r\ntoken={token}\r\nport=1\r\n"));
    world.file("guide.md", format!("A secret shows as {mark}.\n"));
    (world, mark)
}

fn is_denied(world: &World, tool: &str, input: Value) -> bool {
    world.hook(&world.payload(tool, input)).report.contains(DENIED)
}

fn write(file: &str, content: &str) -> Value {
    json!({ "file_path": file, "content": content })
}

fn edit(file: &str, old: &str, new: &str) -> Value {
    json!({ "file_path": file, "old_string": old, "new_string": new })
}

#[test]
fn by_a_file_tool() {
    let (world, mark) = planted(false);
    let line = format!("token={mark}");
    let edits = json!([edit("", "port=1", "port=2"), edit("", &line, "")]);
    for (tool, input) in [
        ("Write", write("app.ini", &format!("name=app\n{line}\nport=2\n"))),
        ("Write", write("app.ini", "token=[hx-hook: secret ANY_NAME]")),
        ("Edit", edit("app.ini", &format!("{line}\nport=1"), "port=2")),
        ("Edit", edit("app.ini", "port=1", &line)),
        ("MultiEdit", json!({ "file_path": "app.ini", "edits": edits })),
    ] {
        assert!(is_denied(&world, tool, input.clone()), "{input}");
    }
    for (tool, input) in [
        ("Edit", edit("app.ini", "port=1", "port=2")),
        ("Write", write("new.md", &line)),
        ("Write", write("guide.md", &format!("{mark} and {mark}"))),
        ("Edit", edit("guide.md", &mark, "[hx-hook: secret OTHER]")),
    ] {
        assert!(!is_denied(&world, tool, input.clone()), "{input}");
    }
}

#[test]
fn by_a_shell_command() {
    let (world, mark) = planted(false);
    let escaped = mark.replace('[', "\\[").replace(']', "\\]");
    for (command, is_stopped) in [
        (format!("cat > app.ini <<EOF\ntoken={mark}\nEOF"), true),
        (format!("printf '%s\\n' 'token={mark}' | tee app.ini"), true),
        (format!("echo 'token={mark}' > new && mv new app.ini"), true),
        (format!("sed -i 's/^token=.*/key={escaped}/' app.ini"), true),
        (format!("python3 -c \"open('app.ini', 'w').write('{mark}')\""), true),
        ("sed -i s/port=1/port=2/ app.ini".into(), false),
        (format!("echo '{mark}' >> guide.md"), false),
        (format!("grep -cF '{mark}' app.ini > count"), false),
    ] {
        let report = world.bash(&command).report;
        assert_eq!(report.contains(DENIED), is_stopped, "{command}");
        assert_eq!(report.contains("Edit around that line"), is_stopped);
    }
}

#[test]
fn by_a_program_that_stores_it_elsewhere() {
    let (world, mark) = planted(false);
    for (command, is_stopped) in [
        ("git remote set-url origin 'https://me:@@@example.com/a'", true),
        ("gh secret set A -b '@@'", true),
        ("kubectl apply -f - <<'E'\nstringData:\n  a: '@@'\nE", true),
        ("(crontab -l; echo 'T=@@') | crontab -", true),
        ("npm config set //example.com/:_authToken '@@'", true),
        ("ssh example.com 'cat > c.php' <<'E'\n@@\nE", true),
        ("docker exec web sh -c \"echo '@@' > c.php\"", true),
        ("ssh example.com \"grep -F '@@' c.php\"", false),
        ("git remote -v | grep -F '@@'", false),
        ("echo '@@'; kubectl apply -f a.yaml", false),
        ("git commit -am 'Explain @@'", false),
    ] {
        let report = world.bash(&command.replacen("@@", &mark, 1)).report;
        assert_eq!(report.contains(DENIED), is_stopped, "{command}");
    }
}

#[test]
fn by_a_patch() {
    let (world, mark) = planted(false);
    let update = |file, lines: &str| format!("*** Update File: {file}\n@@\n{lines}\n");
    let (port, mention) = ("-port=1\n+port=2", format!("+{mark}"));
    for (sections, is_stopped) in [
        (update("app.ini", &format!(" token={mark}\n{port}")), true),
        (format!("*** Add File: app.ini\n+token={mark}\n"), true),
        (update("guide.md", "+a") + &update("app.ini", &mention), true),
        (update("guide.md", &mention) + &update("app.ini", port), false),
    ] {
        let command = format!("*** Begin Patch\n{sections}*** End Patch");
        let reply =
            world.after("codex", world.payload("apply_patch", json!({ "command": command })));
        assert_eq!(reply.to_string().contains(DENIED), is_stopped, "{sections}");
    }
}

#[test]
fn in_a_file_that_also_mentions_it() {
    let (world, mark) = planted(true);
    let (comment, line) = (format!("# Agents see {mark}."), format!("token={mark}"));
    assert!(is_denied(&world, "Write", write("app.ini", &format!("{comment}\n{line}"))));
    assert!(is_denied(&world, "Write", write("app.ini", &line)));
    assert!(is_denied(&world, "Edit", edit("app.ini", &line, "token=")));
    assert!(world.bash(&format!("echo '{line}' > app.ini")).report.contains(DENIED));
    assert!(!is_denied(&world, "Edit", edit("app.ini", &comment, &format!("# It is {mark}."))));
    assert!(!is_denied(&world, "Edit", edit("app.ini", "port=1", "# [hx-hook: secret OTHER]")));
}
