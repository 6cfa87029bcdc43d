//! Commands that drop or empty a database.

mod location;

use super::Invocation;
use super::arguments::Deciding;
use super::sql::{self, SqlDialect};
use crate::analyse::state::Value;
use crate::analyse::world::Actor;
use crate::data::format::condition::Database;
use crate::data::format::program::{Act, Handler};
use crate::model::effect::Kind;
use crate::text::marked::{Marked, MarkedStr};

const INCLUDE_COST: usize = 64;
const STATEMENT_END: &MarkedStr = MarkedStr::ascii("\n;\n");
/// A database that is lent to a migration tool has one of these in its name.
const SCRATCH: &str = "shadow scratch tmp temp diff";

impl Invocation<'_, '_> {
    pub(super) fn database_act(&mut self, act: Act) {
        self.judge_other_readings(Deciding::First);
        let (Act::Sql(from) | Act::SqlFiles(from)) = act else { return self.wipe(None) };
        let dialect = SqlDialect::of_client(&self.run.program);
        let mut words = self.select(from);
        // The commands of one run share a session, and so a transaction.
        let begins =
            |word: &Marked| word.view().trim_end_matches(';').eq_ignore_ascii_case("begin");
        if words.first().is_some_and(begins) {
            words = vec![Marked::joined(words, STATEMENT_END)];
        }
        let is_only_command = words.len() == 1 && *words[0] != *self.input;
        for word in words {
            let (text, file) = match act {
                Act::SqlFiles(_) => (self.content_or_input(&word, false), word),
                _ => (word, Marked::new()),
            };
            if is_only_command
                && file.is_empty()
                && let Some(name) = sql::created_by(&text)
            {
                self.create_database(Some(name));
            }
            let script = self.with_includes(&text, dialect, &mut vec![file]);
            let wipes = match dialect {
                Some(dialect) => dialect.wipes_in(&script),
                None => sql::wipes_in(&script),
            };
            for (name, only_updates) in wipes {
                if only_updates {
                    self.wipe_if_remote(name, Database::RemoteRows)
                } else {
                    self.wipe(name)
                }
            }
        }
    }

    pub(super) fn database_handler(&mut self, handler: Handler) {
        match handler {
            Handler::CreateDatabase => self.create_database(None),
            Handler::SetUpDatabase => self.wipe_if_remote(None, Database::Remote),
            Handler::ChangeRows => self.wipe_if_remote(None, Database::RemoteRows),
            Handler::OpenDatabase => {
                let opened = self.locate_database(None);
                self.world.note_opened_database(opened);
            }
            _ if self.addresses().iter().any(|(address, _)| self.mentions(address, SCRATCH)) => {}
            _ => self.wipe(None),
        }
    }

    /// The script with those that it reads in their places. It is itself the last of `files`.
    fn with_includes(
        &mut self,
        text: &MarkedStr,
        dialect: Option<SqlDialect>,
        files: &mut Vec<Marked>,
    ) -> Marked {
        let script = self.world.spelled_out(text);
        let (mut whole, mut done) = (Marked::new(), 0);
        for include in dialect.unwrap_or(SqlDialect::Postgres).includes_in(&script) {
            whole.push(&script[done..include.command.start]);
            done = include.command.end;
            let beside = files.last().and_then(|file| file.parent());
            let name = script[include.file].with_home(self.world.facts.home());
            let file = match beside.filter(|_| include.is_beside_script) {
                Some(folder) => folder.join(&name),
                None => name,
            };
            let file = self.world.absolute(&file).normalised();
            if files.contains(&file) || !self.world.spend(INCLUDE_COST) {
                continue;
            }
            let text = self.world.content(&file, false);
            files.push(file);
            let included = self.nested(|this| this.with_includes(&text, dialect, files));
            files.pop();
            if self.world.spend(included.len() / 64) {
                whole += &Marked::concat([STATEMENT_END, &included, STATEMENT_END]);
            }
        }
        whole + &script[done..]
    }

    /// This fails if the database exists, so only its success shows that it is new.
    fn create_database(&mut self, name: Option<Marked>) {
        let connection = self.connection(name);
        if let Some(key) = self.made_key(&connection) {
            self.world.state.set(key, Value::On);
            self.may_fail();
        }
    }

    fn wipe(&mut self, dropped: Option<Marked>) {
        let (database, name) = self.wiped_database(dropped);
        self.world.trace.emit(Kind::Wipe { database, name });
    }

    fn wipe_if_remote(&mut self, dropped: Option<Marked>, database: Database) {
        if let (Database::Remote, name) = self.wiped_database(dropped) {
            self.world.trace.emit(Kind::Wipe { database, name });
        }
    }
}
