//! What the readers of short sed, awk and Perl scripts share.

use crate::model::run::Run;
use crate::text::marked::MarkedStr;

/// The values of `-e`, or else the first operand.
pub fn of(run: &Run) -> Vec<&MarkedStr> {
    let mut scripts: Vec<_> = run.values("-e").collect();
    if scripts.is_empty() {
        scripts.extend(run.arguments().next().map(|word| &*word.text));
    }
    scripts
}

/// The pattern, the replacement and the flags of `s/a/b/g`.
pub fn substitution(command: &str) -> Option<[&str; 3]> {
    let rest = command.strip_prefix('s')?;
    let parts: Vec<_> = rest.split(rest.chars().next()?).skip(1).collect();
    parts.try_into().ok()
}
