//! Loops. One over known words is followed round by round; any other until its state settles.

use super::Shell;
use super::syntax::Node;
use crate::analyse::state::Key;
use crate::analyse::world::Actor;
use crate::machine::tree;
use crate::text::marked::{Mark, Marked, MarkedStr};
use crate::text::path;

/// A glob with more matches stays a pattern in a `for` loop.
const MOST_ROUNDS: usize = 32;
/// A loop that is inside more loops than this is only repeated with them.
const DEEPEST_REPEATED: usize = 3;
/// Each round can carry a file's content one step further. No real loop needs this many.
const MOST_REPEATS: usize = 12;

/// One value of a `for` loop's variable.
struct Item {
    text: Marked,
    /// Whether the loop surely has a round for it.
    is_sure: bool,
}

impl Shell<'_, '_> {
    /// A loop with an unknown number of rounds: the first, then those that stand for all the rest.
    pub(super) fn repeat(
        &mut self,
        output: &mut Marked,
        round: &mut dyn FnMut(&mut Self, &mut Marked),
    ) {
        let start = self.landing();
        let mut follow = |this: &mut Self| {
            let earlier_rounds = this.world.state.changes_since(start.state);
            let mut printed = Marked::new();
            round(this, &mut printed);
            this.land(start);
            let this_round = this.world.state.changes_since(start.state);
            this.world.state.roll_back(start.state);
            this.world.state.join_optional(vec![earlier_rounds, this_round]);
            printed
        };
        self.world.repeated_loops += 1;
        let mut printed = vec![follow(self)];
        let mut possibilities = None;
        while self.world.repeated_loops <= DEEPEST_REPEATED
            && self.world.state.has_changed(start.state)
        {
            let now = self.world.file_possibilities(start.state);
            if possibilities.replace(now).is_some_and(|before| now <= before) {
                break;
            }
            if printed.len() == MOST_REPEATS {
                self.world.trace.give_up();
                break;
            }
            self.world.state.generalise(start.state);
            printed.push(follow(self));
        }
        self.world.repeated_loops -= 1;
        printed.dedup();
        printed.iter().for_each(|printed| output.push(printed));
    }

    pub(super) fn while_loop(
        &mut self,
        condition: &Node,
        body: &Node,
        input: &MarkedStr,
        output: &mut Marked,
    ) {
        self.in_loop(|this| {
            this.repeat(output, &mut |this, output| {
                let proved = this.tested_node(condition, input, output).if_ok;
                let last_test = this.world.state.checkpoint();
                this.world.state.apply(proved);
                let start = this.landing();
                this.round(body, input, output);
                this.land(start);
                this.world.state.make_optional(last_test);
            })
        });
    }

    pub(super) fn for_loop(
        &mut self,
        name: &str,
        words: &[Marked],
        body: &Node,
        input: &MarkedStr,
        output: &mut Marked,
    ) {
        let fields: Vec<_> = words.iter().flat_map(|word| self.expand(word)).collect();
        let glob = fields.iter().find(|field| field.has_wildcards()).cloned();
        let items: Vec<_> = fields.into_iter().flat_map(|field| self.loop_items(field)).collect();
        let first_effect = self.world.trace.effects.len();
        self.in_loop(|this| this.for_each_item(name, items, body, input, output));
        if let Some(glob) = glob {
            self.world.trace.gather_deletes(first_effect, &glob);
        }
    }

    fn for_each_item(
        &mut self,
        name: &str,
        items: Vec<Item>,
        body: &Node,
        input: &MarkedStr,
        output: &mut Marked,
    ) {
        for Item { text, is_sure } in items {
            let mut round = |this: &mut Self, output: &mut Marked| {
                this.world.state.set(Key::variable(name), text.clone());
                this.round(body, input, output);
            };
            let round_start = self.landing();
            if !text.is_literal() {
                self.world.loop_words.push(text.clone());
                self.repeat(output, &mut round);
                self.world.loop_words.pop();
            } else if is_sure {
                round(self, output);
            } else {
                self.perhaps(|this| round(this, output));
            }
            self.land(round_start);
        }
    }

    fn loop_items(&mut self, field: Marked) -> Vec<Item> {
        let world = &*self.world;
        let pattern = (field.has_wildcards() && field.is_known() && world.is_local())
            .then(|| world.absolute(&field));
        let matches = pattern
            .filter(|pattern| pattern.is_known())
            .map(|pattern| tree::expand_counted(&world.files(), &pattern));
        let Some((matches, true)) =
            matches.filter(|(all, _)| (1..=MOST_ROUNDS).contains(&all.len()))
        else {
            return vec![Item { text: field, is_sure: true }];
        };
        let cwd = world.cwd().plain().into_owned();
        let slash = if field.ends_with('/') { "/" } else { "" };
        let item = |found: &String| {
            let relative = path::below(&cwd, found).filter(|_| !field.starts_with('/'));
            let is_sure =
                !field.contains(Mark::SOME_NAMES) && world.surely_exists(&Marked::from(&**found));
            Item { text: [relative.unwrap_or(found), slash].concat().into(), is_sure }
        };
        let mut items: Vec<_> = matches.iter().map(item).collect();
        // A pattern that matches nothing is the loop's one word.
        if !items.iter().any(|item| item.is_sure) {
            items.push(Item { text: field.plain().into_owned().into(), is_sure: false });
        }
        items
    }
}
