//! Compiler output for the contracts that a transaction may run: names, source maps, storage
//! layouts and ABIs.

use std::rc::Rc;

use alloy_primitives::{Address, Log, map::AddressMap};
use itertools::Itertools;
use pila_evm::{CallKind, Outcome, opcode::INVALID};

use super::{Layout, Preimages, SolidityBuild};
use crate::{program::Description, source::SourceMap, text::hex};

/// The code that a call runs.
#[derive(Clone, Copy, Debug, Default)]
pub struct Callee {
    /// The account that holds the code. Under `DELEGATECALL` this differs from the account that the
    /// call runs in.
    pub code_address: Address,
    /// The code's index in [`Contracts::all`], if it is a known contract's.
    pub contract: Option<usize>,
}

/// Decodes ABI-encoded data as text. Each method returns `None` if it does not know the types.
pub trait Abi {
    /// The names of functions, by selector.
    fn functions(&self) -> Vec<([u8; 4], String)>;

    /// Decodes call data as `name(arguments)`.
    fn call(&self, callee: Callee, input: &[u8]) -> Option<String>;

    /// What the function with this selector returned.
    fn output(&self, callee: Callee, selector: [u8; 4], output: &[u8]) -> Option<String>;

    /// The reason for a revert.
    fn reason(&self, output: &[u8]) -> Option<String>;

    /// Decodes a log as `Name(arguments)`.
    fn event(&self, emitter: Callee, log: &Log) -> Option<String>;
}

/// A contract's creation code, or its deployed code.
#[derive(Default)]
pub struct Contract {
    /// The contract's name, without its file's path.
    pub name: String,
    /// The bytecode, with zeros in place of immutables and library addresses.
    pub code: Vec<u8>,
    /// The source map, which is empty if the compiler gave none.
    pub map: Rc<SourceMap>,
    /// The storage layout of the state variables.
    pub layout: Option<Rc<Layout>>,
    /// For Solidity: what is needed to show variables by name.
    pub solidity: Option<Rc<SolidityBuild>>,
}

/// All known contracts. They are matched by code, so each applies at any address that runs it.
#[derive(Default)]
#[allow(missing_docs)]
pub struct Contracts {
    pub all: Vec<Contract>,
    pub abi: Option<Box<dyn Abi>>,
    /// Mapping keys seen in earlier transactions, such as the deployment.
    pub preimages: Preimages,
    /// Names of accounts, which calls to them show in place of a contract's name.
    pub labels: AddressMap<String>,
}

/// Removes solc's metadata, so that builds from different folders compare equal.
///
/// The contract's own metadata is cut off: the last two bytes give its length, and an `INVALID`
/// precedes it. In the embedded metadata of contracts that this one creates, the hash is zeroed.
fn without_metadata(code: &[u8]) -> Vec<u8> {
    const BEFORE_HASH: &[u8] = b"\x64ipfs\x58\x22";
    let start = code
        .split_last_chunk()
        .and_then(|(rest, &length)| rest.len().checked_sub(u16::from_be_bytes(length).into()));
    let own =
        start.map(|start| &code[..start]).filter(|it| it.ends_with(&[INVALID])).unwrap_or(code);
    let mut blanked = own.to_vec();
    for at in own.windows(BEFORE_HASH.len()).positions(|it| it == BEFORE_HASH) {
        blanked[at + BEFORE_HASH.len()..].iter_mut().take(0x22).for_each(|byte| *byte = 0);
    }
    blanked
}

/// The index of the `known` code that `code` was built from.
///
/// The known code need only be a prefix, since constructor arguments and Vyper's immutables follow
/// it. A match that includes solc's metadata is preferred, as that distinguishes otherwise identical
/// contracts. But the metadata depends on the folder that was compiled, so a match without it is
/// accepted too.
pub fn position_of_code<'a>(
    known: impl Iterator<Item = &'a [u8]> + Clone,
    code: &[u8],
) -> Option<usize> {
    let fits = |known: &[u8]| {
        (1..=code.len()).contains(&known.len())
            && known.iter().zip(code).all(|(&known, &byte)| known == byte || known == 0)
    };
    let best = |is_it: &dyn Fn(&[u8]) -> bool| {
        let matches = known.clone().enumerate().filter(|(_, known)| is_it(known));
        matches.max_by_key(|(_, known)| known.len()).map(|(at, _)| at)
    };
    best(&fits).or_else(|| best(&|known| fits(&without_metadata(known))))
}

impl Contracts {
    pub(super) fn callee(&self, code_address: Address, code: &[u8]) -> Callee {
        Callee { code_address, contract: self.position(code) }
    }

    /// The index of the contract that has this code.
    pub fn position(&self, code: &[u8]) -> Option<usize> {
        position_of_code(self.all.iter().map(|it| &it.code[..]), code)
    }

    pub(super) fn describe(&self, code: &[u8], address: Address) -> Description {
        let contract = self.position(code);
        let known = contract.map(|index| &self.all[index]);
        let functions = self.abi.iter().flat_map(|abi| abi.functions());
        Description {
            name: known
                .map(|it| it.name.clone())
                .filter(|name| !name.is_empty())
                .unwrap_or_else(|| format!("{address:#}")),
            contract,
            map: known.map(|it| it.map.clone()).unwrap_or_default(),
            entries: functions
                .map(|(selector, name)| (u32::from_be_bytes(selector), name))
                .collect(),
        }
    }

    pub(super) fn call(&self, kind: CallKind, callee: Callee, name: &str, input: &[u8]) -> String {
        let name = self.labels.get(&callee.code_address).map_or(name, String::as_str);
        let manner = match kind {
            CallKind::Create | CallKind::Create2 => return format!("new {name}"),
            CallKind::Call => "",
            CallKind::CallCode => " [callcode]",
            CallKind::DelegateCall => " [delegatecall]",
            CallKind::StaticCall => " [staticcall]",
        };
        match self.abi.as_ref().and_then(|abi| abi.call(callee, input)) {
            Some(call) => format!("{name}.{call}{manner}"),
            None if input.is_empty() => format!("{name}(){manner}"),
            None => format!("{name}({}){manner}", hex(input)),
        }
    }

    pub(super) fn result(
        &self,
        callee: Callee,
        selector: Option<[u8; 4]>,
        is_creation: bool,
        outcome: &Outcome,
    ) -> String {
        let abi = self.abi.as_ref();
        match outcome {
            Outcome::Returned(code) if is_creation => format!("{} bytes of code", code.len()),
            Outcome::Returned(output) if output.is_empty() => String::new(),
            Outcome::Returned(output) => abi
                .and_then(|abi| abi.output(callee, selector?, output))
                .unwrap_or_else(|| hex(output)),
            Outcome::Reverted(output) if output.is_empty() => "revert".to_owned(),
            Outcome::Reverted(output) => format!(
                "revert: {}",
                abi.and_then(|abi| abi.reason(output)).unwrap_or_else(|| hex(output))
            ),
            Outcome::Halted { halt, .. } => format!("halt: {halt}"),
        }
    }

    pub(super) fn event(&self, emitter: Callee, log: &Log) -> String {
        let raw =
            || format!("topics [{}], data {}", log.topics().iter().join(", "), hex(&log.data.data));
        self.abi.as_ref().and_then(|abi| abi.event(emitter, log)).unwrap_or_else(raw)
    }
}
