//! Commands that drop or empty a database, and which database that is.

use super::arguments::Deciding;
use super::sql::{self, SqlDialect};
use super::{Invocation, setting};
use crate::analyse::world::network::{host_of, split_address};
use crate::data::format::condition::{Database, Place};
use crate::data::format::program::Act;
use crate::model::effect::Kind;
use crate::text::loopback::is_loopback;
use crate::text::marked::{Marked, MarkedStr};
use crate::text::path;

impl Invocation<'_, '_> {
    pub(super) fn database_act(&mut self, act: Act) {
        self.judge_other_readings(Deciding::First);
        let texts = match act {
            Act::Sql(from) => self.select(from),
            Act::SqlFiles(from) => {
                self.select(from).iter().map(|file| self.content_or_input(file, false)).collect()
            }
            _ => return self.wipe(None),
        };
        for text in texts {
            let script = self.world.spelled_out(&text);
            let wipes = match SqlDialect::of_client(&self.run.program) {
                Some(dialect) => dialect.wipes_in(&script),
                None => sql::wipes_in(&script),
            };
            wipes.into_iter().for_each(|dropped| self.wipe(dropped));
        }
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
