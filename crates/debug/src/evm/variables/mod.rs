//! Solidity's variables by name: arguments, return values and locals, and immutables and constants.
//!
//! solc gives no locations for variables, so they are worked out from the way in which it generates code.
//! A value is shown only where that is certain.
//!
//! | Code generator | What is known |
//! |---|---|
//! | Legacy | Every variable has a fixed stack slot, counted from the function's entry: see [`slots`] |
//! | Legacy, optimised | The same holds at the ends of a basic block. Within one, a variable keeps its value from the block's start, unless a statement since then assigns it |
//! | Via IR | Arguments, as they were at the function's entry, unless a statement assigns them |
//!
//! With any of them, the function that the call data selects has its arguments there.

mod entries;
mod fixed;
mod frame;
mod slots;
mod snapshots;
mod values;

use std::{cell::OnceCell, rc::Rc};

pub(super) use entries::Entries;
pub(super) use fixed::rows as fixed_rows;
pub(super) use frame::scopes;

use super::Layout;
use crate::{
    solidity::{Sources, Type},
    source::SourceFile,
};

/// How solc turned Solidity into bytecode.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Codegen {
    /// The legacy code generator of solc 0.5 or later, without the optimiser.
    Legacy,
    /// The same with the optimiser.
    OptimizedLegacy,
    /// Via IR, without the optimiser.
    Ir,
    /// Via IR, with the optimiser.
    OptimizedIr,
    /// The settings are not known, or solc is older.
    #[default]
    Unknown,
}

/// The sources and settings that a Solidity contract was built from. The sources are parsed on first use.
pub struct SolidityBuild {
    files: Vec<Rc<SourceFile>>,
    name: String,
    path: String,
    pub(super) codegen: Codegen,
    parsed: OnceCell<(Sources, Option<usize>)>,
    layout: OnceCell<Option<Layout>>,
}

impl SolidityBuild {
    /// `path` is that of the contract's own file, as the compiler knew it, and may be empty.
    pub fn new(files: Vec<Rc<SourceFile>>, path: &str, name: &str, codegen: Codegen) -> Self {
        let (name, path) = (name.to_owned(), path.to_owned());
        Self { files, name, path, codegen, parsed: OnceCell::new(), layout: OnceCell::new() }
    }

    /// The sources, and the contract's index among their containers.
    fn parsed(&self) -> (&Sources, Option<usize>) {
        let (sources, contract) = self.parsed.get_or_init(|| {
            let sources = Sources::new(self.files.clone());
            let contract = sources.contract(&self.name, &self.path);
            (sources, contract)
        });
        (sources, *contract)
    }

    /// The storage layout: solc's if the build has it, and else one worked out from the sources.
    pub(super) fn layout(&self, given: Option<&Layout>) -> Option<&Layout> {
        let work_out = || {
            let (sources, contract) = self.parsed();
            let Some(mut layout) = given.cloned() else {
                return Layout::of_contract(sources, contract?);
            };
            layout.name_underlying_types(|name| match sources.resolve(contract?, name) {
                Type::Word(underlying) => Some(underlying.to_string()),
                _ => None,
            });
            Some(layout)
        };
        self.layout.get_or_init(work_out).as_ref()
    }
}
