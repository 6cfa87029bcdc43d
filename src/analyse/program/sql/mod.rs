//! The statements that drop or empty a database.

mod includes;
mod statements;
mod tokens;

pub use tokens::SqlDialect;

use crate::text::marked::{Marked, MarkedStr};
use crate::text::order;
use includes::Include;
use tokens::Lexeme::{self, Quoted, Sign, Word};

/// The database that the script names for it, if any, and whether it only overwrites rows.
pub type Wipe = (Option<Marked>, bool);

impl SqlDialect {
    /// `None` for a client that talks to several kinds of database.
    pub fn of_client(program: &str) -> Option<Self> {
        Some(match program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
            "psql" | "pgcli" | "cockroach" | "heroku" | "duckdb" | "supabase" | "fly"
            | "flyctl" => Self::Postgres,
            "mysql" | "mariadb" | "mycli" => Self::Mysql,
            "sqlite" | "litecli" | "turso" | "wrangler" => Self::Sqlite,
            "sqlcmd" => Self::SqlServer,
            "clickhouse" | "clickhouse-client" | "bq" => Self::Warehouse,
            "snowsql" => Self::Snowflake,
            "cqlsh" => Self::Cassandra,
            "mongo" | "mongosh" => Self::Mongo,
            "redis-cli" | "valkey-cli" | "keydb-cli" => Self::Redis,
            _ => return None,
        })
    }

    pub fn includes_in(self, script: &MarkedStr) -> Vec<Include> {
        tokens::split(&script.view().to_ascii_lowercase(), self).includes
    }

    /// One entry for each destructive statement.
    pub fn wipes_in(self, script: &MarkedStr) -> Vec<Wipe> {
        let script = script.view().to_lowercase();
        self.wipes_among(&script, &tokens::split(&script, self).all)
    }

    fn wipes_among(self, script: &str, tokens: &[Lexeme]) -> Vec<Wipe> {
        let names = match self {
            Self::Mongo => Vec::from_iter(has_mongo_wipe(tokens).then_some((None, false))),
            Self::Redis => Vec::from_iter(script.lines().any(is_flush).then_some((None, false))),
            _ => statements::wipes(tokens, self),
        };
        let marked = |name: &str| Marked::from_view(name.to_owned());
        names.into_iter().map(|(name, only_updates)| (name.map(marked), only_updates)).collect()
    }
}

/// The same for a script of unknown dialect, which is read as each that it could be.
pub fn wipes_in(script: &MarkedStr) -> Vec<Wipe> {
    use SqlDialect::*;
    let script = script.view().to_lowercase();
    let read = |dialect: SqlDialect| {
        let tokens = tokens::split(&script, dialect);
        (tokens.is_cut_short, dialect.wipes_among(&script, &tokens.all))
    };
    let readings = [Postgres, Mysql, SqlServer].map(read);
    let fits_none = readings.iter().all(|(is_cut_short, _)| *is_cut_short);
    let fitting = readings.into_iter().filter(|(is_cut_short, _)| fits_none || !is_cut_short);
    let mut wipes: Vec<_> =
        fitting.chain([Mongo, Redis].map(read)).flat_map(|(_, wipes)| wipes).collect();
    order::sort_by(&mut wipes, Ord::cmp);
    wipes.dedup();
    wipes
}

/// The database that a script of one statement makes, and fails if it is there already.
pub fn created_by(script: &MarkedStr) -> Option<Marked> {
    let name =
        script.strip_prefix("CREATE DATABASE ").or(script.strip_prefix("create database "))?;
    let name = name.trim().part(|name| name.trim_matches([';', '"', '`']));
    (!name.contains([' ', ';', '\n'])).then(|| Marked::from_view(name.view().to_lowercase()))
}

fn has_mongo_wipe(tokens: &[Lexeme]) -> bool {
    (0..tokens.len()).any(|at| match &tokens[at..] {
        [Sign('.'), Word("dropdatabase"), Sign('('), ..]
        | [Sign('.'), Word("drop"), Sign('('), Sign(')' | '{'), ..]
        | [Sign('.'), Word("deletemany"), Sign('('), Sign(')'), ..]
        | [Sign('.'), Word("deletemany" | "remove"), Sign('('), Sign('{'), Sign('}'), ..] => true,
        [
            Word("runcommand" | "admincommand"),
            Sign('('),
            Sign('{'),
            Word(key) | Quoted(key),
            ..,
        ] => {
            matches!(*key, "drop" | "dropdatabase")
        }
        _ => false,
    })
}

fn is_flush(line: &str) -> bool {
    let command = line.split_whitespace().next().unwrap_or_default();
    matches!(command.trim_matches(['"', '\'', ';']), "flushall" | "flushdb")
}
