//! Choosing, among the ABIs at hand, the one that a call or an event belongs to.
//!
//! A selector or a topic fixes only the types of the inputs. Two contracts may share one and yet
//! differ in names, in results, or in which of an event's parameters are indexed.

use std::{
    collections::{BTreeMap, HashMap},
    rc::Rc,
};

use alloy_json_abi::{Function, JsonAbi};
use alloy_primitives::{Address, Log};
use itertools::Itertools;
use pila_debug::evm::Callee;
use pila_ethereum::console;

use crate::evm::{abi, abi::Reason};

#[derive(Default)]
pub(super) struct Decoder {
    /// That of each known contract, in the order of `Contracts::all`.
    pub by_contract: Vec<Option<Rc<JsonAbi>>>,
    /// Those that the user gave, or that a chain remembers, for an account.
    by_address: HashMap<Address, Rc<JsonAbi>>,
    /// Those of the sources' interfaces, which describe contracts whose code is not at hand.
    pub interfaces: Vec<Rc<JsonAbi>>,
    /// The functions of all of them, by selector, the last added first.
    functions: BTreeMap<[u8; 4], Vec<Function>>,
    /// The errors of all of them. A caller passes on its callee's, so any may turn up anywhere.
    pub errors: JsonAbi,
}

/// The text that all the candidates agree on.
fn unanimous(texts: impl Iterator<Item = String>) -> Option<String> {
    texts.dedup().exactly_one().ok()
}

impl Decoder {
    /// Notes an ABI's functions and errors. What is added later comes first.
    pub(super) fn add(&mut self, abi: &JsonAbi) {
        for function in abi.functions() {
            let known = self.functions.entry(function.selector().0).or_default();
            known.retain(|it| it != function);
            known.insert(0, function.clone());
        }
        for error in abi.errors() {
            let known = self.errors.errors.entry(error.name.clone()).or_default();
            known.retain(|it| it != error);
            known.insert(0, error.clone());
        }
    }

    pub(super) fn add_for_account(&mut self, address: Address, abi: JsonAbi) {
        self.add(&abi);
        self.by_address.insert(address, abi.into());
    }

    /// The ABIs of a callee itself, the most trusted first.
    fn own(&self, callee: Callee) -> impl Iterator<Item = &JsonAbi> {
        let compiled = callee.contract.and_then(|index| self.by_contract[index].as_ref());
        self.by_address.get(&callee.code_address).into_iter().chain(compiled).map(|abi| &**abi)
    }

    fn own_function(&self, callee: Callee, selector: [u8; 4]) -> Option<&Function> {
        let candidates = self.functions.get(&selector)?;
        self.own(callee).find_map(|abi| {
            candidates.iter().find(|it| abi.function(&it.name).is_some_and(|own| own.contains(it)))
        })
    }
}

impl pila_debug::evm::Abi for Decoder {
    fn functions(&self) -> Vec<([u8; 4], String)> {
        self.functions.iter().map(|(selector, all)| (*selector, all[0].name.clone())).collect()
    }

    fn call(&self, callee: Callee, input: &[u8]) -> Option<String> {
        if callee.code_address == console::CONSOLE {
            return Some(format!("log({:?})", console::line(input)?));
        }
        let selector = *input.first_chunk()?;
        let any = self.functions.get(&selector)?.first();
        abi::describe_call(self.own_function(callee, selector).or(any)?, input)
    }

    fn output(&self, callee: Callee, selector: [u8; 4], output: &[u8]) -> Option<String> {
        if let Some(function) = self.own_function(callee, selector) {
            return abi::describe_output(function, output);
        }
        // Such as a proxy. Names aside, the known functions must agree on what it returns.
        let candidates = self.functions.get(&selector)?;
        let types = |function: &Function| {
            function.outputs.iter().map(|param| param.selector_type().into_owned()).join(",")
        };
        unanimous(candidates.iter().map(types))?;
        abi::describe_output(&candidates[0], output)
    }

    fn reason(&self, output: &[u8]) -> Option<String> {
        Some(match abi::revert_reason(Some(&self.errors), output)? {
            Reason::Message(message) => format!("{message:?}"),
            Reason::Described(text) => text,
        })
    }

    fn event(&self, emitter: Callee, log: &Log) -> Option<String> {
        // The ABI given for a proxy is its implementation's.
        let of_account = self.by_address.get(&log.address).map(|abi| &**abi);
        // Before 0.8.20, solc left the events of libraries out of the ABI of a contract that uses them.
        let of_same_build =
            self.by_contract.iter().flatten().filter(|_| emitter.contract.is_some());
        let others = of_same_build.chain(&self.interfaces);
        self.own(emitter)
            .chain(of_account)
            .find_map(|abi| abi::declared_event(abi, log))
            .or_else(|| unanimous(others.filter_map(|abi| abi::declared_event(abi, log))))
            .or_else(|| abi::standard_event(log))
    }
}
