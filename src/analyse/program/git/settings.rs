//! git's settings, from its files, from earlier steps of the call and from the run itself.

use crate::analyse::program::Invocation;
use crate::analyse::state::{GitNote, Key};
use crate::machine::git::{self, Settings};
use crate::text::marked::{Marked, MarkedStr};

impl Invocation<'_, '_> {
    /// `None` if git gives no answer. Those of another machine are not known.
    pub(super) fn stored_settings(&self) -> Option<Settings> {
        if self.world.is_local() {
            git::settings(self.world.facts, &self.folder())
        } else {
            Some(Settings::default())
        }
    }

    /// The values of a setting, as this run, the call so far or git's own files give them.
    pub(super) fn git_setting(&mut self, stored: &Settings, key: &str) -> Vec<Marked> {
        let set = self.setting_in_call(key);
        if set.is_empty() {
            stored.values(key).into_iter().map(Marked::from).collect()
        } else {
            set
        }
    }

    pub(super) fn setting_in_call(&mut self, key: &str) -> Vec<Marked> {
        if let Some(value) = self.setting_of_this_run(key) {
            return vec![value];
        }
        let set = self.world.state.values(&Key::Git(GitNote::Config(key.to_lowercase())));
        set.iter().filter_map(|value| value.text().map(Marked::from)).collect()
    }

    pub(super) fn last_setting(&mut self, stored: &Settings, key: &str) -> Option<String> {
        Some(self.git_setting(stored, key).pop()?.plain().into())
    }

    pub(super) fn is_set(&mut self, stored: &Settings, key: &str) -> bool {
        let value = self.last_setting(stored, key).unwrap_or_default().to_lowercase();
        matches!(&*value, "true" | "yes" | "on" | "1")
    }

    /// From its options or its environment.
    pub(super) fn setting_of_this_run(&mut self, key: &str) -> Option<Marked> {
        let run = self.run;
        let is_key = |name: &MarkedStr| name.plain().eq_ignore_ascii_case(key);
        let value_in = |pair: &MarkedStr| {
            pair.split_once('=').filter(|(name, _)| is_key(name)).map(|(_, value)| value.to_owned())
        };
        if let Some(value) = run.values("--git-config").filter_map(value_in).last() {
            return Some(value);
        }
        let numbered =
            run.exports.iter().filter(|export| is_key(&export.value)).find_map(|export| {
                let number = export.name.strip_prefix("GIT_CONFIG_KEY_")?;
                Some(format!("GIT_CONFIG_VALUE_{number}").into())
            });
        if let Some(variable) = run.values("--config-env").find_map(value_in).or(numbered) {
            return self.world.environment(&variable.plain());
        }
        let parameters = self.world.environment("GIT_CONFIG_PARAMETERS")?.shell_words()?;
        parameters.iter().find_map(|pair| value_in(pair))
    }
}
