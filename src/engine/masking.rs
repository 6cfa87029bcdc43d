//! The pipeline after a call: finds the secrets in its output, and masks them.

use crate::analyse::{Analysis, analyse};
use crate::hosts::{Replacement, read_client};
use crate::machine::Facts;
use crate::model::call::{Action, Call};
use crate::model::decision::{Decision, Verdict};
use crate::model::effect::{Effect, Kind};
use crate::model::fault::{FAULT_RULE, WITHHELD, WITHHELD_ADVICE};
use crate::model::output::{Output, Reading};
use crate::policy::Policy;
use crate::store::log::Record;
use crate::text::json::Json;
use crate::text::one_line;
use std::collections::BTreeSet;
use std::fmt::Display;

const MOST_NAMES: usize = 16;
const MEANING: &str = "hx-hook: each [hx-hook: secret …] stands for a secret that is intact at its \
    source. Do not write it to a file or try to reveal it.";

/// What becomes of an output that is not clean.
pub struct Masking {
    /// `Rewrite` if it is masked, `Deny` if it is withheld, and `Allow` if the host shows it anyway.
    pub verdict: Verdict,
    pub rule: &'static str,
    /// Of the secrets.
    pub names: Vec<String>,
    /// How many different ones there are.
    secrets: usize,
    /// With placeholders. `None` if it could not be scanned.
    pub output: Option<Json>,
    pub report: String,
    analysis: Analysis,
}

impl Masking {
    /// `None` if the output can go to the model as it is. It stores nothing.
    pub fn of(output: &Output, call: &Call, policy: &Policy, facts: &dyn Facts) -> Option<Self> {
        let reading = Reading::of(&output.json);
        let hits = match policy.secrets_in(&reading.text, call, facts) {
            Ok(hits) if hits.is_empty() => return None,
            Ok(hits) => hits,
            Err(cause) => return output.is_replaceable.then(|| Self::withheld(&cause)),
        };
        let analysis = analyse(call, facts, read_client).unwrap_or_else(|_| Analysis {
            effects: vec![Effect::bare(Kind::Call)],
            ..Analysis::default()
        });
        let hits = policy.to_mask(hits, call, &analysis.effects, facts);
        let changes: Vec<_> =
            hits.iter().map(|hit| (hit.range.clone(), hit.placeholder())).collect();
        let (mut names, mut values, mut rule) = (Vec::new(), BTreeSet::new(), None);
        let masked = reading.replaced(&changes, &mut |at| {
            rule.get_or_insert(hits[at].rule.item.id.0);
            values.insert(reading.text.get(hits[at].range.clone()).unwrap_or_default());
            if names.len() < MOST_NAMES && !names.contains(&hits[at].name) {
                names.push(hits[at].name.clone());
            }
        });
        let (rule, listed) = (rule?, one_line(&names.join(", ")));
        let (verdict, report) = if output.is_replaceable {
            (Verdict::Rewrite, format!("hx-hook: rewrite {rule}: The output is masked: {listed}."))
        } else {
            let report = format!(
                "hx-hook: the model was shown a secret, in output that this host lets no hook \
                 mask: {listed}. It should not be used or repeated, and may need replacing."
            );
            (Verdict::Allow, report)
        };
        Some(Self {
            verdict,
            rule,
            names,
            secrets: values.len(),
            output: Some(masked),
            report,
            analysis,
        })
    }

    pub fn withheld(cause: &dyn Display) -> Self {
        Self {
            verdict: Verdict::Deny,
            rule: FAULT_RULE,
            names: Vec::new(),
            secrets: 0,
            output: None,
            report: one_line(&format!("{WITHHELD}{cause}. {WITHHELD_ADVICE}")),
            analysis: Analysis::default(),
        }
    }

    /// `None` if the host cannot replace the output.
    pub fn replacement<'a>(&'a self, report: &'a str) -> Option<Replacement<'a>> {
        let note = if self.output.is_some() { MEANING } else { &self.report };
        (self.verdict > Verdict::Allow).then_some(Replacement {
            output: self.output.as_ref(),
            note,
            report,
        })
    }

    pub fn record(&self, mut call: Call, facts: &dyn Facts) -> Record {
        if self.output.is_none() {
            // Only an analysis tells which of its words must stay out of the log.
            call.action = Action::Other;
        }
        let record = Record {
            verdict: self.verdict,
            rule: Some(self.rule.into()),
            report: self.report.clone(),
            masked: Some(self.names.clone()),
            secrets: if self.secrets > self.names.len() { self.secrets } else { 0 },
            ..Record::new(&Decision::default())
        };
        record.with_call(call, &self.analysis.effects, facts)
    }
}
