//! Everything that an instruction can see or change, other than its stack.
//!
//! The two tiers differ in where they find operands and when they charge static gas. Both then call
//! [`Machine::effect`], so each opcode's behaviour and dynamic gas are written once, here. A
//! machine lasts for one transaction, and holds the gas, the memory and the message of whichever
//! frame is running.

mod access;
mod calls;
mod effects;
mod hooked;
mod interrupt;
mod keccak;
mod memory;
mod state_gas;
mod storage;
mod transfer;

use std::ops::Range;

use alloy_primitives::Address;

pub(crate) use interrupt::Interrupt;
pub use memory::MEMORY_LIMIT;
pub(crate) use memory::{Memory, MemoryMark, load_word, store_word};
pub(crate) use state_gas::StateGas;
pub use transfer::{SYSTEM_ADDRESS, transfer_log};

use crate::{
    Block, Call, CallKind, Database, DatabaseError, Halt, Rules, TierStats, Transaction,
    gas::Gas,
    hook::HookBuffers,
    parallel::PrecompileCalls,
    precompiles::Precompiles,
    state::{AccountId, Journal},
    word::{Reciprocals, Word},
};

/// Why execution does not continue with the next instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    /// The frame succeeded. Here and for `Revert`, its data is at [`Machine::output`].
    Return,
    Revert,
    /// [`Machine::callee`] is to run, and the instruction's result is not known until it has.
    Call,
    OutOfGas,
    WriteInStaticCall,
    ReturnDataOutOfBounds,
    InitCodeTooLarge,
    MemoryLimit,
    /// A read, the interrupt or a hook failed. The cause is in [`Machine::database_error`].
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

/// A call or creation. Its ranges are offsets in the buffer that holds the memory of all frames.
#[derive(Clone)]
pub(crate) struct Message {
    pub kind: CallKind,
    pub is_static: bool,
    /// The code was reached through a delegation, so it is never a precompile's.
    pub is_delegated: bool,
    /// A hook replaced the input. The new one lies after the caller's memory until the call ends.
    pub has_appended_input: bool,
    /// The caller has paid state gas for the account that this call is to bring into existence.
    pub has_paid_for_account: bool,
    pub caller: AccountId,
    /// The account whose storage and balance the code works on.
    pub account: AccountId,
    pub code_account: AccountId,
    pub value: Word,
    pub gas: u64,
    /// Call data, or init code.
    pub input: Range<usize>,
    /// Where in the caller's memory the output is to be copied.
    pub output: Range<usize>,
}

impl Default for Message {
    /// A constant is copied in one go, where a derived default is built on the stack and stalls its own copy.
    #[inline(always)]
    fn default() -> Self {
        const {
            Self {
                kind: CallKind::Call,
                is_static: false,
                is_delegated: false,
                has_appended_input: false,
                has_paid_for_account: false,
                caller: AccountId::FIRST,
                account: AccountId::FIRST,
                code_account: AccountId::FIRST,
                value: Word::ZERO,
                gas: 0,
                input: 0..0,
                output: 0..0,
            }
        }
    }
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

/// The machine's buffers, which are reused from one transaction to the next.
#[derive(Default)]
pub(crate) struct Buffers {
    pub journal: Journal,
    pub return_data: Vec<u8>,
    hashes: keccak::Memo,
    pub reciprocals: Reciprocals,
    /// The salt of the `CREATE2` that is about to start.
    salt: Word,
    /// `None` until a hook needs it.
    pub hook: Option<Box<HookBuffers>>,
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
        self.hook = None;
        self.reciprocals = Reciprocals::default();
    }
}

/// A transaction's environment: its rules, its block and the embedder's settings.
pub(crate) struct Env<'a> {
    pub rules: &'a Rules,
    /// Each opcode's static gas. A byte that is no instruction costs `u64::MAX`, so the gas check
    /// rejects it too.
    pub prices: &'a [u64; 256],
    pub precompiles: &'a Precompiles,
    /// In a parallel batch, the results that other runs have had from built-in precompiles.
    pub precompile_calls: Option<&'a PrecompileCalls<'a>>,
    /// Only a hook changes it, and a hooked transaction has a copy of its own.
    pub block: &'a mut Block,
    /// The account that starts warm and gets the fees, even if a hook changes `block`.
    pub coinbase: Address,
    pub tx: &'a Transaction,
    /// The nonce that the sender must have, if any.
    pub expected_nonce: Option<u64>,
    pub gas_price: u128,
    pub interrupt: Option<Interrupt<'a>>,
    /// The frame loop has a [`CallHook`](crate::CallHook).
    pub is_hooked: bool,
    /// See [`Evm::expect_repeats`](crate::Evm::expect_repeats).
    pub expects_repeats: bool,
}

pub(crate) struct Machine<'a> {
    /// The gas of the running frame.
    pub gas: Gas,
    pub state_gas: StateGas,
    pub memory: Memory,
    /// The message of the running frame.
    pub message: Message,
    /// The call that is about to start, or that has just ended.
    pub callee: Message,
    /// The data of the frame that has just returned or reverted.
    pub output: Range<usize>,
    /// The number of frames that are running or waiting.
    pub depth: usize,
    pub buffers: &'a mut Buffers,
    pub env: Env<'a>,
    database: &'a mut dyn Database,
    pub database_error: Option<DatabaseError>,
    /// The bytes in logs and in deployed code, which outlive their frames.
    pub retained_bytes: usize,
    /// The transaction is a [`Paused`](crate::Paused), so a tracer may pause it.
    pub can_pause: bool,
    /// The interrupt is polled once the running frame has less gas than this; zero without one.
    pub poll_below: u64,
    /// When a translated frame has made a call: the static gas that `gas` still includes.
    pub deferred_gas: u32,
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
            state_gas: StateGas::default(),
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
            deferred_gas: 0,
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

    /// Enforces [`RECORD_LIMIT`](crate::RECORD_LIMIT). Every instruction that can keep adding to
    /// the journal calls this.
    #[inline(always)]
    fn check_record_limit(&self) -> Result<(), Stop> {
        if self.buffers.journal.is_full() { Err(Stop::MemoryLimit) } else { Ok(()) }
    }

    /// Counts bytes that outlive their frame against [`MEMORY_LIMIT`].
    pub(crate) fn retain_bytes(&mut self, len: usize) -> Result<(), Stop> {
        self.retained_bytes = self.retained_bytes.saturating_add(len);
        if self.retained_bytes > MEMORY_LIMIT { Err(Stop::MemoryLimit) } else { Ok(()) }
    }

    /// Expands the frame's memory to cover `len` bytes at `offset`, and charges for that. Returns
    /// where those bytes are in the buffer.
    #[inline(always)]
    fn expand_memory(&mut self, offset: Word, len: Word) -> Result<Range<usize>, Stop> {
        self.memory.expand(offset, len, &mut self.gas).inspect_err(|_| self.note_unpaid_memory())
    }
}
