//! git's settings. They are read from its files, unless only git can tell which those are.

use super::stores;
use crate::machine::{Facts, is_absent};
use crate::text::path;

pub(in crate::machine) const ALL_SETTINGS: [&str; 3] = ["config", "-z", "--list"];
const SYSTEM_FILES: [&str; 3] =
    ["/etc/gitconfig", "/usr/local/etc/gitconfig", "/opt/homebrew/etc/gitconfig"];
/// Files may include files, but not endlessly.
const DEEPEST_INCLUDE: usize = 3;

/// git's configuration in some folder, as `git config -z --list` prints it.
#[derive(Default)]
pub struct Settings(String);

impl Settings {
    fn entries(&self) -> impl Iterator<Item = (&str, &str)> {
        let entries = self.0.split_terminator('\0');
        entries.map(|entry| entry.split_once('\n').unwrap_or((entry, "true")))
    }

    pub fn values(&self, key: &str) -> Vec<String> {
        let named = self.entries().filter(|(name, _)| name.eq_ignore_ascii_case(key));
        named.map(|(_, value)| value.to_owned()).collect()
    }

    pub fn has_remote(&self) -> bool {
        self.entries().any(|(name, _)| name.starts_with("remote."))
    }

    /// `None` if the file holds something that is left to git.
    fn add_file(&mut self, facts: &dyn Facts, file: &str, depth: usize) -> Option<()> {
        let text = match facts.read(file) {
            Err(error) if is_absent(&error) => {
                return Some(());
            }
            _ if file == "/dev/null" => return Some(()),
            text => text.ok().filter(|_| depth <= DEEPEST_INCLUDE)?,
        };
        let mut section = String::new();
        let mut rest = text.trim_start();
        while !rest.is_empty() {
            if let Some(header) = rest.strip_prefix('[') {
                let name;
                (name, rest) = header.split_once(']')?;
                section = match name.split_once('"') {
                    Some((kind, own)) => [kind.trim(), ".", own.strip_suffix('"')?].concat(),
                    None => name.to_owned(),
                };
            } else if rest.starts_with(['#', ';']) {
                rest = rest.split_once('\n').unwrap_or_default().1;
            } else {
                let is_in_name = |c: char| c.is_ascii_alphanumeric() || c == '-';
                let after = rest.trim_start_matches(is_in_name);
                let name =
                    Some(&rest[..rest.len() - after.len()]).filter(|name| !name.is_empty())?;
                let key = [&section, ".", name].concat().to_ascii_lowercase();
                let value;
                (value, rest) = match after.trim_start_matches([' ', '\t']).strip_prefix('=') {
                    Some(written) => split_value(written),
                    None => ("true".into(), after),
                };
                self.add(facts, file, &key, &value, depth)?;
            }
            rest = rest.trim_start();
        }
        Some(())
    }

    fn add(
        &mut self,
        facts: &dyn Facts,
        file: &str,
        key: &str,
        value: &str,
        depth: usize,
    ) -> Option<()> {
        if !key.starts_with("include") {
            self.0.extend([key, "\n", value, "\0"]);
            return Some(());
        }
        let included = path::join(path::parent(file)?, &path::expand_home(facts.home(), value));
        let start = self.0.len();
        self.add_file(facts, &included, depth + 1)?;
        // Whether a condition holds is for git to say. Mostly such a file only says who commits.
        let is_identity = |entry: &str| {
            ["user.", "gpg.", "commit.", "tag.", "core.", "credential.", "url.", "github."]
                .iter()
                .any(|section| entry.starts_with(section))
        };
        (key == "include.path" || self.0[start..].split_terminator('\0').all(is_identity))
            .then_some(())
    }
}

/// A value without its quotes and its comment, and the text after it.
fn split_value(text: &str) -> (String, &str) {
    let (mut value, mut is_quoted) = (String::new(), false);
    let mut chars = text.trim_start_matches([' ', '\t']).chars();
    loop {
        let rest = chars.as_str();
        match chars.next() {
            None | Some('\n') => return (value.trim_end().into(), rest),
            Some('#' | ';') if !is_quoted => return (value.trim_end().into(), rest),
            Some('"') => is_quoted = !is_quoted,
            Some('\\') => match chars.find(|&c| c != '\r') {
                Some('\n') => {}
                Some('n') => value.push('\n'),
                Some('t') => value.push('\t'),
                other => value.extend(other),
            },
            Some(c) => value.push(c),
        }
    }
}

fn from_files(facts: &dyn Facts, folder: &str) -> Option<Settings> {
    let mut files = Vec::from(SYSTEM_FILES.map(String::from));
    files.extend(facts.env("GIT_CONFIG_SYSTEM"));
    match facts.env("GIT_CONFIG_GLOBAL") {
        Some(file) => files.push(file),
        None => files.extend([
            facts.host_folder("XDG_CONFIG_HOME", ".config") + "/git/config",
            path::join(facts.home(), ".gitconfig"),
        ]),
    }
    let is_bare = ["HEAD", "objects"].iter().all(|name| facts.exists(&path::join(folder, name)));
    if is_bare {
        files.push(path::join(folder, "config"));
    } else if let Some((own, shared)) = stores(facts, folder) {
        files.extend([path::join(&shared, "config"), path::join(&own, "config.worktree")]);
    }
    let mut settings = Settings::default();
    files.iter().try_for_each(|file| settings.add_file(facts, file, 0))?;
    Some(settings)
}

/// `None` if it takes git to read them, and git gives no answer.
pub fn settings(facts: &dyn Facts, folder: &str) -> Option<Settings> {
    from_files(facts, folder).or_else(|| {
        // The call may have yet to make the folder.
        let existing = path::ancestors(folder).find(|above| facts.is_folder(above))?;
        facts.git(existing, &ALL_SETTINGS).map(Settings)
    })
}
