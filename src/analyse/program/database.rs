//! Commands that drop or empty a database, and which database that is.

use super::arguments::Deciding;
use super::sql::{self, SqlDialect};
use super::{Invocation, setting};
use crate::analyse::world::Actor;
use crate::analyse::world::network::{host_of, split_address};
use crate::data::format::condition::{Database, Place};
use crate::data::format::program::Act;
use crate::model::effect::Kind;
use crate::text::loopback::is_loopback;
use crate::text::marked::{Marked, MarkedStr};
use crate::text::path;

const INCLUDE_COST: usize = 64;
const STATEMENT_END: &MarkedStr = MarkedStr::ascii("\n;\n");

impl Invocation<'_, '_> {
    pub(super) fn database_act(&mut self, act: Act) {
        self.judge_other_readings(Deciding::First);
        let (Act::Sql(from) | Act::SqlFiles(from)) = act else { return self.wipe(None) };
        let dialect = SqlDialect::of_client(&self.run.program);
        for word in self.select(from) {
            let (text, file) = match act {
                Act::SqlFiles(_) => (self.content_or_input(&word, false), word),
                _ => (word, Marked::new()),
            };
            let script = self.with_includes(&text, dialect, &mut vec![file]);
            let wipes = match dialect {
                Some(dialect) => dialect.wipes_in(&script),
                None => sql::wipes_in(&script),
            };
            wipes.into_iter().for_each(|dropped| self.wipe(dropped));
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

    fn wipe(&mut self, dropped: Option<Marked>) {
        let mut connection = Connection::default();
        for (from, is_server) in [(setting!(self, Server), true), (setting!(self, Database), false)]
        {
            for value in self.select_setting(from) {
                connection.add(&self.world.provenances.resolve(&value), is_server);
            }
        }
        let name = dropped.or(connection.name).unwrap_or_default();
        let is_file = setting!(self, Server).is_none() && !name.is_empty() && name.is_known();
        let database = match connection.host.as_deref().map(MarkedStr::known) {
            _ if self.world.place() == Place::OtherMachine => Database::Remote,
            Some(None) => Database::Unidentified,
            Some(Some(host)) if !is_loopback(&host) && !self.is_neighbour(&host) => {
                Database::Remote
            }
            _ if is_test_name(&name.plain()) || is_file && self.holds_nothing(&name) => {
                Database::Test
            }
            _ => Database::Local,
        };
        self.world.trace.emit(Kind::Wipe { database, name: name.plain().into() });
    }

    /// A socket, or another container of the same project.
    fn is_neighbour(&self, host: &str) -> bool {
        host.is_empty()
            || host == "host.docker.internal"
            || !self.world.is_local() && !host.contains('.')
    }

    fn holds_nothing(&self, file: &MarkedStr) -> bool {
        let location = self.world.absolute(file).normalised().plain().into_owned();
        let is_scratch = path::below_temp(&location).is_some()
            && path::below(self.world.facts.home(), &location).is_none();
        file == ":memory:" || is_scratch
    }
}

#[derive(Default)]
struct Connection {
    host: Option<Marked>,
    name: Option<Marked>,
}

impl Connection {
    /// Takes a URL, `host=… dbname=…`, or a plain host or name.
    fn add(&mut self, value: &MarkedStr, is_server: bool) {
        if let Some(file) = value.strip_prefix("file:").or_else(|| value.strip_prefix("sqlite:")) {
            self.name = Some(file.to_owned());
        } else if value.contains("://") {
            let (location, query) = split_address(value).1.split_around('?');
            let overridden = query.split('&').find_map(|pair| pair.strip_prefix("host="));
            self.host = Some(host_of(overridden.unwrap_or(value)));
            self.name = Some(location.name().to_owned())
                .filter(|name| !name.is_empty())
                .or(self.name.take());
        } else if value.contains('=') {
            for (key, value) in value.split([' ', ';']).filter_map(|pair| pair.split_once('=')) {
                match &*key.view().to_lowercase() {
                    "host" | "hostaddr" | "server" => self.host = Some(host_of(value)),
                    "service" => self.host = Some(Marked::unknown()),
                    "dbname" | "database" => self.name = Some(value.to_owned()),
                    _ => {}
                }
            }
        } else if is_server || value.starts_unknown() {
            self.host = Some(host_of(value));
            self.name = value
                .split_once('/')
                .filter(|_| !value.starts_with('/'))
                .map(|(_, name)| name.to_owned());
        } else {
            self.name = Some(value.to_owned());
        }
    }
}

fn is_test_name(name: &str) -> bool {
    let name = path::name(name).to_lowercase();
    name.split(|c: char| !c.is_ascii_alphabetic())
        .any(|word| matches!(word, "test" | "tests" | "testing" | "testdb"))
}
