//! `pila run` on the EVM: one transaction, on a chain that is made for it.

pub(crate) mod hint;
mod report;
pub(crate) mod stage;
pub(crate) mod trace;

use alloy_primitives::Bytes;
use anyhow::Result;
use pila_evm::{
    Execution, Outcome,
    asm::instructions,
    opcode::{CALL, CALLCODE, CREATE, CREATE2, DELEGATECALL, STATICCALL},
};
use report::Report;
use stage::{Purpose, Stage};

use crate::{Status, cli::RunArgs, debug::outline, output::Stream};

pub(crate) fn run(args: &RunArgs, out: &mut Stream) -> Result<Status> {
    let mut stage = Stage::new(args, Purpose::Run)?;
    let Stage { evm, tx, fork, .. } = &mut stage;
    let execution = match (args.trace, args.json) {
        (false, _) => evm.transact(tx)?,
        (true, false) => trace::as_table(evm, tx, out)?,
        (true, true) => trace::as_json_lines(evm, tx, *fork)?,
    };
    let is_deployment = stage.tx.to.is_create();
    let (abi, function) = (stage.abi.clone(), stage.function.clone().filter(|_| !is_deployment));
    let (deployment, hint) = (stage.deployed, hint(args, &stage, &execution));
    // Following a run takes a second, slower one, so it is done only where there may be something to show.
    let calls_out =
        |opcode| matches!(opcode, CALL | CALLCODE | DELEGATECALL | STATICCALL | CREATE | CREATE2);
    let is_followed = !args.json
        && (!execution.is_success() || instructions(&stage.code).any(|it| calls_out(it.opcode)));
    let (outline, abi) = match is_followed.then(|| stage.into_session()).transpose()? {
        Some((session, of_all)) => (outline::of_evm(session), abi.and(Some(of_all))),
        None => (Vec::new(), abi),
    };
    Report {
        abi: abi.as_ref(),
        function: function.as_ref(),
        deployment,
        is_deployment,
        hint,
        outline,
    }
    .print(&execution, args.json, out)
}

fn hint(args: &RunArgs, stage: &Stage, execution: &Execution) -> Option<&'static str> {
    let lacks_code = |address| {
        stage.evm.database.get(address).is_none_or(|account| account.code.bytes().is_empty())
    };
    let hint = match stage.deployed {
        _ if stage.tx.to.is_create() => return hint::after_failed_deployment(&stage.code),
        Some((address, _)) => lacks_code(address).then_some(hint::NOTHING_DEPLOYED),
        None => hint::after_bare_run(&stage.code, &execution.outcome),
    };
    let lacks_library =
        args.code.link.iter().any(|(_, address)| stage.evm.database.get(*address).is_none());
    let is_silent = execution.outcome == Outcome::Reverted(Bytes::new());
    hint.or(hint::after_revert(!stage.tx.input.is_empty(), stage.abi.is_some(), lacks_library)
        .filter(|_| is_silent))
}
