//! What code is given: its environment, its arguments and its standard input.

use super::Reader;
use super::expression::Tokens;
use super::tokens::Token::{Name, Symbol, Text};
use crate::data::format::condition::Secret;
use crate::model::effect::Data;
use crate::text::marked::{Mark, Marked};

impl Reader<'_, '_> {
    /// The value, if `path` names one of these.
    pub(super) fn given(&mut self, path: &str, rest: &mut Tokens) -> Option<Marked> {
        match path {
            "os.environ" | "environ" | "process.env" | "ENV" | "$ENV" | "$_ENV" | "ENVIRON" => {
                Some(self.environment(rest))
            }
            "import.meta.url" | "import.meta.filename" | "import.meta.path" if self.is_file => {
                self.command_line.get(1).cloned()
            }
            "import.meta.dirname" | "import.meta.dir" if self.is_file => {
                Some(self.command_line.get(1)?.parent()?.into())
            }
            "sys.stdin" | "stdin" | "fileinput" | "process.stdin" | "Bun.stdin" | "Deno.stdin"
            | "STDIN" | "$stdin" | "ARGF" => Some(self.standard_input()),
            "sys.argv" | "argv" | "process.argv" | "Bun.argv" | "ARGV" | "$ARGV" | "$argv" => {
                // The unknown at its end keeps a list of one a list.
                let words = self.command_line.iter().cloned().chain([Marked::unknown()]);
                Some(Marked::joined(words, Mark::SEPARATOR))
            }
            _ => None,
        }
    }

    pub(super) fn standard_input(&mut self) -> Marked {
        let input = self.input.blurred();
        if !self.is_file {
            self.may_print(&input);
        }
        input
    }

    /// `value[…]`, after the bracket.
    pub(super) fn subscript(&mut self, value: Marked, rest: &mut Tokens) -> Marked {
        let part = match *rest {
            [Name(index), Symbol(']'), ..] => elements_from(&value, index, 1),
            [Name(index), Symbol(':'), Symbol(']'), ..] => elements_from(&value, index, usize::MAX),
            _ => None,
        };
        self.arguments(rest, true);
        part.unwrap_or_else(|| if self.is_file { Marked::unknown() } else { value.blurred() })
    }

    /// One variable if a key follows, else all of them.
    fn environment(&mut self, rest: &mut Tokens) -> Marked {
        let (name, used) = match *rest {
            [Symbol('[' | '{'), Text { text, .. }, _, ..] => (text.view(), 3),
            [Symbol('{'), Name(name), _, ..] => (*name, 3),
            [Symbol('.'), Name("get" | "fetch"), Symbol('('), ..] => {
                *rest = &rest[3..];
                let name = self.arguments(rest, true).values.into_iter().next().unwrap_or_default();
                return self.world.value_named(&name);
            }
            [Symbol('.'), Name(name), ..] if name.starts_with(char::is_uppercase) => (*name, 2),
            [Symbol('['), Name(key), Symbol(']'), ..] => {
                *rest = &rest[3..];
                return match self.variables.get(*key).cloned() {
                    Some(name) if name.starts_with(Mark::EVERY_NAME) => self.whole_environment(),
                    Some(name) => self.world.value_named(&name),
                    None => Marked::unknown(),
                };
            }
            [Symbol('['), ..] => return Marked::unknown(),
            _ => return self.whole_environment(),
        };
        *rest = &rest[used..];
        self.world.value_of(name)
    }

    fn whole_environment(&mut self) -> Marked {
        self.world.mark_data(Data::Secret(Secret::Environment), None).into()
    }
}

/// So many elements of a list from `index` on, if the value is a list and that is a number.
pub fn elements_from(list: &Marked, index: &str, count: usize) -> Option<Marked> {
    let index = index.parse().ok().filter(|_| list.contains(Mark::SEPARATOR))?;
    let part = Marked::joined(list.split(Mark::SEPARATOR).skip(index).take(count), Mark::SEPARATOR);
    Some(part).filter(|part| !part.is_empty())
}
