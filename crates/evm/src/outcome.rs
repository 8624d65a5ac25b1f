//! The result of a transaction.

use alloy_primitives::{Address, Bytes, Log, U256};
use pila_evm_precompiles::PrecompileError;

use crate::{AccountChange, DatabaseError, InvalidTransaction, StateReads, opcode};

/// A transaction that ran, successfully or not. Nothing is committed: see [`Self::changes`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Execution {
    /// How it ended.
    pub outcome: Outcome,
    /// The gas, in total and by part.
    pub gas: GasUsed,
    /// What the sender paid in wei, for blobs too.
    pub fee: U256,
    /// The new contract, after a successful creation.
    pub created: Option<Address>,
    /// The logs; none after a failure.
    pub logs: Vec<Log>,
    /// Every account that differs afterwards.
    pub changes: Vec<AccountChange>,
    /// What else it accessed, under [`Rules::records_reads`](crate::Rules::records_reads).
    pub reads: StateReads,
}

impl Execution {
    /// Whether it neither reverted nor halted.
    pub fn is_success(&self) -> bool {
        self.outcome.is_success()
    }

    /// The returned or reverted data.
    pub fn output(&self) -> &[u8] {
        self.outcome.output()
    }

    /// The gas that its receipt shows.
    pub fn gas_used(&self) -> u64 {
        self.gas.total()
    }
}

/// The parts of a transaction's gas.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct GasUsed {
    /// Charged before any code runs.
    pub intrinsic: u64,
    /// Spent by code, and on the accounts that the transaction writes before its code runs.
    pub execution: u64,
    /// The [state gas](crate::StateGasSchedule) for the new state that it keeps; zero before Amsterdam.
    pub state: u64,
    /// Given back, after the cap on refunds.
    pub refund: u64,
    /// The least that this input may pay (EIP-7623); zero before Prague.
    pub floor: u64,
}

impl GasUsed {
    /// What the sender pays for.
    pub fn total(&self) -> u64 {
        (self.spent() - self.refund).max(self.floor)
    }

    /// The gas spent, before the refund and the floor.
    pub fn spent(&self) -> u64 {
        self.intrinsic + self.execution + self.state
    }

    /// What the transaction adds to its block's execution gas from Amsterdam on, when refunds no longer
    /// make room in a block (EIP-7778).
    pub fn block_execution(&self) -> u64 {
        (self.intrinsic + self.execution).max(self.floor)
    }
}

/// How a transaction, call or creation ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// It succeeded with this output. For a creation that is the deployed code.
    Returned(Bytes),
    /// It undid its changes and kept its unused gas.
    Reverted(Bytes),
    /// It undid its changes and lost all its gas.
    Halted {
        /// The cause.
        halt: Halt,
        /// The instruction that failed, if it was one.
        pc: Option<usize>,
    },
}

impl Outcome {
    /// Whether it neither reverted nor halted.
    pub fn is_success(&self) -> bool {
        matches!(self, Self::Returned(_))
    }

    /// The returned or reverted data.
    pub fn output(&self) -> &[u8] {
        match self {
            Self::Returned(output) | Self::Reverted(output) => output,
            Self::Halted { .. } => &[],
        }
    }
}

/// Why a frame halted exceptionally.
///
/// Where several causes apply, an invalid opcode or operand is named first, then the stack, then gas.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Halt {
    /// An instruction, a precompile or the storing of new code cost more than was left.
    #[error("out of gas")]
    OutOfGas,
    /// `INVALID`, or a byte that is no instruction on this fork.
    #[error("invalid opcode {}", describe_invalid(*.0))]
    InvalidOpcode(u8),
    /// The byte after this opcode is no operand of a [`DeepStackOp`](opcode::DeepStackOp).
    #[error("invalid operand of {}", opcode::info(*.0).map_or("an instruction", |row| row.name))]
    InvalidOperand(u8),
    /// An instruction needed more items than the stack held.
    #[error("stack underflow")]
    StackUnderflow,
    /// The stack would pass 1,024 items.
    #[error("stack overflow")]
    StackOverflow,
    /// A jump to this offset, where there is no `JUMPDEST`.
    #[error("invalid jump to {0}")]
    BadJump(U256),
    /// An instruction would change state under `STATICCALL`.
    #[error("state change in a static call")]
    WriteInStaticCall,
    /// `RETURNDATACOPY` read past the end of the return data.
    #[error("read past the end of the return data")]
    ReturnDataOutOfBounds,
    /// A creation's address already has a nonce, code or storage.
    #[error("the new contract's address is taken")]
    CreateCollision,
    /// Init code is longer than the rules allow.
    #[error("init code is too large")]
    InitCodeTooLarge,
    /// The code to deploy is longer than the rules allow.
    #[error("the code to deploy is too large")]
    CodeTooLarge,
    /// The code to deploy starts with 0xEF.
    #[error("the code to deploy starts with 0xef")]
    ReservedCodePrefix,
    /// A precompile refused its input.
    #[error("precompile failed: {0}")]
    Precompile(PrecompileError),
    /// The transaction paid for more than [`MEMORY_LIMIT`](crate::MEMORY_LIMIT) or
    /// [`RECORD_LIMIT`](crate::RECORD_LIMIT) allow, which takes far more gas than a block holds.
    /// This is no rule of Ethereum, so no contract can catch it: the whole transaction halts.
    #[error("memory limit reached")]
    MemoryLimit,
}

fn describe_invalid(byte: u8) -> String {
    match opcode::info(byte) {
        None => format!("{byte:#04x}"),
        Some(_) if byte == opcode::INVALID => format!("{byte:#04x} (INVALID)"),
        Some(row) => format!("{byte:#04x} ({} comes with a later fork)", row.name),
    }
}

/// Why a transaction has no result.
#[derive(Debug, thiserror::Error)]
pub enum TransactError {
    /// The transaction may not enter a block. Nothing was charged.
    #[error("invalid transaction: {0}")]
    Invalid(InvalidTransaction),
    /// State could not be read. This says nothing about the transaction.
    #[error(transparent)]
    Database(#[from] DatabaseError),
}

// Not `#[from]`, which would make the cause a source too, and so print it twice in a chain of
// errors.
impl From<InvalidTransaction> for TransactError {
    fn from(cause: InvalidTransaction) -> Self {
        Self::Invalid(cause)
    }
}
