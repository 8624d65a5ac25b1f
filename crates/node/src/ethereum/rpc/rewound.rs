//! The last ledger that was rewound for a proof. Rewinding costs as much as has changed since the block, and
//! clients ask for many proofs at one block.

use alloy_primitives::B256;
use parking_lot::Mutex;
use pila_ethereum::Ledger;

use crate::jsonrpc::Result;

/// The head and the version that a ledger was rewound from, and the version that it was rewound to.
type Rewind = (B256, u64, u64);

#[derive(Default)]
pub(crate) struct RewoundLedger(Mutex<Option<(Rewind, Ledger)>>);

impl RewoundLedger {
    /// `ledger` as it was at `version`.
    pub(super) fn at(&self, ledger: Ledger, version: u64) -> Result<Ledger> {
        let wanted = (ledger.head().hash(), ledger.version()?, version);
        if let Some((_, kept)) = self.0.lock().as_ref().filter(|(rewind, _)| *rewind == wanted) {
            return Ok(kept.clone());
        }
        self.forget();
        let rewound = ledger.rewind(version)?;
        *self.0.lock() = Some((wanted, rewound.clone()));
        Ok(rewound)
    }

    /// Call this after each commit: a ledger that is kept holds every value that later commits replace.
    pub(crate) fn forget(&self) {
        self.0.lock().take();
    }
}
