//! Calling as another account: pranks, and broadcasts, which in a test send nothing.

use alloy_primitives::{Address, U256};
use anyhow::{Result, ensure};
use pila_ethereum::genesis::CREATE2_DEPLOYER;
use pila_evm::{CallKind, DatabaseError, HookState, Outcome, PendingCall};

use super::{
    keys,
    table::{Context, Table},
};
use crate::reasons::cheatcode_error;

#[derive(Clone)]
struct Prank {
    /// The depth of the calls that it applies to, and the contract that makes them.
    depth: usize,
    prankster: Address,
    sender: Address,
    origin: Option<Address>,
    /// The override of `ORIGIN` that was in force, and that comes back after each call.
    outer_origin: Option<Address>,
    is_single: bool,
    /// It also applies to delegate calls, which then run in the account of `sender`.
    is_for_delegates: bool,
    is_broadcast: bool,
    is_used: bool,
}

#[derive(Clone, Default)]
pub(super) struct Pranks {
    /// At most one for each depth, in order of depth.
    all: Vec<Prank>,
    /// The authorities of the delegations that the next broadcast would carry.
    pub delegations: Vec<Address>,
}

fn increment_nonce(state: &mut HookState<'_, '_>, account: Address) -> Result<(), DatabaseError> {
    let info = state.account(account)?;
    state.set_unjournaled(account, info.balance, info.nonce.saturating_add(1))
}

impl Pranks {
    /// The prank at this depth, or else the nearest one above it.
    fn within(&self, depth: usize) -> Option<&Prank> {
        self.all.iter().rfind(|it| it.depth <= depth)
    }

    fn broadcast(&self) -> Option<&Prank> {
        self.all.iter().find(|it| it.is_broadcast)
    }

    /// Changes the call's sender. Returns its outcome if it may not be made.
    pub(super) fn start_call(
        &mut self,
        call: &mut PendingCall<'_>,
        state: &mut HookState<'_, '_>,
    ) -> Result<Option<Outcome>, DatabaseError> {
        let Some(prank) = self.all.iter_mut().find(|it| it.depth == call.depth()) else {
            return Ok(None);
        };
        if prank.is_for_delegates && call.kind() == CallKind::DelegateCall {
            call.address = prank.sender;
        } else if call.caller != prank.prankster {
            return Ok(None);
        }
        call.caller = prank.sender;
        prank.is_used = true;
        if let Some(origin) = prank.origin {
            state.overrides().origin = Some(origin);
        }
        state.set_warm(prank.sender, true)?;
        if !prank.is_broadcast || call.kind() == CallKind::Create {
            return Ok(None);
        } else if call.is_static() {
            let message =
                "`staticcall`s are not allowed after `broadcast`; use `startBroadcast` instead";
            return Ok(prank.is_single.then(|| Outcome::Reverted(cheatcode_error(message))));
        }
        // A broadcast call is a transaction, and one can reach `CREATE2` only through the deployment proxy.
        if call.kind() == CallKind::Create2 {
            call.caller = CREATE2_DEPLOYER;
        }
        self.delegations
            .drain(..)
            .chain([prank.sender])
            .try_for_each(|it| increment_nonce(state, it))?;
        Ok(None)
    }

    /// A single prank ends with the next call at its depth, even if it did not apply to that.
    pub(super) fn end_call(&mut self, depth: usize, state: &mut HookState<'_, '_>) {
        if let Some(index) = self.all.iter().position(|it| it.depth == depth) {
            state.overrides().origin = self.all[index].outer_origin;
            if self.all[index].is_single {
                self.all.remove(index);
            }
        }
    }

    fn insert(&mut self, prank: Prank) {
        self.all.retain(|it| it.depth != prank.depth);
        self.all.insert(self.all.partition_point(|it| it.depth < prank.depth), prank);
    }
}

