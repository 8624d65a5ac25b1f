//! Deploying, calling and debugging contracts on a chain that is kept.

mod connection;
mod debug_call;
mod debug_transaction;
mod edits;
mod ethereum;
mod ethereum_replay;
mod failures;
mod keys;
mod legacy;
mod n3;
mod proxies;
mod remembered;
mod signers;
pub(crate) mod test_chain;

use alloy_json_abi::JsonAbi;
use alloy_primitives::Address;
use anyhow::{Context, Result, bail, ensure};
pub use connection::ClientOptions;
use connection::Connection;
pub(crate) use debug_transaction::parse_hash;
pub use edits::Edit;
pub(crate) use ethereum_replay::EthereumReplay;
pub use keys::KeySource;
use keys::NeoKeys;
use legacy::Legacy;
use n3::N3;
use pila_artifacts::{
    Notices,
    evm::{Contract, abi},
    neo::Program,
};
use pila_neo::wallet::COMMITTEE;
use pila_neo_format::{
    Dialect,
    manifest::{LegacyAbi, Manifest},
};

use crate::{CallRequest, DeployRequest, Report, report::Rehearsal};

/// A client of Ethereum, N3 and Legacy chains: in memory, in a data folder, or behind a node's URL.
///
/// A transaction is first run as a call, and is not sent if that fails, so a failure costs nothing.
pub struct Client {
    connection: Connection,
    /// The rules that sessions have, in place of the chain's.
    replay_upgrade: Option<pila_ethereum::Upgrade>,
    /// Replaces the gas limit of a replayed transaction.
    replay_gas_limit: Option<u64>,
}

/// A contract that is loaded and ready to deploy. Loading comes first so that a bad file is refused
/// before any chain is made or contacted.
pub struct Deployment {
    request: DeployRequest,
    contract: Deployable,
}

enum Deployable {
    Evm(Box<EvmDeployment>),
    N3(Box<Program>, Box<Manifest>, NeoKeys),
    Legacy(Box<Program>, Option<LegacyAbi>, NeoKeys),
}

struct EvmDeployment {
    contract: Contract,
    abi: Option<JsonAbi>,
    arguments: Vec<String>,
    key: Option<pila_ethereum::Key>,
}

impl Deployment {
    /// Reads or compiles the contract, and reads the key.
    pub fn load(request: DeployRequest, notices: &Notices) -> Result<Self> {
        let DeployRequest { code, args, values, update, address, options } = &request;
        ensure!(*update || address.is_none(), "--address is for --update");
        let Some(dialect) = code.dialect() else {
            ensure!(!update, "--update is for Neo N3");
            ensure!(values.is_empty(), "`values` is for Neo N3");
            options.refuse_neo_fields()?;
            let contract = Contract::load(code)?;
            // The libraries' addresses are not known yet, but all else about the code can be checked.
            let mut linked = contract.clone();
            linked.link_libraries(&mut |_, _| Ok(Address::ZERO))?;
            linked.runnable()?;
            let abi = contract.abi(options.abi.as_deref())?;
            // Nor are the chain's accounts, so any name will do for now.
            abi::encode_constructor(abi.as_ref(), args, &crate::development_account)?;
            let arguments = args.clone();
            let key = keys::for_ethereum(options.key.as_ref())?;
            let contract = Deployable::Evm(EvmDeployment { contract, abi, arguments, key }.into());
            return Ok(Self { request, contract });
        };
        options.refuse_ethereum_fields()?;
        let program = Box::new(Program::load(code, dialect, true, notices)?);
        let keys = keys::for_neo(dialect, options.key.as_ref())?;
        let contract = if dialect == Dialect::N3 {
            let manifest = program.manifest(options.abi.as_deref())?.context(
                "it needs its manifest: NAME.manifest.json beside NAME.nef, or --manifest FILE",
            )?;
            Deployable::N3(program, manifest.into(), keys)
        } else {
            ensure!(
                args.is_empty() && values.is_empty() && !update,
                "Legacy has neither constructors nor --update"
            );
            let abi = program.legacy_abi(options.abi.as_deref())?;
            Deployable::Legacy(program, abi, keys)
        };
        Ok(Self { request, contract })
    }
}

impl Client {
    /// Opens a data folder in this process, or prepares to talk to a node.
    pub fn open(options: &ClientOptions, notices: &Notices) -> Result<Self> {
        Ok(Self {
            connection: Connection::open(options, notices)?,
            replay_upgrade: None,
            replay_gas_limit: None,
        })
    }

    /// New chains with the development accounts, which last as long as the client.
    pub fn temporary(notices: &Notices) -> Result<Self> {
        Ok(Self {
            connection: Connection::temporary(None, notices)?,
            replay_upgrade: None,
            replay_gas_limit: None,
        })
    }

    /// Deploys a contract, and waits for its block. Its libraries are deployed first. The chain remembers its ABI,
    /// and a development chain its debug information.
    pub fn deploy(&self, deployment: &Deployment) -> Result<Report> {
        let connection = &self.connection;
        connection.check_writable()?;
        let options = &deployment.request.options;
        if let Deployable::N3(program, ..) | Deployable::Legacy(program, ..) = &deployment.contract
        {
            self.remember_sources(program);
        }
        Ok(match &deployment.contract {
            Deployable::Evm(contract) => ethereum::deploy(connection, contract, options)?.into(),
            Deployable::N3(program, manifest, keys) => N3::new(connection, options, keys.clone())?
                .deploy(program, manifest, &deployment.request)?
                .into(),
            Deployable::Legacy(program, abi, keys) => {
                Legacy::new(connection, options, keys.clone())?
                    .deploy(program, abi.as_ref())?
                    .into()
            }
        })
    }

