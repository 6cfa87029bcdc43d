//! Marked text as a path.

use super::{Marked, MarkedStr};
use crate::text::path;

impl MarkedStr {
    pub fn name(&self) -> &Self {
        self.part(path::name)
    }

    pub fn parent(&self) -> Option<&Self> {
        path::parent(&self.0).map(Self::wrap)
    }

    pub fn ancestors(&self) -> impl Iterator<Item = &Self> {
        self.parts(path::ancestors)
    }

    /// The part below `folder`: empty for the folder itself.
    pub fn below(&self, folder: &Self) -> Option<&Self> {
        path::below(&folder.0, &self.0).map(Self::wrap)
    }

    pub fn join(&self, path: &Self) -> Marked {
        Marked(path::join(&self.0, &path.0))
    }

    /// An unknown part may be any number of folders deep, so a `..` after it stays.
    pub fn normalised(&self) -> Marked {
        Marked(path::normalise_where(&self.0, &|name| Self::wrap(name).is_known()))
    }

    pub fn with_home(&self, home: &str) -> Marked {
        Marked(path::expand_home(Marked::from(home).view(), &self.0))
    }
}
