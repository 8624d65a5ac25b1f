//! `pila deploy`, `pila call`, `pila send` and `pila set`.

use std::io::Write;

use anyhow::Result;
use pila_sdk::{Client, DeployRequest, Deployment, Notices, Report, report::RehearsalFailed};
use serde_json::json;

use crate::{
    Status,
    args::{
        chain::{CallArgs, DeployArgs, SendArgs, TargetArgs},
        set::SetCommand,
    },
    print::{self, Stream},
};

pub(super) fn deploy(args: DeployArgs, notices: &Notices, out: &mut Stream) -> Result<Status> {
    let request = DeployRequest {
        code: args.code.into(),
        args: [args.args, args.constructor_args].concat(),
        update: args.update,
        address: args.address,
        options: args.target.transaction_options(args.key.source()?),
    };
    let deployment = Deployment::load(request, notices)?;
    print::notices(notices);
    if !args.update {
        return with_client(&args.target, false, notices, out, |client| client.deploy(&deployment));
    }
    let as_json = args.target.json;
    let client = Client::open(&args.target.client_options(args.dry_run)?, notices)?;
    let rehearsal = match client.rehearse(&deployment) {
        // A node with no state service can still take the update.
        Err(error) if error.is::<RehearsalFailed>() && !args.dry_run => {
            notices.warn(format!("{error:#}"));
            None
        }
        rehearsal => Some(rehearsal?),
    };
    print::notices(notices);
    if let Some(rehearsal) = rehearsal.as_ref().filter(|it| args.dry_run || it.fault.is_none()) {
        if !as_json {
            print::rehearsal(rehearsal, out)?;
        } else if args.dry_run {
            writeln!(out, "{}", json!({ "rehearsal": rehearsal }))?;
        }
        if args.dry_run {
            return Ok(if rehearsal.fault.is_none() { Status::Success } else { Status::Failure });
        }
    }
    let mut report = client.deploy(&deployment)?;
    if let Report::Neo(report) = &mut report {
        report.rehearsal = rehearsal;
    }
    print::notices(notices);
    print::report(&report, as_json, out)
}

pub(super) fn call(args: CallArgs, notices: &Notices, out: &mut Stream) -> Result<Status> {
    let request = args.invocation.request(None, args.block);
    with_client(&args.invocation.target, true, notices, out, |client| client.call(&request))
}

pub(super) fn send(args: SendArgs, notices: &Notices, out: &mut Stream) -> Result<Status> {
    let request = args.invocation.request(args.key.source()?, None);
    with_client(&args.invocation.target, false, notices, out, |client| client.send(&request))
}

pub(super) fn set(command: SetCommand, notices: &Notices) -> Result<Status> {
    let (edit, chain) = command.split();
    Client::open(&chain.client_options()?, notices)?.edit(&edit)?;
    print::notices(notices);
    Ok(Status::Success)
}

fn with_client(
    target: &TargetArgs,
    read_only: bool,
    notices: &Notices,
    out: &mut Stream,
    action: impl FnOnce(&Client) -> Result<Report>,
) -> Result<Status> {
    let client = Client::open(&target.client_options(read_only)?, notices)?;
    let report = action(&client)?;
    print::notices(notices);
    print::report(&report, target.json, out)
}
