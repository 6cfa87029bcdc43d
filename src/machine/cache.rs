//! What took long to work out, and can be worked out again. Whoever reads an entry must check that
//! it still holds. One that is damaged, or from another build, counts as missing.

use super::{Facts, own_files};
use foldhash::quality::FixedState;
use std::hash::BuildHasher;
use std::time::Duration;

const OLDEST: Duration = Duration::from_secs(7 * 24 * 3600);
const SUM_LENGTH: usize = 16;

pub struct CacheEntry {
    folder: String,
    name: String,
}

impl CacheEntry {
    /// `key` is all that the entry depends on and does not check by itself.
    pub fn new(facts: &dyn Facts, key: &str) -> Option<Self> {
        let name = || sum([env!("HX_HOOK_SOURCES"), key]);
        facts
            .keeps_caches()
            .then(|| Self { folder: [facts.state(), "/cache/"].concat(), name: name() })
    }

    fn file(&self) -> String {
        [&*self.folder, &self.name].concat()
    }

    pub fn read(&self, facts: &dyn Facts) -> Option<String> {
        let mut text = String::from_utf8(facts.head(&self.file(), usize::MAX).ok()?).ok()?;
        let (content, stored) = text.split_at_checked(text.len().checked_sub(SUM_LENGTH)?)?;
        let is_whole = stored == sum([&self.name, content]);
        text.truncate(content.len());
        is_whole.then_some(text)
    }

    pub fn write(&self, facts: &dyn Facts, mut text: String) {
        // Renaming over a file would make some file systems write the new one out at once.
        if std::fs::remove_file(self.file()).is_err() && facts.exists(&self.folder) {
            own_files::forget_older(&self.folder, OLDEST);
        }
        text += &sum([&self.name, &text]);
        let _ = own_files::record(&self.file(), &text);
    }
}

/// It tells damage and change, but no forgery.
pub fn sum(texts: [&str; 2]) -> String {
    format!("{:0SUM_LENGTH$x}", FixedState::default().hash_one(texts))
}
