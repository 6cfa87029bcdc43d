//! Paseo: the backstop plugin, its entry in `config.json`, and the hooks of Paseo's providers.

use super::providers::Providers;
use super::{Paseo, daemon, sync};
use crate::data::format::condition::HostName;
use crate::hosts::Host;
use crate::hosts::claude_code::MANAGED_SETTINGS;
use crate::machine::system::System;
use crate::setup::HostSetup;
use crate::setup::checkup::{Checkup, Trial};
use crate::setup::edit::{Plan, TextFile};
use crate::setup::hook_file::HookFile;
use crate::setup::json_file::{JsonFile, member, member_or, set, to_node};
use crate::setup::machine::{Machine, folder_from_env};
use crate::setup::plugin::Plugin;
use crate::setup::sync::{Piece, SyncRun};
use crate::text::shell_word;
use anyhow::{Context, Result};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

const NAME: &str = HostName::Paseo.name();
const PLUGIN_ID: &str = "hx-hook";
const PLUGIN: Plugin =
    Plugin { host: NAME, source: include_str!("../../../adapters/paseo/index.server.js") };
const MANIFEST: &str = include_str!("../../../adapters/paseo/paseo-plugin.json");
/// The daemon looks for this name. JavaScript is TypeScript too.
const ENTRY_FILE: &str = "index.server.ts";
const MANIFEST_FILE: &str = "paseo-plugin.json";
const SWITCH: &str = "pluginsEnabled";
/// As the manifest says. An older daemon fails the plugin, or does not start on its config keys.
const OLDEST: daemon::Release = (0, 14);
const WEB_APP: &str = "https://app.paseo.sh";
const TOO_OLD: &str = "this Paseo is older than 0.14 and cannot run the plugin, so only its providers' hooks guard it";
const UNKNOWN_VERSION: &str = "the plugin is left out, since an old daemon would not start with it and `paseo --version` \
     gave no version";
const SHOW_VERSION: &str = "put `paseo` on PATH and run `hx-hook install paseo`";

/// The variable that gives a provider a settings folder of its own, and the file of hooks in it.
type OwnSettings = Option<(&'static str, &'static str)>;

const PROVIDERS: [(&str, HostName, OwnSettings); 3] = [
    ("claude", HostName::ClaudeCode, Some(("CLAUDE_CONFIG_DIR", "settings.json"))),
    ("codex", HostName::Codex, Some(("CODEX_HOME", "hooks.json"))),
    ("opencode", HostName::Opencode, None),
];

impl HostSetup for Paseo {
    fn host(&self) -> HostName {
        HostName::Paseo
    }

    fn is_present(&self, machine: &Machine) -> bool {
        home(machine).is_dir() || machine.has_program(NAME)
    }

    fn install(&self, machine: &Machine) -> Result<Plan> {
        let config = JsonFile::open(config_file(machine))?;
        let knows_plugins = ["plugins", SWITCH].iter().any(|key| config.root().get(key).is_some());
        let obstacle = match daemon::version(machine) {
            Some(version) => (version < OLDEST).then(|| TOO_OLD.to_owned()),
            None => (!knows_plugins).then(|| format!("{UNKNOWN_VERSION}; {SHOW_VERSION}")),
        };
        if let Some(obstacle) = obstacle {
            let mut plan = self.uninstall(machine)?;
            plan.leave_out(obstacle);
            return Ok(plan);
        }

        let folder = plugin_folder(machine);
        let mut plan = Plan::default();
        plan.add(TextFile::read(folder.join(ENTRY_FILE))?.replace_with(PLUGIN.text(machine)?));
        plan.add(TextFile::read(folder.join(MANIFEST_FILE))?.replace_with(MANIFEST.to_owned()));

        let refusal = format!("cannot edit {}, so nothing was changed", config.path().display());
        register(&config, &folder, &mut plan).context(refusal)?;
        plan.add(config.into_edit());
        if !plan.changes_nothing() {
            plan.warn("Paseo loads the plugin when its daemon next starts".into());
        }
        Ok(plan)
    }

    fn uninstall(&self, machine: &Machine) -> Result<Plan> {
        let config = JsonFile::open(config_file(machine))?;
        let root = config.root();
        if let Some(plugins) = root.object_value("plugins")
            && let Some(ours) = member(&plugins, PLUGIN_ID)?
        {
            ours.remove();
            if plugins.properties().is_empty() {
                ["plugins", SWITCH]
                    .iter()
                    .filter_map(|key| root.get(key))
                    .for_each(|it| it.remove());
            }
        }
        let mut plan = Plan::default();
        plan.add(config.into_edit());
        for name in [ENTRY_FILE, MANIFEST_FILE] {
            plan.add(TextFile::read(plugin_folder(machine).join(name))?.remove());
        }
        Ok(plan)
    }

