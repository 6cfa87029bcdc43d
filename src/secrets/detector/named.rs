//! Secrets that show by what stands before them: a name, an option, or the start of a URL.

use super::cuts::{Cuts, parts};
use super::hints::Hints;
use super::looks::{self, LONG};
use super::pairs::{LONGEST_NAME, Paired, REACH, Tie};
use super::runs::{ALPHANUMERIC, NAME, TOKEN, head, place};
use super::{
    Found, PLACEHOLDER_START, SHORTEST, Sign, UNNAMED, base64, logins, private_keys, records,
};
use crate::data::built_in::SECRETS;
use crate::secrets::names::{self, Label};
use crate::secrets::values;

/// Takes a value and its name.
type Add<'a> = &'a mut dyn FnMut(&str, &str);

pub fn find(text: &str, hints: &Hints, found: &mut Vec<Found>) {
    let mut from = 0;
    while let Some(at) = hints.next(text, from) {
        let (count, mut is_apart) = (found.len(), false);
        let mut add = |value: &str, name: &str| {
            found.push(Found::shape(place(text, value), safe(name), Sign::Context));
        };
        let word = NAME.start(text, at)..NAME.end(text, at);
        let (before, name, after) =
            (text.up_to(word.start), &text[word.clone()], text.on_from(word.end));
        from = word.end.max(at + 1);
        if text.as_bytes()[at] == b'/' {
            if let Some(credential) = logins::in_address(text.on_from(from)) {
                add(credential, "url-credential");
            }
        } else if text.as_bytes()[at] == b':' {
            logins::in_pgpass(text, at).inspect(|password| add(password, "password"));
        } else if at == word.start + 1
            && name.starts_in("-")
            && before.ends_with(' ')
            && let Some(password) = logins::after_option(text, word.start, word.end)
        {
            add(password, "password");
        } else if name.starts_with("KEY-") || name == "KEY" && after.starts_with(" BLOCK") {
            private_keys::find(text, word.start + "KEY".len(), found);
        } else if name.len() <= LONGEST_NAME {
            if let Some(value) = Paired::after(before, name, after) {
                under_name(before, name, after, &value, &mut add);
            }
            if let Some(rest) = records::value_of(before, after) {
                is_apart = true;
                under_name(before, name, after, &Paired::at(Tie::Assignment, rest), &mut add);
            }
        }
        // Other secrets may stand between a name and a value that is far from it.
        if !is_apart && let [.., last] = &found[count..] {
            from = from.max(last.end);
        }
    }
}

/// A name as a placeholder may show it.
pub fn safe(name: &str) -> &str {
    let name = name.after_all("-.").before_all("-.");
    let is_random = |run| looks::is_jumbled(&name[run]);
    let is_plain = NAME.has_all(name) && !ALPHANUMERIC.runs(name, 12).any(is_random);
    if is_plain && (1..=LONGEST_NAME).contains(&name.len()) { name } else { UNNAMED }
}

/// Whether this is a secret in a file of secrets, whatever its name.
pub fn is_secret_entry(name: &str, value: &str) -> bool {
    let is_uuid =
        value.len() == 36 && [8, 13, 18, 23].iter().all(|&at| value.as_bytes()[at] == b'-');
    let is_one_word = !value.has_any(" \n") && !value.contains("://");
    let ending = value.last_part(".");
    let is_address = ending.len() <= 5 && ending.bytes().all(|byte| byte.is_ascii_lowercase());
    value.len() >= LONG
        && is_one_word
        && !is_uuid
        && !SECRETS.values.ids.iter().any(|start| value.starts_with(start))
        && !is_address
        && looks::is_random(value)
        && looks::is_real(value)
        && names::label(name) != Label::Shown
}

fn under_name(before: &str, name: &str, after: &str, value: &Paired, add: Add) -> Option<()> {
    let is_cookie = name.ends_with("ookie") && head(after, 2).has_any(":");
    if is_cookie && value.start.before_all("=").has_any("=") {
        let line = head(value.rest, REACH * 20).first_part("\n\"'\\:");
        let cookies =
            parts(line, ";").filter_map(|cookie| cookie.after_all(" ").before_all(" \r").cut("="));
        cookies
            .filter(|(_, value)| is_secret_entry("", value))
            .for_each(|(_, value)| add(value, name));
    } else if value.start.contains("://") {
        // Any credential in it is found by itself. A webhook's is the end of its path.
        let (_, address) = head(value.rest, REACH * 2).cut("/")?;
        let last = address.up_to(TOKEN.end(address, 0)).last_part("/");
        if name.has_one_of("HOOK hook Hook") && is_secret_entry("", last) {
            add(last, name);
        }
    } else if value.start.len() >= SHORTEST
        && looks::is_chosen(value.start)
        && !value.is_code()
        && is_enough(value, name, label_in_place(before, name))
        && looks::is_real(value.start)
        && !looks::is_public(value.rest)
        && !looks::is_everyday(value.start, "")
        && !is_everyday_login(value.start)
    {
        add(value.whole(), name);
    }
    Some(())
}

/// The less a name and its syntax say, the longer and the more random the value has to be.
fn is_enough(value: &Paired, name: &str, label: Label) -> bool {
    let start = value.start;
    let is_hash = start.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
    let is_prose = value.tie == Tie::Blank && !name.starts_with("--") && name != "password";
    let least = match label {
        Label::Shown | Label::Ordinary => return false,
        _ if is_prose
            && (!value.is_plain() || is_hash && !name.has_any("_") && name != "Bearer") =>
        {
            return false;
        }
        _ if is_prose => LONG,
        Label::Password if value.stands_alone() && value.tie != Tie::Blank => {
            return value.quote.is_some() || !looks::is_dotted_name(start);
        }
        Label::Password => SHORTEST,
        _ if !values::has_digit(start) => 20,
        Label::Secret if value.stands_alone() => 12,
        _ => LONG,
    };
    start.len() >= least && looks::is_random(start) && !looks::is_dotted_name(start)
}

/// Such as `admin:admin` in base64.
fn is_everyday_login(value: &str) -> bool {
    let login = base64::decoded(value).unwrap_or_default();
    login
        .cut(":")
        .is_some_and(|(_, password)| looks::is_everyday(password, "") && !password.is_empty())
}

/// Short names say too little by themselves, so what stands before them counts.
fn label_in_place(before: &str, name: &str) -> Label {
    let last = name.last_part(".").after_all("-");
    let is = |word: &str| last.eq_ignore_ascii_case(word);
    let is_in_query = matches!(before.as_bytes(), [.., b'?' | b'&']);
    if is("key") && !is_in_query && name != "KEY" {
        // `API key` and `api.key` are read as `apikey`, while `key` and `site.key` name all sorts of things.
        let above = if last == name {
            before.strip_suffix(' ').unwrap_or_default()
        } else {
            name.up_to(name.len() - last.len()).before_all(".")
        };
        let word = above.on_from(ALPHANUMERIC.start(above, above.len()));
        let joined = [head(word, LONGEST_NAME), "key"].concat().to_ascii_lowercase();
        return if word.is_empty() { Label::Ordinary } else { names::label(&joined) };
    }
    let is_vague = is("sig") && !is_in_query || is("salt") && last == name || name == "PWD";
    // The name of a type, or of a secret that is masked already.
    let is_no_key = before.ends_with("::") && name.bytes().any(|byte| byte.is_ascii_lowercase())
        || before.ends_with(PLACEHOLDER_START);
    if is_vague || is_no_key { Label::Ordinary } else { names::label(name) }
}
