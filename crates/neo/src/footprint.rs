//! The memory that a host's objects take during a run.

use pila_neovm::Fault;

/// The reference nodes have no such limit, as they collect what a script has dropped.
const LIMIT: usize = 128 << 20;

/// Bytes that are held so far.
#[derive(Clone, Default)]
pub(crate) struct Footprint(usize);

impl Footprint {
    pub(crate) fn add(&mut self, bytes: usize) -> Result<(), Fault> {
        self.resize(0, bytes)
    }

    /// Something that was counted has another size now.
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
