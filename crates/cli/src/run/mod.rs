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
use report::{Details, Report};
use stage::{Purpose, Stage};

use crate::{
    Status, abi, cli::RunArgs, debug::outline, input::symbols::evm_session, output::Stream,
};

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
    let calls_out =
        |opcode| matches!(opcode, CALL | CALLCODE | DELEGATECALL | STATICCALL | CREATE | CREATE2);
    let may_call = instructions(&stage.code).any(|it| calls_out(it.opcode));
    // Following a run takes more runs, and slower ones, so it is done only where there may be something to show.
    let details = if may_call || !execution.is_success() {
        follow(stage, &execution, !args.json)?
    } else {
        let events = execution.logs.iter().map(|log| abi::describe_log(abi.as_ref(), log));
        Details { events: events.collect(), errors: abi, outline: Vec::new() }
    };
    Report { function: function.as_ref(), deployment, is_deployment, hint, details }
        .print(&execution, args.json, out)
}

/// Runs the transaction again, with all that is known of the contracts that it may reach.
fn follow(mut stage: Stage, execution: &Execution, wants_outline: bool) -> Result<Details> {
    let symbols = stage.symbols();
    let errors = Some(symbols.errors());
    let (contracts, warnings) = symbols.into_contracts();
    let has_logs = !execution.logs.is_empty();
    let events = if has_logs { contracts.events(&mut stage.evm, &stage.tx)? } else { Vec::new() };
    let outline = if wants_outline {
        outline::of_evm(evm_session(stage.evm, stage.tx, (contracts, warnings))?)
    } else {
        Vec::new()
    };
    Ok(Details { errors, events, outline })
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
