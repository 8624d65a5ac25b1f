//! `pila deploy`, `pila call` and `pila send`: choosing the chain that they mean.

use anyhow::{Result, bail, ensure};
use pila_neo_format::Dialect;

use super::{connection::Connection, ethereum, legacy::Legacy, n3::N3};
use crate::{
    Status,
    cli::chain::{CallArgs, DeployArgs, InvocationArgs, KeyArg, SendArgs},
    input::{self, key},
    output::Stream,
};

pub(crate) fn deploy(args: &DeployArgs, out: &mut Stream) -> Result<Status> {
    let Some(dialect) = args.code.vm.neo_dialect(&args.code.code) else {
        ensure!(!args.update, "--update is for Neo N3");
        args.target.refuse_neo_flags()?;
        return ethereum::deploy(args, out);
    };
    args.target.refuse_ethereum_flags()?;
    let (program, keys) =
        (input::script::prepare(&args.code, dialect, true)?, key::for_neo(&args.key)?);
    let (target, data) = (&args.target, [&args.args[..], &args.constructor_args].concat());
    if dialect == Dialect::N3 {
        let Some(manifest) = program.manifest(target.abi.as_deref())? else {
            bail!("it needs its manifest: NAME.manifest.json beside NAME.nef, or --manifest FILE")
        };
        let connection = Connection::open(target, true)?;
        return N3::new(&connection, target, keys)?.deploy(
            &program,
            manifest,
            &data,
            args.update,
            out,
        );
    }
    ensure!(data.is_empty() && !args.update, "Legacy has neither constructors nor --update");
    let abi = program.legacy_abi(target.abi.as_deref())?;
    Legacy::new(&Connection::open(target, true)?, target, keys)?.deploy(&program, abi, out)
}

pub(crate) fn call(args: &CallArgs, out: &mut Stream) -> Result<Status> {
    let connection = Connection::open(&args.invocation.target, false)?;
    match dialect(&connection, &args.invocation)? {
        None => ethereum::call(&connection, args, out),
        Some(_) if args.block.is_some() => bail!("--block is for Ethereum"),
        Some(dialect) => on_neo(dialect, &connection, &args.invocation, None, out),
    }
}

pub(crate) fn send(args: &SendArgs, out: &mut Stream) -> Result<Status> {
    let connection = Connection::open(&args.invocation.target, true)?;
    match dialect(&connection, &args.invocation)? {
        None => ethereum::send(&connection, args, out),
        Some(dialect) => on_neo(dialect, &connection, &args.invocation, Some(&args.key), out),
    }
}

/// Only one that is `sent` has a key.
fn on_neo(
    dialect: Dialect,
    connection: &Connection,
    args: &InvocationArgs,
    sent: Option<&KeyArg>,
    out: &mut Stream,
) -> Result<Status> {
    args.target.refuse_ethereum_flags()?;
    ensure!(args.input.is_none(), "--input is for Ethereum");
    let keys = sent.map(key::for_neo).transpose()?.unwrap_or_default();
    match dialect {
        Dialect::N3 => N3::new(connection, &args.target, keys)?.invoke(args, sent.is_some(), out),
        Dialect::Legacy => {
            Legacy::new(connection, &args.target, keys)?.invoke(args, sent.is_some(), out)
        }
    }
}

/// `None` for Ethereum. Without `--vm`, it is the chain that has such a contract.
pub(super) fn dialect(connection: &Connection, args: &InvocationArgs) -> Result<Option<Dialect>> {
    let name = &args.contract;
    let dialect = match (args.vm.is_given(), connection.store()) {
        (true, _) => args.vm.neo_dialect(""),
        (false, None) => connection.speaks_neo()?.then_some(Dialect::N3),
        (false, Some(_)) => match (N3::has(connection, name)?, Legacy::has(connection, name)?) {
            (true, true) => bail!("both N3 and Legacy have a contract {name}; choose with --vm"),
            (true, false) => Some(Dialect::N3),
            (false, true) => Some(Dialect::Legacy),
            (false, false) => None,
        },
    };
    if dialect.is_none() {
        let is_hex =
            name.to_lowercase().starts_with("0x") || name.chars().all(|c| c.is_ascii_hexdigit());
        let place = if connection.store().is_some() {
            "on N3 or Legacy"
        } else {
            "here; for Neo, give --rpc the node's Neo port"
        };
        ensure!(is_hex, "there is no contract {name} {place}");
        args.target.refuse_neo_flags()?;
    }
    Ok(dialect)
}
