//! Runs git so that it takes no lock and starts none of a repository's configured programs.

use crate::machine::git::ALL_SETTINGS;
use crate::machine::process::end_after_a_second;
use crate::text::file_name::{for_system, from_bytes};
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

/// A project can set the hook's `PATH`, so it is not used.
const SEARCH_PATH: &str =
    "/usr/bin:/bin:/usr/local/bin:/opt/homebrew/bin:/run/current-system/sw/bin:/opt/local/bin";
/// After this much waiting git is not asked again, so that the decision meets its deadline.
const PATIENCE: Duration = Duration::from_secs(1);
const MOST_ANSWERS: usize = 1024;

#[derive(Default)]
pub struct Git {
    answers: RefCell<BTreeMap<String, Option<String>>>,
    waited: Cell<Duration>,
}

impl Git {
    pub fn ask(&self, home: &str, folder: &str, arguments: &[&str]) -> Option<String> {
        let question = [&[folder], arguments].concat().join("\0");
        if let Some(answer) = self.answers.borrow().get(&question) {
            return answer.clone();
        }
        let answer = self.run(home, folder, arguments);
        // Running out of time is no answer to remember for the next call.
        if answer.is_none() && self.waited.get() >= PATIENCE {
            return None;
        }
        let mut answers = self.answers.borrow_mut();
        if answers.len() == MOST_ANSWERS {
            answers.clear();
        }
        answers.insert(question, answer.clone());
        answer
    }

    /// Starts the wait afresh, for a process that judges many calls.
    pub fn next_call(&self) {
        self.waited.take();
    }

    fn run(&self, home: &str, folder: &str, arguments: &[&str]) -> Option<String> {
        let mut settings = vec![("core.fsmonitor".to_owned(), "false")];
        if arguments.first() == Some(&"status") {
            // To compare a file, status would run the filters that its attributes name.
            let all = self.ask(home, folder, &ALL_SETTINGS)?;
            let keys = all.split('\0').filter_map(|entry| entry.lines().next());
            let filters = keys.filter(|key| key.starts_with("filter."));
            settings.extend(filters.map(|key| (key.to_owned(), "")));
        }
        if self.waited.get() > PATIENCE {
            return None;
        }
        let mut git = Command::new("git");
        git.env_clear().env("HOME", home).env("PATH", SEARCH_PATH);
        git.envs([
            ("GIT_OPTIONAL_LOCKS", "0"),
            ("GIT_NO_LAZY_FETCH", "1"),
            ("GIT_ALLOW_PROTOCOL", ""),
        ]);
        git.env("GIT_CONFIG_COUNT", settings.len().to_string());
        for (at, (key, value)) in settings.iter().enumerate() {
            git.env(format!("GIT_CONFIG_KEY_{at}"), key)
                .env(format!("GIT_CONFIG_VALUE_{at}"), value);
        }
        git.args(["-C", folder].iter().chain(arguments).map(|word| for_system(word)));
        git.stdin(Stdio::null()).stderr(Stdio::null());
        let started = Instant::now();
        let output = end_after_a_second(&mut git).output();
        self.waited.set(self.waited.get() + started.elapsed());
        let output = output.ok().filter(|output| output.status.success())?;
        Some(from_bytes(&output.stdout))
    }
}
