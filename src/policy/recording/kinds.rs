//! Which of the detector's finds are sure enough to stop a commit for.

use super::Survey;
use crate::data::built_in::{self, SECRETS};
use crate::data::format::condition::Recorded;
use crate::secrets::detector::{Sighting, Sign, looks};
use crate::secrets::values;
use crate::text::{loopback, path, wildcard};

impl Survey<'_> {
    pub fn kind_of(&self, file: &str, text: &str, sighting: &Sighting) -> Option<Recorded> {
        let Sighting { range, name, sign } = sighting;
        let value = &text[range.clone()];
        match sign {
            Sign::Context => {
                let is_login = text[..range.start].ends_with(':') && is_remote(&text[range.end..]);
                (is_login && looks::is_random(value)).then_some(Recorded::Token)
            }
            Sign::KnownValue
                if is_for_development(file, value) || self.is_own_setting(file, value) =>
            {
                None
            }
            Sign::KnownValue => Some(Recorded::KnownValue),
            // It may be a key with its heading, or only what follows that.
            Sign::Issued if value.contains("PRIVATE KEY") || name == "private-key" => {
                Some(Recorded::PrivateKey)
            }
            Sign::Issued => Some(Recorded::Token),
        }
    }

    /// An env file that a team shares makes its own values known. They are secret only if they are
    /// an issuer's, or also kept somewhere private.
    fn is_own_setting(&self, file: &str, value: &str) -> bool {
        let has_it = |folder: &str| {
            let read = |name| self.facts.read(&path::join(folder, name)).ok();
            list("private-env-files").filter_map(read).any(|text| text.contains(value))
        };
        is_listed("shared-env-files", file)
            && values::credentials(value).is_empty()
            && !has_it(self.root)
            && !path::parent(file).is_some_and(has_it)
            && !self.facts.variables().iter().any(|(_, own)| own.contains(value))
    }
}

fn list(name: &str) -> impl Iterator<Item = &'static str> {
    built_in::list(name).0.iter().map(|pattern| pattern.0)
}

fn is_listed(name: &str, file: &str) -> bool {
    list(name).any(|pattern| wildcard::matches_path(pattern, path::name(file)))
}

/// Whether what follows a URL's password names a real host, other than this machine.
fn is_remote(rest: &str) -> bool {
    let Some(rest) = rest.strip_prefix('@') else { return false };
    let length =
        rest.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(byte));
    let host = &rest[..length.count()];
    !host.is_empty() && !loopback::is_loopback(host) && !looks::is_dummy(host)
}

/// Plain words, which say that they are for development or stand in a file that is.
fn is_for_development(file: &str, value: &str) -> bool {
    let is_plain =
        |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"_-.:".contains(&byte);
    value.bytes().all(is_plain)
        && !looks::is_random(value)
        && (is_listed("development-files", file)
            || SECRETS.values.development.iter().any(|word| value.contains(word)))
}
