//! Whether a coding agent runs this process. A terminal alone proves nothing, since an agent can
//! open one.

use crate::path;

/// What each host sets for the commands that it runs.
const VARIABLES: [&str; 14] = [
    "AI_AGENT",
    "CLAUDECODE",
    "CLAUDE_CODE_SESSION_ATTENDED",
    "OPENCODE",
    "OPENCODE_SESSION_ID",
    "PASEO_AGENT_ID",
    "CODEX_THREAD_ID",
    "CODEX_SANDBOX",
    "CODEX_SANDBOX_NETWORK_DISABLED",
    "CURSOR_AGENT",
    "CURSOR_SANDBOX",
    "GEMINI_CLI",
    "DSH_SHELL",
    "DSH_SESSION_ID",
];
/// Cursor's editor is not here, because people use its terminal too.
const PROGRAMS: [&str; 8] =
    ["claude", "claude-code", "opencode", "paseo", "codex", "cursor-agent", "gemini", "dsh"];
/// Where hosts are installed under another file name.
const FOLDERS: [&str; 7] = [
    "/@anthropic-ai/claude-code/",
    "/claude/versions/",
    "/@getpaseo/",
    "/@openai/codex",
    "/cursor-agent/versions/",
    "/@google/gemini-cli/",
    "/@deepseek-ai/dsh",
];
const INTERPRETERS: [&str; 4] = ["node", "nodejs", "bun", "deno"];
const MOST_ANCESTORS: usize = 256;

/// What shows that an agent runs this process, if anything does.
pub fn sign() -> Option<String> {
    let is_set = |name: &&str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    VARIABLES.into_iter().find(is_set).map(|name| format!("{name} is set")).or_else(|| {
        let host = lineage(std::os::unix::process::parent_id()).find_map(|(_, host)| host)?;
        Some(format!("it was started under {host}"))
    })
}

/// Whether an agent started this client, which it can give a terminal and its own conversation.
pub fn started(client: u32) -> bool {
    let mut above = lineage(client).skip(1).peekable();
    // A launcher, such as npm's, is part of the client.
    let launchers = std::iter::from_fn(|| above.next_if(|(_, host)| host.is_some()));
    let first = launchers.last().map_or(client, |(id, _)| id);
    // A client that has left its parent still has the variables that it was started with.
    let environment = std::fs::read(format!("/proc/{first}/environ")).unwrap_or_default();
    let environment = String::from_utf8_lossy(&environment);
    let mut pairs = environment.split('\0').filter_map(|pair| pair.split_once('='));
    pairs.any(|(name, value)| VARIABLES.contains(&name) && !value.is_empty())
        || above.any(|(_, host)| host.is_some())
}

/// A process and its ancestors, each with the host that it is.
fn lineage(id: u32) -> impl Iterator<Item = (u32, Option<&'static str>)> {
    let look_up = |id| Some((id, process(id)?));
    let all = std::iter::successors(look_up(id), move |(_, (parent, _))| look_up(*parent));
    all.take(MOST_ANCESTORS).map(|(id, (_, words))| (id, host_in(&words)))
}

fn host_in(words: &[String]) -> Option<&'static str> {
    let program = words.first()?;
    let mut scripts = words[1..].iter().filter(|word| !word.starts_with('-'));
    let script = scripts.next().filter(|_| INTERPRETERS.contains(&path::name(program)));
    [program].into_iter().chain(script).find_map(|file| {
        // As in `.opencode`, `claude.exe` or the title `Paseo Daemon`.
        let name = path::name(file).trim_start_matches('.').split(['.', ' ']).next()?;
        let named = PROGRAMS.into_iter().find(|host| name.eq_ignore_ascii_case(host));
        let installed = || FOLDERS.into_iter().find(|folder| file.contains(folder));
        named.or_else(|| installed().map(|folder| folder.trim_matches('/')))
    })
}

/// A process's parent and command line.
#[cfg(target_os = "linux")]
fn process(id: u32) -> Option<(u32, Vec<String>)> {
    let read = |name| {
        let bytes = std::fs::read(format!("/proc/{id}/{name}")).ok()?;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    };
    let parent = read("stat")?.rsplit_once(')')?.1.split_whitespace().nth(1)?.parse().ok()?;
    Some((parent, read("cmdline")?.split('\0').map(str::to_owned).collect()))
}

#[cfg(not(target_os = "linux"))]
fn process(id: u32) -> Option<(u32, Vec<String>)> {
    let mut ps = std::process::Command::new("/bin/ps");
    ps.env_clear().args(["-ww", "-o", "ppid=", "-o", "args=", "-p", &id.to_string()]);
    let line = String::from_utf8_lossy(&ps.output().ok().filter(|_| id > 0)?.stdout).into_owned();
    let mut words = line.split_whitespace().map(str::to_owned);
    Some((words.next()?.parse().ok()?, words.collect()))
}

#[test]
fn hosts_are_known_by_their_command_lines() {
    let host = |line: &str| host_in(&line.split('|').map(str::to_owned).collect::<Vec<_>>());
    assert_eq!(host("/usr/lib/node_modules/opencode-ai/bin/.opencode|run"), Some("opencode"));
    assert_eq!(host("node|--no-warnings|/usr/bin/gemini"), Some("gemini"));
    assert_eq!(host("Paseo Daemon"), Some("paseo"));
    assert_eq!(host("/home/a/.local/share/claude/versions/2.1.0"), Some("claude/versions"));
    assert_eq!(host("vim|claude"), None);
    assert_eq!(host("/home/claude/bin/zsh"), None);
}
