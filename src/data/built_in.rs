//! The static tables that `build.rs` makes from `policies/`.

pub use browser::BROWSER;
pub use programs::PROGRAMS;
pub use rules::{PRESETS, RULES};
pub use secrets::SECRETS;
pub use tiers::TIERS;
pub use tools::TOOLS;

/// A list of the built-in rules.
pub fn list(name: &str) -> super::format::condition::Patterns {
    RULES.lists.get(name).copied().unwrap_or_default()
}

#[allow(unused_imports, reason = "which variants occur depends on the data")]
mod rules {
    use crate::data::format::condition::Recorded::*;
    use crate::data::format::condition::{
        Condition::*, Database::*, HostName::*, Named, Place::*, PushKind::*, Secret::*, Unknown::*,
    };
    use crate::data::format::policy::Per::*;
    use crate::data::format::policy::{Ceiling::*, Verdict::*, *};
    use crate::data::format::team::{Owned::*, Resumed::*, *};
    use crate::data::format::{index::Index, list::*};

    pub static RULES: PolicyFile = include!(concat!(env!("OUT_DIR"), "/rules.rs"));
    pub static PRESETS: Table<PolicyFile> = include!(concat!(env!("OUT_DIR"), "/presets.rs"));
}

mod programs {
    use crate::data::format::condition::{HostName::*, Place::*, Secret::*};
    use crate::data::format::program::{Act::*, Emitted::*, Handler::*, Language::*};
    use crate::data::format::program::{Program, ProgramTable};
    use crate::data::format::selector::{Choices, Extract::*, Selector::*};
    use crate::data::format::{index::Index, list::*};

    pub static PROGRAMS: ProgramTable = include!(concat!(env!("OUT_DIR"), "/programs.rs"));
}

mod browser {
    use crate::data::format::{browser::*, list::*};

    pub static BROWSER: BrowserTable = include!(concat!(env!("OUT_DIR"), "/browser.rs"));
}

mod secrets {
    use crate::data::format::{list::Text, secrets::*};

    pub static SECRETS: SecretTable = include!(concat!(env!("OUT_DIR"), "/secrets.rs"));
}

mod tools {
    use crate::data::format::{list::*, tool::*};

    pub static TOOLS: ToolTable = include!(concat!(env!("OUT_DIR"), "/tools.rs"));
}

mod tiers {
    use crate::data::format::{list::*, tiers::*};

    pub static TIERS: TiersFile = include!(concat!(env!("OUT_DIR"), "/tiers.rs"));
}
