//! Made-up signatures that `ecrecover` attributes to chosen accounts, on a development chain.

use alloy_primitives::{Bytes, FixedBytes};
use pila_evm::{Database, Evm};
use pila_evm_precompiles::ECRECOVER;

use super::Spec;

impl Spec {
    /// Gives an EVM an `ecrecover` that knows [`Self::impersonated_signatures`], if there are any.
    pub(crate) fn impersonate_signatures<D: Database>(&self, evm: Evm<D>) -> Evm<D> {
        if self.impersonated_signatures.is_empty() {
            return evm;
        }
        let signers = self.impersonated_signatures.clone();
        evm.with_precompile(ECRECOVER.address(), move |input, gas| {
            let mut output = ECRECOVER.call(input, gas)?;
            // The input is the hash, v, r and s, a word each.
            let words = FixedBytes::<128>::right_padding_from(&input[..input.len().min(128)]);
            let signature = Bytes::from([&words[64..], &words[63..64]].concat());
            if let Some(signer) = signers.get(&signature) {
                output.bytes = signer.into_word().into();
            }
            Ok(output)
        })
    }
}
