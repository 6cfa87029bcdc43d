//! Finds the SQL that drops or empties something, wherever in a statement it stands.

use super::tokens::Lexeme::{self, Quoted, Sign, Word};
use super::tokens::{SqlDialect, split};
use crate::text::order;
use std::collections::BTreeSet;

/// How deep strings that are run as code are followed. Anything deeper counts as a wipe.
const DEEPEST_CODE: usize = 8;

/// The database that the script names for each wipe, if any, and whether it only overwrites rows.
pub fn wipes<'s>(tokens: &[Lexeme<'s>], dialect: SqlDialect) -> Vec<(Option<&'s str>, bool)> {
    let mut search = Search {
        dialect,
        database: None,
        temporary: BTreeSet::new(),
        undoable: None,
        is_migration: false,
        wipes: Vec::new(),
    };
    search.script(tokens, 0);
    search.wipes.dedup();
    search.wipes
}

struct Search<'s> {
    dialect: SqlDialect,
    /// The one that `USE` has chosen.
    database: Option<&'s str>,
    /// The temporary tables that the script has made.
    temporary: BTreeSet<&'s str>,
    /// How many wipes came before those that a `ROLLBACK` would undo.
    undoable: Option<usize>,
    /// Whether it has added a table or a column, which an `UPDATE` of every row then fills.
    is_migration: bool,
    wipes: Vec<(Option<&'s str>, bool)>,
}

impl<'s> Search<'s> {
    fn script(&mut self, mut tokens: &[Lexeme<'s>], depth: usize) {
        let called = (0..tokens.len()).filter_map(|at| match &tokens[at..] {
            [Word("call" | "select" | "perform" | "exec" | "execute"), rest @ ..] => name(rest),
            _ => None,
        });
        let called: BTreeSet<_> = order::inserted(called);
        while !tokens.is_empty() {
            let routine = defined_routine(tokens);
            let length = match routine {
                Some(_) => definition_length(tokens),
                None => tokens.iter().position(|&token| token == Sign(';')),
            };
            let (statement, rest) = tokens.split_at(length.unwrap_or(tokens.len()));
            if depth == 0 {
                self.follow_transaction(statement);
            }
            if routine.is_none_or(|name| called.contains(name)) {
                self.statement(statement, routine.is_some(), depth);
            }
            tokens = rest.get(1..).unwrap_or_default();
        }
    }

    fn follow_transaction(&mut self, statement: &[Lexeme]) {
        use SqlDialect::*;
        let undoes_all = matches!(self.dialect, Postgres | Sqlite | SqlServer);
        match statement {
            [Word("begin")] if self.dialect == SqlServer => {}
            [Word("begin")]
            | [Word("begin" | "start"), Word("transaction" | "tran" | "work" | "immediate")]
                if undoes_all || matches!(self.dialect, Mysql | Snowflake) =>
            {
                self.undoable = Some(self.wipes.len())
            }
            [Word("rollback")] | [Word("rollback"), Word("transaction" | "tran" | "work")] => {
                self.wipes.truncate(self.undoable.take().unwrap_or(usize::MAX))
            }
            [] | [Word("select" | "insert" | "update" | "delete" | "with"), ..]
                if !statement.contains(&Word("commit"))
                    && !statement.contains(&Word("rollback")) => {}
            [Word("drop" | "truncate" | "alter" | "create" | "explain" | "set"), ..]
                if undoes_all && !statement.contains(&Word("commit")) => {}
            // Anything else may end the transaction.
            _ => self.undoable = None,
        }
    }

    fn wipe(&mut self, database: Option<&'s str>) {
        self.wipes.push((database, false));
    }

    fn statement(&mut self, tokens: &[Lexeme<'s>], is_routine: bool, depth: usize) {
        match tokens {
            [Word("explain"), ..]
                if !tokens.iter().any(|it| matches!(it, Word("analyze" | "analyse"))) =>
            {
                return;
            }
            [Word("grant" | "revoke"), ..] if self.dialect != SqlDialect::SqlServer => return,
            [Word("alter"), Word("publication" | "extension"), ..] => return,
            [Word("create"), Word("temp" | "temporary"), Word("table"), rest @ ..] => {
                if let [Word("if"), Word("not"), Word("exists"), Word(table), ..]
                | [Word(table), ..] = rest
                {
                    self.temporary.insert(table);
                }
            }
            // Once it is gone, its name is that of the table that it has hidden.
            [Word("drop"), Word("table"), Word(table)]
            | [Word("drop"), Word("table"), Word("if"), Word("exists"), Word(table)]
                if self.temporary.contains(table) =>
            {
                self.temporary.remove(table);
                return;
            }
            [Word("create"), Word("table"), ..] => self.is_migration = true,
            [Word("alter"), Word("table"), ..] => {
                self.is_migration |= tokens.contains(&Word("add"))
            }
            [Word("use"), rest @ ..] => self.database = name(rest),
            _ => {}
        }
        let mut runs_strings = is_routine
            || matches!(tokens, [Word("do"), ..] | [.., Word("gexec")])
            || matches!(tokens, [Word("prepare"), _, Word("from"), ..]);
        for at in 0..tokens.len() {
            let is_first = matches!(
                tokens[..at],
                [] | [.., Sign(';') | Word("begin" | "then" | "else" | "loop")]
            );
            match &tokens[at..] {
                [Word("drop"), Word("database" | "keyspace"), rest @ ..] => self.wipe(name(rest)),
                [Word("drop"), Word("schema"), rest @ ..] if self.dialect == SqlDialect::Mysql => {
                    self.wipe(name(rest))
                }
                // SQL Server's temporary tables.
                [_, Word("table" | "from"), Sign('#'), ..]
                | [_, Word("table"), Word("if"), Word("exists"), Sign('#'), ..] => {}
                [Word("drop"), Word("schema" | "table" | "tables" | "owned"), ..]
                | [Word("truncate"), Word("table"), ..] => self.wipe(self.database),
                [Word("truncate"), ..] if is_first => self.wipe(self.database),
                [Word("delete"), rest @ ..] => {
                    let is_statement = matches!(rest, [Word("from"), ..])
                        || is_first
                            && matches!(rest, [Word(next) | Quoted(next), ..] if *next != "when");
                    if is_statement && takes_every_row(rest) {
                        self.wipe(self.database);
                    }
                }
                [Word("update"), rest @ ..] if is_first && !self.is_migration => {
                    let sets = rest.iter().take(8).any(|&it| it == Word("set"));
                    if sets && takes_every_row(rest) {
                        self.wipes.push((self.database, true));
                    }
                }
                [Word("exec" | "execute"), Quoted(_) | Sign('('), ..]
                | [Word("exec" | "execute"), Word("immediate" | "format"), ..]
                | [Word("sp_executesql" | "sp_msforeachtable"), ..] => runs_strings = true,
                [Quoted(_), ..] if runs_strings && depth == DEEPEST_CODE => self.wipe(None),
                [Quoted(code), ..] if runs_strings => {
                    self.script(&split(code, self.dialect).all, depth + 1)
                }
                _ => {}
            }
        }
    }
}

/// The name that the tokens start with, without its schema.
fn name<'s>(tokens: &[Lexeme<'s>]) -> Option<&'s str> {
    match tokens {
        [Word("if"), Word("exists"), Word(name) | Quoted(name), ..]
        | [_, Sign('.'), Word(name) | Quoted(name), ..]
        | [Word(name) | Quoted(name), ..] => Some(name),
        _ => None,
    }
}

