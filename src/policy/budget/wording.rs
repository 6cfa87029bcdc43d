//! Says how much of a budget is used, and when it frees.

use super::account::Balance;
use crate::data::format::policy::Per;
use crate::store::budget::SLOT_LIFETIME;

impl Balance {
    pub fn explained(&self) -> String {
        let minutes = self.lapses_in.div_ceil(60);
        let wait = match minutes / 60 {
            0 => format!("{minutes} min"),
            hours => format!("{hours} h {} min", minutes % 60),
        };
        if self.is_lost && self.budget.tokens.is_some() {
            return "its count of tokens is damaged, and starts again in a new session.".into();
        } else if self.is_lost {
            return format!("its tally is damaged, and starts again in {wait}.");
        }
        let (used, limit) = (self.used, self.budget.limit());
        if used < limit {
            return format!("{used} of {limit} are used, and this call needs more than the rest.");
        }
        let unit = if self.budget.tokens.is_some() { "tokens" } else { "calls" };
        let rest = match self.budget.per {
            Per::Live => {
                return format!(
                    "{used} of {limit} agents are live. A slot frees when one of them ends, or in \
                     {wait} if it stays silent."
                );
            }
            Per::Turn if self.lapses_in <= SLOT_LIFETIME => {
                format!("this turn. It frees when the user next speaks, or in {wait}")
            }
            Per::Turn => "this turn. It frees when the user next speaks".into(),
            Per::Session => "this session. It frees only in a new session".into(),
            Per::Day => format!("the last 24 hours. The oldest frees in {wait}"),
            Per::Agent => "this agent's work. It does not free".into(),
        };
        format!("{used} of {limit} {unit} in {rest}.")
    }
}
