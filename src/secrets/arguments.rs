//! The options and subcommands after which a command line has a secret.

use super::names::is_suspect;
use super::values::value_after;
use std::ops::Range;

/// The secret that the word introduces, if it is such an option.
pub fn introduced_by(text: &str, word: Range<usize>) -> Option<Range<usize>> {
    let (name, rest) = (&text[word.clone()], &text[word.end..]);
    // The command that the word belongs to, near enough.
    let command = &text[text.floor_char_boundary(word.start.saturating_sub(200))..word.start];
    let follows = |programs: &[&str]| programs.iter().any(|program| command.contains(program));
    let takes_password = || follows(&["mysql", "mariadb", "sshpass", "login", "mongo", "7z"]);
    let login_after =
        |from| value_after(text, from, false).filter(|range| text[range.clone()].contains(':'));
    let introduces = match name {
        _ if name.len() > 2 && name.starts_with("-p") && takes_password() => {
            return value_after(text, word.start + 2, false);
        }
        "-p" if rest.starts_with(['\'', '"']) => takes_password(),
        "-u" | "--user" | "--proxy-user" => {
            return login_after(word.end + usize::from(rest.starts_with('=')));
        }
        _ if name.starts_with('-')
            && !name.starts_with("--")
            && name.contains('u')
            && follows(&["curl"]) =>
        {
            return login_after(word.start + name.find('u')? + 1);
        }
        _ if !rest.starts_with(' ') => false,
        "-p" => takes_password(),
        "-P" => follows(&["sqlcmd", "zip"]),
        "-a" => follows(&["redis-cli", "valkey-cli", "http"]),
        "-b" | "--body" | "--value" | "-w" => {
            follows(&["secret", "curl", "-password", "parameter"]) && name != "-w"
                || follows(&["add-generic"])
        }
        "Bearer" | "bearer" | "Basic" | "--requirepass" | "--oauth2-bearer" => true,
        "AUTH" | "auth" if follows(&["redis-cli", "valkey-cli"]) => true,
        "login" => command.ends_with("vault ") && !rest.starts_with(" -"),
        "BY" | "by" | "PASSWORD" | "password" => rest.trim_start().starts_with('\''),
        _ if name.starts_with('-') => {
            is_suspect(name) && !name.ends_with("stdin") && !name.ends_with("file")
        }
        _ => {
            name != "secret"
                && name != "secrets"
                && follows(&[" set ", "setenv "])
                && is_suspect(name)
        }
    };
    introduces.then(|| value_after(text, word.end, false)).flatten()
}
