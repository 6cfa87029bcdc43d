//! What inline code types or puts into files. The reader can lose track of a value on its way there,
//! so every file that was read counts, and every string apart from paths and modes.

use super::tokens::Token;
use crate::analyse::provenance::Provenance;
use crate::analyse::world::World;
use crate::model::effect::{Kind, Target};
use crate::model::run::Word;
use crate::text::order;
use std::collections::BTreeSet;

/// Calls that write, and whose file the table does not follow.
const WRITERS: &str = "createWriteStream writeSync outputFile outputFileSync writeJson \
    writeJsonSync writeTextFile writeTextFileSync set_key fileinput";
/// Methods that type into a page or a terminal.
const TYPISTS: &str =
    "fill type pressSequentially insertText send_keys sendKeys sendline typewrite";
const MODES: &str = "r w a x rb wb ab r+ w+ a+ utf8 utf-8 fs node:fs path";
const MOST_PATHS: usize = 16;

/// The code has had the effects from `first_effect` on.
pub fn note_strings(world: &mut World, tokens: &[Token], first_effect: usize) {
    let effects = &world.trace.effects[first_effect..];
    let is_in = |list: &str, word: &str| list.split(' ').any(|one| one == word);
    let writes = effects.iter().any(|effect| matches!(effect.kind, Kind::Write { .. }))
        || tokens.iter().any(|token| matches!(token, Token::Name(name) if is_in(WRITERS, name)))
        || tokens.windows(3).any(|call| matches!(call, [Token::Symbol('.'), Token::Name(name), Token::Symbol('(')] if is_in(TYPISTS, name)));
    let is_path = |text: &str| {
        let mut paths = effects.iter().filter_map(|effect| effect.kind.target()).take(MOST_PATHS);
        paths.any(|file| file.path.strip_suffix(text).is_some_and(|rest| rest.ends_with('/')))
    };
    let mut strings = Vec::new();
    for token in tokens {
        if let Token::Text { text, .. } = token
            && !is_in(MODES, text.view())
            && !is_path(text.view())
        {
            strings.push(Word::from(text.clone()));
        }
    }
    if writes { world.withhold(&strings) } else { world.note_printed(&strings) }
}

/// The code has made the marks and had the effects from these on.
pub fn note_written_back(world: &mut World, first_mark: usize, first_effect: usize) {
    let files = world.provenances.all().iter().skip(first_mark).filter_map(Provenance::file);
    let read: BTreeSet<_> = order::inserted(files.map(Target::resolved));
    for effect in world.trace.effects.iter_mut().skip(first_effect) {
        if let Kind::Write { target, .. } = &mut effect.kind {
            target.is_written_back |= read.contains(target.resolved());
        }
    }
}
