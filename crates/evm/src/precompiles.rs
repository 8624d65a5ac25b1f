//! Finding the precompile at an address: the fork's, or one that the embedder added.

use std::sync::Arc;

use alloy_primitives::Address;
use pila_evm_precompiles::{Precompile, PrecompileError, PrecompileResult};

use crate::{Rules, parallel::PrecompileCalls};

type Custom = Arc<dyn Fn(&[u8], u64) -> PrecompileResult + Send + Sync>;

#[derive(Clone, Default)]
pub(crate) struct Precompiles {
    custom: Vec<(Address, Custom)>,
    /// Overrides from `move_precompile`: the built-in that now runs at each address, if any. They
    /// do not change which addresses start warm.
    moved: Vec<(Address, Option<&'static Precompile>)>,
}

pub(crate) struct PrecompileStatus {
    pub is_precompile: bool,
    pub is_warm: bool,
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

    pub(crate) fn relocate(&mut self, rules: &Rules, from: Address, to: Option<Address>) {
        // The first entry for an address wins. A precompile that moves in goes to the front, so
        // that it overrides one that moved out.
        self.moved.push((from, None));
        if let Some((to, precompile)) = to.zip(built_in(rules, from)) {
            self.moved.insert(0, (to, Some(precompile)));
        }
    }

    #[inline]
    fn built_in_at(&self, rules: &Rules, address: Address) -> Option<&'static Precompile> {
        let moved = self.moved.iter().find(|(other, _)| *other == address);
        moved.map_or_else(|| built_in(rules, address), |(_, precompile)| *precompile)
    }

    #[inline]
    pub(crate) fn status(&self, rules: &Rules, address: Address) -> PrecompileStatus {
        let is_custom = self.custom(address).is_some();
        PrecompileStatus {
            is_precompile: is_custom || self.built_in_at(rules, address).is_some(),
            is_warm: is_custom || built_in(rules, address).is_some(),
        }
    }

    /// The price of a call to a built-in precompile. That of a custom one is not known beforehand.
    pub(crate) fn price(&self, rules: &Rules, address: Address, input: &[u8]) -> Option<u64> {
        let built_in = self.built_in_at(rules, address).filter(|_| self.custom(address).is_none());
        built_in.map(|precompile| precompile.price(input))
    }

    /// `None` if there is no precompile at `address`.
    pub(crate) fn call(
        &self,
        rules: &Rules,
        address: Address,
        input: &[u8],
        gas: u64,
        calls: Option<&PrecompileCalls<'_>>,
    ) -> Option<PrecompileResult> {
        let result = match (self.custom(address), calls) {
            (Some(custom), _) => custom(input, gas),
            (None, Some(calls)) => calls.call(self.built_in_at(rules, address)?, input, gas),
            (None, None) => self.built_in_at(rules, address)?.call(input, gas),
        };
        let is_overspent = result.as_ref().is_ok_and(|output| output.gas_used > gas);
        Some(if is_overspent { Err(PrecompileError::OutOfGas) } else { result })
    }
}
