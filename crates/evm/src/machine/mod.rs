//! Everything that an instruction can see or change besides the stack.
//!
//! The tiers differ in how they find operands and when they charge static gas. What an opcode does
//! is here, once.

mod access;
mod calls;
mod effects;
mod interrupt;
mod keccak;
mod memory;
mod storage;

use std::ops::Range;

use alloy_primitives::Address;

pub(crate) use interrupt::Interrupt;
pub use memory::MEMORY_LIMIT;
pub(crate) use memory::{Memory, MemoryMark};

use crate::{
    Block, Call, CallKind, Database, DatabaseError, Halt, Rules, TierStats, Transaction,
    gas::Gas,
    precompiles::Precompiles,
    state::{AccountId, Journal},
    word::{Reciprocals, Word},
};

/// Why an instruction does not simply go on to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    /// The frame succeeded, with [`Machine::output`].
    Return,
    Revert,
    /// [`Machine::callee`] is to run, and the instruction's result is not known until it has.
    Call,
    OutOfGas,
    WriteInStaticCall,
    ReturnDataOutOfBounds,
    InitCodeTooLarge,
    MemoryLimit,
    /// A read failed, or the interrupt fired. The cause is in [`Machine::database_error`].
    Database,
}

impl Stop {
    pub(crate) fn halt(self) -> Option<Halt> {
        match self {
            Self::Return | Self::Revert | Self::Call | Self::Database => None,
            Self::OutOfGas => Some(Halt::OutOfGas),
            Self::WriteInStaticCall => Some(Halt::WriteInStaticCall),
            Self::ReturnDataOutOfBounds => Some(Halt::ReturnDataOutOfBounds),
            Self::InitCodeTooLarge => Some(Halt::InitCodeTooLarge),
            Self::MemoryLimit => Some(Halt::MemoryLimit),
        }
    }
}

/// A call or creation. Ranges count from the start of all frames' memory.
#[derive(Clone, Default)]
pub(crate) struct Message {
    pub kind: CallKind,
    pub is_static: bool,
    /// The code was reached through a delegation, so it is never a precompile's.
    pub is_delegated: bool,
    /// A hook replaced the input. The new one lies after the caller's memory until the call ends.
    pub has_appended_input: bool,
    pub caller: AccountId,
    /// Whose storage and balance the code works on.
    pub account: AccountId,
    pub code_account: AccountId,
    pub value: Word,
    pub gas: u64,
    /// Call data, or init code.
    pub input: Range<usize>,
    /// Where the caller wants the output.
    pub output: Range<usize>,
}

impl Message {
    /// The public form of the message.
    pub(crate) fn describe<'a>(
        &self,
        journal: &Journal,
        input: &'a [u8],
        depth: usize,
    ) -> Call<'a> {
        Call {
            kind: self.kind,
            caller: journal[self.caller].address,
            address: journal[self.account].address,
            code_address: journal[self.code_account].address,
            value: self.value,
            input,
            gas: self.gas,
            depth,
        }
    }
}

/// The machine's buffers, which serve one transaction after another.
#[derive(Default)]
pub(crate) struct Buffers {
    pub journal: Journal,
    pub return_data: Vec<u8>,
    hashes: keccak::Memo,
    pub reciprocals: Reciprocals,
    /// The salt of the `CREATE2` that is about to start.
    salt: Word,
    /// The one part that [`Self::clear`] keeps.
    pub stats: TierStats,
}

impl Buffers {
    #[inline]
    pub(crate) fn clear(&mut self) {
        self.journal.clear();
        self.return_data.clear();
        self.return_data.shrink_to(memory::KEPT_SIZE);
        self.hashes.clear();
        self.reciprocals = Reciprocals::default();
    }
}

/// What stays the same throughout a transaction.
pub(crate) struct Env<'a> {
    pub rules: &'a Rules,
    /// Each byte's static gas; `u64::MAX`, which no frame has, where it is no instruction.
    pub prices: &'a [u64; 256],
    pub precompiles: &'a Precompiles,
    /// Only a hook changes it, and a hooked transaction has a copy of its own.
    pub block: &'a mut Block,
    /// The account that starts warm and gets the fees, even if a hook changes `block`.
    pub coinbase: Address,
    pub tx: &'a Transaction,
    pub gas_price: u128,
    pub interrupt: Option<&'a Interrupt>,
    /// The frame loop has a [`CallHook`](crate::CallHook).
    pub is_hooked: bool,
}

pub(crate) struct Machine<'a> {
    /// The running frame's.
    pub gas: Gas,
    pub memory: Memory,
    /// The running frame's.
    pub message: Message,
    pub callee: Message,
    pub output: Range<usize>,
    /// Frames that are running or waiting.
    pub depth: usize,
    pub buffers: &'a mut Buffers,
    pub env: Env<'a>,
    database: &'a mut dyn Database,
    pub database_error: Option<DatabaseError>,
    /// In logs and new code.
    pub retained_bytes: usize,
    /// Its state will be kept if a tracer stops it.
    pub can_pause: bool,
    /// The interrupt is polled once the running frame has less gas than this; zero without one.
    pub poll_below: u64,
}

impl<'a> Machine<'a> {
    #[inline]
    pub(crate) fn new(
        env: Env<'a>,
        database: &'a mut dyn Database,
        buffers: &'a mut Buffers,
        memory: Memory,
    ) -> Self {
        Self {
            gas: Gas::default(),
            memory,
            message: Message::default(),
            callee: Message::default(),
            output: 0..0,
            depth: 0,
            buffers,
            env,
            database,
            database_error: None,
            retained_bytes: 0,
            can_pause: false,
            poll_below: 0,
        }
    }

    #[inline(always)]
    pub(crate) fn journal(&mut self) -> &mut Journal {
        &mut self.buffers.journal
    }

    /// Ends the transaction without a result.
    #[cold]
    pub(crate) fn fail(&mut self, cause: DatabaseError) -> Stop {
        self.database_error = Some(cause);
        Stop::Database
    }

    #[inline(always)]
    fn require_writable(&self) -> Result<(), Stop> {
        if self.message.is_static { Err(Stop::WriteInStaticCall) } else { Ok(()) }
    }

    /// Any loop that piles up records passes through a caller of this.
    #[inline(always)]
    fn check_record_limit(&self) -> Result<(), Stop> {
        if self.buffers.journal.is_full() { Err(Stop::MemoryLimit) } else { Ok(()) }
    }

    /// Counts bytes that outlive their frame against [`MEMORY_LIMIT`].
    pub(crate) fn retain_bytes(&mut self, len: usize) -> Result<(), Stop> {
        self.retained_bytes = self.retained_bytes.saturating_add(len);
        if self.retained_bytes > MEMORY_LIMIT { Err(Stop::MemoryLimit) } else { Ok(()) }
    }

    /// Pays for the frame's memory to reach `offset + len`.
    #[inline(always)]
    fn expand_memory(&mut self, offset: Word, len: Word) -> Result<Range<usize>, Stop> {
        self.memory.expand(offset, len, &mut self.gas)
    }
}
