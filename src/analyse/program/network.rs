//! Connections, and the data that goes out over them.

use super::Step;
use crate::analyse::Analyser;
use crate::analyse::origin::Provenance;
use crate::data::format::program::{Act, Selectors};
use crate::model::effect::{Data, Kind};
use crate::text::loopback::{canonical, is_loopback};
use crate::text::marks;

/// A secret in a header with one of these in its name is being used, not given away.
const AUTH_HEADERS: [&str; 7] =
    ["auth", "token", "key", "secret", "cookie", "session", "signature"];

/// The host in a URL, in `user@host:path`, or in a bare name.
pub fn host_of(address: &str) -> String {
    let (_, host, _) = split_address(address);
    match host.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        Some((literal, _)) => literal.to_owned(),
        None if host == "::1" => host.to_owned(),
        // HTTPie's `:3000/path`.
        None if host.starts_with(':') => "localhost".into(),
        None => host.split(':').next().unwrap_or(host).trim_end_matches('.').to_lowercase(),
    }
}

/// Credentials, host with port, and the rest.
pub fn split_address(address: &str) -> (&str, &str, &str) {
    let is_scheme = |scheme: &str| !scheme.contains(['/', '?', '#', '@']);
    let rest = address
        .split_once("://")
        .filter(|(scheme, _)| is_scheme(scheme))
        .map_or(address, |(_, rest)| rest);
    let (authority, path) = rest.split_at(rest.find(['/', '?', '#', '\\']).unwrap_or(rest.len()));
    let (credentials, host) = authority.rsplit_once('@').unwrap_or(("", authority));
    (credentials, host, path)
}

/// The host of a copy's operand, if it is not a local path.
pub fn remote_location(word: &str) -> Option<String> {
    let (before, _) = word.split_once(':')?;
    (!before.is_empty() && !before.contains('/')).then(|| host_of(word))
}

impl Analyser<'_> {
    /// Returns what the address answers.
    pub(in crate::analyse) fn connect(&mut self, address: &str) -> String {
        if let Some(file) = address.strip_prefix("file://") {
            return self.content(file, false);
        }
        let host = host_of(&self.origins.resolve(address));
        let (_, named, path) = split_address(address);
        let is_whole_host = self.origins.sole(named.trim_end_matches(marks::UNKNOWN)).is_some();
        self.send_in_address(&[if is_whole_host { "" } else { named }, path].concat(), &host);
        self.emit(Kind::Connect(canonical(&host).to_owned()));
        if is_loopback(&host) { marks::UNKNOWN } else { self.mark(Provenance::Download) }.into()
    }

    /// Connects to each selected address and sends it what the step's other acts select.
    pub(super) fn connect_all(&mut self, step: &Step, from: Selectors) -> String {
        let mut answers = String::new();
        for address in self.select(step, from) {
            answers += &self.connect(&address);
            let host = host_of(&self.origins.resolve(&address));
            for &act in step.acts {
                match act {
                    Act::Sends(from) => self.each(step, from, |this, text| this.send(text, &host)),
                    Act::Uploads(from) => {
                        self.each(step, from, |this, file| this.upload(step, file, &host))
                    }
                    Act::Headers(from) => self.each(step, from, |this, header| {
                        let name = header.split(':').next().unwrap_or_default().to_lowercase();
                        // HTTPie takes `name=value` data in the same place.
                        let is_header = !name.contains('=');
                        if !is_header
                            || marks::is_known(&name)
                                && !AUTH_HEADERS.iter().any(|word| name.contains(word))
                        {
                            this.send(header, &host);
                        }
                    }),
                    _ => {}
                }
            }
        }
        if step.run.has_flag("--shows-request") {
            let secrets =
                ["--header", "--user", "--oauth2-bearer"].map(|name| step.run.values(name));
            self.reveal(&secrets.into_iter().flatten().collect::<String>(), None);
        }
        // A remote command's own output is followed instead.
        let runs_there = step.acts.iter().any(|act| matches!(act, Act::Place(_)));
        if runs_there { String::new() } else { answers }
    }

    pub(super) fn upload(&mut self, step: &Step, file: &str, host: &str) {
        let content = self.content_or_input(step, file, true);
        self.emit(Kind::Connect(canonical(host).to_owned()));
        self.send(&content, host);
    }

    /// A version or an id read from a file is no upload, so files count only if reading them does.
    fn send_in_address(&mut self, text: &str, host: &str) {
        if marks::is_known(text) || is_loopback(host) {
            return;
        }
        let is_file = |mark: &char| {
            matches!(self.origins.of(*mark), Some(Provenance::Data { data: Data::File(_), .. }))
        };
        let (files, others): (String, String) = text.chars().partition(is_file);
        self.reveal(&files, None);
        self.send(&others, host);
    }

    pub(in crate::analyse) fn send(&mut self, text: &str, host: &str) {
        self.reveal(text, Some(canonical(host)));
    }
}
