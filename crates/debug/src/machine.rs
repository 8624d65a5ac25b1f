//! What the debugger asks of a machine.

use pila_neo_format::Dialect;
use serde::{Deserialize, Serialize};

use crate::{Scope, text::grouped, trail::Trail};

/// A kind of machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Vm {
    Evm,
    N3,
    Legacy,
}

impl From<Dialect> for Vm {
    fn from(dialect: Dialect) -> Self {
        if dialect == Dialect::N3 { Self::N3 } else { Self::Legacy }
    }
}

impl Vm {
    /// `None` for the EVM.
    pub fn dialect(self) -> Option<Dialect> {
        match self {
            Self::Evm => None,
            Self::N3 => Some(Dialect::N3),
            Self::Legacy => Some(Dialect::Legacy),
        }
    }

    /// For people.
    pub fn name(self) -> &'static str {
        match self {
            Self::Evm => "EVM",
            Self::N3 => "Neo N3",
            Self::Legacy => "Neo Legacy",
        }
    }

    /// What [`Self::amount`] counts.
    pub fn unit(self) -> &'static str {
        if self == Self::Evm { "gas" } else { "GAS" }
    }

    /// Gas, or datoshi as GAS.
    pub fn amount(self, amount: u64) -> String {
        const ONE: u64 = pila_neovm::DATOSHI_PER_GAS;
        if self == Self::Evm {
            return grouped(amount);
        }
        let text = format!("{}.{:08}", amount / ONE, amount % ONE);
        text.trim_end_matches('0').trim_end_matches('.').to_owned()
    }

    /// As ` + 21,000 intrinsic`.
    pub(crate) fn term(self, amount: i64, name: &str) -> String {
        format!(
            " {} {} {name}",
            if amount < 0 { '-' } else { '+' },
            self.amount(amount.unsigned_abs())
        )
    }

    pub(crate) fn mnemonic(self, byte: u8) -> String {
        let name = match self.dialect() {
            None => pila_evm::opcode::info(byte).map(|it| it.name),
            Some(dialect) => dialect.opcode(byte).map(|it| it.name),
        };
        name.map_or_else(|| format!("DATA {byte:#04x}"), String::from)
    }

    pub(crate) fn opcode_named(self, name: &str) -> Option<u8> {
        match self.dialect() {
            None => pila_evm::asm::opcode_named(name),
            Some(dialect) => dialect.opcode_named(name),
        }
    }
}

/// Is shown the trail after each step, and tells whether to go on.
pub(crate) type Observer<'a> = &'a mut dyn FnMut(&Trail) -> bool;

/// How a run ended.
pub(crate) struct Ending {
    pub text: String,
    pub is_failure: bool,
    /// As a run with no debugger reports it.
    pub gas_used: u64,
    /// The parts of that which no step was charged.
    pub other_gas: Vec<(&'static str, i64)>,
}

/// A run between two steps.
pub(crate) trait Machine {
    /// A copy that goes on by itself.
    fn fork(&self) -> Box<dyn Machine>;

    /// About the bytes that such a copy takes.
    fn size(&self) -> usize;

    fn trail(&self) -> &Trail;

    /// Takes at least one step, unless it has ended.
    fn run(&mut self, observer: Observer<'_>);

    fn gas_left(&self) -> u64;

    /// What there is to see in the call at this depth. `Stack` comes first, with its top first. After
    /// the end there are only those that outlast the calls.
    fn scopes(&self, depth: usize) -> Vec<Scope>;

    fn ending(&self) -> Option<Ending>;
}
