//! Which model an agent or a skill would run on, from their definition files.

use crate::call::{Call, Dispatch, Model, Route};
use crate::facts::{Facts, FileKind, tree};
use crate::marks::STAR;
use crate::path;

/// The only values that a dispatch's `model` may have.
pub const ALIASES: [&str; 4] = ["haiku", "sonnet", "opus", "fable"];
const GENERAL: &str = "general-purpose";
/// A definition's front matter is at its top.
const FRONT_MATTER_LIMIT: usize = 32 << 10;

pub struct Definitions<'a> {
    pub call: &'a Call,
    pub facts: &'a dyn Facts,
}

struct FrontMatter(String);

impl FrontMatter {
    fn get(&self, key: &str) -> Option<String> {
        let mut lines =
            self.0.trim_start_matches('\u{feff}').trim_start().lines().map(str::trim_end);
        lines.next().filter(|&first| first == "---")?;
        let mut fields =
            lines.take_while(|&line| line != "---").filter_map(|line| line.split_once(':'));
        let (_, value) = fields.find(|(name, _)| name.trim_end() == key)?;
        Some(value.split(" #").next()?.trim().trim_matches(['"', '\'']).to_owned())
            .filter(|value| !value.is_empty())
    }
}

impl Definitions<'_> {
    /// In the client's order: the call, the definition, the environment, the caller.
    pub fn agent(&self, role: Option<String>, named: Option<String>) -> Dispatch {
        let role = role.unwrap_or_else(|| GENERAL.into());
        let is = |name: &str| role.eq_ignore_ascii_case(name);
        let definition = self.agent_definition(&role);
        let field = |key| definition.as_ref().and_then(|found| found.get(key));
        let configured =
            self.facts.env("CLAUDE_CODE_SUBAGENT_MODEL").filter(|model| !model.is_empty());
        let forced = configured.clone().filter(|_| {
            self.facts.env("CLAUDE_CODE_SUBAGENT_MODEL_FORCE").is_some_and(|on| on == "1")
        });
        let built_in = match definition {
            None if is("claude-code-guide") => Some("haiku".to_owned()),
            None if is("statusline-setup") => Some("sonnet".to_owned()),
            None if is("Explore") || is("Plan") => Some("inherit".to_owned()),
            _ => None,
        };
        // A definition given on the command line may name a lighter model, which a cap would upgrade.
        let is_unseen = named.is_none()
            && definition.is_none()
            && built_in.is_none()
            && !is(GENERAL)
            && !is("claude");
        let route = if forced.is_some() || is_unseen { Route::Fixed } else { Route::Input };
        let chosen = forced.or(named).or_else(|| field("model")).or(built_in).or(configured);
        Dispatch {
            model: if is("fork") { Model::Exempt } else { self.model(chosen) },
            effort: field("effort"),
            takes_effort: true,
            choices: ALIASES.map(str::to_owned).into(),
            route,
            role: Some(role),
            ..Dispatch::default()
        }
    }

    fn model(&self, chosen: Option<String>) -> Model {
        let own = chosen.filter(|model| !model.eq_ignore_ascii_case("inherit"));
        own.or_else(|| self.call.caller.model.clone()).map_or(Model::Hidden, Model::Known)
    }

    /// A skill that forks or names a model is a dispatch that no input can change.
    pub fn skill(&self, name: &str) -> Option<Dispatch> {
        let (folders, name) = self.folders_for(name);
        let files = folders.iter().flat_map(|folder| {
            [format!("{folder}/skills/{name}/SKILL.md"), format!("{folder}/commands/{name}.md")]
        });
        // The client prefers the user's skill to the project's, so the stricter reading looks at all.
        let mut found = files.filter_map(|file| self.front_matter(&file));
        let skill = found.rfind(|skill| {
            skill.get("model").is_some() || skill.get("context").as_deref() == Some("fork")
        })?;
        let forks = skill.get("context").as_deref() == Some("fork");
        let named = skill.get("model").filter(|model| forks || model != "inherit");
        let dispatch = (forks || named.is_some()).then(|| self.agent(skill.get("agent"), named))?;
        let model = if dispatch.model == Model::Hidden { Model::Exempt } else { dispatch.model };
        Some(Dispatch {
            model,
            route: Route::Fixed,
            takes_effort: false,
            role: dispatch.role.filter(|_| forks),
            ..dispatch
        })
    }

    /// The configuration folders to look in, nearest first, and the name without a plugin's prefix.
    pub fn folders_for<'n>(&self, name: &'n str) -> (Vec<String>, &'n str) {
        let home = self.facts.home();
        let own =
            self.facts.env("CLAUDE_CONFIG_DIR").unwrap_or_else(|| path::join(home, ".claude"));
        if let Some((plugin, name)) = name.split_once(':') {
            return (
                tree::expand(self.facts, &format!("{own}/plugins/cache/{STAR}/{plugin}/{STAR}")),
                name,
            );
        }
        let start = self.call.started_in.as_deref().unwrap_or(&self.call.cwd);
        let projects =
            path::ancestors(start).take_while(|folder| path::below(folder, home).is_none());
        (projects.map(|folder| path::join(folder, ".claude")).chain([own]).collect(), name)
    }

    fn agent_definition(&self, role: &str) -> Option<FrontMatter> {
        let (folders, name) = self.folders_for(role);
        folders.iter().find_map(|folder| {
            let mut found = None;
            let mut folders = vec![format!("{folder}/agents")];
            while let Some(folder) = folders.pop().filter(|folder| folder.len() < 512) {
                for (entry, kind) in self.facts.list(&folder) {
                    let file = path::join(&folder, &entry);
                    if entry.ends_with(".md") {
                        let is_named = |found: &FrontMatter| {
                            found.get("name").is_some_and(|own| own.eq_ignore_ascii_case(name))
                        };
                        found = found.or_else(|| self.front_matter(&file).filter(is_named));
                    } else if kind != FileKind::File {
                        folders.push(file);
                    }
                }
            }
            found
        })
    }

    fn front_matter(&self, file: &str) -> Option<FrontMatter> {
        let bytes = self.facts.head(file, FRONT_MATTER_LIMIT).ok()?;
        Some(FrontMatter(String::from_utf8_lossy(&bytes).into_owned()))
    }
}
