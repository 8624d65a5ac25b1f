//! Whole-program facts that a front end needs from the start but learns only while translating,
//! such as which classes need a tag.
//!
//! The front end assumes that a fact is false until it is discovered. If it discovers one that it
//! has already assumed false, it translates the program again.

use std::{collections::HashSet, hash::Hash};

use crate::error::{Error, Result};

/// Each round finds all that it can, so a few are enough.
const MAX_ROUNDS: usize = 16;

pub(crate) struct Discoveries<T> {
    found: HashSet<T>,
    denied: HashSet<T>,
}

impl<T: Eq + Hash> Discoveries<T> {
    pub fn fixed_point<Output>(
        mut translate: impl FnMut(&mut Self) -> Result<Output>,
    ) -> Result<Output> {
        let mut this = Self { found: HashSet::new(), denied: HashSet::new() };
        for _ in 0..MAX_ROUNDS {
            let output = translate(&mut this)?;
            if std::mem::take(&mut this.denied).is_disjoint(&this.found) {
                return Ok(output);
            }
        }
        Err(Error::new("its types depend on each other too deeply to be compiled"))
    }

    pub fn add(&mut self, discovery: T) {
        self.found.insert(discovery);
    }

    pub fn has(&mut self, discovery: T) -> bool {
        let is_found = self.found.contains(&discovery);
        self.denied.extend((!is_found).then_some(discovery));
        is_found
    }
}
