//! Deploying and calling on N3, through a node's RPC.

mod replies;
mod sending;

use std::{cell::RefCell, collections::HashMap};

use anyhow::{Context, Result, ensure};
use base64::{Engine, prelude::BASE64_STANDARD};
use pila_neo::{
    Key, Value,
    n3::{MANAGEMENT, Replay, Signer},
};
use pila_neo_format::{Dialect, Hash160, Hash256, manifest::Manifest};
use pila_node::RpcError;
use replies::{Contract, Details, Execution};
use serde_json::{Value as Json, json, value::RawValue};

use super::{connection::Connection, signing::Signing};
use crate::{
    Status,
    cli::chain::{InvocationArgs, TargetArgs},
    input::script::Program,
    neo::{
        self, accounts,
        effects::{Directory, Effects, ITERATED},
        invocation::{Invocation, Package},
        report::Report,
    },
    output::{self, Stream},
};

const UNKNOWN_CONTRACT: i64 = -102;

pub(super) struct N3<'a> {
    connection: &'a Connection,
    args: &'a TargetArgs,
    signing: Signing,
    /// By what each was asked for.
    contracts: RefCell<HashMap<String, Option<Contract>>>,
}

fn fetch_contract(connection: &Connection, name: &Json) -> Result<Option<Contract>> {
    match connection.neo_request("getcontractstate", json!([name])) {
        Err(error)
            if error.downcast_ref().is_some_and(|it: &RpcError| it.code == UNKNOWN_CONTRACT) =>
        {
            Ok(None)
        }
        found => found,
    }
}

fn describe_signers(signers: &[Signer]) -> Json {
    let describe = |signer: &Signer| {
        let mut json = json!({ "account": signer.account, "scopes": signer.scopes.to_string() });
        if !signer.contracts.is_empty() {
            json["allowedcontracts"] = json!(signer.contracts);
        }
        json
    };
    signers.iter().map(describe).collect()
}

/// The two tokens go by their symbols too.
fn full_name(name: &str) -> Json {
    match name {
        "NEO" => "NeoToken".into(),
        "GAS" => "GasToken".into(),
        name => name.into(),
    }
}

impl Directory for N3<'_> {
    fn by_hash(&self, hash: Hash160) -> Option<Manifest> {
        Some(self.find(json!(hash)).ok()??.manifest)
    }

    fn by_id(&self, id: i32) -> Option<Manifest> {
        Some(self.find(id.into()).ok()??.manifest)
    }
}

impl<'a> N3<'a> {
    pub(super) fn has(connection: &Connection, name: &str) -> Result<bool> {
        Ok(fetch_contract(connection, &full_name(name))?.is_some())
    }

    pub(super) fn new(
        connection: &'a Connection,
        args: &'a TargetArgs,
        keys: Vec<Key>,
    ) -> Result<Self> {
        ensure!(
            connection.speaks_neo()?,
            "--rpc is not a Neo node's URL; pila serves Neo on --neo-port, by default 50012"
        );
        Ok(Self {
            connection,
            args,
            signing: Signing::new(Dialect::N3, args, keys)?,
            contracts: RefCell::default(),
        })
    }

    fn find(&self, name: Json) -> Result<Option<Contract>> {
        let mut known = self.contracts.borrow_mut();
        if let Some(contract) = known.get(&name.to_string()) {
            return Ok(contract.clone());
        }
        Ok(known.entry(name.to_string()).or_insert(fetch_contract(self.connection, &name)?).clone())
    }

    fn contract(&self, name: &str) -> Result<Contract> {
        accounts::check_letter_case(name)?;
        self.find(full_name(name))?.with_context(|| format!("there is no N3 contract {name}"))
    }

    fn hash_of(&self, name: &str) -> Result<Hash160> {
        Ok(self.contract(name)?.hash)
    }

    pub(super) fn deploy(
        &self,
        program: &Program,
        manifest: Manifest,
        data: &[String],
        updates: bool,
        out: &mut Stream,
    ) -> Result<Status> {
        let package = Package::new(program, manifest, data, &|name| self.hash_of(name))?;
        let name = &package.manifest.name;
        let (hash, script) = if updates {
            let Contract { hash, manifest, .. } = self.contract(name)?;
            (hash, package.update_of(hash, &manifest)?)
        } else {
            (package.nef.contract_hash(self.signing.accounts[0], name), package.deployment()?)
        };
        self.perform(Invocation::bare(&script), true, Some(hash), out)
    }

    pub(super) fn invoke(
        &self,
        args: &InvocationArgs,
        is_sent: bool,
        out: &mut Stream,
    ) -> Result<Status> {
        self.perform(self.invocation(args)?, is_sent, None, out)
    }

    /// Has the node try an invocation, and gives what it takes to run that again here.
    pub(super) fn record(&self, args: &InvocationArgs) -> Result<Replay> {
        let script = BASE64_STANDARD.encode(self.invocation(args)?.script);
        let params = json!([script, describe_signers(&self.signers()?), self.args.neo_gas()?]);
        self.connection.neo_request("pila_getCallReplay", params)
    }

    fn invocation(&self, args: &InvocationArgs) -> Result<Invocation> {
        ensure!(
            self.args.abi.is_none(),
            "an N3 contract's manifest is on the chain; leave --abi out"
        );
        let Contract { hash, manifest, .. } = self.contract(&args.contract)?;
        Invocation::on_n3(hash, &manifest, args.function.as_deref(), &args.args, &|name| {
            self.hash_of(name)
        })
    }

