//! Which database a run reaches, and whether it is a test, local or remote one.

use crate::analyse::program::{Invocation, setting};
use crate::analyse::provenance::Provenance;
use crate::analyse::state::Key;
use crate::analyse::trace::Code;
use crate::analyse::world::network::{host_of, split_address};
use crate::data::format::condition::{Database, Place, Secret};
use crate::machine::Tree;
use crate::model::effect::Data;
use crate::model::run::Run;
use crate::text::loopback::{canonical, is_loopback};
use crate::text::marked::{Marked, MarkedStr};
use crate::text::path;

const MEMORY: &MarkedStr = MarkedStr::ascii(":memory:");
const TEST: &str = "test tests testing testdb";
const TEST_CODE: &str = "test tests conftest spec specs e2e";
const DEPLOYED: &str = "prod production prd staging live remote";
/// The variables by which frameworks choose their settings.
const STAGES: &str = "RAILS_ENV RACK_ENV NODE_ENV APP_ENV MIX_ENV FLASK_ENV ENV ENVIRONMENT STAGE \
    DJANGO_SETTINGS_MODULE ASPNETCORE_ENVIRONMENT";
/// These give later commands the variables of a stage that they name.
const LOADERS: &str = "{source,.,dotenv,dotenvx,env-cmd,doppler,infisical,op,chamber,aws-vault}";

#[derive(Default)]
pub(super) struct Connection {
    host: Option<Marked>,
    name: Option<Marked>,
    is_file: bool,
}

impl Invocation<'_, '_> {
    /// What the run's settings select, and whether each names a server.
    pub(super) fn addresses(&mut self) -> Vec<(Marked, bool)> {
        let mut all = Vec::new();
        for (from, is_server) in [(setting!(self, Server), true), (setting!(self, Database), false)]
        {
            all.extend(self.select_setting(from).into_iter().map(|value| (value, is_server)));
        }
        all
    }

    pub(super) fn connection(&mut self, name: Option<Marked>) -> Connection {
        let is_file = setting!(self, Server).is_none();
        let mut connection = Connection { is_file, ..Connection::default() };
        for (value, is_server) in self.addresses() {
            let value = self.world.provenances.resolve(&value);
            if is_file && value.starts_unknown() {
                connection.name = Some(value.into_owned());
            } else {
                connection.add(&value, is_server);
            }
        }
        connection.name = name.or(connection.name);
        connection
    }

    /// Where it is noted that the call has made this database.
    pub(super) fn made_key(&self, connection: &Connection) -> Option<Key> {
        let (host, name) = (connection.host.as_ref()?, connection.name.as_ref()?);
        let port = self.run.values("--port").last().unwrap_or(MarkedStr::EMPTY);
        let whole = [canonical(host.view()), ":", port.view(), "/", name.view()].concat();
        // A variable is the same text each time, but two unknowns need not be.
        let is_sure = !whole.contains(MarkedStr::UNKNOWN.view()) && self.world.is_local();
        is_sure.then_some(Key::Made(whole))
    }

    /// A call in inline code acts on what that code has opened, or else on the project's database.
    pub(super) fn wiped_database(&mut self, dropped: Option<Marked>) -> (Database, String) {
        if !self.run.program.contains(":~") {
            return self.locate_database(dropped);
        }
        let is_rails_test = self.run.program.starts_with("ruby:")
            && self.world.environment("RAILS_ENV").is_some_and(|stage| stage == "test")
            && self.world.environment("DATABASE_URL").is_none();
        let (database, name) = match self.world.databases.opened.clone() {
            Some(opened) => opened,
            None if is_rails_test || self.world.databases.has_stand_in => {
                (Database::Test, String::new())
            }
            None => self.locate_database(None),
        };
        let drops_test = dropped.is_some_and(|name| is_test_name(&name.plain()));
        let is_test = drops_test && database != Database::Remote || self.is_in_committed_test();
        (if is_test { Database::Test } else { database }, name)
    }

    fn is_in_committed_test(&self) -> bool {
        let Code::Inline(Some(file)) = &self.world.trace.context.code else { return false };
        let inside = path::below(&self.world.call.cwd, file).unwrap_or(path::name(file));
        has_word(inside, TEST_CODE) && self.world.trace.is_established(file)
    }

