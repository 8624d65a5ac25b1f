//! What instructions do differently for a [`CallHook`](crate::CallHook).

use alloy_primitives::Address;

use super::{Buffers, Machine, Stop};
use crate::{Access, Overrides, RECORD_LIMIT, hook::HookBuffers, word, word::Word};

impl Machine<'_> {
    pub(crate) fn hook_buffers(&mut self) -> &mut HookBuffers {
        self.buffers.hook.get_or_insert_default()
    }

    #[inline(always)]
    pub(crate) fn overrides(&self) -> Option<&Overrides> {
        self.buffers.hook.as_ref().map(|it| &it.overrides)
    }

    /// One of the overrides if it is set, and otherwise `real`.
    #[inline(always)]
    pub(super) fn overridden<T>(&self, pick: impl FnOnce(&Overrides) -> Option<T>, real: T) -> T {
        self.overrides().and_then(pick).unwrap_or(real)
    }

    #[inline(always)]
    pub(super) fn block_number(&self) -> Word {
        self.overridden(|it| it.number, word::from_u64(self.env.block.number))
    }

    /// Keeps an access of the running frame's account for the hook.
    #[cold]
    pub(super) fn report(&mut self, access: impl FnOnce(Address) -> Access) -> Result<(), Stop> {
        let access = access(self.buffers.journal[self.message.account].address);
        let accesses = &mut self.hook_buffers().accesses;
        accesses.push(access);
        if accesses.len() > RECORD_LIMIT { Err(Stop::MemoryLimit) } else { Ok(()) }
    }

    /// Gives the slots that a hook has made cold their originals back, as the transaction's changes start there.
    #[inline(always)]
    pub(crate) fn restore_originals(&mut self) {
        let Buffers { hook: Some(hook), journal, .. } = &mut *self.buffers else { return };
        for (id, original) in hook.true_originals.drain(..).rev() {
            journal.storage[id].original = original;
        }
    }

    #[cold]
    #[inline(never)]
    pub(super) fn note_unpaid_memory(&mut self) {
        if self.env.is_hooked {
            self.hook_buffers().lacked_gas_for_memory = true;
        }
    }
}
