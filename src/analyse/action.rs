//! What each kind of tool call does.

use super::program::Launcher;
use super::shell::Session;
use super::tool::ToolUse;
use super::world::World;
use crate::data::format::condition::Unknown;
use crate::model::call::{Action, Dispatch};
use crate::model::effect::Kind;
use crate::model::fault::{COMMAND_LIMIT, Fault};
use crate::text::marked::{Marked, MarkedStr};

pub fn perform(action: &Action, world: &mut World, session: &mut Session) {
    let home = world.facts.home();
    let path = |path: &String| Marked::from(path.as_str()).with_home(home);
    let mut output = Marked::new();
    match action {
        Action::Shell(command) if command.len() > COMMAND_LIMIT => {
            world.trace.fault = Some(Fault::CommandTooLarge);
        }
        Action::Shell(command) => session.run_call(world, &Marked::from(&**command), &mut output),
        Action::Powershell(_) => world.trace.emit(Kind::Unknown(Unknown::Powershell)),
        Action::Read(file) => output = world.content(&path(file), false),
        Action::Search(search) => {
            let roots: Vec<_> = search.roots.iter().map(path).collect();
            output = world.search(search.clone(), &roots, true);
        }
        Action::Change(changes) => {
            changes.iter().for_each(|change| world.change(&path(&change.path), change.how));
        }
        Action::End(_) => world.trace.emit(Kind::End),
        Action::Fetch(urls) => {
            output = urls.lines().map(|url| world.connect(&Marked::from(url))).collect();
        }
        Action::Start(starts) | Action::Skill { starts, .. } => start_all(starts, world),
        Action::Orchestrate(tool) if tool.command.len() > COMMAND_LIMIT => {
            world.trace.fault = Some(Fault::CommandTooLarge);
        }
        Action::Orchestrate(tool) => {
            start_all(&tool.starts, world);
            world.trace.earn(tool.command.len());
            let code = Marked::from(&*tool.command);
            session.shell(world, &code, &[], MarkedStr::UNKNOWN, &mut output);
        }
        Action::Browser(browsing) => {
            world.trace.emit(Kind::Browse(browsing.clone()));
            output = browsing.url.iter().map(|url| world.connect(&Marked::from(&**url))).collect();
        }
        Action::Mcp(_) | Action::Other => {}
    }
    world.reveal(&output, None);
    ToolUse { world, session }.perform();
}

fn start_all(starts: &[Dispatch], world: &mut World) {
    for start in starts {
        world.trace.emit(Kind::Start(Box::new(start.clone())));
    }
}
