//! Checks the lines `override: <document § section> — <reason>` in instruction files.

use super::Documents;
use super::markdown::{self, HeadedText};
use super::reconcile::MARKERS;
use crate::data::format::parse::closest;
use crate::data::format::policy::Origin;
use crate::machine::{Facts, git};
use crate::policy::Problem;
use crate::setup::HostSetup;
use crate::setup::machine::Machine;
use crate::text::{order, path};
use std::collections::BTreeSet;

const KEYWORD: &str = "override:";
const DASHES: [&str; 4] = ["—", "–", " -- ", " - "];
const SHARED_PROJECT_FILE: &str = "AGENTS.md";

#[derive(Debug, thiserror::Error)]
enum Flaw {
    #[error("write it as `override: <document> § <section> — <reason>`")]
    Form,
    #[error("the override has no reason; add ` — ` and why the section does not fit here")]
    NoReason,
    #[error("the override names `{0}`, but no such Markdown file is here or in ~/.agents")]
    NoDocument(String),
    #[error("{document} has no section `{section}`{hint}")]
    NoSection { document: String, section: String, hint: String },
    #[error("`{section}` in {document} is sealed, so it cannot be overridden")]
    Sealed { document: String, section: String },
    /// Agents are told this, so it quotes none of a project's words.
    #[error("the section that it names is sealed, so it cannot be overridden")]
    SealedInProject,
}

/// Of the account's files, the hosts' global ones, and those of the project that `cwd` is in.
pub fn problems(cwd: &str, hosts: &[&dyn HostSetup], facts: &dyn Facts) -> Vec<Problem> {
    flawed(cwd, hosts, facts, |_| true)
}

/// Of those, the lines that override a sealed section.
pub fn against_seals(cwd: &str, hosts: &[&dyn HostSetup], facts: &dyn Facts) -> Vec<Problem> {
    flawed(cwd, hosts, facts, |flaw| matches!(flaw, Flaw::Sealed { .. } | Flaw::SealedInProject))
}

fn flawed(
    cwd: &str,
    hosts: &[&dyn HostSetup],
    facts: &dyn Facts,
    counts: fn(&Flaw) -> bool,
) -> Vec<Problem> {
    let account = path::join(facts.home(), ".agents");
    let root = git::root(facts, cwd).unwrap_or(cwd);
    let mut seen = BTreeSet::new();
    let mut problems = Vec::new();
    for file in instruction_files(cwd, root, &account, hosts, facts) {
        let Ok(text) = facts.read(&file) else { continue };
        if !seen.insert(facts.real_path(&file)) {
            continue;
        }
        // The account's come first, so that a project's file of the same name lifts no seal.
        let folders = [&account, &format!("{account}/adapters"), root];
        let folders = [&folders[..], &[path::parent(&file).unwrap_or(root)]].concat();
        let mut is_generated = false;
        for (line, text) in markdown::prose(&text) {
            is_generated = text == MARKERS.begin || is_generated && text != MARKERS.end;
            let Some(claim) = claim_in(text).filter(|_| !is_generated) else { continue };
            if let Some(flaw) = check(claim, &folders, facts).err().filter(counts) {
                let origin = Origin { file: file.clone().into(), line };
                problems.push(Problem { origin, message: flaw.to_string() });
            }
        }
    }
    problems
}

fn instruction_files(
    cwd: &str,
    root: &str,
    account: &str,
    hosts: &[&dyn HostSetup],
    facts: &dyn Facts,
) -> Vec<String> {
    let folders = ["/adapters", "/orchestrators"].map(|name| [account, name].concat());
    let folders = folders.into_iter().chain([path::join(root, ".agents")]);
    let listed = folders.flat_map(|folder| {
        let names = facts.list(&folder).into_iter().map(|(name, _)| name);
        names
            .filter(|name| markdown::is_file_name(name))
            .map(move |name| path::join(&folder, &name))
    });
    let global = Machine::this_one()
        .into_iter()
        .flat_map(|machine| hosts.iter().filter_map(move |host| host.instruction_file(&machine)));
    let project = path::ancestors(cwd).take_while(|folder| path::below(root, folder).is_some());
    let own = hosts.iter().flat_map(|host| host.project_instructions());
    let names = own.chain([&SHARED_PROJECT_FILE]);
    let project = project.flat_map(|folder| names.clone().map(|name| path::join(folder, name)));
    let shared = Documents::new(facts).files().into_iter();
    shared
        .chain(listed)
        .chain(global.map(|file| file.display().to_string()))
        .chain(project)
        .collect()
}

/// What follows the keyword, unless the line only shows the form.
fn claim_in(line: &str) -> Option<&str> {
    let (keyword, claim) = markdown::undecorated(line).split_at_checked(KEYWORD.len())?;
    let claim = claim.trim_matches(['*', '`', ' ', '\t']);
    let is_form = claim.starts_with('<') && claim.matches('<').count() > 1;
    (keyword.eq_ignore_ascii_case(KEYWORD) && !is_form).then_some(claim)
}

fn check(claim: &str, folders: &[&str], facts: &dyn Facts) -> Result<(), Flaw> {
    let (name, rest) = claim.split_once('§').ok_or(Flaw::Form)?;
    let name = name.trim_matches(['<', '`', ' ']);
    let (document, sections) =
        find_document(name, folders, facts).ok_or_else(|| Flaw::NoDocument(name.to_owned()))?;

    // A title may have a dash of its own, so each place is tried.
    let mut readings: Vec<_> = DASHES
        .iter()
        .flat_map(|dash| rest.match_indices(dash))
        .map(|(at, dash)| (&rest[..at], &rest[at + dash.len()..]))
        .chain([(rest, "")])
        .map(|(section, reason)| (markdown::plain(section.trim_end_matches(['>', ' '])), reason))
        .collect();
    order::sort_by_key(&mut readings, |(section, _)| section.len());
    let called = |name: &str| sections.iter().filter(|one| one.is_called(name)).collect::<Vec<_>>();
    let Some((section, reason)) = readings.iter().rfind(|(name, _)| !called(name).is_empty())
    else {
        let section = readings.swap_remove(0).0;
        let near = closest(&section, sections.iter().map(HeadedText::words));
        let hint = near.map(|title| format!("; did you mean `{title}`?")).unwrap_or_default();
        return Err(Flaw::NoSection { document, section, hint });
    };
    if called(section).iter().any(|section| section.is_sealed) {
        return Err(match is_accounts(&document, facts) {
            true => Flaw::Sealed { document, section: section.clone() },
            false => Flaw::SealedInProject,
        });
    }
    if reason.chars().any(char::is_alphanumeric) { Ok(()) } else { Err(Flaw::NoReason) }
}

fn find_document(
    name: &str,
    folders: &[&str],
    facts: &dyn Facts,
) -> Option<(String, Vec<HeadedText>)> {
    let name = path::expand_home(facts.home(), name);
    let name = if markdown::is_file_name(&name) { name.to_string() } else { format!("{name}.md") };
    let places =
        folders.iter().map(|folder| path::normalise(&path::join(folder, &name)).to_string());
    // A cloned project's file may be a link to a secret.
    places.filter(|file| markdown::is_file_name(&facts.real_path(file))).find_map(|file| {
        let own = facts.read(&file).ok()?;
        let text = if is_accounts(&file, facts) { Documents::new(facts).text(&file) } else { own };
        Some((file, markdown::sections(&text)))
    })
}

fn is_accounts(file: &str, facts: &dyn Facts) -> bool {
    path::below(&path::join(facts.home(), ".agents"), file).is_some()
}
