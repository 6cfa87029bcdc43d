//! A payload is JSON, so a host writes U+FFFD for each byte of a folder's name that is not UTF-8.

use crate::text::file_name::{for_system, from_system};
use crate::text::path;
use std::char::REPLACEMENT_CHARACTER;

pub fn own_folder() -> String {
    from_system(std::env::current_dir().unwrap_or_default())
}

/// The path on disk that an absolute one was made from. Of several, the hook's own is the likeliest.
pub fn restore(shown: String) -> String {
    if !shown.contains(REPLACEMENT_CHARACTER) {
        return shown;
    }
    let own = own_folder();
    let mut candidates = vec!["/".to_owned()];
    for name in shown.split('/').filter(|name| !name.is_empty()) {
        for folder in std::mem::take(&mut candidates) {
            if name.contains(REPLACEMENT_CHARACTER) {
                let entries = std::fs::read_dir(for_system(&folder)).into_iter().flatten();
                for entry in entries.flatten() {
                    if entry.file_name().to_string_lossy() == name {
                        candidates.push(from_system(entry.path()));
                    }
                }
            } else {
                candidates.push(path::join(&folder, name));
            }
        }
    }
    candidates.retain(|folder| std::fs::metadata(for_system(folder)).is_ok());
    let shared =
        |folder: &String| folder.bytes().zip(own.bytes()).take_while(|(a, b)| a == b).count();
    candidates.into_iter().max_by_key(shared).unwrap_or(shown)
}
