//! The hook on calls, by which an embedder takes part in a transaction.
//!
//! Every tier returns to the [frame loop](crate::frames) to start or end a call, so the hook is
//! called there, and hooked code is still translated. The frame loop only tests whether there is a
//! hook. All else is in [`calls`], out of line.

pub(crate) mod calls;
mod overrides;
mod state;
mod whole_state;

use std::borrow::Cow;

use alloy_primitives::{Address, U256};
pub(crate) use overrides::HookBuffers;
pub use overrides::{Access, Overrides};
pub use state::HookState;
pub use whole_state::{Isolation, LoadedAccount, LoadedSlot, LoadedState};

use crate::{Call, CallKind, DatabaseError, Outcome};

/// The most gas that a hook can give a frame. The sum over all frames cannot overflow.
const MAX_GAS: u64 = 1 << 52;

/// Is called before and after every call and creation of a transaction, the transaction's own
/// included. Install it with [`Evm::hooked`](crate::Evm::hooked).
///
/// A hook that changes nothing leaves the result, the gas, and which accounts and slots are warm
/// just as they would be without it. A call that exceeds the depth limit never starts, and does not
/// reach the hook.
///
/// An error from either method ends the transaction without a result, as a failed read does.
#[allow(unused_variables)]
pub trait CallHook {
    /// A call or creation is about to start. The caller has paid for it; no value has moved yet.
    ///
    /// Return `None` to run `call`, with any changes made to it. If its caller then lacks the
    /// value, it reverts without data and uses no gas.
    ///
    /// Return an outcome to answer the call instead. No code runs, no value moves, and no gas is
    /// used unless the outcome is a halt. An answered creation deploys nothing; on success it gives
    /// the creator `call.address`.
    ///
    /// Changes to `state` belong to the calling frame: they are undone if that frame fails, and not
    /// if this call does.
    fn before_call(
        &mut self,
        call: &mut PendingCall<'_>,
        state: &mut HookState<'_, '_>,
    ) -> Result<Option<Outcome>, DatabaseError> {
        Ok(None)
    }

    /// The call has failed, and is about to be undone. `state` still has its logs, its refund and the
    /// gas that it had left. [`Self::after_call`] comes next.
    fn before_undo(&mut self, state: &mut HookState<'_, '_>) {}

    /// The call has ended, whether it ran or was answered. If it failed, its changes are undone by
    /// now. For a creation `call.input` may be empty. `gas_used` leaves out state gas.
    ///
    /// Return an outcome to show it to the caller in place of the real one. Replacing a success
    /// with a failure undoes the call, along with what this method changed in `state`. Replacing a
    /// failure with a success brings back neither the call's changes nor its gas.
    /// [`Halt::MemoryLimit`](crate::Halt::MemoryLimit) cannot be replaced.
    fn after_call(
        &mut self,
        call: &Call<'_>,
        outcome: &Outcome,
        gas_used: u64,
        state: &mut HookState<'_, '_>,
    ) -> Result<Option<Outcome>, DatabaseError> {
        Ok(None)
    }
}

/// A call or creation that has not started. [`CallHook::before_call`] may change its fields.
///
/// A creation's address follows from its caller and its init code, so changes to its `address` and
/// `code_address` are ignored unless the hook answers it. A transaction that is itself a creation
/// keeps the address that follows from its sender.
#[derive(Clone, Debug)]
pub struct PendingCall<'a> {
    /// The callee's `CALLER`, and the account that pays `value`.
    pub caller: Address,
    /// The callee's `ADDRESS`: the account whose storage it uses, and that receives `value`.
    pub address: Address,
    /// The account whose code runs. An EIP-7702 delegation has been resolved already.
    pub code_address: Address,
    /// The callee's `CALLVALUE`.
    pub value: U256,
    /// Call data, or init code. Changing it leaves the caller's memory as it is.
    pub input: Cow<'a, [u8]>,
    kind: CallKind,
    is_static: bool,
    gas: u64,
    depth: usize,
}

impl PendingCall<'_> {
    /// The instruction that made the call.
    pub fn kind(&self) -> CallKind {
        self.kind
    }

    /// Whether the callee may not change state. The hook still may.
    pub fn is_static(&self) -> bool {
        self.is_static
    }

    /// The callee's gas.
    pub fn gas(&self) -> u64 {
        self.gas
    }

    /// Changes the callee's gas, at no cost to the caller. The transaction's own call keeps what it has.
    pub fn set_gas(&mut self, gas: u64) {
        if self.depth > 0 {
            self.gas = gas.min(MAX_GAS);
        }
    }

    /// 0 for the transaction's own call.
    pub fn depth(&self) -> usize {
        self.depth
    }
}
