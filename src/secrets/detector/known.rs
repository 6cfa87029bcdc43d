//! Gathers the secret values of the environment and of the project's env files. None is stored.

use super::cuts::{Cuts, parts};
use super::env_files::{env_files, is_listed};
use super::hints::Hints;
use super::looks::{self, LONG};
use super::needles::{Form, KnownForm, Needles};
use super::runs::{NAME, head};
use super::{DEEPEST, SHORTEST, Search, base64, named, views};
use crate::machine::{Facts, git};
use crate::secrets::names::{self, Label};
use crate::text::{dotenv, path};

const BLANKS: &str = " \t\r\n";
const MOST_LOGINS: usize = 32;
/// A longer value is looked for in parts.
const LONGEST_NEEDLE: usize = 1024;

struct Gathered<'a> {
    hints: &'a Hints,
    project: &'a str,
    /// The text of the env files that are meant to be committed.
    examples: String,
    /// The names of users and databases, which a password for development often repeats.
    logins: Vec<&'a str>,
    needles: Vec<KnownForm>,
}

pub fn load(facts: &dyn Facts, cwd: &str, hints: &Hints) -> Needles {
    let root = git::root(facts, cwd).unwrap_or_else(|| {
        let is_in_home = path::below(facts.home(), cwd).is_some();
        path::possible_projects(cwd, facts.home()).last().filter(|_| is_in_home).unwrap_or(cwd)
    });
    let mut files = Vec::new();
    // A linked worktree has none of the ignored files, but its programs may be given their values.
    let is_linked = env_files(facts, root, cwd, &mut files);
    let main = is_linked.then(|| git::main_checkout(facts, root)).flatten();
    if let Some(main) = &main {
        let folder = path::normalise(&path::join(main, path::below(root, cwd).unwrap_or_default()));
        env_files(facts, main, &folder, &mut files);
    }
    let project = path::name(main.as_deref().unwrap_or(root));
    let (examples, logins, needles) = Default::default();
    let mut gathered = Gathered { hints, project, examples, logins, needles };
    let mut secret_files = Vec::new();
    for file in &files {
        let (name, text) = (path::name(file), facts.read(file).unwrap_or_default());
        let is_template = is_listed("secret-files", "!", name);
        if is_template || is_listed("shared-env-files", "", name) {
            gathered.examples += &text;
        }
        if !is_template {
            secret_files.push(text);
        }
    }
    for text in &secret_files {
        let is_login = |name: &str| {
            parts("USER USERNAME NAME DB DATABASE", " ").any(|end| name.last_part("_") == end)
        };
        let entries: Vec<_> = dotenv::entries(text).collect();
        gathered.logins.clear();
        for &(name, value) in &entries {
            gathered.logins.extend(
                is_login(name).then_some(value).filter(|_| gathered.logins.len() < MOST_LOGINS),
            );
        }
        entries.iter().for_each(|(name, value)| gathered.entry(name, value, true));
        // A secret that is commented out often still works.
        for comment in parts(text, "\n").filter_map(|line| line.after_all(BLANKS).after_one("#")) {
            if let Some((name, value)) = dotenv::entries(comment.after_all("#")).next()
                && (looks::is_chosen(value) || value.has_any("@"))
            {
                gathered.entry(name, value, true);
            }
        }
    }
    for (name, value) in facts.variables() {
        gathered.entry(&name, &value, false);
    }
    Needles::new(gathered.needles)
}

