//! A compiled contract, and the files that it is kept in.

mod debug;
mod interface;
mod listing;
pub(crate) mod standards;

pub use listing::{Line, ListedFunction};
use pila_neo_format::{
    Dialect, Nef,
    debug_info::DebugInfo,
    manifest::{LegacyAbi, Manifest},
};

use crate::{back::Script, error::Result, front};

/// How a contract is called and deployed.
#[derive(Clone, Debug)]
pub enum Interface {
    /// The NEF, which contains the script too, and the manifest.
    N3(Nef, Box<Manifest>),
    /// The ABI, with its metadata.
    Legacy(LegacyAbi),
}

/// A compiled contract.
#[derive(Clone, Debug)]
pub struct Contract {
    /// The contract's name in its manifest or ABI.
    pub name: String,
    /// The name of the contract's class, with its namespace or package.
    pub class: String,
    /// The contract's code.
    pub script: Vec<u8>,
    /// The manifest or ABI that goes with the script.
    pub interface: Interface,
    /// The source lines and variables.
    pub debug_info: DebugInfo,
    /// The code by source line, in the script's order.
    pub listing: Vec<ListedFunction>,
    /// The IR that the script was emitted from, as text.
    pub form: String,
}

impl Contract {
    /// Each file's extension and contents. The script's file is first.
    pub fn files(&self) -> Vec<(&'static str, Vec<u8>)> {
        let debug_info = self.debug_info.to_zip(&self.name);
        match &self.interface {
            Interface::N3(nef, manifest) => vec![
                ("nef", nef.to_bytes().expect("its limits were checked when it was made")),
                ("manifest.json", manifest.to_json().into()),
                ("nefdbgnfo", debug_info),
            ],
            Interface::Legacy(abi) => vec![
                ("avm", self.script.clone()),
                ("abi.json", abi.to_json().into()),
                ("avmdbgnfo", debug_info),
            ],
        }
    }
}

pub(crate) fn package(contract: &front::contract::Contract, script: &Script) -> Result<Contract> {
    let program = &contract.program;
    Ok(Contract {
        name: contract.description.name.clone(),
        class: contract.description.owner.clone(),
        script: script.bytes.clone(),
        interface: match program.dialect {
            Dialect::N3 => interface::for_n3(contract, script)?,
            Dialect::Legacy => interface::for_legacy(contract, script),
        },
        debug_info: debug::describe(contract, script),
        listing: listing::list(program, script),
        form: program.to_string(),
    })
}
