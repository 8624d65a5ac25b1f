//! `pila run`.

use anyhow::Result;
use pila_sdk::{Notices, PreparedRun, RunOptions};

use crate::{
    Status,
    args::{debug::RunCommandArgs, run::RunArgs},
    print::{self, Stream, trace::Printer},
};

pub(super) fn run(args: RunCommandArgs, notices: &Notices, out: &mut Stream) -> Result<Status> {
    let RunArgs { json, trace, .. } = args.run;
    let request = args.kept.into_request(args.run);
    let is_in_sandbox = request.tx.is_none() && request.chain.is_none();
    // A compiler's warnings come before a trace.
    let prepared = is_in_sandbox.then(|| PreparedRun::new(&request.run, notices)).transpose()?;
    print::notices(notices);
    let mut stderr = print::stderr();
    let mut printer = Printer::new(if json { &mut stderr } else { &mut *out }, json);
    let tracer = trace.then_some(&mut printer as _);
    let options = RunOptions { skip_outline: json, tracer };
    let report = match prepared {
        Some(prepared) => prepared.run_with(options)?,
        None => request.report(options, notices)?,
    };
    print::notices(notices);
    print::report(&report, json, out)
}
