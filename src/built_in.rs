//! The static tables that `build.rs` makes from `policies/`.

pub use browser::BROWSER;
pub use programs::PROGRAMS;
pub use rules::{PRESETS, RULES};
pub use tiers::TIERS;

#[allow(unused_imports, reason = "which variants occur depends on the data")]
mod rules {
    use crate::format::condition::{
        Condition::*, Database::*, HostName::*, Place::*, PushKind::*, Secret::*, Unknown::*,
    };
    use crate::format::policy::{Ceiling::*, Example::*, Verdict::*, *};
    use crate::format::team::{Owned::*, Resumed::*, *};
    use crate::format::{index::Index, list::*};

    pub static RULES: PolicyFile = include!(concat!(env!("OUT_DIR"), "/rules.rs"));
    pub static PRESETS: Table<PolicyFile> = include!(concat!(env!("OUT_DIR"), "/presets.rs"));
}

mod programs {
    use crate::format::condition::{Place::*, Secret::*};
    use crate::format::program::{Act::*, Emitted::*, Handler::*, Language::*};
    use crate::format::program::{Program, ProgramTable};
    use crate::format::{index::Index, list::*};

    pub static PROGRAMS: ProgramTable = include!(concat!(env!("OUT_DIR"), "/programs.rs"));
}

mod browser {
    use crate::format::{browser::*, list::*};

    pub static BROWSER: BrowserTable = include!(concat!(env!("OUT_DIR"), "/browser.rs"));
}

mod tiers {
    use crate::format::{list::*, tiers::*};

    pub static TIERS: TiersFile = include!(concat!(env!("OUT_DIR"), "/tiers.rs"));
}