/// The name of the function, trigger or the like that the tokens define. Its body does not run yet.
fn defined_routine<'s>(tokens: &[Lexeme<'s>]) -> Option<&'s str> {
    let mut rest = tokens.strip_prefix(&[Word("create")])?;
    loop {
        rest = match rest {
            [Word("function" | "procedure" | "proc" | "trigger" | "rule"), rest @ ..] => {
                return name(rest);
            }
            [Word("or" | "replace" | "alter" | "temp" | "temporary" | "definer"), rest @ ..]
            | [Sign('=' | '@'), _, rest @ ..] => rest,
            _ => return None,
        };
    }
}

/// A body between `BEGIN` and `END` has semicolons of its own.
fn definition_length(tokens: &[Lexeme]) -> Option<usize> {
    let mut open = 0;
    let mut first_end = None;
    for at in 0..tokens.len() {
        match &tokens[at..] {
            [Word("end"), Word("if" | "loop" | "while" | "repeat"), ..]
            | [Word("begin"), Word("tran" | "transaction"), ..] => {}
            [Word("case"), ..] if tokens[..at].ends_with(&[Word("end")]) => {}
            [Word("begin" | "case"), ..] => open += 1,
            [Word("end"), ..] if open <= 1 => return Some(at),
            [Word("end"), ..] => open -= 1,
            [Sign(';'), ..] if open == 0 => return Some(at),
            [Sign(';'), ..] => first_end = first_end.or(Some(at)),
            // No body defines another routine, so this one's `BEGIN` was only a name.
            [Word("create"), ..]
                if first_end.is_some() && defined_routine(&tokens[at..]).is_some() =>
            {
                break;
            }
            _ => {}
        }
    }
    first_end
}

/// Whether nothing narrows the `DELETE` or `UPDATE` that these tokens follow.
fn takes_every_row(tokens: &[Lexeme]) -> bool {
    let mut depth = 0;
    // The depth of the subquery that is being skipped.
    let mut subquery = None;
    let mut clause = Vec::new();
    let mut open_cases = 0;
    for &token in tokens {
        match token {
            Sign(';') | Word("delete") => break,
            Word("case") => open_cases += 1,
            Word("end") if open_cases > 0 => open_cases -= 1,
            Sign(')') | Word("returning" | "select" | "insert" | "update" | "commit" | "end")
                if depth == 0 =>
            {
                break;
            }
            Sign('(') => depth += 1,
            Sign(')') => {
                subquery = subquery.filter(|&start| start < depth);
                depth -= 1;
            }
            _ if subquery.is_some() => {}
            Word("select") => {
                subquery = Some(depth);
                clause.push(token);
            }
            _ => clause.push(token),
        }
    }
    let is_always_true = |condition: &[Lexeme]| match condition {
        [Word("true" | "1")] => true,
        [Word(left), Sign('='), Word(right)] => left == right && left.is_ascii(),
        [Quoted("1"), Sign('='), Quoted("1")] => true,
        _ => false,
    };
    if clause.iter().any(|token| matches!(token, Word("limit" | "top" | "join"))) {
        return false;
    }
    let condition = clause.iter().position(|&token| token == Word("where"));
    condition
        .is_none_or(|at| clause[at + 1..].split(|&token| token == Word("or")).any(is_always_true))
}
