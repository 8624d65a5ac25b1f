//! The behaviour of each opcode that reads or changes the machine. The tier has already charged its
//! static gas.

use std::ops::Range;

use alloy_primitives::{B256, Bytes, Log};

use super::{Machine, Stop};
use crate::{
    Access, CallKind,
    opcode::*,
    state::AccountId,
    word::{self, Word},
};

impl Machine<'_> {
    /// Runs `OPCODE`, where `input(0)` is the top of the stack. An opcode without an output returns
    /// zero.
    #[inline(always)]
    pub(crate) fn effect<'w, const OPCODE: u8>(
        &mut self,
        code: &[u8],
        input: impl Fn(usize) -> &'w Word,
    ) -> Result<Word, Stop> {
        let at = |index| word::load(input(index));
        let done = |result: Result<(), Stop>| result.map(|()| Word::ZERO);

        if const { properties(OPCODE).is_unbounded } {
            self.poll_if_due()?;
        }
        Ok(match OPCODE {
            EXP => self.exp(input(0), input(1))?,
            KECCAK256 => self.keccak(input(0), input(1))?,

            ADDRESS => self.address_of(self.message.account),
            ORIGIN => word::from_address(self.overridden(|it| it.origin, self.env.tx.sender)),
            CALLER => self.address_of(self.message.caller),
            CALLVALUE => self.message.value,
            CALLDATALOAD => word::below(at(0), usize::MAX).map_or(Word::ZERO, |offset| {
                word::read_padded(self.memory.get(&self.message.input), offset)
            }),
            CALLDATASIZE => word::from_usize(self.message.input.len()),
            CALLDATACOPY => done(self.copy_call_data([input(0), input(1), input(2)]))?,
            CODESIZE => word::from_usize(code.len()),
            CODECOPY => done(self.copy_code(code, [input(0), input(1), input(2)]))?,
            GASPRICE => self.overridden(|it| it.gas_price, Word::from(self.env.gas_price)),
            RETURNDATASIZE => word::from_usize(self.buffers.return_data.len()),
            RETURNDATACOPY => done(self.copy_return_data([input(0), input(1), input(2)]))?,
            GAS => word::from_u64(self.overridden(|it| it.gas_left, self.gas.left())),

            BALANCE => self.balance(at(0))?,
            SELFBALANCE => self.buffers.journal.see_balance(self.message.account),
            EXTCODESIZE => self.code_size(at(0))?,
            EXTCODECOPY => done(self.copy_account_code([at(0), at(1), at(2), at(3)]))?,
            EXTCODEHASH => self.code_hash(at(0))?,

            BLOCKHASH => self.block_hash(at(0))?,
            COINBASE => word::from_address(self.env.block.coinbase),
            TIMESTAMP => {
                self.overridden(|it| it.timestamp, word::from_u64(self.env.block.timestamp))
            }
            NUMBER => self.block_number(),
            PREVRANDAO if self.env.rules.prevrandao => self.env.block.prevrandao.into(),
            PREVRANDAO => self.env.block.difficulty,
            GASLIMIT => word::from_u64(self.env.block.gas_limit),
            CHAINID => word::from_u64(self.overridden(|it| it.chain_id, self.env.rules.chain_id)),
            BASEFEE => word::from_u64(self.env.block.base_fee),
            BLOBHASH => self.blob_hash(at(0)),
            BLOBBASEFEE => self.env.block.blob_base_fee,
            SLOTNUM => word::from_u64(self.env.block.slot_number),

            MLOAD => match self.memory.load(at(0), 0) {
                Some(value) => value,
                None => self.grow_and_load(input(0))?,
            },
            MSTORE => match self.memory.store(at(0), 0, at(1)) {
                Some(()) => Word::ZERO,
                None => done(self.grow_and_store(input(0), input(1)))?,
            },
            MSTORE8 => {
                let place = self.expand_memory(at(0), Word::ONE)?;
                self.memory.get_mut(&place)[0] = at(1).byte(0);
                Word::ZERO
            }
            MSIZE => word::from_usize(self.memory.frame().len()),
            MCOPY => done(self.copy_memory([input(0), input(1), input(2)]))?,

            SLOAD => word::load(self.sload(input(0))?),
            SSTORE => done(self.sstore(input(0), input(1)))?,
            TLOAD => self.tload(input(0)),
            TSTORE => done(self.tstore(input(0), input(1)))?,
            LOG0 | LOG1 | LOG2 | LOG3 | LOG4 => {
                let topics = (2..const { stack_effect(OPCODE).0 }).map(|index| at(index).into());
                done(self.log(input(0), input(1), topics.collect()))?
            }

            CREATE => self.create([at(0), at(1), at(2)], None)?,
            CREATE2 => self.create([at(0), at(1), at(2)], Some(at(3)))?,
            CALL => self.call(CallKind::Call, input)?,
            CALLCODE => self.call(CallKind::CallCode, input)?,
            DELEGATECALL => self.call(CallKind::DelegateCall, input)?,
            STATICCALL => self.call(CallKind::StaticCall, input)?,
            STOP => self.end_frame(Stop::Return, Word::ZERO, Word::ZERO)?,
            RETURN => self.end_frame(Stop::Return, at(0), at(1))?,
            REVERT => self.end_frame(Stop::Revert, at(0), at(1))?,
            SELFDESTRUCT => self.selfdestruct(at(0))?,
            _ => unreachable!("the tiers handle all other opcodes"),
        })
    }

    #[inline(always)]
    fn address_of(&self, id: AccountId) -> Word {
        word::from_address(self.buffers.journal[id].address)
    }

    #[inline(never)]
    fn exp(&mut self, base: &Word, exponent: &Word) -> Result<Word, Stop> {
        self.gas.charge(self.env.rules.opcodes.exponent_price(*exponent))?;
        Ok(word::exp(word::load(base), word::load(exponent)))
    }

    #[inline(never)]
    fn keccak(&mut self, offset: &Word, len: &Word) -> Result<Word, Stop> {
        let range = self.expand_memory(word::load(offset), word::load(len))?;
        self.gas.charge_words(range.len(), self.env.rules.gas.keccak_word)?;
        if self.overrides().is_some_and(|it| it.reports_hashes)
            && let (&[key, slot], []) = self.memory.get(&range).as_chunks::<32>()
        {
            self.report(|address| Access::Hash { address, input: [key.into(), slot.into()] })?;
        }
        Ok(self.buffers.hashes.hash(self.memory.get(&range)))
    }

    fn blob_hash(&self, index: Word) -> Word {
        let own = self.env.tx.blobs.as_ref().map_or(&[][..], |blobs| &blobs.hashes);
        let hashes = self.overrides().and_then(|it| it.blob_hashes.as_deref()).unwrap_or(own);
        word::below(index, hashes.len()).map_or(Word::ZERO, |index| hashes[index].into())
    }

    #[inline(always)]
    pub(crate) fn mload(&mut self, offset: Word) -> Result<Word, Stop> {
        self.expand_memory(offset, word::from_u64(32))?;
        self.memory.load(offset, 0).ok_or(Stop::MemoryLimit)
    }

    #[inline(always)]
    pub(crate) fn mstore(
        &mut self,
        offset: Word,
        value: impl FnOnce() -> Word,
    ) -> Result<(), Stop> {
        self.expand_memory(offset, word::from_u64(32))?;
        self.memory.store(offset, 0, value()).ok_or(Stop::MemoryLimit)
    }

    #[inline(never)]
    fn grow_and_load(&mut self, offset: &Word) -> Result<Word, Stop> {
        self.mload(word::load(offset))
    }

    #[inline(never)]
    fn grow_and_store(&mut self, offset: &Word, value: &Word) -> Result<(), Stop> {
        self.mstore(word::load(offset), || word::load(value))
    }

    #[inline(always)]
    pub(super) fn expand_for_copy(
        &mut self,
        offset: Word,
        len: Word,
    ) -> Result<Range<usize>, Stop> {
        let range = self.expand_memory(offset, len)?;
        self.gas.charge_words(range.len(), self.env.rules.gas.copy_word)?;
        Ok(range)
    }

    #[inline(never)]
    fn copy_call_data(&mut self, [to, from, len]: [&Word; 3]) -> Result<(), Stop> {
        let target = self.expand_for_copy(*to, *len)?;
        self.memory.copy_within(&target, &self.message.input, *from);
        Ok(())
    }

    #[inline(never)]
    fn copy_code(&mut self, code: &[u8], [to, from, len]: [&Word; 3]) -> Result<(), Stop> {
        let target = self.expand_for_copy(*to, *len)?;
        self.memory.copy_in(&target, code, *from);
        Ok(())
    }

    #[inline(never)]
    fn copy_return_data(&mut self, [to, from, len]: [&Word; 3]) -> Result<(), Stop> {
        if from.saturating_add(*len) > word::from_usize(self.buffers.return_data.len()) {
            return Err(Stop::ReturnDataOutOfBounds);
        }
        let target = self.expand_for_copy(*to, *len)?;
        self.memory.copy_in(&target, &self.buffers.return_data, *from);
        Ok(())
    }

    #[inline(never)]
    fn copy_memory(&mut self, [to, from, len]: [&Word; 3]) -> Result<(), Stop> {
        // Expand to the higher range first, so that nothing is allocated until all of it is paid
        // for.
        self.expand_for_copy(*to.max(from), *len)?;
        let target = self.expand_memory(*to, *len)?;
        let source = self.expand_memory(*from, *len)?;
        self.memory.copy_within(&target, &source, Word::ZERO);
        Ok(())
    }

    #[inline(never)]
    fn log(&mut self, offset: &Word, len: &Word, topics: Vec<B256>) -> Result<(), Stop> {
        self.require_writable()?;
        let range = self.expand_memory(word::load(offset), word::load(len))?;
        self.gas.charge(range.len() as u64 * u64::from(self.env.rules.gas.log_byte))?;
        self.check_record_limit()?;
        self.retain_bytes(range.len())?;
        let address = self.buffers.journal[self.message.account].address;
        let data = Bytes::copy_from_slice(self.memory.get(&range));
        self.journal().logs.push(Log::new_unchecked(address, topics, data));
        Ok(())
    }

    #[inline(always)]
    fn end_frame(&mut self, stop: Stop, offset: Word, len: Word) -> Result<Word, Stop> {
        self.output = self.expand_memory(offset, len)?;
        Err(stop)
    }
}
