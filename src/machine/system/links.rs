//! Follows symlinks. Unlike `canonicalize`, it also resolves a path that does not exist yet and a
//! dangling link, and it looks at each folder only once.

use crate::text::file_name::{for_system, from_system};
use crate::text::path;
use std::cell::RefCell;
use std::collections::BTreeMap;

const MOST_LINKS: u8 = 16;
const MOST_FOLDERS: usize = 10_000;

/// Each folder's real path.
#[derive(Default)]
pub struct Links(RefCell<BTreeMap<String, String>>);

impl Links {
    pub fn follow(&self, path: &str) -> String {
        if path.len() > libc::PATH_MAX as usize {
            return path::normalise(path);
        }
        self.resolve(path, &mut { MOST_LINKS })
    }

    fn resolve(&self, path: &str, links_left: &mut u8) -> String {
        let Some((folder, name)) = path.trim_end_matches('/').rsplit_once('/') else {
            return "/".into();
        };
        let known = self.0.borrow().get(folder).cloned();
        let real_folder = known.unwrap_or_else(|| {
            let real = self.resolve(folder, links_left);
            let mut folders = self.0.borrow_mut();
            if folders.len() == MOST_FOLDERS {
                folders.clear();
            }
            folders.insert(folder.to_owned(), real.clone());
            real
        });
        let joined = path::join(&real_folder, name);
        if matches!(name, "." | "..") {
            return path::normalise(&joined);
        }
        match std::fs::read_link(for_system(&joined)) {
            Ok(target) if *links_left > 0 => {
                *links_left -= 1;
                self.resolve(&path::join(&real_folder, &from_system(target)), links_left)
            }
            _ => joined,
        }
    }
}
