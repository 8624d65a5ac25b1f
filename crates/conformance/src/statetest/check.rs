//! Running one case, and comparing the result with what the test expects.

use alloy_primitives::{B256, keccak256};
use pila_ethereum::trie::state_root;
use pila_evm::{AccountChange, AccountInfo, Evm, Execution, Fork, InMemoryDatabase, ParallelBlock};

use super::Case;
use crate::suite::RunMode;

/// The result of one case.
pub struct CaseOutcome {
    /// The root of the state after the transaction.
    pub state_root: B256,
    /// How the result differs from what is expected; `None` if the case passed.
    pub failure: Option<String>,
}

impl<'a> Case<'a> {
    /// An EVM with default settings, over the state before.
    pub fn evm(&self, fork: Fork) -> Evm<&'a InMemoryDatabase> {
        Evm::new(self.state()).with_rules(fork).with_block(self.block(fork))
    }

    pub(super) fn run(&self, fork: Fork, mode: RunMode) -> CaseOutcome {
        let mut evm = self.evm(fork).with_tier(mode.tier).with_parallelism(mode.parallelism);
        let run = |tx| {
            let ahead = ParallelBlock::new(std::slice::from_ref(&tx)).take(&mut evm, 0, u64::MAX);
            Ok(ahead.unwrap_or_else(|| evm.transact(&tx))?)
        };
        self.check_result(fork, &self.transaction().and_then(run))
    }

    /// Compares a result, or a rejection, with what the test expects.
    pub fn check_result(&self, fork: Fork, result: &anyhow::Result<Execution>) -> CaseOutcome {
        let expected = self.expected;
        let (changes, logs) =
            result.as_ref().map_or((&[][..], &[][..]), |run| (&run.changes, &run.logs));
        let state_root = state_root(self.state(), changes);
        let mut encoded_logs = Vec::new();
        alloy_rlp::encode_list::<_, alloy_primitives::Log>(logs, &mut encoded_logs);
        let logs_hash = keccak256(encoded_logs);

        let failure = match (result, &expected.expect_exception) {
            (Ok(_), Some(exception)) => {
                Some(format!("the transaction ran, but should be rejected: {exception}"))
            }
            (Err(error), None) => Some(format!("the transaction was rejected: {error:#}")),
            (Err(_), Some(_)) if self.expects_only_a_new_coinbase(fork) => None,
            _ if state_root != expected.hash => {
                Some(format!("the state root is {state_root}, not {}", expected.hash))
            }
            _ if logs_hash != expected.logs => {
                Some(format!("the logs hash is {logs_hash}, not {}", expected.logs))
            }
            _ => None,
        };
        CaseOutcome { state_root, failure }
    }

    /// Some tests were filled by a tool that touches the coinbase even for a rejected transaction,
    /// and before Spurious Dragon that leaves an empty account.
    fn expects_only_a_new_coinbase(&self, fork: Fork) -> bool {
        let address = self.block(fork).coinbase;
        let touch = AccountChange {
            address,
            before: None,
            after: Some(AccountInfo::default()),
            code: None,
            storage: Vec::new(),
        };
        !fork.rules().clear_empty_accounts
            && self.state().get(address).is_none()
            && state_root(self.state(), &[touch]) == self.expected.hash
    }
}
