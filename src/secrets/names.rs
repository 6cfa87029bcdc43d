//! The names that secrets are kept under: of variables, fields, headers and options.

use crate::data::built_in::SECRETS;
use crate::data::format::secrets::NameShapes;

/// Sure enough to stop a call for.
pub fn is_secret(name: &str) -> bool {
    is_secret_in_words(&in_words(name))
}

/// Likely enough to hide its value. That holds for every secret name.
pub fn is_suspect(name: &str) -> bool {
    let words = in_words(name);
    let NameShapes { endings, parts } = SECRETS.names.suspect;
    let enclosed = ["_", &words, "_"].concat();
    let is_hinted = || {
        parts.iter().any(|part| enclosed.contains(part))
            || endings.iter().any(|ending| words.ends_with(ending))
    };
    name != "PWD" && is_hinted() || is_secret_in_words(&words)
}

/// Whether a search for this may be meant for secrets, or is so loose that it finds anything.
pub fn may_find_secrets(pattern: &str) -> bool {
    pattern.split(['|', '\n']).any(|alternative| {
        let outside_classes = alternative.split(['[', ']']).step_by(2);
        let words = outside_classes
            .flat_map(|part| part.split(|c: char| !c.is_ascii_alphanumeric() && c != '_'));
        words.clone().all(|word| word.len() < 2) || words.clone().any(is_suspect)
    })
}

fn is_secret_in_words(words: &str) -> bool {
    let fits = |NameShapes { endings, parts }| {
        endings.iter().any(|ending| words.ends_with(ending))
            || parts.iter().any(|part| words.contains(part))
    };
    fits(SECRETS.names.secret) && !fits(SECRETS.names.harmless)
}

/// `apiKey` and `api-key` are both `API_KEY`.
fn in_words(name: &str) -> String {
    let mut words = String::with_capacity(name.len() + 2);
    let mut follows_lower_case = false;
    for c in name.trim_start_matches('-').chars() {
        if follows_lower_case && c.is_ascii_uppercase() {
            words.push('_');
        }
        follows_lower_case = c.is_ascii_lowercase();
        words.push(if matches!(c, '-' | '.') { '_' } else { c.to_ascii_uppercase() });
    }
    words
}