    fn signers(&self) -> Result<Vec<Signer>> {
        accounts::signers(&self.signing.accounts, &self.args.scope, &|name| self.hash_of(name))
    }

    fn try_out(&self, script: &[u8], signers: &[Signer]) -> Result<Execution> {
        let params = json!([BASE64_STANDARD.encode(script), describe_signers(signers), true]);
        self.connection.neo_request("invokescript", params)
    }

    /// The first items of an iterator that is a trial's result.
    fn iterate(&self, trial: &Execution) -> Result<Option<Vec<Value>>> {
        let Some((session, id)) = trial.session.as_ref().zip(trial.iterator_id()) else {
            return Ok(None);
        };
        let items: Vec<Box<RawValue>> =
            self.connection.neo_request("traverseiterator", json!([session, id, ITERATED]))?;
        items.iter().map(|item| replies::value(item)).collect::<Result<_>>().map(Some)
    }

    /// One that faults in its trial is not sent, and costs nothing; unless the trial only had less GAS
    /// than `--gas` gives.
    fn is_worth_sending(&self, trial: &Execution) -> Result<bool> {
        let consumed = trial.gas_consumed()?;
        let was_cut_short =
            trial.is_out_of_gas() && self.args.neo_gas()?.is_some_and(|gas| gas >= consumed);
        if was_cut_short {
            output::remark(
                "note",
                "the node's trial had less GAS than --gas, so this is sent untried",
            );
        }
        Ok(trial.fault().is_none() || was_cut_short)
    }

    /// What a mined transaction did in its block, which may differ from its trial. Only pila's node can
    /// tell.
    fn details_in_block(&self, hash: Hash256) -> Option<Details> {
        let replay: Replay = self.connection.neo_request("pila_getReplay", json!([hash])).ok()?;
        Some(replay.run_with(&mut |_| {}).ok()?.into())
    }

    /// The contracts that a trial destroys, while the node still knows them.
    fn doomed(&self, trial: &Execution) -> Result<Vec<Contract>> {
        let events = trial.notifications()?.into_iter();
        let hashes = events
            .filter(|event| event.contract == *MANAGEMENT && event.name == "Destroy")
            .filter_map(|event| event.state.first()?.hash160());
        hashes.filter_map(|hash| self.find(json!(hash)).transpose()).collect()
    }

    /// A block may have changed any contract. Those that it destroyed keep their names.
    fn forget_all_but(&self, destroyed: &[Contract]) {
        let entries = destroyed.iter().flat_map(|contract| {
            [json!(contract.hash), json!(contract.id)]
                .map(|name| (name.to_string(), Some(contract.clone())))
        });
        self.contracts.replace(entries.collect());
    }

    fn perform(
        &self,
        invocation: Invocation,
        is_sent: bool,
        deployed: Option<Hash160>,
        out: &mut Stream,
    ) -> Result<Status> {
        let signers = self.signers()?;
        if is_sent {
            self.keep_public_keys_from_clusters(&invocation.script, &signers)?;
        }
        let mut trial = self.try_out(&invocation.script, &signers)?;
        // A node's trials have its own limit of GAS, whatever the caller asks for.
        self.args.neo_gas()?.map_or(Ok(()), |gas| trial.limit_to(gas))?;
        let (iterated, doomed) = (self.iterate(&trial)?, self.doomed(&trial)?);
        let sent = (is_sent
            && invocation.refusal(trial.gives_false(), false).is_none()
            && self.is_worth_sending(&trial)?)
        .then(|| self.send(invocation.script.clone(), signers, &trial))
        .transpose()?;
        let (mined, logged) = sent.unzip();
        let (execution, mut vm) = (logged.as_ref().unwrap_or(&trial), neo::empty_n3_machine());
        let details = match &mined {
            Some(mined) => self.details_in_block(mined.hash).unwrap_or_default(),
            None => trial.diagnostics.details()?,
        };
        let (fault, notifications) = (execution.fault(), execution.notifications()?);
        let shown =
            execution.stack.iter().flatten().filter(|_| deployed.is_none() && fault.is_none());
        let results = shown
            .map(|item| Ok(replies::value(item)?.to_item(vm.heap_mut())?))
            .collect::<Result<_>>()?;

        let asks_oracle = notifications.iter().any(|it| it.name == "OracleRequest")
            && mined.is_some()
            && self.connection.store().is_some();
        let hint = match (execution.is_out_of_gas(), &mined) {
            (true, Some(_)) => Some("its system fee ran out in the block; pay more with --gas"),
            (true, None) => {
                Some("allow more with --gas; a node's trials stop at its --neo-max-gas")
            }
            _ => asks_oracle
                .then_some("the oracle answers once `pila node` runs; see its --oracle-allow"),
        };
        let changes = if fault.is_none() { details.changes } else { Vec::new() };
        let mut report = Report {
            deployed: deployed.filter(|_| fault.is_none()),
            refusal: invocation.refusal(is_sent && execution.gives_false(), mined.is_some()),
            fault,
            results,
            return_type: invocation.return_type,
            logs: details.logs,
            gas_consumed: execution.gas_consumed()?,
            storage_fee: details.storage_fee,
            hint: hint.map(str::to_owned),
            mined,
            ..Report::default()
        };
        self.forget_all_but(&doomed);
        report.add_n3(
            Effects {
                notifications,
                changes,
                missing_witnesses: details.missing_witnesses,
                iterated,
            },
            self,
            vm.heap_mut(),
        )?;
        report.print(&vm, self.args.json, out)
    }
}
