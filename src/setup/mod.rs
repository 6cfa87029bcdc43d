//! Editing other programs' files safely. Each host plans its edits, and `edit` makes them.

pub mod checkup;
pub mod contract;
pub mod edit;
pub mod footprint;
pub mod hook_file;
mod host;
pub mod import;
pub mod inventory;
pub mod json_file;
pub mod kept_copy;
pub mod machine;
pub mod marked_block;
pub mod nested_hooks;
pub mod plugin;
pub mod sync;

pub use host::HostSetup;
