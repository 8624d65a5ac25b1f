//! Rejecting an input and skipping a test; and the cheatcodes that only concern forge's own tools.

use alloy_primitives::{Address, Bytes};
use anyhow::{Result, ensure};

use super::{
    ASSUME,
    table::{Context, Table},
};

fn skip(cx: &mut Context<'_, '_, '_>, skips: bool, reason: String) -> Result<()> {
    if skips {
        ensure!(cx.depth <= 1, "`skip` can only be used at test level");
        cx.revert = Some(format!("FOUNDRY::SKIP{reason}").into_bytes().into());
        cx.hook.observed.skip_reason = Some(reason);
    }
    Ok(())
}

pub(super) fn register(table: &mut Table) {
    table.add("assume", |cx, (holds,): (bool,)| {
        cx.revert = (!holds).then_some(Bytes::from_static(ASSUME));
        Ok(())
    });
    table.add("skip", |cx, (skips,): (bool,)| skip(cx, skips, String::new()));
    table.add("skip", |cx, (skips, reason): (bool, String)| skip(cx, skips, reason));

    // A trace is made from a replay, and its debugger has breakpoints of its own. So these change nothing.
    table.add("pauseTracing", |_, (): ()| Ok(()));
    table.add("resumeTracing", |_, (): ()| Ok(()));
    table.add("breakpoint", |_, _: (String,)| Ok(()));
    table.add("breakpoint", |_, _: (String, bool)| Ok(()));
    // Any contract may call the cheatcodes, also on a fork.
    table.add("allowCheatcodes", |_, _: (Address,)| Ok(()));
}