impl Gathered<'_> {
    fn entry(&mut self, name: &str, value: &str, is_in_file: bool) {
        let value = value.after_all(BLANKS).before_all(BLANKS);
        let is_hinted = self.hints.next(name, 0).is_some();
        // Most variables are paths and lists of them.
        if value.len() < SHORTEST || !is_hinted && !is_in_file && value.starts_in("/") {
            return;
        }
        let label = if is_hinted || is_in_file { names::label(name) } else { Label::Ordinary };
        let is_scheme = |scheme: &str| {
            scheme.ends_with(':') && parts(scheme, "+:").all(|part| NAME.has_all(part))
        };
        let is_address =
            value.cut("/").is_some_and(|(scheme, rest)| rest.starts_in("/") && is_scheme(scheme));
        let is_compound =
            is_address || value.has_any("\n") || value.starts_in("{-") && value.has_any(" ");
        if !is_compound && self.is_secret(name, label, value, is_in_file) {
            self.add(name, value);
            if !value.has_any("; ,\\") {
                return;
            }
        }
        if label == Label::Shown && !value.has_any("@") {
            return;
        }
        // A part may be: the password of a URL or a connection string, a token, or a key's lines.
        let text = views::without_backslashes(value);
        let shapes = Search { known: None, shapes: Some(self.hints), depth: DEEPEST - 1 };
        for part in shapes.run(&text) {
            self.add(name, &text[part.start..part.end]);
        }
        if is_compound && label >= Label::Mention {
            // An address starts with its scheme, nothing, and its host.
            let (marks, skipped) = if is_address { ("/?&=", 3) } else { ("\n", 0) };
            for part in parts(&text, marks).skip(skipped) {
                let part = part.after_all(BLANKS).before_all(BLANKS);
                let is_random = part.len() >= LONG && NAME.has_all(part) && looks::is_random(part);
                let is_line = !is_address && !text.starts_in("{") && !part.starts_with("-----");
                if is_random && is_address || is_line && self.is_secret(name, label, part, false) {
                    self.add(name, part);
                }
            }
        }
    }

    fn is_secret(&self, name: &str, label: Label, value: &str, is_in_file: bool) -> bool {
        if label < Label::Secret {
            let is_entry = is_in_file && named::is_secret_entry(name, value);
            let is_mentioned =
                label == Label::Mention && value.len() >= 12 && looks::is_random(value);
            return (is_entry || is_mentioned && !looks::is_reference(value))
                && label != Label::Shown;
        }
        let is_random = looks::is_random(value);
        let is_word = value.len() < 12 && value.bytes().all(|byte| byte.is_ascii_alphabetic());
        let is_file = parts(".pem .json .key .p12 .p8", " ").any(|ending| value.ends_with(ending));
        let is_variable = value.has_any("_")
            && !value.bytes().any(|byte| byte.is_ascii_lowercase())
            && names::is_secret(value);
        // A random password may start like a reference.
        let is_reference = looks::is_reference(value)
            && (value.contains("${") || !value.starts_in("[<") || !is_random);
        !(is_file
            || is_variable
            || is_reference
            || name.ends_with("PWD") && value.starts_in("/")
            || is_word && !is_random && label != Label::Password
            || !is_random && (names::is_vague(name) || self.logins.contains(&value))
            || looks::is_public(value)
            || !is_random && head(value, 4).eq_ignore_ascii_case("your")
            || looks::is_everyday(value, self.project))
    }

    /// Adds a value as it is written, and as programs may read or print it.
    fn add(&mut self, name: &str, value: &str) {
        let may_be_committed = self.examples.contains(value);
        self.spelling(name, value, may_be_committed);
        if !NAME.has_all(value) {
            let in_html = respelled(value, &[('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;")]);
            let read = views::without_backslashes(value);
            for other in [
                read,
                views::without_percents(value),
                respelled(value, &[(' ', "+")]),
                respelled(value, &[('$', "$$")]),
                in_html,
            ] {
                if other != value {
                    parts(&other, "\r\n")
                        .for_each(|line| self.spelling(name, line, may_be_committed));
                }
            }
        }
    }

    fn spelling(&mut self, name: &str, value: &str, may_be_committed: bool) {
        if value.len() > LONGEST_NEEDLE {
            let (first, second) = value.split_at(value.floor_char_boundary(value.len() / 2));
            self.spelling(name, first, may_be_committed);
            return self.spelling(name, second, may_be_committed);
        }
        if value.len() < SHORTEST || value.starts_with("-----") {
            return;
        }
        let name = named::safe(name);
        let mut push = |text, form| {
            self.needles.push(KnownForm { text, name: name.to_owned(), form, may_be_committed })
        };
        let is_unmistakable = value.len() >= LONG || looks::is_random(value);
        push(value.to_owned(), if is_unmistakable { Form::Anywhere } else { Form::Word });
        for offset in 0..3 {
            let letters = base64::core(value, offset);
            if letters.has_any("+/") {
                push(respelled(&letters, &[('+', "-"), ('/', "_")]), Form::Encoded);
            }
            push(letters, Form::Encoded);
        }
    }
}

fn respelled(text: &str, spellings: &[(char, &str)]) -> String {
    spellings.iter().fold(text.to_owned(), |text, &(old, new)| text.replace(old, new))
}
