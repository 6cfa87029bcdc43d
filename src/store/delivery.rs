//! Notices the second delivery of one call, so that it is logged once.

use super::{approval, forget_older};
use crate::machine::Facts;
use crate::model::call::Call;
use crate::model::decision::Verdict;
use crate::text::digest;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::time::Duration;

const REMEMBERED: Duration = Duration::from_secs(10 * 60);

/// It costs a file a call, so it is only worth doing on hosts where repeats are routine.
pub fn is_repeat(facts: &dyn Facts, call: &Call, verdict: Verdict) -> bool {
    let Some(delivery) = call.delivery.as_deref() else {
        return false;
    };
    let name =
        digest([delivery, &call.session, &approval::fingerprint(call), &verdict.to_string()]);
    let folder = [facts.state(), "/deliveries"].concat();
    // About one call in 32 clears up.
    if name.starts_with('a') {
        forget_older(&folder, REMEMBERED);
    }
    let _ = fs::create_dir_all(&folder);
    // Of two deliveries that race, only one can create the file.
    File::create_new(format!("{folder}/{name}"))
        .is_err_and(|error| error.kind() == ErrorKind::AlreadyExists)
}
