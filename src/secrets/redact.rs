//! Takes secrets and file contents out of a text before it is stored or reported.
//! `docs/log.md` lists the shapes. It runs on every call, so it compiles no pattern.

use std::ops::Range;

pub const HIDDEN: &str = "[redacted]";

const TOKEN_PREFIXES: [&str; 24] = [
    "ghp_",
    "gho_",
    "ghu_",
    "ghs_",
    "ghr_",
    "github_pat_",
    "glpat-",
    "sk-",
    "sk_live_",
    "sk_test_",
    "rk_live_",
    "whsec_",
    "xox",
    "AKIA",
    "ASIA",
    "AIza",
    "ya29.",
    "eyJ",
    "npm_",
    "pypi-",
    "hf_",
    "dop_v1_",
    "SG.",
    "hvs.",
];
const WEBHOOKS: [&str; 2] = ["hooks.slack.com/", "discord.com/api/webhooks/"];
const LONGEST_ADDRESS: usize = 2048;
const SECRET_PARTS: [&str; 8] =
    ["token", "secret", "passw", "passphrase", "apikey", "credential", "cookie", "authorization"];
const SECRET_WORDS: [&str; 11] =
    ["key", "pass", "pwd", "pw", "auth", "sig", "signature", "dsn", "pat", "jwt", "otp"];

/// At most `limit` bytes of it, redacted.
pub fn excerpt(text: &str, limit: usize) -> String {
    // A secret that straddles the cut must still be recognised.
    let mut shown = secrets(&text[..text.floor_char_boundary(limit + 256)]);
    if shown.len() > limit || text.len() > limit + 256 {
        shown.truncate(shown.floor_char_boundary(limit));
        shown.push('…');
    }
    shown
}

/// A shell command without its heredocs' bodies and without the words at `file_text`.
pub fn without_contents(command: &str, file_text: &[Range<usize>]) -> String {
    let mut ranges = file_text.to_vec();
    ranges.sort_by_key(|range| range.start);
    let command = hide(command, ranges);
    if !command.contains("<<") {
        return command;
    }
    let mut kept = String::new();
    let mut lines = command.split_inclusive('\n');
    while let Some(line) = lines.next() {
        kept.push_str(line);
        for delimiter in heredoc_delimiters(line) {
            // In `$(cat <<EOF … EOF)` or inside quotes, the last line carries more.
            let is_end = |line: &&str| {
                let rest = line.trim_start_matches('\t').strip_prefix(&delimiter);
                rest.is_some_and(|rest| {
                    rest.trim_start_matches([')', '"', '\'']).trim_matches(['\r', '\n']).is_empty()
                })
            };
            if kept.ends_with('\n') {
                kept.extend([HIDDEN, "\n", lines.find(is_end).unwrap_or_default()]);
            }
        }
    }
    kept
}

fn heredoc_delimiters(line: &str) -> impl Iterator<Item = String> {
    line.split("<<").skip(1).filter(|after| !after.starts_with('<')).filter_map(|after| {
        let word = after.trim_start_matches('-').trim_start().trim_start_matches('\\');
        let word = match word.strip_prefix(['\'', '"']) {
            Some(quoted) => {
                quoted.trim_start_matches(['\'', '"', '\\']).split(['\'', '"', '\\']).next()?
            }
            None => word.split(|c: char| c.is_whitespace() || ";|&<>()'\"".contains(c)).next()?,
        };
        (!word.is_empty() && !word.bytes().all(|byte| byte.is_ascii_digit()))
            .then(|| word.to_owned())
    })
}

pub fn secrets(text: &str) -> String {
    let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-.+%~".contains(byte);
    let mut hidden = Vec::new();
    let mut at = 0;
    while at < text.len() {
        let length = text.as_bytes()[at..].iter().take_while(|byte| is_part(byte)).count();
        let found = match length {
            0 if is_here_string(text.as_bytes(), at) => value_after(text, at + 3, false),
            0 => None,
            _ => secret_at(text, at..at + length),
        };
        at = found.as_ref().map_or(0, |range| range.end).max(at + length.max(1));
        hidden.extend(found);
    }
    hide(text, hidden)
}

fn is_here_string(text: &[u8], at: usize) -> bool {
    text[at..].starts_with(b"<<<") && text.get(at + 3) != Some(&b'<') && !text[..at].ends_with(b"<")
}

fn hide(text: &str, sorted: Vec<Range<usize>>) -> String {
    let mut shown = String::with_capacity(text.len());
    let mut from = 0;
    for range in sorted {
        if let Some(kept) = text.get(from..range.start) {
            shown.extend([kept, HIDDEN]);
            from = range.end;
        }
    }
    shown + &text[from..]
}

