//! What compilers have told of the contracts that a transaction may run.

use std::rc::Rc;

use alloy_primitives::{Address, Log};
use itertools::Itertools;
use pila_evm::{CallKind, Outcome, opcode::INVALID};

use super::{Layout, Preimages};
use crate::{program::Description, source::SourceMap, text::hex};

/// Turns encoded data into text, where it knows the types.
pub trait Abi {
    /// The names of functions, by selector.
    fn functions(&self) -> Vec<([u8; 4], String)>;

    /// As `name(arguments)`.
    fn call(&self, input: &[u8]) -> Option<String>;

    /// What the function with this selector returned.
    fn output(&self, selector: [u8; 4], output: &[u8]) -> Option<String>;

    /// The reason for a revert.
    fn reason(&self, output: &[u8]) -> Option<String>;

    /// As `Name(arguments)`.
    fn event(&self, log: &Log) -> Option<String>;
}

/// A contract's creation code, or its deployed code.
#[derive(Default)]
pub struct Contract {
    /// Without its file.
    pub name: String,
    /// With zeros for immutables and for libraries' addresses.
    pub code: Vec<u8>,
    /// Empty if there is none.
    pub map: Rc<SourceMap>,
    /// Of its state variables.
    pub layout: Option<Rc<Layout>>,
}

/// All that is known. Each is used wherever its code turns up.
#[derive(Default)]
#[allow(missing_docs)]
pub struct Contracts {
    pub all: Vec<Contract>,
    pub abi: Option<Box<dyn Abi>>,
    /// Those of earlier transactions, such as the deployment.
    pub preimages: Preimages,
}

/// Its own is cut off: the last two bytes give its length, and an `INVALID` comes before it. In that of
/// the contracts that it makes, the hash is blanked.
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

impl Contracts {
    /// A constructor's arguments, and Vyper's immutables, follow the code. solc's metadata tells twins
    /// apart, but changes with the folder that a source is compiled from.
    pub(super) fn find(&self, code: &[u8]) -> Option<&Contract> {
        let fits = |known: &[u8]| {
            (1..=code.len()).contains(&known.len())
                && known.iter().zip(code).all(|(&known, &byte)| known == byte || known == 0)
        };
        let best = |is_it: &dyn Fn(&[u8]) -> bool| {
            self.all.iter().filter(|it| is_it(&it.code)).max_by_key(|it| it.code.len())
        };
        best(&fits).or_else(|| best(&|known| fits(&without_metadata(known))))
    }

    pub(super) fn describe(&self, code: &[u8], address: Address) -> Description {
        let (known, functions) = (self.find(code), self.abi.iter().flat_map(|abi| abi.functions()));
        Description {
            name: known
                .map(|it| it.name.clone())
                .filter(|name| !name.is_empty())
                .unwrap_or_else(|| format!("{address:#}")),
            map: known.map(|it| it.map.clone()).unwrap_or_default(),
            entries: functions
                .map(|(selector, name)| (u32::from_be_bytes(selector), name))
                .collect(),
        }
    }

    pub(super) fn call(&self, kind: CallKind, callee: &str, input: &[u8]) -> String {
        let manner = match kind {
            CallKind::Create | CallKind::Create2 => return format!("new {callee}"),
            CallKind::Call => "",
            CallKind::CallCode => " [callcode]",
            CallKind::DelegateCall => " [delegatecall]",
            CallKind::StaticCall => " [staticcall]",
        };
        match self.abi.as_ref().and_then(|abi| abi.call(input)) {
            Some(call) => format!("{callee}.{call}{manner}"),
            None if input.is_empty() => format!("{callee}(){manner}"),
            None => format!("{callee}({}){manner}", hex(input)),
        }
    }

    pub(super) fn result(
        &self,
        selector: Option<[u8; 4]>,
        is_creation: bool,
        outcome: &Outcome,
    ) -> String {
        let abi = self.abi.as_ref();
        match outcome {
            Outcome::Returned(code) if is_creation => format!("{} bytes of code", code.len()),
            Outcome::Returned(output) if output.is_empty() => String::new(),
            Outcome::Returned(output) => {
                abi.and_then(|abi| abi.output(selector?, output)).unwrap_or_else(|| hex(output))
            }
            Outcome::Reverted(output) if output.is_empty() => "revert".to_owned(),
            Outcome::Reverted(output) => format!(
                "revert: {}",
                abi.and_then(|abi| abi.reason(output)).unwrap_or_else(|| hex(output))
            ),
            Outcome::Halted { halt, .. } => format!("halt: {halt}"),
        }
    }

    pub(super) fn event(&self, log: &Log) -> String {
        let raw =
            || format!("topics [{}], data {}", log.topics().iter().join(", "), hex(&log.data.data));
        self.abi.as_ref().and_then(|abi| abi.event(log)).unwrap_or_else(raw)
    }
}
