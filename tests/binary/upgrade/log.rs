//! Every line of an old log is read, with every field.

use super::home::{OldHome, keeps};
use crate::terminal::shows;

#[test]
fn json_gives_back_every_field_of_every_line() {
    for home in OldHome::of_each_release() {
        let (stored, printed) = (home.stored_log(), home.json_printed_by(&["log", "--json"]));
        assert_eq!(printed.len(), stored.len());
        for (new, old) in printed.iter().zip(&stored) {
            assert!(keeps(new, old), "{old}\nbecame\n{new}");
        }
    }
}

#[test]
fn old_lines_are_listed_before_a_new_one() {
    for home in OldHome::of_each_release() {
        home.bash("shopctl version");
        let (stored, listing) = (home.stored_log(), home.prints(&["log", "--since=1d"], 0));
        let mut lines = listing.lines();
        for old in &stored {
            let fields =
                ["verdict", "host", "rule"].map(|key| old[key].as_str().unwrap_or_default());
            shows(lines.next().unwrap(), &fields);
        }
        shows(lines.next().unwrap(), &["shopctl version"]);
    }
}

#[test]
fn replay_reads_every_line() {
    for home in OldHome::of_each_release() {
        let report = home.prints(&["replay"], 0);
        shows(&report, &[&format!("of {} calls", home.stored_log().len())]);
        assert!(!report.contains("could not be read"), "{report}");
    }
}

#[test]
fn replay_judges_the_old_calls_again() {
    for home in OldHome::of_each_release() {
        let deny_all = "[[rule]]\nid = 'all'\naction = 'deny'\ntool = '*'\nreason = 'No.'";
        home.file("~/deny-all.toml", deny_all);
        let changed = home.json_printed_by(&["replay", "--policy=../deny-all.toml", "--json"]);
        for old in home.stored_log() {
            let is_an_agents_end = old["action"].get("end").is_some();
            let is_listed = changed
                .iter()
                .any(|new| new["time"] == old["time"] && keeps(&new["action"], &old["action"]));
            assert!(is_listed || old["verdict"] == "deny" || is_an_agents_end, "{old}");
        }
    }
}
