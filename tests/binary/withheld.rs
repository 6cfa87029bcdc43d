//! Text that is typed or written, and secrets that are given to a program, are kept nowhere.

use crate::world::World;
use serde_json::{Value, json};
use std::fs;
use std::path::Path;

/// `@@` stands for the planted value.
const PLACES: &str = r#"echo @@ > a.txt
printf '%s\n' "one @@" | sudo tee -a a.txt
for n in 1 2; do echo "$n @@"; done > a.txt
true && { echo @@; } >> a.txt
V=@@; echo "name=$V" >> a.txt
echo @@ | base64 | cat > a.txt
bash -c 'echo X=@@ >> a.txt'
sh -c "sh -c \"printf 'a\\n@@\\n' > a.txt\""
bash -c 'echo @@' > a.txt
ssh example.com 'echo X=@@ >> a.txt'
docker exec web sh -c 'echo @@ > /a'
eval "echo @@ > a.txt"
sed -i 's/^X=.*/X=@@/' src/app.js
sed -i.bak -e 's|a|@@|' -e '$a Y=@@' src/app.js
sed 's/X=/X=@@/' .env.example > a.txt
perl -pi -e 's/a/@@/' src/app.js
yq -i '.a = "@@"' a.yml
jq --arg v @@ '.a = $v' a.json > b.json
python3 -c "open('a.txt', 'w').write('X=@@\n')"
python3 -c "import json; json.dump({'a': '@@'}, open('a.json', 'w'))"
python3 -c "print('@@')" > a.txt
node -e "require('fs').appendFileSync('a.txt', 'X=@@')"
playwright-cli fill e1 @@
npx @playwright/cli -s=a type '@@ two'
playwright-cli run-code "page => page.fill('#a', '@@')"
tmux send-keys -t a @@ Enter
paseo terminal send-keys t1 'git push -f origin @@' Enter
paseo run --provider claude/haiku 'say @@'
paseo send a1 @@
claude -p 'say @@' --model haiku
echo @@ | claude -p
codex exec 'say @@'
opencode run say @@
gemini -p @@
copilot -p @@ --allow-all
copilot -i @@
echo @@ | copilot
fly secrets set A=@@ -a shop
heroku config:set A=@@
cargo login @@
echo @@ | vercel env add A production
gh secret set A -b@@
kubectl create secret generic a --from-literal=b=@@ --dry-run=client
npm config set //example.com/:_auth @@
printf @@ | npx wrangler secret put A
supabase secrets set A=@@
op item create --title a 'b=@@'
vault kv put a/b c=@@
htpasswd -bc a.txt me @@
echo me:@@ | sudo chpasswd
twine upload -u me -p @@ dist/a.whl
poetry publish -p@@
tee a.txt < <(echo X=@@)
exec > a.txt; echo @@
ex -sc 's/a/@@/|x' a.txt
claude -p < <(echo @@)
node -e "page.fill('#a', '@@')"
osascript -e 'tell app "System Events" to keystroke "@@"'
expect -c 'send @@'
wandb login @@
mysqladmin -u root password @@
mc alias set a http://localhost me @@
smbclient -U me%@@ //localhost/a
firebase functions:config:set a.b=@@
claude mcp add a -e X=@@ -- b
llm @@
ollama run a @@
goose run -t @@"#;
/// The second is denied with the command in its report, and the third has undo describe the call.
const SETTINGS: [&str; 4] = ["{}", "cd src; {}; git push -f", "rm src/draft.js; {}", "({}) 2>&1"];

fn stored(folder: &Path) -> String {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let text = |path: std::path::PathBuf| match fs::read(&path) {
        Ok(bytes) => String::from_utf8_lossy(&bytes).into_owned(),
        Err(_) => stored(&path),
    };
    entries.map(text).collect()
}

fn assert_kept_nowhere(world: &World, replies: &str, planted: &[(String, String)]) {
    let all = stored(Path::new(&format!("{}/.local/state", world.home))) + replies;
    let leaks: Vec<_> = planted.iter().filter(|(value, _)| all.contains(value)).collect();
    assert!(leaks.is_empty(), "{leaks:#?}");
}

/// Too short and too plain for any shape to give it away.
fn plain_word(random: &mut fastrand::Rng) -> String {
    (0..random.usize(5..12)).map(|_| random.lowercase()).chain(['q']).collect()
}

