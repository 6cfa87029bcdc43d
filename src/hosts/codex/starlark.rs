//! The part of Starlark that rule files are written in: calls and assignments of strings and lists.

use serde_json::Value;

const DEEPEST_LIST: usize = 4;

pub struct RuleStatement<'a> {
    pub line: usize,
    pub text: &'a str,
    /// `None` if it would have to be run to be understood.
    pub call: Option<RuleCall<'a>>,
}

pub struct RuleCall<'a> {
    pub function: &'a str,
    /// The name is empty for one that is given by its position.
    arguments: Vec<(&'a str, Value)>,
}

impl RuleCall<'_> {
    pub fn argument(&self, name: &str, position: usize) -> Option<&Value> {
        let named = self.arguments.iter().find(|(own, _)| *own == name);
        let placed = self.arguments.get(position).filter(|(own, _)| own.is_empty());
        named.or(placed).map(|(_, value)| value)
    }
}

/// All statements but the plain assignments.
pub fn statements(source: &str) -> Vec<RuleStatement<'_>> {
    let (mut reader, mut found) = (Reader { rest: source, variables: Vec::new() }, Vec::new());
    let (mut line, mut counted) = (1, 0);
    while !reader.skip_blanks().is_empty() {
        let start = reader.rest;
        let offset = source.len() - start.len();
        line += source[counted..offset].matches('\n').count();
        counted = offset;
        let call = match reader.statement() {
            Some(None) => continue,
            Some(call) => call,
            None => {
                reader.rest = start;
                reader.skip_statement();
                None
            }
        };
        found.push(RuleStatement { line, text: start.lines().next().unwrap_or_default(), call });
    }
    found
}

struct Reader<'a> {
    rest: &'a str,
    variables: Vec<(&'a str, Value)>,
}

impl<'a> Reader<'a> {
    fn skip_blanks(&mut self) -> &'a str {
        self.rest = self.rest.trim_start();
        while self.rest.starts_with('#') {
            self.rest = self.rest.split_once('\n').map_or("", |(_, rest)| rest.trim_start());
        }
        self.rest
    }

    fn take(&mut self, sign: char) -> bool {
        self.skip_blanks().strip_prefix(sign).map(|rest| self.rest = rest).is_some()
    }

    fn name(&mut self) -> &'a str {
        let rest = self.skip_blanks();
        self.rest = rest.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
        &rest[..rest.len() - self.rest.len()]
    }

    fn is_at_line_end(&self) -> bool {
        let rest = self.rest.trim_start_matches([' ', '\t', '\r', ';']);
        rest.is_empty() || rest.starts_with(['\n', '#']) || self.rest.starts_with(';')
    }

    /// The inner `None` is an assignment, or a string that serves as a comment.
    fn statement(&mut self) -> Option<Option<RuleCall<'a>>> {
        let function = self.name();
        let call = if function.is_empty() {
            self.string()?;
            None
        } else if self.take('=') {
            let value = self.value(0).filter(|_| self.is_at_line_end())?;
            self.variables.push((function, value));
            None
        } else {
            self.take('(').then_some(())?;
            let mut arguments = Vec::new();
            while !self.take(')') {
                let start = self.rest;
                let mut name = self.name();
                if !self.take('=') {
                    (name, self.rest) = ("", start);
                }
                arguments.push((name, self.value(0)?));
                (self.take(',') || self.rest.starts_with(')')).then_some(())?;
            }
            Some(RuleCall { function, arguments })
        };
        self.is_at_line_end().then_some(())?;
        self.take(';');
        Some(call)
    }

    fn value(&mut self, depth: usize) -> Option<Value> {
        if depth < DEEPEST_LIST && self.take('[') {
            let mut items = Vec::new();
            while !self.take(']') {
                items.push(self.value(depth + 1)?);
                (self.take(',') || self.rest.starts_with(']')).then_some(())?;
            }
            return Some(items.into());
        }
        if self.skip_blanks().starts_with(['"', '\'']) {
            return self.string().map(Value::from);
        }
        let name = self.name();
        self.variables.iter().rfind(|(own, _)| *own == name).map(|(_, value)| value.clone())
    }

    fn string(&mut self) -> Option<String> {
        let quotes = ["\"\"\"", "'''", "\"", "'"];
        let quote = quotes.into_iter().find(|quote| self.rest.starts_with(quote))?;
        let (mut signs, mut text) = (self.rest[quote.len()..].chars(), String::new());
        while !signs.as_str().starts_with(quote) {
            match signs.next()? {
                '\n' if quote.len() == 1 => return None,
                '\\' => match signs.next()? {
                    'n' => text.push('\n'),
                    't' => text.push('\t'),
                    sign @ ('"' | '\'' | '\\') => text.push(sign),
                    sign if sign.is_alphanumeric() => return None,
                    sign => text.extend(['\\', sign]),
                },
                sign => text.push(sign),
            }
        }
        self.rest = &signs.as_str()[quote.len()..];
        Some(text)
    }

    /// Up to the next line that starts with a name, which is not within a block.
    fn skip_statement(&mut self) {
        let starts_a_name =
            |at: &usize| self.rest[at + 1..].starts_with(|c: char| c.is_alphabetic() || c == '_');
        let end = self.rest.match_indices('\n').map(|(at, _)| at).find(starts_a_name);
        self.rest = &self.rest[end.unwrap_or(self.rest.len())..];
    }
}