impl Context<'_, '_, '_> {
    fn new_prank(&mut self, sender: Address, origin: Option<Address>, is_single: bool) -> Prank {
        Prank {
            depth: self.depth,
            prankster: self.caller,
            sender,
            origin,
            outer_origin: self.state.overrides().origin,
            is_single,
            is_for_delegates: false,
            is_broadcast: false,
            is_used: false,
        }
    }

    fn prank(
        &mut self,
        sender: Address,
        origin: Option<Address>,
        is_single: bool,
        is_for_delegates: bool,
    ) -> Result<()> {
        let has_code = self.account(sender)?.has_code();
        ensure!(has_code || !is_for_delegates, "cannot `prank` delegate call from an EOA");
        let pranks = &self.hook.cheats.pranks;
        ensure!(
            pranks.broadcast().is_none(),
            "cannot `prank` for a broadcasted transaction; pass the desired `tx.origin` into the `broadcast` cheatcode call"
        );
        if let Some(current) = pranks.within(self.depth) {
            ensure!(current.is_used, "cannot overwrite a prank until it is applied at least once");
            ensure!(
                current.is_single == is_single,
                "cannot override an ongoing prank with a single vm.prank; use vm.startPrank to override the current prank"
            );
        }
        let prank = Prank { is_for_delegates, ..self.new_prank(sender, origin, is_single) };
        self.hook.cheats.pranks.insert(prank);
        Ok(())
    }

    fn broadcast(&mut self, sender: Option<Address>, is_single: bool) -> Result<()> {
        let pranks = &self.hook.cheats.pranks;
        ensure!(pranks.broadcast().is_none(), "a broadcast is active already");
        ensure!(
            pranks.within(self.depth).is_none(),
            "you have an active prank; broadcasting and pranks are not compatible"
        );
        let sender = sender.unwrap_or_else(|| self.origin());
        self.account(sender)?;
        let prank = Prank { is_broadcast: true, ..self.new_prank(sender, Some(sender), is_single) };
        self.hook.cheats.pranks.insert(prank);
        Ok(())
    }

    fn origin(&mut self) -> Address {
        self.state.overrides().origin.unwrap_or(self.hook.host.settings.sender)
    }
}

pub(super) fn register(table: &mut Table) {
    for (name, is_single) in [("prank", true), ("startPrank", false)] {
        table.add(name, move |cx, (sender,): (Address,)| cx.prank(sender, None, is_single, false));
        table.add(name, move |cx, (sender, origin): (Address, Address)| {
            cx.prank(sender, Some(origin), is_single, false)
        });
        table.add(name, move |cx, (sender, delegates): (Address, bool)| {
            cx.prank(sender, None, is_single, delegates)
        });
        table.add(name, move |cx, (sender, origin, delegates): (Address, Address, bool)| {
            cx.prank(sender, Some(origin), is_single, delegates)
        });
    }
    table.add("stopPrank", |cx, (): ()| {
        cx.hook.cheats.pranks.all.retain(|it| it.is_broadcast || it.depth != cx.depth);
        Ok(())
    });

    for (name, is_single) in [("broadcast", true), ("startBroadcast", false)] {
        table.add(name, move |cx, (): ()| cx.broadcast(None, is_single));
        table.add(name, move |cx, (sender,): (Address,)| cx.broadcast(Some(sender), is_single));
        table.add(name, move |cx, (key,): (U256,)| {
            cx.broadcast(Some(keys::key(key)?.address()), is_single)
        });
    }
    table.add("stopBroadcast", |cx, (): ()| {
        let pranks = &mut cx.hook.cheats.pranks;
        ensure!(pranks.broadcast().is_some(), "no broadcast in progress to stop");
        pranks.all.retain(|it| !it.is_broadcast);
        Ok(())
    });

    // The modes are: none, broadcast, recurrent broadcast, prank, recurrent prank.
    table.add("readCallers", |cx, (): ()| {
        let origin = cx.origin();
        let Some(prank) = cx.hook.cheats.pranks.within(cx.depth) else {
            return Ok((0, origin, origin));
        };
        let mode = if prank.is_broadcast { 1 } else { 3 } + u16::from(!prank.is_single);
        Ok((mode, prank.sender, prank.origin.unwrap_or(origin)))
    });
}
