//! What passes along the pipeline: a call, its effects and the decision. Nothing here looks at
//! the machine.

pub mod abilities;
pub mod browser;
pub mod budget;
pub mod call;
pub mod decision;
pub mod effect;
pub mod fault;
pub mod output;
pub mod patch;
pub mod recording;
pub mod run;
pub mod scopes;
pub mod site;
