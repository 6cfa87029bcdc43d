//! `core.md` and a host's adapter, as a block of that host's global instruction file.

use super::reconcile::real_path;
use super::{AgentsFolder, Content, Piece};
use std::path::PathBuf;

pub(super) fn pieces(agents: &AgentsFolder, notes: &mut Vec<String>) -> Vec<Piece> {
    let text_of = |path: PathBuf| {
        let text = agents.texts.get(&path).map(|text| text.trim_start_matches(['\r', '\n']));
        text.map(str::trim_end).filter(|text| !text.is_empty())
    };
    let core = text_of(agents.core_file());
    let hosts: Vec<_> =
        agents.hosts.iter().filter(|host| host.is_present(&agents.machine)).collect();
    let files: Vec<_> = hosts.iter().map(|host| host.instruction_file(&agents.machine)).collect();
    let mut pieces = Vec::new();
    for (host, file) in hosts.iter().zip(&files) {
        let name = host.name();
        let mut adapter = text_of(agents.adapter_file(name));
        let Some(file) = file else {
            if adapter.is_some() || core.is_some() && host.has_own_agents() {
                notes.push(format!("{name} has no global instruction file to write to"));
            }
            continue;
        };
        let is_source = agents.is_source(file);
        let readers = files.iter().flatten().filter(|other| real_path(other) == real_path(file));
        if (is_source || readers.count() > 1) && adapter.take().is_some() {
            let file = file.display();
            notes
                .push(format!("{file} is shared through a link, so it gets no adapters/{name}.md"));
        }
        let body = core.into_iter().chain(adapter).collect::<Vec<_>>().join("\n\n");
        if !body.is_empty() && !is_source {
            pieces.push(Piece { path: file.clone(), content: Content::Block(body) });
        }
    }
    pieces
}
