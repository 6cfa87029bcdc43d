//! Calls of the functions that a file defines itself.

use super::tokens::Token::{Name, Symbol};
use super::{Arguments, Reader};
use crate::text::marked::Marked;

impl Reader<'_, '_> {
    /// Whether `path` names one of them. A method is taken to be the file's own by its name alone.
    pub(super) fn is_defined(&self, path: &str, has_receiver: bool) -> bool {
        let (owner, name) = path.rsplit_once('.').unwrap_or(("", path));
        let is_method = has_receiver || !owner.is_empty();
        let function = self.outline.functions.get(name);
        function.is_some_and(|function| function.is_method == is_method)
            && (!is_method
                || matches!(owner, "self" | "this")
                || self.listed(path, has_receiver).is_none())
    }

    /// Reads the body once for each set of arguments, and returns what it surely returns.
    pub(super) fn call_defined(&mut self, path: &str, arguments: Arguments) -> Marked {
        let (outline, name) = (self.outline, path.rsplit('.').next().unwrap_or(path));
        let Some(function) = outline.functions.get(name) else { return Marked::unknown() };
        let mut key = name.to_owned();
        for value in arguments.values.iter().chain(arguments.named.iter().map(|(_, it)| it)) {
            key.extend(["\0", value.view()]);
        }
        if let Some(result) = self.results.get(&key) {
            return result.clone();
        }
        if self.running.iter().any(|outer| outer == name)
            || !self.world.spend(function.body.len() / 2)
        {
            return Marked::unknown();
        }
        self.running.push(name.into());
        let outer = (self.hidden.replace(Vec::new()), std::mem::take(&mut self.returned));
        for (at, parameter) in function.parameters.iter().enumerate() {
            let [Name(name), rest @ ..] = &parameter[..] else {
                // What is unpacked or gathered hides the outer names all the same.
                for token in parameter {
                    if let Name(name) = token {
                        self.bind(name, Marked::unknown());
                    }
                }
                continue;
            };
            let named = arguments.named.iter().find(|(given, _)| given == name);
            let default = rest.iter().position(|token| *token == Symbol('='));
            let value = match (named.map(|(_, value)| value).or(arguments.values.get(at)), default)
            {
                (Some(value), _) => value.clone(),
                (None, Some(sign)) => self.statements(&rest[sign + 1..]),
                (None, None) => Marked::unknown(),
            };
            self.bind(name, value);
        }
        self.statements(&function.body);
        let hidden = std::mem::replace(&mut self.hidden, outer.0);
        for (name, old) in hidden.into_iter().flatten().rev() {
            match old {
                Some(old) => self.variables.insert(name, old),
                None => self.variables.remove(&name),
            };
        }
        self.running.pop();
        let result = match &std::mem::replace(&mut self.returned, outer.1)[..] {
            [only] if !only.is_empty() => only.clone(),
            _ => Marked::unknown(),
        };
        self.results.insert(key, result.clone());
        result
    }

    /// Sets a variable, until the function that is being read returns.
    pub(super) fn bind(&mut self, name: &str, value: Marked) {
        // Once a loop runs over entries, what is made from them is tested along with them.
        if !self.entries.is_empty() && value.has_wildcards() {
            self.entries.insert(name.into());
        }
        let old = self.variables.insert(name.into(), value);
        if let Some(hidden) = &mut self.hidden {
            hidden.push((name.into(), old));
        }
    }
}