    fn examine(&self, machine: &Machine, checkup: &mut Checkup) -> Result<()> {
        let config = HookFile::read(config_file(machine), checkup);
        let plugins = &config.settings["plugins"];
        let version = daemon::version(machine);
        let is_too_old = version.is_some_and(|version| version < OLDEST);
        let Some(folder) = plugins[PLUGIN_ID]["path"].as_str().map(Path::new) else {
            if is_too_old {
                checkup.takes_no_hook(TOO_OLD);
            } else if version.is_none() {
                checkup.note(format!("{UNKNOWN_VERSION}; {SHOW_VERSION}"));
            }
            return Ok(());
        };
        if is_too_old {
            checkup.fault(TOO_OLD, "run `hx-hook install paseo`, which takes the plugin out");
        } else {
            examine_daemon(machine, checkup);
        }
        let entry = TextFile::read(folder.join(ENTRY_FILE))?;
        let Some(command) = PLUGIN.examine(&entry, machine, checkup) else { return Ok(()) };
        let labels = json!({ "paseo.parent-agent-id": "doctor" });
        let request = json!({ "reason": "create", "provider": "claude", "labels": labels });
        let probe = json!({ "request": request, "model": "fable" });
        checkup.registered_to(&config.path, command, probe, Trial::Dispatch);

        let path = config.path.display();
        if config.settings[SWITCH] != true {
            checkup.fault(
                format!("{path} has plugins switched off"),
                format!("set `{SWITCH}` to true"),
            );
        }
        if plugins[PLUGIN_ID]["enabled"] == false {
            checkup.needs_install(NAME, format!("{path} has the plugin disabled"));
        }
        if !folder.join(MANIFEST_FILE).is_file() {
            checkup.needs_install(NAME, "the plugin's manifest is missing");
        }
        Ok(())
    }

    /// The plugin can only reject. Capping, and every other rule, is the providers' hooks' work.
    fn examine_others(&self, machine: &Machine, checkup: &mut Checkup) {
        let config = HookFile::read(config_file(machine), &mut Checkup::default());
        let configured = &config.settings["agents"]["providers"];
        let system = System::new();
        let providers = Providers::load(&system);
        for (base, host, own_settings) in PROVIDERS {
            let host = Host::named(host).setup;
            let mut its_own = Checkup::default();
            let is_hooked = host.examine(machine, &mut its_own).is_ok() && its_own.is_registered();
            if !is_hooked && host.is_present(machine) && configured[base]["enabled"] != false {
                checkup.needs_install(host.name(), format!("the provider {base} has no hook"));
            }
            let Some((variable, file)) = own_settings else { continue };
            for (id, provider) in configured.as_object().into_iter().flatten() {
                let is_used = providers.base(id) == base && provider["enabled"] != false;
                let Some(folder) = provider["env"][variable].as_str().filter(|_| is_used) else {
                    continue;
                };
                let registers = |file: PathBuf| {
                    let file = HookFile::read(file, &mut Checkup::default());
                    file.ours("PreToolUse", machine, host.name()).is_some()
                };
                if !registers(Path::new(folder).join(file)) && !registers(MANAGED_SETTINGS.into()) {
                    checkup.fault(
                        format!("the provider {id} has its own settings in {folder}, with no hook"),
                        format!(
                            "run `{variable}={} hx-hook install {}`",
                            shell_word(folder),
                            host.name()
                        ),
                    );
                }
            }
        }
    }

    fn has_own_agents(&self) -> bool {
        false
    }

    fn pieces(&self, run: &mut SyncRun) -> Result<Vec<Piece>> {
        Ok(sync::profiles(run))
    }

    fn reload(&self, machine: &Machine, changed: &[&Path]) -> Option<String> {
        changed.contains(&&*config_file(machine)).then(|| sync::reload(machine))?
    }
}

fn examine_daemon(machine: &Machine, checkup: &mut Checkup) {
    let Some(plugins) = daemon::plugins(machine) else {
        return checkup.note("`paseo plugin ls` gave no answer, so the plugin may not be running");
    };
    let Some(ours) = plugins.iter().find(|plugin| plugin["id"] == PLUGIN_ID) else {
        return checkup.fault("the daemon has not loaded the plugin", "restart Paseo's daemon");
    };
    match ours["status"].as_str().unwrap_or("unknown") {
        "running" => checkup.fine("the daemon runs the plugin"),
        status => {
            let cause = ours["error"].as_str().map(|error| format!(" ({error})"));
            checkup.fault(
                format!(
                    "the plugin's status in the daemon is {status}{}",
                    cause.unwrap_or_default()
                ),
                format!("read `paseo plugin logs {PLUGIN_ID}`, then restart Paseo's daemon"),
            );
        }
    }
}

fn register(config: &JsonFile, folder: &Path, plan: &mut Plan) -> Result<()> {
    let root = config.root();
    if root.properties().is_empty() {
        for (key, value) in new_config() {
            root.append(key, to_node(&value));
        }
    }
    let plugins = member_or(&root, "plugins", &json!({}))?;
    let plugins = plugins.object_value().context("`plugins` is not an object")?;
    let folder = folder.to_str().context("the plugin's path is not valid UTF-8")?;
    set(&plugins, PLUGIN_ID, &json!({ "source": "directory", "path": folder, "enabled": true }))?;
    if config.is_true(SWITCH) || plugins.properties().len() == 1 {
        return set(&root, SWITCH, &json!(true));
    }
    plan.warn(format!(
        "the plugin will not run until you set `{SWITCH}` to true in {}, which also starts your \
         other plugins",
        config.path().display()
    ));
    Ok(())
}

fn home(machine: &Machine) -> PathBuf {
    match folder_from_env("PASEO_HOME") {
        Some(folder) => machine.home().join(folder.strip_prefix("~").unwrap_or(&folder)),
        None => machine.home().join(".paseo"),
    }
}

/// What Paseo itself starts a file with. Otherwise the relay would be on, and its web app
/// locked out.
pub fn new_config() -> [(&'static str, Value); 2] {
    let daemon = json!({ "cors": { "allowedOrigins": [WEB_APP] }, "relay": { "enabled": false } });
    [("version", json!(1)), ("daemon", daemon)]
}

pub fn config_file(machine: &Machine) -> PathBuf {
    home(machine).join("config.json")
}

fn plugin_folder(machine: &Machine) -> PathBuf {
    home(machine).join("plugins").join(PLUGIN_ID)
}
