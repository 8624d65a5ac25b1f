//! The interface between the debugger and the three machines.

use pila_neo_format::Dialect;
use serde::{Deserialize, Serialize};

use crate::{
    Scope,
    state::{ExecutionState, VisibleFrame},
    text::grouped,
};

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
    /// The NeoVM dialect, or `None` for the EVM.
    pub fn dialect(self) -> Option<Dialect> {
        match self {
            Self::Evm => None,
            Self::N3 => Some(Dialect::N3),
            Self::Legacy => Some(Dialect::Legacy),
        }
    }

    /// The machine's display name.
    pub fn name(self) -> &'static str {
        match self {
            Self::Evm => "EVM",
            Self::N3 => "Neo N3",
            Self::Legacy => "Neo Legacy",
        }
    }

    /// The unit of [`Self::amount`].
    pub fn unit(self) -> &'static str {
        if self == Self::Evm { "gas" } else { "GAS" }
    }

    /// Formats gas on the EVM, or datoshi as GAS on Neo.
    pub fn amount(self, amount: u64) -> String {
        const ONE: u64 = pila_neovm::DATOSHI_PER_GAS;
        if self == Self::Evm {
            return grouped(amount);
        }
        let text = format!("{}.{:08}", amount / ONE, amount % ONE);
        text.trim_end_matches('0').trim_end_matches('.').to_owned()
    }

    /// [`Self::amount`], with a minus sign if it is negative.
    pub(crate) fn signed(self, amount: i64) -> String {
        format!("{}{}", if amount < 0 { "-" } else { "" }, self.amount(amount.unsigned_abs()))
    }

    /// Formats what a step or a call cost, with its unit: `2,100 gas` or `12,100 gas + 97,920 state gas`.
    pub fn cost(self, gas: u64, state_gas: i64) -> String {
        let state = if state_gas == 0 { String::new() } else { self.term(state_gas, "state gas") };
        format!("{} {}{state}", self.amount(gas), self.unit())
    }

    /// Formats one term of a sum, such as ` + 21,000 intrinsic`.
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

/// Called after each step. Returns whether to keep running.
pub(crate) type Observer<'a> = &'a mut dyn FnMut(&ExecutionState) -> bool;

/// How a run ended.
pub(crate) struct RunResult {
    pub text: String,
    pub is_failure: bool,
    /// The total that the same run reports without a debugger.
    pub gas_used: u64,
    /// The parts of `gas_used` that belong to no step, other than state gas.
    pub other_gas: Vec<(&'static str, i64)>,
}

/// A run that is paused between two steps.
pub(crate) trait Machine {
    /// An independent copy of the run.
    fn fork(&self) -> Box<dyn Machine>;

    /// The approximate size of a copy, in bytes.
    fn size(&self) -> usize;

    fn state(&self) -> &ExecutionState;

    /// Runs until the observer returns false or the run ends. Takes at least one step unless the
    /// run has already ended.
    fn run(&mut self, observer: Observer<'_>);

    fn gas_left(&self) -> u64;

    /// The scopes of the call at `depth`. `Stack` comes first, with its top item first. After the
    /// run has ended, only scopes that outlive calls remain, such as storage.
    fn scopes(&self, depth: usize) -> Vec<Scope>;

    /// The scopes of a frame that the machine does not have itself, such as that of an internal function.
    fn variables(&self, _frame: &VisibleFrame) -> Vec<Scope> {
        Vec::new()
    }

    fn result(&self) -> Option<RunResult>;
}
