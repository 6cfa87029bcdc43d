//! The databases of the inline code that is being read.

use super::World;
use crate::data::format::condition::Database;

/// Code that names one of these brings a throw-away database of its own.
const STAND_INS: &str =
    ":memory: tempfile tmpdir fakeredis mongomock MongoMemory pg-mem testcontainers";

#[derive(Default)]
pub struct Databases {
    /// What it has connected to, with the name.
    pub opened: Option<(Database, String)>,
    pub has_stand_in: bool,
    pub makes_tables: bool,
}

impl Databases {
    pub fn of(code: &str) -> Self {
        let has_any = |texts: &str, between| texts.split(between).any(|text| code.contains(text));
        Self {
            opened: None,
            has_stand_in: has_any(STAND_INS, ' '),
            makes_tables: has_any("CREATE TABLE,create table,create_all", ','),
        }
    }
}

impl World<'_> {
    /// Which of several connections a call uses is not followed.
    pub fn note_opened_database(&mut self, (database, name): (Database, String)) {
        let differs = self.databases.opened.as_ref().is_some_and(|(other, _)| *other != database);
        self.databases.opened =
            Some((if differs { Database::Unidentified } else { database }, name));
    }
}
