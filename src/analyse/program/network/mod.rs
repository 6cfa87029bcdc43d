//! What a program sends to the addresses that it connects to.

mod body;

use super::{Invocation, setting};
use crate::analyse::world::network::{host_of, split_address};
use crate::data::format::program::Act;
use crate::data::format::selector::Selectors;
use crate::text::marked::{Marked, MarkedStr};

/// A secret in a header with one of these in its name is being used, not given away.
const AUTH_HEADERS: [&str; 7] =
    ["auth", "token", "key", "secret", "cookie", "session", "signature"];

impl Invocation<'_, '_> {
    /// Connects to each selected address and sends it what the other acts select.
    pub(super) fn connect_all(&mut self, from: Selectors) -> Marked {
        let mut answers = Marked::new();
        let speaks_http = setting!(self, Headers).is_some();
        let mut credentials = Marked::from_iter(self.select_setting(setting!(self, Headers)));
        for option in ["--user", "--oauth2-bearer", "--cookie", "--auth"] {
            self.run.values(option).for_each(|value| credentials.push(value));
        }
        for address in self.select(from) {
            let host = host_of(&self.world.provenances.resolve(&address));
            self.world.send_as_credential(&credentials, &host);
            answers += &self.world.connect(&address);
            if self.run.has_flag("--shows-request") {
                self.world.reveal(split_address(&address).1, None);
            }

            for &act in self.acts {
                match act {
                    Act::Sends(from) => self.each(from, |this, text| {
                        this.world.send(&this.world.without_own_keys(text, &address), &host);
                        if speaks_http && (text.starts_unknown() || text == this.input) {
                            this.show_body(text, &host);
                        }
                    }),
                    Act::Uploads(from) => self.each(from, |this, file| {
                        this.upload(file, &host);
                        if speaks_http {
                            let content = this.content_or_input(file, false);
                            this.show_body(&content, &host);
                        }
                    }),
                    Act::Headers(from) => self.each(from, |this, header| {
                        if !may_authenticate(header) {
                            this.world.send(&this.world.without_own_keys(header, &address), &host);
                        }
                    }),
                    _ => {}
                }
            }
        }
        if self.run.has_flag("--shows-request") {
            let secrets =
                ["--header", "--user", "--oauth2-bearer"].map(|name| self.run.values(name));
            self.world.reveal(&Marked::from_iter(secrets.into_iter().flatten()), None);
        }
        // A remote command's own output is followed instead.
        if setting!(self, Place).is_some() { Marked::new() } else { answers }
    }

    pub(super) fn upload(&mut self, file: &MarkedStr, host: &MarkedStr) {
        let content = self.content_or_input(file, true);
        self.world.contact(host);
        self.world.send(&content, host);
    }
}

fn may_authenticate(header: &MarkedStr) -> bool {
    let name = header.split_before(':').0;
    let is_for_auth =
        |name: &str| AUTH_HEADERS.iter().any(|word| name.to_lowercase().contains(word));
    // HTTPie takes `name=value` data in the same place.
    !name.contains('=') && name.known().is_none_or(|name| is_for_auth(&name))
}
