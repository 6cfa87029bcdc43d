//! The shape of the source: imports run one way, the core knows no host, and a name has one meaning.

use hx_hook::data::format::condition::HostName;
use regex::Regex;
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

const SOURCE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src");
/// Users' files spell the hosts' names, so their formats do too. The sample is such a set of files.
const MAY_NAME_HOSTS: [&str; 3] =
    ["data/format/condition/host.rs", "data/format/tiers.rs", "machine/sample.rs"];

/// Each source file below `folder`, by its path below `src/`, without its comments.
fn sources(folder: &str) -> Vec<(String, String)> {
    let mut found = Vec::new();
    for entry in Path::new(SOURCE).join(folder).read_dir().unwrap() {
        let path = entry.unwrap().path();
        let name = path.strip_prefix(SOURCE).unwrap().to_str().unwrap().to_owned();
        if path.is_dir() {
            found.extend(sources(&name));
        } else if name.ends_with(".rs") {
            let text = fs::read_to_string(path).unwrap();
            let code = text.lines().filter(|line| !line.trim_start().starts_with("//"));
            found.push((name, code.collect::<Vec<_>>().join("\n")));
        }
    }
    found
}

fn module_of(file: &str) -> Vec<&str> {
    file.trim_end_matches(".rs").split('/').filter(|&part| part != "mod" && part != "lib").collect()
}

/// The modules that `crate::` and `super::` paths lead to, and what they take from there.
fn imports<'a>(file: &'a str, code: &'a str) -> Vec<Vec<&'a str>> {
    let paths = Regex::new(r"\b(crate::|(?:super::)+)((?:\w+::)*)(\w+|\{[^;]*\})").unwrap();
    let first_words = Regex::new(r"(?:^|[{,])\s*(\w+)").unwrap();
    let mut found = Vec::new();
    for path in paths.captures_iter(code) {
        let (_, [start, middle, end]) = path.extract();
        let mut module = module_of(file);
        let up = if start == "crate::" { module.len() } else { start.len() / "super::".len() };
        module.truncate(module.len().saturating_sub(up));
        module.extend(middle.split_terminator("::"));
        let ends = first_words.captures_iter(end).map(|word| word.extract::<1>().1[0]);
        found.extend(ends.map(|end| [&module[..], &[end]].concat()));
    }
    found
}

/// Imports of a module that `root` declares after the importing one.
fn wrong_way(root: &str, files: &[(String, String)]) -> Vec<String> {
    let declarations = &files.iter().find(|(file, _)| file == root).unwrap().1;
    let declared = Regex::new(r"(?m)^(?:pub )?mod (\w+);").unwrap();
    let order: Vec<_> = declared.captures_iter(declarations).map(|one| one[1].to_owned()).collect();
    let above = module_of(root);
    let rank = |module: &[&str]| {
        let own = module.strip_prefix(&above[..])?.first()?;
        order.iter().position(|name| name == own)
    };
    let mut wrong = Vec::new();
    for (file, code) in files {
        let Some(own) = rank(&module_of(file)) else { continue };
        let later = imports(file, code).into_iter().filter(|used| rank(used) > Some(own));
        wrong.extend(later.map(|used| format!("{file} uses {}", used.join("::"))));
    }
    wrong
}

#[test]
fn a_module_uses_only_those_that_are_declared_before_it() {
    let files = sources("");
    for root in ["lib.rs", "analyse/mod.rs"] {
        assert_eq!(wrong_way(root, &files), [""; 0]);
    }
}

#[test]
fn an_import_that_runs_the_wrong_way_is_found_in_any_spelling() {
    for (file, code) in [
        ("early/mod.rs", "use crate::late::Thing;"),
        ("early/mod.rs", "use crate::{early::Own, late};"),
        ("early/mod.rs", "use super::late::Thing;"),
        ("early/inner.rs", "fn f() { super::super::late::g() }"),
    ] {
        let files = [("lib.rs", "pub mod early;\nmod late;"), (file, code)];
        let files = files.map(|(file, code)| (file.to_owned(), code.to_owned()));
        assert_eq!(wrong_way("lib.rs", &files).len(), 1, "{code}");
    }
}

#[test]
fn only_the_hosts_folder_knows_which_host_is_which() {
    let names = HostName::ALL.map(|host| host.name().split('-').next().unwrap()).join("|");
    let named = Regex::new(&format!("(?i){names}")).unwrap();
    for (file, code) in sources("") {
        if !file.starts_with("hosts/") && !MAY_NAME_HOSTS.contains(&file.as_str()) {
            assert_eq!(code.lines().find(|line| named.is_match(line)), None, "{file}");
        }
    }
}

#[test]
fn no_two_public_types_share_a_name() {
    let definition = Regex::new(r"(?m)^pub(?:\(\w+\))? (?:struct|enum|trait|type) (\w+)").unwrap();
    let mut defined = BTreeMap::new();
    for (file, code) in sources("") {
        for name in definition.captures_iter(&code) {
            assert_eq!(
                defined.insert(name[1].to_owned(), file.clone()),
                None,
                "{file}: {}",
                &name[1]
            );
        }
    }
    assert!(defined.contains_key("Effect"));
}
