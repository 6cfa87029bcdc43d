//! Connections, and the data that goes out over them.

use super::World;
use crate::analyse::provenance::Provenance;
use crate::model::effect::Kind;
use crate::secrets::settings;
use crate::text::loopback::{canonical, is_loopback};
use crate::text::marked::{Mark, Marked, MarkedStr};

/// These pass on all of what they read.
const ENCODERS: [&str; 9] =
    ["cat", "echo", "tr", "paste", "xargs", "base64", "base32", "xxd", "gzip"];

/// The host in a URL, in `user@host:path`, or in a bare name.
pub fn host_of(address: &MarkedStr) -> Marked {
    let (host, _) = split_address(address);
    match host.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        Some((literal, _)) => literal.to_owned(),
        None if host == "::1" => host.to_owned(),
        // HTTPie's `:3000/path`.
        None if host.starts_with(':') => "localhost".into(),
        None => {
            Marked::from_view(host.split_before(':').0.view().trim_end_matches('.').to_lowercase())
        }
    }
}

/// The host with its port, and the rest. Credentials are left out.
pub fn split_address(address: &MarkedStr) -> (&MarkedStr, &MarkedStr) {
    let after_scheme =
        address.split_once("://").filter(|(scheme, _)| !scheme.contains(['/', '?', '#', '@']));
    let rest = after_scheme.map_or(address, |(_, rest)| rest);
    let (authority, path) = rest.split_before(['/', '?', '#', '\\']);
    (authority.rsplit_once('@').map_or(authority, |(_, host)| host), path)
}

/// The host of a copy's operand, if it is not a local path.
pub fn remote_location(word: &MarkedStr) -> Option<Marked> {
    let (before, _) = word.split_once(':')?;
    (!before.is_empty() && !before.contains('/')).then(|| host_of(word))
}

impl World<'_> {
    /// Returns what the address answers.
    pub fn connect(&mut self, address: &MarkedStr) -> Marked {
        if let Some(file) = address.strip_prefix("file://") {
            return self.content(file, false);
        }
        let host = host_of(&self.provenances.resolve(address));
        let (named, path) = split_address(address);
        let is_whole_host =
            self.provenances.sole(named.strip_suffix(Mark::UNKNOWN).unwrap_or(named)).is_some();
        let is_local = is_loopback(&host.plain());
        if !is_local {
            let named = if is_whole_host { MarkedStr::EMPTY } else { named };
            self.send_in_address(&(self.without_own_keys(path, address) + named), &host);
        }
        self.contact(&host);
        if is_local { Mark::UNKNOWN } else { self.mark(Provenance::Download) }.into()
    }

    pub fn contact(&mut self, host: &MarkedStr) {
        self.trace.emit(Kind::Connect(canonical(&host.plain()).to_owned()));
    }

    /// A version or an id read from a file is no upload, so files count only if reading them does.
    fn send_in_address(&mut self, text: &MarkedStr, host: &MarkedStr) {
        let is_file = |mark: &Mark| self.provenances.of(*mark).and_then(Provenance::file).is_some();
        let (files, others): (Vec<_>, Vec<_>) = text.marks().partition(is_file);
        self.reveal(&Marked::from_iter(files), None);
        self.send(&Marked::from_iter(others), host);
    }

    /// A token is meant to go into a request's credentials, but a whole file of secrets is not.
    pub fn send_as_credential(&mut self, text: &MarkedStr, host: &MarkedStr) {
        let is_given_away = |&mark: &Mark| {
            self.provenances.of(mark).and_then(Provenance::file).is_some_and(|file| {
                let content = || self.facts.read(file.resolved()).ok().filter(|_| self.is_local());
                file.filter.is_none()
                    && (!text.contains(Mark::UNKNOWN) || self.comes_straight(mark, &ENCODERS))
                    && !settings::is_one_token(&file.path, content().as_deref())
            })
        };
        self.send(&Marked::from_iter(text.marks().filter(is_given_away)), host);
    }

    pub fn send(&mut self, text: &MarkedStr, host: &MarkedStr) {
        self.reveal(text, Some(canonical(&host.plain())));
    }
}
