//! The model of a `codex` command that names none.

use super::dispatch::Config;
use crate::analyse::Invocation;
use crate::model::call::{Dispatch, Model, Route, Slot};
use crate::text::marked::Marked;
use crate::text::path;

const SYSTEM_CONFIG: &str = "/etc/codex/config.toml";

pub fn read(codex: &mut Invocation) {
    let run = codex.run;
    let is_named = run.values("--config").any(|setting| setting.starts_with("model="));
    if is_named || run.has_flag("--model") || run.has_flag("--oss") {
        return;
    }
    // `codex review` has no `--model`.
    let is_review = run.is("codex review");
    let prefix = if is_review { "--config=model=" } else { "--model=" };
    let slot = run.options_end.map(|end| Slot { range: end..end, prefix: prefix.into() });
    let route = slot.map_or(Route::Fixed, |slot| Route::Command(vec![slot]));
    for model in configured_models(codex) {
        codex.start(Dispatch { model, route: route.clone(), ..Dispatch::default() });
    }
}

/// In the client's order: `--config`, the project, the profile, the user, the system.
fn configured_models(codex: &mut Invocation) -> Vec<Model> {
    let (run, facts) = (codex.run, codex.facts());
    let option = |name| run.values(name).last().map(|value| codex.likely(value).plain().into());
    let setting = |key: &str| {
        let pairs = run.values("--config").filter_map(|pair| pair.split_once('='));
        let (_, value) = pairs.filter(|(name, _)| name.trim() == key).last()?;
        Some(codex.likely(value).plain().trim_matches([' ', '"', '\'']).to_owned())
    };
    let (named, profile): (_, Option<String>) =
        (setting("model"), option("--profile").or_else(|| setting("profile")));
    let folder: String = option("--cd").unwrap_or_default();
    let folder = path::normalise(&path::join(&codex.folder(), &folder));
    if named.iter().chain(&profile).any(|value| value.contains('…')) {
        return vec![Model::Hidden];
    }

    let home = facts.host_folder("CODEX_HOME", ".codex");
    let mut config = |file: String| {
        Config::parse(&file, &codex.file_text(&Marked::from(&*file)).plain()).unwrap_or_default()
    };
    let user = config(path::join(&home, "config.toml"));
    // Older clients keep profiles in the user's file, which can also choose one.
    let of_profile = profile.or_else(|| user.get(&["profile"])).and_then(|name| {
        let own = config(path::join(&home, &format!("{name}.config.toml"))).get(&["model"]);
        own.or_else(|| user.get(&["profiles", &name, "model"]))
    });
    let usual = of_profile
        .or_else(|| user.get(&["model"]))
        .or_else(|| config(SYSTEM_CONFIG.into()).get(&["model"]));
    let of_project = path::possible_projects(&folder, facts.home())
        .find_map(|project| config(path::join(project, ".codex/config.toml")).get(&["model"]));
    let trust =
        path::ancestors(&folder).find_map(|above| user.get(&["projects", above, "trust_level"]));
    let mut models = match trust.as_deref() {
        _ if named.is_some() => vec![named],
        Some("trusted") => vec![of_project.or(usual)],
        Some(_) => vec![usual],
        // The session may yet come to trust the project.
        None => vec![of_project, usual],
    };
    models.dedup();
    models.into_iter().flatten().map(Model::Known).collect()
}
