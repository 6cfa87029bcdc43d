//! Edits in place that evidently leave nothing of a file, or none of its values.

use super::scripts;
use crate::model::run::Run;

/// sed's addresses for every line, or for every line of an env file that has a value.
const EVERY_LINE: [&str; 10] =
    ["", "1,$", "1~1", "/./", "/.*/", "/^/", "/$/", "/^.*$/", "/=/", "/^$/!"];

pub fn holds_for(run: &Run) -> bool {
    let keeps_backup = run.values("-i").any(|suffix| !suffix.is_empty() && suffix != "inplace");
    let scripts = scripts::of(run);
    if keeps_backup || run.has_flag("--file") || !scripts.iter().all(|script| script.is_known()) {
        return false;
    }
    let commands = scripts.iter().flat_map(|script| script.view().split([';', '\n']));
    let commands: Vec<_> = commands.map(|command| command.replace(' ', "")).collect();
    let mentions = |word: &&str| commands.iter().any(|command| command.contains(word));
    let prints = ["print", "say", "puts", "write"].iter().any(mentions);
    let first = commands.first().map_or("", String::as_str);
    match &*run.program {
        "sed" | "gsed" if run.has_flag("-n") => !commands.iter().any(|command| sed_prints(command)),
        "sed" | "gsed" => {
            // An earlier command may print or branch, and a block has an address of its own.
            let is_plain = |command: &&String| !sed_prints(command) && !command.contains('{');
            commands.iter().take_while(is_plain).any(|command| sed_empties(command))
        }
        "perl" | "ruby" if run.has_flag("-p") => {
            matches!(first, "$_=\"\"" | "$_=''" | "undef$_") || replaces_all(first)
        }
        "perl" | "ruby" => run.has_flag("-n") && run.has_flag("-e") && !prints,
        // A pattern with no action prints its line.
        "awk" | "gawk" => !prints && matches!(&commands[..], [only] if is_all_actions(only)),
        _ => false,
    }
}

fn is_all_actions(awk: &str) -> bool {
    matches!(awk, "" | "0") || awk.starts_with('{') && awk.find('}') == Some(awk.len() - 1)
}

fn sed_prints(command: &str) -> bool {
    let flags = command.rsplit(|c: char| !c.is_alphanumeric() && c != '}').next();
    flags.is_some_and(|flags| flags.contains(['p', 'P']))
}

fn sed_empties(command: &str) -> bool {
    let deleted = command.strip_suffix('d');
    deleted.is_some_and(|address| EVERY_LINE.contains(&address))
        || matches!(command, "Q" | "1Q" | "z")
        || replaces_all(command.trim_start_matches("1,$"))
}

/// `s/.*//` or `s/=.*/=/`, with nothing of the match in the replacement.
fn replaces_all(command: &str) -> bool {
    let Some([pattern, replacement, flags]) = scripts::substitution(command) else { return false };
    matches!(pattern.trim_start_matches(['^', '=']).trim_end_matches('$'), ".*" | ".+" | ".\\+")
        && !pattern.starts_with("^=")
        && !replacement.contains(['&', '\\', '$'])
        && matches!(flags, "" | "g" | "s" | "gs")
}