    pub(super) fn locate_database(&mut self, dropped: Option<Marked>) -> (Database, String) {
        let connection = self.connection(dropped);
        let is_new = self.made_key(&connection).is_some_and(|key| self.world.state.is_on(&key));
        let name = connection.name.unwrap_or_default();
        let database = match connection.host {
            _ if is_new => Database::Test,
            _ if self.world.place() == Place::OtherMachine => Database::Remote,
            Some(host) if self.is_remote(&host) => Database::Remote,
            Some(host) if !host.is_known() && self.seems_deployed() => Database::Remote,
            Some(host) if !host.is_known() => Database::Unidentified,
            _ if is_test_name(&name.plain()) || connection.is_file && self.holds_nothing(&name) => {
                Database::Test
            }
            _ => Database::Local,
        };
        (database, name.plain().into())
    }

    fn is_remote(&self, host: &MarkedStr) -> bool {
        host.known()
            .map_or(host.contains('.'), |host| !is_loopback(&host) && !self.is_neighbour(&host))
    }

    /// A socket, or another container of the same project.
    fn is_neighbour(&self, host: &str) -> bool {
        host.is_empty()
            || host == "host.docker.internal"
            || !self.world.is_local() && !host.contains('.')
    }

    /// Whether anything says that a server which cannot be known is no developer's own.
    fn seems_deployed(&mut self) -> bool {
        for (address, _) in self.addresses() {
            let sources = self.world.provenances.within(&address).filter_map(Provenance::data);
            for source in Vec::from_iter(sources.cloned()) {
                let mut stored = Connection::default();
                match source {
                    Data::Secret(Secret::Credential) => return true,
                    Data::Variable(name) if let Some(value) = self.dotenv_value(&name) => {
                        stored.add(&value, !name.ends_with("NAME"))
                    }
                    _ => {}
                }
                if stored.host.is_some_and(|host| self.is_remote(&host)) {
                    return true;
                }
            }
            if self.mentions(&address, DEPLOYED) {
                return true;
            }
        }
        let stages = STAGES.split(' ').filter_map(|name| self.world.environment(name));
        if Marked::joined(stages, " ").view().split(' ').any(|stage| has_word(stage, DEPLOYED)) {
            return true;
        }
        // A word with blanks or brackets in it is code.
        let names_stage = |run: &Run| {
            let mut words = run.words[1..].iter().map(|word| word.text.view());
            words.any(|word| !word.contains([' ', '\n', '(']) && has_word(word, DEPLOYED))
        };
        self.world.spend(self.world.trace.effects.len() / 16);
        self.world.trace.context.by.as_deref().is_some_and(names_stage)
            || self
                .world
                .runs()
                .any(|run| run.is("railway run") || run.is(LOADERS) && names_stage(run))
    }

    /// Whether one of the words is in the text, or in the name of a variable or file behind it.
    pub(super) fn mentions(&self, text: &MarkedStr, words: &str) -> bool {
        let mut sources = self.world.provenances.within(text).filter_map(Provenance::data);
        has_word(self.world.provenances.resolve(text).view(), words)
            || sources.any(|source| has_word(path::name(&source.to_string()), words))
    }

    fn holds_nothing(&self, file: &MarkedStr) -> bool {
        let code = &self.world.databases;
        let is_opened_by_code = self.run.program.contains(":~");
        if file.is_empty() || file.starts_unknown() {
            return is_opened_by_code && code.has_stand_in;
        }
        let location = self.world.absolute(file).normalised().plain().into_owned();
        let is_scratch = path::below_temp(&location).is_some()
            && path::below(self.world.facts.home(), &location).is_none();
        let is_new =
            || file.is_known() && self.world.is_local() && !self.world.files().exists(&location);
        file == MEMORY || is_scratch || is_opened_by_code && code.makes_tables && is_new()
    }
}

impl Connection {
    /// Takes a URL, `host=… dbname=…`, or a plain host or name.
    fn add(&mut self, value: &MarkedStr, is_server: bool) {
        let (scheme, file) = value.split_around(':');
        if value.contains(':') && matches!(scheme.split_before('+').0.view(), "file" | "sqlite") {
            let url = file.strip_prefix("///").filter(|_| scheme != "file");
            let file = if file == "//" { MEMORY } else { url.unwrap_or(file).split_before('?').0 };
            self.is_file |= file == MEMORY || file.starts_with('/');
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
    has_word(path::name(name), TEST)
}

fn has_word(text: &str, words: &str) -> bool {
    text.split(|c: char| !c.is_ascii_alphabetic())
        .any(|found| words.split(' ').any(|word| word.eq_ignore_ascii_case(found)))
}
