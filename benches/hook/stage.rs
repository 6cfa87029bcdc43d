//! The folder that holds the projects and the homes.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::calls::Call;
use crate::cases::Case;
use crate::project::{self, Size, append};
use crate::session::Session;

const SERVICES: [&str; 10] = [
    "billing", "catalog", "identity", "ledger", "mailer", "reviews", "search", "shipping", "stock",
    "support",
];

#[derive(Clone, Copy)]
pub enum Policy {
    BuiltIn,
    Preset(&'static str),
    /// A preset and 30 rules.
    SmallTeam,
    /// A preset and 300 rules.
    LargeTeam,
}

impl Policy {
    pub fn name(self) -> &'static str {
        match self {
            Self::BuiltIn => "built-in",
            Self::Preset(name) => name,
            Self::SmallTeam => "30-rules",
            Self::LargeTeam => "300-rules",
        }
    }

    pub fn write_into(self, home: &Path) -> Result<()> {
        let (preset, services) = match self {
            Self::BuiltIn => return Ok(fs::create_dir_all(home)?),
            Self::Preset(name) => (name, &[][..]),
            Self::SmallTeam => ("specialist-team", &SERVICES[..1]),
            Self::LargeTeam => ("specialist-team", &SERVICES[..]),
        };
        let rules = |service: &&str| include_str!("data/rules.toml").replace("SERVICE", service);
        let rules = String::from_iter(services.iter().map(rules));
        let text = format!("version = 1\ninclude = [\"preset:{preset}\"]\n{rules}");
        append(&home.join(".agents/policy.toml"), &text)
    }
}

pub struct Stage {
    pub root: PathBuf,
}

impl Stage {
    /// It is made on first use, and shared by all programs.
    pub fn project(&self, size: Size) -> Result<PathBuf> {
        let root = self.root.join(format!("{size:?}").to_lowercase());
        if !root.exists() {
            project::create(&root, size)?;
        }
        Ok(root)
    }

    /// Writes a home for each policy and a file for each event, for other tools to use.
    pub fn export(&self, calls: &[Call], cases: &[Case], policies: &[Policy]) -> Result<()> {
        for policy in policies {
            policy.write_into(&self.root.join("homes").join(policy.name()))?;
        }
        let payloads = self.root.join("payloads");
        for (size, folder) in [(Size::Small, "small"), (Size::Large, "large")] {
            let events = Session { project: &self.project(size)?, number: 0 }.events(calls)?;
            for (number, event) in events.iter().enumerate() {
                let tool =
                    event.call.map_or(String::new(), |call| format!("-{}", calls[call].tool));
                let file = format!("{folder}/{number:03}-{}{tool}.json", event.name);
                append(&payloads.join(file), &format!("{}\n", event.payload))?;
            }
        }
        for case in cases {
            let name = case.name.replace(',', "").replace(' ', "-");
            let file = format!("cases/{}/{name}.json", case.policy.name());
            append(&payloads.join(file), &format!("{}\n", case.event(self)?.payload))?;
        }
        Ok(())
    }
}
