//! Statements and commands that drop or empty a database, and which database that is.

use super::network::{host_of, split_address};
use super::{Step, setting};
use crate::analyse::Analyser;
use crate::data::format::condition::{Database, Place};
use crate::data::format::program::Act;
use crate::model::effect::Kind;
use crate::text::loopback::is_loopback;
use crate::text::{marks, path};

const MONGO_WIPES: [&str; 5] =
    [".dropdatabase(", ".drop()", ".deletemany({})", ".deletemany()", ".remove({})"];

impl Analyser<'_> {
    pub(super) fn database_act(&mut self, step: &Step, act: Act) {
        let texts = match act {
            Act::Sql(from) => self.select(step, from),
            Act::SqlFiles(from) => {
                let files = self.select(step, from);
                files.iter().map(|file| self.content_or_input(step, file, false)).collect()
            }
            _ => return self.wipe(step, None),
        };
        for text in texts {
            for dropped in wipes_in(&self.text_or_file(&text)) {
                self.wipe(step, dropped);
            }
        }
    }

    fn wipe(&mut self, step: &Step, dropped: Option<String>) {
        let mut given = |from| {
            let values = self.select_setting(step, from).into_iter();
            values.map(|value| self.origins.resolve(&value).into_owned()).collect::<Vec<_>>()
        };
        let (servers, names) = (given(setting!(step, Server)), given(setting!(step, Database)));
        let mut connection = Connection::default();
        servers.iter().for_each(|server| connection.add(server, true));
        names.iter().for_each(|name| connection.add(name, false));
        let name = dropped.or(connection.name).unwrap_or_default();
        let is_file =
            setting!(step, Server).is_none() && !name.is_empty() && marks::is_known(&name);
        let database = match connection.host {
            _ if self.context.place == Place::OtherMachine => Database::Remote,
            Some(host) if !marks::is_known(&host) => Database::Unidentified,
            Some(host) if !is_loopback(&host) && !self.is_neighbour(&host) => Database::Remote,
            _ if is_test_name(&name) || is_file && self.holds_nothing(&name) => Database::Test,
            _ => Database::Local,
        };
        self.emit(Kind::Wipe { database, name });
    }

    /// A socket, or another container of the same project.
    fn is_neighbour(&self, host: &str) -> bool {
        host.is_empty() || host == "host.docker.internal" || !self.is_local() && !host.contains('.')
    }

    fn holds_nothing(&self, file: &str) -> bool {
        let location = path::normalise(&self.absolute(file));
        let is_scratch = path::below_temp(&location).is_some()
            && path::below(self.facts.home(), &location).is_none();
        file == ":memory:" || is_scratch
    }
}

#[derive(Default)]
struct Connection {
    host: Option<String>,
    name: Option<String>,
}

impl Connection {
    /// Takes a URL, `host=… dbname=…`, or a plain host or name.
    fn add(&mut self, value: &str, is_server: bool) {
        if let Some(file) = value.strip_prefix("file:").or_else(|| value.strip_prefix("sqlite:")) {
            self.name = Some(file.to_owned());
        } else if value.contains("://") {
            let (location, query) =
                split_address(value).2.split_once('?').unwrap_or((split_address(value).2, ""));
            let overridden = query.split('&').find_map(|pair| pair.strip_prefix("host="));
            self.host = Some(host_of(overridden.unwrap_or(value)));
            self.name = Some(path::name(location).to_owned())
                .filter(|name| !name.is_empty())
                .or(self.name.take());
        } else if value.contains('=') {
            for (key, value) in value.split([' ', ';']).filter_map(|pair| pair.split_once('=')) {
                match &*key.to_lowercase() {
                    "host" | "hostaddr" | "server" => self.host = Some(host_of(value)),
                    "service" => self.host = Some(marks::UNKNOWN.into()),
                    "dbname" | "database" => self.name = Some(value.to_owned()),
                    _ => {}
                }
            }
        } else if is_server || value.starts_with(marks::is_unknown) {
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

/// One entry for each destructive statement: the database that it drops by name, if it does.
fn wipes_in(script: &str) -> Vec<Option<String>> {
    let code = without_text(script).to_lowercase();
    let dense: String = code.split_whitespace().collect();
    let mut wipes =
        Vec::from_iter(MONGO_WIPES.iter().any(|call| dense.contains(call)).then_some(None));
    for statement in code.split(';') {
        let is_word = |c: char| c.is_alphanumeric() || c == '_' || marks::is_unknown(c);
        let all: Vec<_> =
            statement.split(|c| !is_word(c)).filter(|word| !word.is_empty()).collect();
        let words = all.rsplit(|&word| word == "begin").next().unwrap_or_default();
        let has = |word| words.contains(&word);
        match words {
            ["drop", "database" | "keyspace", rest @ ..] => {
                wipes.push(
                    rest.iter()
                        .find(|word| !matches!(**word, "if" | "exists"))
                        .map(|&name| name.to_owned()),
                );
            }
            ["drop", "schema" | "table" | "owned", ..]
            | ["truncate", ..]
            | ["delete", "from", .., "where", "1", "1"]
            | ["delete", "from", .., "where", "true" | "1"] => wipes.push(None),
            ["delete", "from", ..] if !has("where") && !has("limit") => wipes.push(None),
            _ if has("flushall") || has("flushdb") => wipes.push(None),
            _ => {}
        }
    }
    wipes.dedup();
    wipes
}

/// Without its strings and comments, and without a client's own commands such as `\c name`.
fn without_text(script: &str) -> String {
    let mut code = String::new();
    let mut rest = script;
    while let Some(c) = rest.chars().next() {
        let after = |ending: &str| rest[1..].split_once(ending).map_or("", |(_, after)| after);
        let kept;
        (kept, rest) = match c {
            '\'' => ('?', after("'")),
            '/' if rest.starts_with("/*") => (' ', after("*/")),
            _ if c == '\\' || rest.starts_with("--") || rest.starts_with("//") => {
                (' ', after("\n"))
            }
            _ => (c, &rest[c.len_utf8()..]),
        };
        code.push(kept);
    }
    code
}
