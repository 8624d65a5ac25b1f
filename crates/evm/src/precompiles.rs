//! Finding the precompile at an address: the fork's, or one that the embedder added.

use std::sync::Arc;

use alloy_primitives::Address;
use pila_evm_precompiles::{Precompile, PrecompileError, PrecompileResult};

use crate::Rules;

type Custom = Arc<dyn Fn(&[u8], u64) -> PrecompileResult + Send + Sync>;

#[derive(Clone, Default)]
pub(crate) struct Precompiles {
    custom: Vec<(Address, Custom)>,
}

#[inline]
fn built_in(rules: &Rules, address: Address) -> Option<&'static Precompile> {
    let number = address.strip_prefix(&[0; 18])?.try_into().map(u16::from_be_bytes).ok()?;
    rules.precompiles.iter().find(|precompile| precompile.number() == number)
}

impl Precompiles {
    pub(crate) fn add(&mut self, address: Address, precompile: Custom) {
        self.custom.retain(|(other, _)| *other != address);
        self.custom.push((address, precompile));
    }

    #[inline]
    fn custom(&self, address: Address) -> Option<&Custom> {
        self.custom.iter().find(|(other, _)| *other == address).map(|(_, precompile)| precompile)
    }

    #[inline]
    pub(crate) fn contains(&self, rules: &Rules, address: Address) -> bool {
        built_in(rules, address).is_some() || self.custom(address).is_some()
    }

    /// `None` if there is no precompile at `address`.
    pub(crate) fn call(
        &self,
        rules: &Rules,
        address: Address,
        input: &[u8],
        gas: u64,
    ) -> Option<PrecompileResult> {
        let result = match self.custom(address) {
            Some(custom) => custom(input, gas),
            None => built_in(rules, address)?.call(input, gas),
        };
        let is_overspent = result.as_ref().is_ok_and(|output| output.gas_used > gas);
        Some(if is_overspent { Err(PrecompileError::OutOfGas) } else { result })
    }
}
