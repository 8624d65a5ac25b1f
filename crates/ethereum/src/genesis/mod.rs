//! The first block of a chain, and geth's file that describes it.

mod alloc;
mod config;
mod file;
mod prestate;

pub use alloc::Alloc;
use std::sync::Arc;

use alloy_primitives::{Address, Bytes, address, bytes};
pub use config::{BlobFields, blob_schedules};
pub use file::GenesisFile;
use pila_evm::InMemoryDatabase;
use pila_store::Store;

use crate::{Chain, Header, Ledger, Result, Spec};

/// The start of a chain that follows Ethereum's rules in full.
pub struct Genesis {
    /// Its rules.
    pub spec: Spec,
    /// Its first header, without the state root.
    pub header: Header,
    /// Its first accounts.
    pub accounts: InMemoryDatabase,
}

impl Genesis {
    /// Builds the ledger that holds only this block. The caller commits it to `chain`.
    pub fn ledger(&self, chain: &Chain) -> Result<Ledger> {
        let mut state = chain.begin(self.spec.clone())?;
        self.accounts
            .accounts()
            .try_for_each(|(address, account)| state.insert(address, account))?;
        state.into_genesis(self.header.clone())
    }

    /// Whether a chain has this first block and these rules.
    pub fn is_start_of(&self, ledger: &Ledger) -> Result<bool> {
        let own = self.ledger(&Chain::new(Arc::new(Store::temporary()), None))?;
        Ok(own.head().hash() == ledger.own_first_header()?.hash() && own.spec() == ledger.spec())
    }
}

/// The deterministic deployment proxy, which is at this address on most chains.
pub const CREATE2_DEPLOYER: Address = address!("4e59b44847b379578588920ca78fbf26c0b4956c");
/// The code at [`CREATE2_DEPLOYER`].
pub const CREATE2_DEPLOYER_CODE: Bytes = bytes!(
    "7fffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffe03601600081602082378035828234f58015156039578182fd5b8082525050506014600cf3"
);