#[test]
fn a_planted_value_is_in_no_reply_and_nowhere_in_the_state_folder() {
    let (world, mut random) = (World::new(), fastrand::Rng::with_seed(14));
    // This rule quotes every program that runs.
    let quoting = World::new();
    quoting.file("~/.agents/policy.toml", "[[rule]]\nid = 'all'\naction = 'ask'\ncommand = '*'\n");
    let (mut replies, mut planted) = (String::new(), Vec::new());
    for place in PLACES.lines() {
        let value = plain_word(&mut random);
        let command = place.replace("@@", &value);
        for setting in [SETTINGS[0], SETTINGS[random.usize(1..SETTINGS.len())]] {
            world.file("src/draft.js", plain_word(&mut random));
            replies += &world.bash(&setting.replace("{}", &command)).report;
        }
        replies += &quoting.bash(&command).report;
        planted.push((value, command));
    }
    assert!(replies.contains("twine upload -u me -p [redacted] dist/a.whl"));
    let undo = world.command(&["undo"]).output().unwrap().stdout;
    assert!(String::from_utf8_lossy(&undo).contains("rm src/draft.js; "));
    assert_kept_nowhere(&world, &replies, &planted);
    assert_kept_nowhere(&quoting, "", &planted);
}

#[test]
fn text_that_a_tool_types_is_kept_nowhere() {
    let (world, mut random) = (World::new(), fastrand::Rng::with_seed(15));
    world.file("~/.agents/policy.toml", "[[rule]]\nid = 'b'\naction = 'rewrite'\nmcp = 'claude-in-chrome/*'\ndisconnected = false\nswitch_browser = true\n");
    let (mut replies, mut planted) = (String::new(), Vec::new());
    for (tool, input) in [
        ("claude-in-chrome__form_input", json!({ "ref": "a", "value": "@@" })),
        ("claude-in-chrome__computer", json!({ "action": "type", "text": "-a '@@'" })),
        ("claude-in-chrome__javascript_tool", json!({ "text": "a.value = '@@'" })),
        ("paseo__send_terminal_keys", json!({ "terminalId": "t1", "keys": "@@\r" })),
        ("paseo__send_terminal_keys", json!({ "terminalId": "t1", "keys": "git push -f @@\r" })),
        ("paseo__send_terminal_keys", json!({ "terminalId": "t1", "keys": "it's @@(" })),
    ] {
        let value = plain_word(&mut random);
        let input: Value = input.to_string().replace("@@", &value).parse().unwrap();
        planted.push((value, input.to_string()));
        replies += &world.hook(&world.payload(&format!("mcp__{tool}"), input)).report;
    }
    assert!(replies.contains("'<value>'") && replies.contains("git push [redacted]"), "{replies}");
    assert_kept_nowhere(&world, &replies, &planted);
}

#[test]
fn a_known_value_is_kept_nowhere() {
    let world = World::new();
    let value = ["r8vq2", "lmx7c", "tz4nb"].concat();
    world.file(".env", format!("MAPS_KEY={value}\n"));
    let mut replies = world.bash(&format!("deploy {value}; git push -f origin {value}")).report;
    for (tool, input) in [
        ("Grep", json!({ "pattern": value })),
        ("WebFetch", json!({ "url": format!("https://example.com/{value}") })),
    ] {
        replies += &world.hook(&world.payload(tool, input)).report;
    }
    // Undo's own copy of the file is the one place that may have it.
    replies.extend(world.log().iter().map(ToString::to_string));
    assert!(replies.contains("deploy [redacted]") && !replies.contains(&value), "{replies}");
}

#[test]
fn the_rest_of_a_command_stays_readable() {
    let world = World::new();
    for (command, logged) in [
        ("echo build >> .gitignore && ls build", "echo [redacted] >> .gitignore && ls build"),
        ("echo \"$PORT\" > a; echo done", "echo \"$PORT\" > a; echo done"),
        ("echo a | grep a; sed -n 1,5p a > b", "echo a | grep a; sed -n 1,5p a > b"),
        ("bash -c 'echo A=b >> c && npm test'", "bash -c 'echo [redacted] >> c && npm test'"),
        ("fly secrets set NAME=plum -a shop", "fly secrets set NAME=[redacted] -a shop"),
        ("claude --model haiku -p hello", "claude --model haiku -p [redacted]"),
        ("claude mcp list; opencode models", "claude mcp list; opencode models"),
        ("python3 -c \"print('a b')\"", "python3 -c \"print('a b')\""),
        (
            "python3 -c \"open('a','w').write('b')\"",
            "python3 -c \"open('a','w').write('[redacted]')\"",
        ),
    ] {
        world.bash(command);
        assert_eq!(world.log().last().unwrap()["action"]["shell"], logged);
    }
}
