//! `core.md`, a host's adapter and what goes with them, as a block of that host's global
//! instruction file.

use super::reconcile::real_path;
use super::{AgentsFolder, Content, Documents, Piece};

pub(super) fn pieces(agents: &AgentsFolder, notes: &mut Vec<String>) -> Vec<Piece> {
    let hosts: Vec<_> =
        agents.hosts.iter().filter(|host| host.is_present(&agents.machine)).collect();
    let files: Vec<_> = hosts.iter().map(|host| host.instruction_file(&agents.machine)).collect();
    let mut pieces = Vec::new();
    for (host, file) in hosts.iter().zip(&files) {
        let name = host.name();
        let adapter = agents.texts.get(&agents.adapter_file(name));
        let mut adapter = adapter.filter(|text| !text.trim().is_empty()).map(|_| name);
        let Some(file) = file else {
            if adapter.is_some() && !host.gets_instructions_by_hook() {
                notes.push(format!("{name} has no global instruction file to write to"));
            }
            continue;
        };
        let is_source = agents.is_source(file);
        let readers = files.iter().flatten().filter(|other| real_path(other) == real_path(file));
        let shown = file.display();
        if (is_source || readers.count() > 1) && adapter.take().is_some() {
            notes.push(format!(
                "{shown} is shared through a link, so it gets no adapters/{name}.md"
            ));
        }
        let body = Documents::new(agents.facts).instructions(adapter);
        let is_more = |core: &String| core.trim().lines().ne(body.trim().lines());
        if is_source && agents.texts.get(&agents.core_file()).is_some_and(is_more) {
            notes.push(format!(
                "{shown} is a link to a source, so it gets no includes, tiers or list of documents"
            ));
        }
        if !body.is_empty() && !is_source {
            pieces.push(Piece { path: file.clone(), content: Content::Block(body) });
        }
    }
    pieces
}
