//! Decoding with all the ABIs at hand, as a transaction may pass through any of their contracts.

use std::collections::BTreeMap;

use alloy_json_abi::{Function, JsonAbi};
use alloy_primitives::Log;

use crate::abi::{self, Reason};

#[derive(Default)]
pub(super) struct Decoder {
    functions: BTreeMap<[u8; 4], Function>,
    /// Its events and errors.
    pub abi: JsonAbi,
}

impl Decoder {
    /// What is added later comes first.
    pub(super) fn add(&mut self, abi: Option<&JsonAbi>, function: Option<&Function>) {
        let functions = abi.into_iter().flat_map(JsonAbi::functions).chain(function);
        self.functions.extend(functions.map(|it| (it.selector().0, it.clone())));
        for event in abi.into_iter().flat_map(JsonAbi::events) {
            let known = self.abi.events.entry(event.name.clone()).or_default();
            known.retain(|it| it != event);
            known.insert(0, event.clone());
        }
        for error in abi.into_iter().flat_map(JsonAbi::errors) {
            let known = self.abi.errors.entry(error.name.clone()).or_default();
            known.retain(|it| it != error);
            known.insert(0, error.clone());
        }
    }
}

impl pila_debug::evm::Abi for Decoder {
    fn functions(&self) -> Vec<([u8; 4], String)> {
        self.functions
            .iter()
            .map(|(selector, function)| (*selector, function.name.clone()))
            .collect()
    }

    fn call(&self, input: &[u8]) -> Option<String> {
        abi::describe_call(self.functions.get(input.first_chunk::<4>()?)?, input)
    }

    fn output(&self, selector: [u8; 4], output: &[u8]) -> Option<String> {
        abi::describe_output(self.functions.get(&selector)?, output)
    }

    fn reason(&self, output: &[u8]) -> Option<String> {
        Some(match abi::revert_reason(Some(&self.abi), output)? {
            Reason::Message(message) => format!("{message:?}"),
            Reason::Described(text) => text,
        })
    }

    fn event(&self, log: &Log) -> Option<String> {
        abi::describe_log(Some(&self.abi), log)
    }
}
