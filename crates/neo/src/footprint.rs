//! Limits the memory that a run's interop objects take.

use pila_neovm::Fault;

/// The reference nodes need no such limit, because they garbage-collect the objects that a script
/// drops.
const LIMIT: usize = 128 << 20;

/// Bytes that are held so far.
#[derive(Clone, Default)]
pub(crate) struct Footprint(usize);

impl Footprint {
    pub(crate) fn add(&mut self, bytes: usize) -> Result<(), Fault> {
        self.resize(0, bytes)
    }

    /// Updates the total for an object whose size has changed.
    pub(crate) fn resize(&mut self, before: usize, after: usize) -> Result<(), Fault> {
        self.0 = self.0.saturating_sub(before).saturating_add(after);
        if self.is_exceeded() {
            return Err(Fault::TooLarge("the memory of the run's interop objects"));
        }
        Ok(())
    }

    pub(crate) fn bytes(&self) -> usize {
        self.0
    }

    pub(crate) fn is_exceeded(&self) -> bool {
        self.0 > LIMIT
    }
}
