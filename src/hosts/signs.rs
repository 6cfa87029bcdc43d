//! Whether a coding agent runs this process. A terminal alone proves nothing, since an agent can
//! open one.

use super::Host;
use crate::machine::ancestors;
use crate::text::path;

/// How a host's processes, and those that it starts, can be told.
pub struct Signs {
    /// What it sets for the commands that it runs.
    pub variables: &'static [&'static str],
    pub programs: &'static [&'static str],
    /// Where it is installed under another file name.
    pub folders: &'static [&'static str],
}

/// Set by several hosts, and by some that hx-hook does not know.
const SHARED_VARIABLE: &str = "AI_AGENT";
const INTERPRETERS: [&str; 4] = ["node", "nodejs", "bun", "deno"];

fn of_all_hosts(part: fn(&Signs) -> &'static [&'static str]) -> impl Iterator<Item = &'static str> {
    Host::all().flat_map(move |host| part(&host.signs)).copied()
}

fn variables() -> impl Iterator<Item = &'static str> {
    [SHARED_VARIABLE].into_iter().chain(of_all_hosts(|signs| signs.variables))
}

/// What shows that an agent runs this process, if anything does.
pub fn of_an_agent() -> Option<String> {
    let is_set = |name: &&str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    variables().find(is_set).map(|name| format!("{name} is set")).or_else(|| {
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
    pairs.any(|(name, value)| variables().any(|known| known == name) && !value.is_empty())
        || above.any(|(_, host)| host.is_some())
}

/// A process and its ancestors, each with the host that it is.
fn lineage(id: u32) -> impl Iterator<Item = (u32, Option<&'static str>)> {
    ancestors::lineage(id).map(|(id, words)| (id, host_in(&words)))
}

fn host_in(words: &[String]) -> Option<&'static str> {
    let program = words.first()?;
    let mut scripts = words[1..].iter().filter(|word| !word.starts_with('-'));
    let script = scripts.next().filter(|_| INTERPRETERS.contains(&path::name(program)));
    [program].into_iter().chain(script).find_map(|file| {
        // As in `.opencode`, `claude.exe` or the title `Paseo Daemon`.
        let name = path::name(file).trim_start_matches('.').split(['.', ' ']).next()?;
        let named =
            of_all_hosts(|signs| signs.programs).find(|host| name.eq_ignore_ascii_case(host));
        let installed = || of_all_hosts(|signs| signs.folders).find(|folder| file.contains(folder));
        named.or_else(|| installed().map(|folder| folder.trim_matches('/')))
    })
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
