//! An override that lifts one rule for one call in one folder.

use crate::data::format::policy::PolicyFile;
use crate::engine::Request;
use crate::machine::Facts;
use crate::model::call::Action;
use crate::policy::{LayerKind, as_toml, project_root};
use crate::store::consent::Refusal;
use crate::text::wildcard::literal;
use crate::text::{line_end, path};
use anyhow::{Context, bail};
use std::io::{ErrorKind, Write};

pub struct LastingOverride {
    /// The file of the rule's own layer, since only there does the rule always exist.
    pub file: String,
    pub needs_trust: bool,
    keys: Vec<(&'static str, String)>,
}

impl LastingOverride {
    /// `None` unless the rule is unsealed, the call is logged whole and the override would work.
    pub fn for_refusal(refusal: &Refusal, facts: &dyn Facts) -> Option<Self> {
        let Refusal { call, record, .. } = refusal;
        if record.sealed || record.redacted {
            return None;
        }
        let mut request = Request::recalled(call.clone());
        let mut policy = request.policy(facts);
        let at = policy.rules().find(|rule| rule.item.id.0 == refusal.rule())?.layer;
        let layer = &mut policy.layers[at];
        let root = project_root(&layer.file).filter(|_| layer.kind == LayerKind::Project);
        // A cloned project's file may be a link to any other.
        if root.is_some_and(|root| {
            path::below(&facts.real_path(root), &facts.real_path(&layer.file)).is_none()
        }) {
            return None;
        }
        let (anchor, base) = root.map_or(("~", facts.home()), |root| ("$PROJECT", root));
        let folder = match path::below(base, &call.cwd) {
            Some("") => anchor.to_owned(),
            Some(inside) => format!("{anchor}/{}", literal(inside)),
            None => literal(&call.cwd),
        };
        let mut keys = vec![("rule", refusal.rule().to_owned()), ("action", "allow".into())];
        if !matches!(call.action, Action::Shell(_)) {
            keys.push(("tool", literal(&call.tool)));
        }
        keys.extend([("exactly", call.action.to_string()), ("cwd", folder)]);
        let lasting = Self { file: layer.file.clone(), needs_trust: root.is_some(), keys };

        let trial = PolicyFile::parse(&lasting.table("trial"), layer.file.clone().into()).ok()?;
        layer.files.push(trial);
        layer.trusted = true;
        let findings = request.judge(&policy, facts).decision.findings;
        findings.iter().all(|finding| finding.rule != refusal.rule()).then_some(lasting)
    }

    fn table(&self, reason: &str) -> String {
        let keys = self.keys.iter().map(|(key, text)| (*key, &**text)).chain([("reason", reason)]);
        let lines = keys.map(|(key, text)| format!("{key} = {}\n", as_toml::value(&text.into())));
        ["[[override]]\n".to_owned()].into_iter().chain(lines).collect()
    }

    /// Appends it to the file, and returns what was added.
    pub fn write(&self, reason: &str, facts: &dyn Facts) -> anyhow::Result<String> {
        let file = &self.file;
        let before = match facts.read(file) {
            Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
            other => other.with_context(|| format!("cannot read {file}"))?,
        };
        let gap = match before.chars().last() {
            None => "",
            Some('\n') => "\n",
            Some(_) => "\n\n",
        };
        let line_end = line_end(&before);
        let table = self.table(reason);
        let added = [gap, &table].concat().replace('\n', line_end);
        if let Err(error) = PolicyFile::parse(&(before + &added), Default::default()) {
            bail!(
                "{file} is left as it is: with the override, line {}: {}",
                error.line,
                error.message
            );
        }
        std::fs::create_dir_all(path::parent(file).unwrap_or("/"))
            .and_then(|()| std::fs::File::options().create(true).append(true).open(file))
            .and_then(|mut opened| opened.write_all(added.as_bytes()))
            .with_context(|| format!("cannot write {file}"))?;
        Ok(table)
    }
}
