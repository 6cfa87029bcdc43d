//! A key in a request's address or body that is being used, and not given away.

use super::World;
use super::network::{host_of, split_address};
use crate::data::built_in::SECRETS;
use crate::secrets::names;
use crate::text::marked::{Mark, Marked, MarkedStr, Unit};

/// What OAuth sends to the endpoint that gives out tokens.
const GRANTS: [&str; 5] =
    ["client_secret", "clientsecret", "refresh_token", "client_assertion", "assertion"];
/// Under these endings, a provider's name is often that of its customers' sites.
const SHARED_ENDINGS: [&str; 4] = ["io", "app", "dev", "site"];

impl World<'_> {
    /// The text without the variables that it presents to their own issuer.
    pub fn without_own_keys(&self, text: &MarkedStr, address: &MarkedStr) -> Marked {
        if text.is_known() {
            return text.to_owned();
        }
        let variable = |mark| self.provenances.variable(mark).map(str::to_ascii_lowercase);
        let resolved = self.provenances.resolve(address);
        let host = host_of(&resolved);
        let path = split_address(&resolved).1.split_before('?').0.view().trim_end_matches('/');
        let gives_tokens = path.ends_with("token")
            || resolved.sole_mark().and_then(variable).is_some_and(|name| name.contains("token_"));
        let (mut rest, mut start) = (Marked::new(), 0);
        for unit in text.units() {
            match unit {
                Unit::Literal(c) => rest.push_char(c),
                Unit::Mark(mark) => {
                    let field = field_before(&rest.view()[start..]).to_ascii_lowercase();
                    let is_used = variable(mark).is_some_and(|name| {
                        gives_tokens && GRANTS.contains(&&*field)
                            || (names::is_suspect(&field) || matches!(&*field, "appid" | "bot"))
                                && is_issuer(host.view(), &name)
                    });
                    rest.push_mark(if is_used { Mark::UNKNOWN } else { mark });
                    start = rest.len();
                }
            }
        }
        rest
    }
}

/// The name of the parameter or JSON member whose whole value comes next.
fn field_before(text: &str) -> &str {
    let is_padding = |c: char| c.is_whitespace() || matches!(c, '"' | '\'');
    let named = text.trim_end_matches(is_padding).trim_end_matches(['=', ':']);
    let named = named.trim_end_matches(is_padding);
    let before = named.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || "_-".contains(c));
    let last = before.trim_end_matches(is_padding).chars().next_back();
    if last.is_none_or(|c| "?&{,/".contains(c)) { &named[before.len()..] } else { "" }
}

/// Whether a variable, in lower case, is named after the host's domain.
fn is_issuer(host: &str, variable: &str) -> bool {
    let mut labels = host.rsplit('.');
    let (Some(ending), Some(domain)) = (labels.next(), labels.next()) else { return false };
    let is_shared =
        SHARED_ENDINGS.contains(&ending) && labels.next().is_some_and(|label| label != "api");
    let mut listed = SECRETS.values.services.iter().filter_map(|pair| pair.split_once('@'));
    let is_listed = listed.any(|(word, own)| {
        own.split_once('.') == Some((domain, ending)) && variable.split('_').any(|it| it == word)
    });
    // The domain is the first words of the name, and more than a word that any key has.
    let spells_domain = |(end, _)| variable[..end].replace('_', "") == domain;
    is_listed
        || !is_shared
            && !names::is_suspect(&[domain, "_"].concat())
            && !matches!(domain, "api" | "app" | "db" | "my")
            && variable.match_indices('_').any(spells_domain)
}