/// The secret that the word is, or that it introduces.
fn secret_at(text: &str, word: Range<usize>) -> Option<Range<usize>> {
    let (name, rest) = (&text[word.clone()], &text[word.end..]);
    if name == "-----BEGIN" {
        return Some(word.start..rest.find("-----END").map_or(text.len(), |end| word.end + end));
    }
    if is_token(name) {
        let tail =
            rest.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || b"/+=".contains(byte));
        return Some(word.start..word.end + tail.count());
    }
    if let Some(address) = rest.strip_prefix("://") {
        let start = word.end + "://".len();
        return in_address(address)
            .map(|found| start + found.start..start + found.end)
            .filter(|range| is_literal(&text[range.clone()]));
    }
    if name.ends_with(".toml") {
        // `secrets.toml:12` is a place.
        return None;
    }
    let after_name = rest.trim_start_matches(['"', '\'', '\\', ']']).trim_start_matches(' ');
    if after_name.starts_with(['=', ':']) && is_secret_name(name) {
        let value = after_name.trim_start_matches(['=', ':', '>']);
        return value_after(text, text.len() - value.len(), after_name.starts_with(':'));
    }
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
            is_secret_name(name) && !name.ends_with("stdin") && !name.ends_with("file")
        }
        _ => {
            name != "secret"
                && name != "secrets"
                && is_secret_name(name)
                && follows(&[" set ", "setenv "])
        }
    };
    introduces.then(|| value_after(text, word.end, false)).flatten()
}

/// The password in what follows `://`, or the path of a webhook.
fn in_address(rest: &str) -> Option<Range<usize>> {
    let rest = &rest[..rest.floor_char_boundary(LONGEST_ADDRESS)];
    let address = rest.split(|c: char| c.is_whitespace() || "'\"".contains(c)).next()?;
    if let Some(site) = WEBHOOKS.iter().find(|site| address.starts_with(*site)) {
        return Some(site.len()..address.len());
    }
    let authority = address.split('/').next()?;
    match (authority.rfind('@'), authority.split_once(':')) {
        (Some(end), Some((user, _))) if user.len() < end => Some(user.len() + 1..end),
        (Some(end), _) => (end >= 16).then_some(0..end),
        // What is no port is a password with a slash in it.
        (None, Some((user, port))) if port.parse::<u16>().is_err() => {
            Some(user.len() + 1..address.find('@')?)
        }
        _ => None,
    }
}

/// The value that starts at or after `from`. A header's value runs on across spaces.
fn value_after(text: &str, from: usize, spans_spaces: bool) -> Option<Range<usize>> {
    let value = text[from..].trim_start_matches([' ', '\\']);
    let value = value.strip_prefix('$').filter(|rest| rest.starts_with('\'')).unwrap_or(value);
    let quote = value.chars().next().filter(|c| "'\"".contains(*c));
    let value = &value[usize::from(quote.is_some())..];
    let mut escaped = false;
    let ends = |c: char| match quote {
        _ if std::mem::replace(&mut escaped, false) => false,
        Some(quote) => c == quote,
        None if c == '\\' => {
            escaped = true;
            false
        }
        None => "'\"\n".contains(c) || !spans_spaces && (c.is_whitespace() || "&;|)".contains(c)),
    };
    let start = text.len() - value.len();
    let range = start..start + value.find(ends).unwrap_or(value.len());
    // Blanks alone after `NAME=` mean that the value is empty.
    let is_detached = text[..from].ends_with('=')
        && text[from..].starts_with(' ')
        && !text[..from].ends_with(" =");
    (!is_detached && is_literal(&text[range.clone()])).then_some(range)
}

/// A reference such as `$TOKEN` or `Bearer $TOKEN` is no secret, and replay needs it.
fn is_literal(value: &str) -> bool {
    let last =
        value.strip_prefix("Bearer ").or_else(|| value.strip_prefix("token ")).unwrap_or(value);
    let is_reference = last.strip_prefix('$').is_some_and(|name| {
        name.starts_with(['(', '{'])
            || name
                .bytes()
                .all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_')
    });
    !value.is_empty() && !is_reference && value != HIDDEN
}

pub fn is_secret_name(name: &str) -> bool {
    let lower = name.to_ascii_lowercase();
    SECRET_PARTS.iter().any(|part| lower.contains(part))
        || ["Key", "PASS", "KEY"].iter().any(|end| name.ends_with(end))
        || name != "PWD" && lower.split(['_', '-', '.']).any(|word| SECRET_WORDS.contains(&word))
}

/// A known issuer's prefix, or a long random-looking run.
pub fn is_token(word: &str) -> bool {
    if word.len() < 16 {
        return false;
    }
    let has = |part: &str, kind: fn(&u8) -> bool| part.bytes().any(|byte| kind(&byte));
    let is_random = |part: &str| {
        part.len() >= 24
            && has(part, u8::is_ascii_digit)
            && has(part, u8::is_ascii_uppercase)
            && has(part, u8::is_ascii_lowercase)
            || part.len() == 32 && part.bytes().all(|byte| byte.is_ascii_hexdigit())
    };
    let is_issued = TOKEN_PREFIXES.iter().any(|prefix| word.starts_with(prefix))
        && !word.starts_with("npm_config");
    is_issued || word.split(['-', '_', '.']).any(is_random)
}
