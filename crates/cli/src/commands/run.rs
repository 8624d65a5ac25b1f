//! `pila run`.

use anyhow::Result;
use pila_sdk::{Notices, PreparedRun, RunOptions};

use crate::{
    Status,
    args::run::RunArgs,
    print::{self, Stream, trace::Printer},
};

pub(super) fn run(args: RunArgs, notices: &Notices, out: &mut Stream) -> Result<Status> {
    let RunArgs { json, trace, .. } = args;
    let request = args.into();
    let prepared = PreparedRun::new(&request, notices)?;
    print::notices(notices);
    let mut stderr = print::stderr();
    let mut printer = Printer::new(if json { &mut stderr } else { &mut *out }, json);
    let tracer = trace.then_some(&mut printer as _);
    let report = prepared.run_with(RunOptions { skip_outline: json, tracer })?;
    print::notices(notices);
    print::report(&report, json, out)
}
