//! `pila deploy`, `pila call`, `pila send` and `pila set`.

use std::io::Write;

use anyhow::Result;
use pila_sdk::{Client, DeployRequest, Deployment, Notices, Report, report::RehearsalFailed};
use serde_json::json;

use crate::{
    Status,
    args::{
        chain::{CallArgs, ChainArgs, DeployArgs, SendArgs, TargetArgs},
        set::SetCommand,
    },
    print::{self, Stream},
};

pub(super) fn deploy(args: DeployArgs, notices: &Notices, out: &mut Stream) -> Result<Status> {
    let request = DeployRequest {
        code: args.code.into(),
        args: [args.args, args.constructor_args].concat(),
        values: Vec::new(),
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
    let status = print::report(&report, target.json, out)?;
    if let Some(command) = debug_command(&report, &target.chain).filter(|_| !target.json) {
        print::remark("hint", &format!("to debug it: {command}"));
    }
    Ok(status)
}

/// The command that opens a failed call or transaction in the debugger, quoted for a shell.
fn debug_command(report: &Report, chain: &ChainArgs) -> Option<String> {
    let subject = match report.transaction_hash() {
        Some(hash) if !report.is_success() => vec!["--tx".to_owned(), hash],
        _ => Some(report.failure()?.debug_arguments.clone()).filter(|it| !it.is_empty())?,
    };
    let folder = chain.folder.data.to_string_lossy();
    let place = match &chain.rpc {
        // A provider's key may be in a URL's user, path or query.
        Some(url)
            if url.contains(['@', '?']) || url.trim_end_matches('/').matches('/').count() > 2 =>
        {
            ["--rpc", "URL"]
        }
        Some(url) => ["--rpc", url],
        None => ["--data", &folder],
    };
    let words =
        ["pila", "debug"].into_iter().chain(place).chain(subject.iter().map(String::as_str));
    shlex::try_join(words).ok()
}
