//! The hooks of the plugins that are switched on.

use crate::setup::hook_file::HookFile;
use crate::text::without_bom;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

/// Each place that declares a plugin's hooks, in the shape of a settings file.
pub fn hook_files(config_folder: &Path, settings: &[HookFile]) -> Vec<HookFile> {
    let plugins = config_folder.join("plugins");
    let listed = settings.iter().filter_map(|file| file.settings["enabledPlugins"].as_object());
    let mut found = Vec::new();
    for (id, _) in listed.flatten().filter(|(_, is_on)| **is_on == true) {
        let Some((name, market)) = id.split_once('@') else { continue };
        let catalogue =
            plugins.join(format!("marketplaces/{market}/.claude-plugin/marketplace.json"));
        let offers = read(&catalogue);
        let offer = items(&offers["plugins"]).iter().find(|offer| offer["name"] == name);
        let mut roots = installed(&plugins, id);
        if roots.is_empty() {
            roots = newest_cached(&plugins.join(format!("cache/{market}/{name}")));
        }
        for root in roots {
            let manifest = root.join(".claude-plugin/plugin.json");
            let mut add = |file: &Path, hooks: &Value| {
                found.extend(items(hooks).iter().filter_map(|one| declared(&root, file, one)));
            };
            add(&manifest, &"hooks/hooks.json".into());
            add(&manifest, &read(&manifest)["hooks"]);
            add(&catalogue, offer.map_or(&Value::Null, |offer| &offer["hooks"]));
        }
    }
    found
}

/// A declaration is a file's path within the plugin, or the hooks themselves.
fn declared(root: &Path, file: &Path, declaration: &Value) -> Option<HookFile> {
    let (path, all) = match declaration {
        Value::String(name) => (root.join(name), read(&root.join(name))),
        Value::Object(_) => (file.to_owned(), declaration.clone()),
        _ => return None,
    };
    let settings = if all["hooks"].is_object() { all } else { json!({ "hooks": all }) };
    Some(HookFile { path, settings })
}

/// A plugin is on record once for each scope that it was installed in.
fn installed(plugins: &Path, id: &str) -> Vec<PathBuf> {
    let record = read(&plugins.join("installed_plugins.json"));
    let roots = items(&record["plugins"][id]).iter().filter_map(|one| one["installPath"].as_str());
    roots.map(PathBuf::from).filter(|root| root.is_dir()).collect()
}

/// Versions that are named after commits have no order, so each of those counts.
fn newest_cached(cache: &Path) -> Vec<PathBuf> {
    let numbers = |root: &Path| -> Option<Vec<u32>> {
        let version = root.file_name()?.to_str().filter(|version| version.contains('.'))?;
        version.split('.').map(|number| number.parse().ok()).collect()
    };
    let cached = cache.read_dir().into_iter().flatten().flatten().map(|version| version.path());
    let mut roots: Vec<_> = cached.filter(|root| !root.join(".orphaned_at").exists()).collect();
    let newest = roots.iter().filter_map(|root| numbers(root)).max();
    roots.retain(|root| numbers(root).is_none_or(|own| Some(own) == newest));
    roots
}

fn items(one_or_many: &Value) -> &[Value] {
    one_or_many.as_array().map_or(std::slice::from_ref(one_or_many), |all| all)
}

fn read(file: &Path) -> Value {
    let text = std::fs::read_to_string(file).unwrap_or_default();
    serde_json::from_str(without_bom(&text)).unwrap_or_default()
}