    /// Runs the deployed contract's safe methods and last transactions with its build and with this update of it,
    /// and changes nothing. Another node than pila's needs its state service for this.
    pub fn rehearse(&self, deployment: &Deployment) -> Result<Rehearsal> {
        let request = &deployment.request;
        let (true, Deployable::N3(program, manifest, keys)) =
            (request.update, &deployment.contract)
        else {
            bail!("only an --update on N3 can be rehearsed");
        };
        N3::new(&self.connection, &request.options, keys.clone())?
            .rehearse(program, manifest, request)
    }

    fn remember_sources(&self, program: &Program) {
        let connection = &self.connection;
        let Some(symbols) = program.symbols(&mut Vec::new()).filter(|_| connection.keeps_sources())
        else {
            return;
        };
        connection.remember_debug_info(&program.script, &symbols);
        connection
            .remember_lines(program.nef.as_ref().and_then(|_| program.line_table()).as_slice());
    }

    /// Calls a contract, and changes nothing.
    pub fn call(&self, request: &CallRequest) -> Result<Report> {
        match self.dialect_of(request)? {
            None => Ok(ethereum::call(&self.connection, request)?.into()),
            Some(Dialect::Legacy) if request.block.is_some() => {
                bail!("--block is for Ethereum and N3")
            }
            Some(dialect) => self.invoke_on_neo(dialect, request, false, &[]),
        }
    }

    /// Sends a transaction, and waits for its block.
    pub fn send(&self, request: &CallRequest) -> Result<Report> {
        self.connection.check_writable()?;
        ensure!(
            request.block.is_none(),
            "--block is for a call; a transaction goes in the next block"
        );
        match self.dialect_of(request)? {
            None => Ok(ethereum::send(&self.connection, request)?.into()),
            Some(dialect) => self.invoke_on_neo(dialect, request, true, &[]),
        }
    }

    /// `programs` give sources, besides those that the chain remembers.
    fn invoke_on_neo(
        &self,
        dialect: Dialect,
        request: &CallRequest,
        is_sent: bool,
        programs: &[Program],
    ) -> Result<Report> {
        let options = &request.options;
        options.refuse_ethereum_fields()?;
        ensure!(request.input.is_none(), "--input is for Ethereum");
        let keys = keys::for_neo(dialect, options.key.as_ref())?;
        let (mut report, signers) = match dialect {
            Dialect::N3 => {
                let chain = N3::new(&self.connection, options, keys)?;
                (chain.invoke(request, is_sent)?, chain.signers)
            }
            Dialect::Legacy => {
                let chain = Legacy::new(&self.connection, options, keys)?;
                (chain.invoke(request, is_sent)?, chain.signers)
            }
        };
        if report.fault.is_some() && report.mined.is_none() && request.block.is_none() {
            // The debugger takes no keys, so their accounts are named.
            let mut names = match options.key {
                Some(_) => signers.named.accounts.iter().map(|it| it.to_address(dialect)).collect(),
                None if options.from.is_none() && options.signer.is_empty() => Vec::new(),
                None => [&[options.from.clone().unwrap_or(COMMITTEE.into())], &options.signer[..]]
                    .concat(),
            };
            let flags: Vec<_> = names.iter().map(|name| ("--signer", name.clone())).collect();
            let mut call = request.clone();
            call.options.from = (!names.is_empty()).then(|| names.remove(0));
            call.options.signer = names;
            let session = self.debug_neo_call(dialect, &call, programs).ok();
            report.failure =
                session.and_then(|session| failures::of(session, Some(request), &flags));
        }
        Ok(report.into())
    }

    /// The chain that a request is for; `None` for Ethereum. Unless the request names a machine, it is the
    /// chain that has such a contract.
    fn dialect_of(&self, request: &CallRequest) -> Result<Option<Dialect>> {
        let connection = &self.connection;
        let name = &request.contract;
        let dialect = match (request.vm, connection.store()) {
            (Some(vm), _) => vm.dialect(),
            (None, None) => connection.speaks_neo()?.then_some(Dialect::N3),
            (None, Some(_)) => match (N3::has(connection, name)?, Legacy::has(connection, name)?) {
                (true, true) => {
                    bail!("both N3 and Legacy have a contract {name}; choose with --vm")
                }
                (true, false) => Some(Dialect::N3),
                (false, true) => Some(Dialect::Legacy),
                (false, false) => None,
            },
        };
        if dialect.is_none() {
            let is_hex = name.to_lowercase().starts_with("0x")
                || name.chars().all(|c| c.is_ascii_hexdigit());
            let place = if connection.store().is_some() {
                "on N3 or Legacy"
            } else {
                "here; for Neo, give --rpc the node's Neo port"
            };
            let is_account = crate::accounts::index_of(name).is_some();
            ensure!(is_hex || is_account, "there is no contract {name} {place}");
            request.options.refuse_neo_fields()?;
            ensure!(request.values.is_empty(), "`values` is for Neo");
        }
        Ok(dialect)
    }
}
