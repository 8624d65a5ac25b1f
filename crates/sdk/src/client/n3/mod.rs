//! Deploying and calling on N3, through a node's RPC.

mod edits;
mod rehearsal;
mod sending;

use std::{cell::RefCell, collections::HashMap};

use anyhow::{Context, Result, ensure};
use base64::{Engine, prelude::BASE64_STANDARD};
use pila_artifacts::{Notice, neo::Program};
use pila_neo::{
    Value,
    n3::{
        MANAGEMENT, Replay, Signer,
        rpc::{
            replies,
            replies::{Contract, Details, Execution},
            views,
        },
    },
};
use pila_neo_format::{Dialect, Hash160, Hash256, manifest::Manifest};
use pila_neovm::Heap;
use pila_node::RpcError;
use serde_json::{Value as Json, json, value::RawValue};

use super::{connection::Connection, keys::NeoKeys, signers::Signers};
use crate::{
    CallRequest, DeployRequest, TransactionOptions,
    neo::{
        accounts,
        scripts::{CallScript, ContractFiles},
        show_gas,
        values::Arguments,
    },
    report::{
        NeoReport, Rehearsal, RehearsalFailed,
        neo_effects::{ContractLookup, Effects, ITERATED},
    },
};

const UNKNOWN_CONTRACT: i64 = -102;
const MAX_ITERATED: usize = 100_000;

pub(super) struct N3<'a> {
    connection: &'a Connection,
    options: &'a TransactionOptions,
    pub signers: Signers,
    /// The contracts that were fetched, by the name, hash or id that was asked for.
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
    signers.iter().map(views::signer).collect()
}

/// The two tokens go by their symbols too.
fn full_name(name: &str) -> Json {
    match name {
        "NEO" => "NeoToken".into(),
        "GAS" => "GasToken".into(),
        name => name.into(),
    }
}

impl ContractLookup for N3<'_> {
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
        options: &'a TransactionOptions,
        keys: NeoKeys,
    ) -> Result<Self> {
        ensure!(
            connection.speaks_neo()?,
            "--rpc is not a Neo node's URL; pila serves Neo on --neo-port, by default 50012"
        );
        Ok(Self {
            connection,
            options,
            signers: Signers::new(Dialect::N3, options, keys)?,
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

    pub(super) fn contract(&self, name: &str) -> Result<Contract> {
        accounts::check_letter_case(name)?;
        self.find(full_name(name))?.with_context(|| format!("there is no N3 contract {name}"))
    }

    fn hash_of(&self, name: &str) -> Result<Hash160> {
        Ok(self.contract(name)?.hash)
    }

    /// The contract that an update replaces, and the script that asks it to.
    fn update_script(
        &self,
        files: &ContractFiles,
        request: &DeployRequest,
    ) -> Result<(Contract, Vec<u8>)> {
        let contract = match &request.address {
            Some(address) => self.contract(address).context("--address")?,
            None => {
                let name = &files.manifest.name;
                let found = self.find(json!(name)).unwrap_or_default();
                found.with_context(|| {
                    format!("there is no N3 contract {name} that the chain knows by name; give its hash with --address")
                })?
            }
        };
        let script = files.update_of(contract.hash, &contract.manifest)?;
        Ok((contract, script))
    }

    fn files(
        &self,
        program: &Program,
        manifest: &Manifest,
        request: &DeployRequest,
    ) -> Result<ContractFiles> {
        ContractFiles::new(
            program,
            manifest.clone(),
            Arguments::of(&request.args, &request.values),
            &|name| self.hash_of(name),
        )
    }

    pub(super) fn rehearse(
        &self,
        program: &Program,
        manifest: &Manifest,
        request: &DeployRequest,
    ) -> Result<Rehearsal> {
        let (contract, script) =
            self.update_script(&self.files(program, manifest, request)?, request)?;
        self.rehearse_update(&contract, &script).context(RehearsalFailed)
    }

    pub(super) fn deploy(
        &self,
        program: &Program,
        manifest: &Manifest,
        request: &DeployRequest,
    ) -> Result<NeoReport> {
        let files = self.files(program, manifest, request)?;
        let (hash, script) = if request.update {
            self.update_script(&files, request).map(|(contract, script)| (contract.hash, script))?
        } else {
            (
                files.nef.contract_hash(self.signers.named.accounts[0], &manifest.name),
                files.deployment()?,
            )
        };
        self.invoke_and_report(CallScript::bare(&script), true, Some(hash), None)
    }

    pub(super) fn invoke(&self, request: &CallRequest, is_sent: bool) -> Result<NeoReport> {
        self.invoke_and_report(self.invocation(request)?, is_sent, None, request.block)
    }

    /// Has the node try an invocation, and returns what it takes to run that again here.
    pub(super) fn record(&self, request: &CallRequest) -> Result<Replay> {
        let script = BASE64_STANDARD.encode(self.invocation(request)?.script);
        let params =
            json!([script, describe_signers(&self.scoped_signers()?), self.options.neo_gas()?]);
        self.connection.neo_request("pila_getCallReplay", params)
    }

    fn invocation(&self, request: &CallRequest) -> Result<CallScript> {
        ensure!(
            self.options.abi.is_none(),
            "an N3 contract's manifest is on the chain; leave --abi out"
        );
        let Contract { hash, manifest, .. } = self.contract(&request.contract)?;
        CallScript::on_n3(
            hash,
            &manifest,
            request.function.as_deref(),
            Arguments::of(&request.args, &request.values),
            &|name| self.hash_of(name),
        )
    }

    fn scoped_signers(&self) -> Result<Vec<Signer>> {
        self.signers.named.with_scopes(&self.options.scope, &|name| self.hash_of(name))
    }

    /// Runs a script on the state after a block, by default the latest.
    fn test_invoke(
        &self,
        script: &[u8],
        signers: &[Signer],
        block: Option<u64>,
    ) -> Result<Execution> {
        let (script, signers) = (BASE64_STANDARD.encode(script), describe_signers(signers));
        match block {
            Some(index) => self
                .connection
                .neo_request("invokescripthistoric", json!([index, script, signers, true])),
            None => self.connection.neo_request("invokescript", json!([script, signers, true])),
        }
    }

    /// The first items, or all, of an iterator that a test invocation returned.
    fn iterate(&self, test_run: &Execution) -> Result<Option<Vec<Value>>> {
        let Some((session, id)) = test_run.session.as_ref().zip(test_run.iterator_id()) else {
            return Ok(None);
        };
        let mut values = Vec::new();
        loop {
            let page: Vec<Box<RawValue>> =
                self.connection.neo_request("traverseiterator", json!([session, id, ITERATED]))?;
            for item in &page {
                values.push(replies::value(item)?);
            }
            if page.len() < ITERATED || !self.connection.reads_whole_iterators {
                return Ok(Some(values));
            }
            ensure!(values.len() < MAX_ITERATED, "the iterator has {MAX_ITERATED} items or more");
        }
    }

    /// A transaction whose test invocation faults is not sent, unless the test ran out of GAS only because
    /// the node allows less than the request does.
    fn is_worth_sending(&self, test_run: &Execution) -> Result<bool> {
        let consumed = test_run.gas_consumed()?;
        let was_cut_short =
            test_run.is_out_of_gas() && self.options.neo_gas()?.is_some_and(|gas| gas >= consumed);
        if was_cut_short {
            let note = "the node's trial had less GAS than --gas, so this is sent untried";
            self.connection.notices.push(Notice::Note(note.into()));
        }
        Ok(test_run.fault().is_none() || was_cut_short)
    }

    /// What a mined transaction did in its block, which may differ from its test invocation. Only pila's node can
    /// tell.
    fn details_in_block(&self, hash: Hash256) -> Option<Details> {
        let replay: Replay = self.connection.neo_request("pila_getReplay", json!([hash])).ok()?;
        Some(replay.run_with(&mut |_| {}).ok()?.into())
    }

    /// The contracts that a test invocation destroys, while the node still knows them.
    fn destroyed(&self, test_run: &Execution) -> Result<Vec<Contract>> {
        let events = test_run.notifications()?.into_iter();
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

    fn invoke_and_report(
        &self,
        invocation: CallScript,
        is_sent: bool,
        deployed: Option<Hash160>,
        block: Option<u64>,
    ) -> Result<NeoReport> {
        let signers = self.scoped_signers()?;
        if is_sent {
            self.refuse_development_accounts_on_a_cluster(&invocation.script, &signers)?;
        }
        let mut test_run = self.test_invoke(&invocation.script, &signers, block)?;
        // A node runs test invocations with its own limit of GAS, so the caller's is applied here.
        if let Some(limit) = self.options.neo_gas()?
            && test_run.gas_consumed()? > limit
            && !test_run.is_out_of_gas()
        {
            let needed = show_gas(test_run.gas_consumed()?);
            test_run = Execution::faulted(limit, format!("out of GAS: it takes {needed}"));
        }
        let iterated = self.iterate(&test_run)?;
        let destroyed = self.destroyed(&test_run)?;
        let sent = (is_sent
            && invocation.refusal(test_run.gives_false(), false).is_none()
            && self.is_worth_sending(&test_run)?)
        .then(|| self.send(invocation.script.clone(), signers, &test_run))
        .transpose()?;
        let (mined, logged) = sent.unzip();
        let execution = logged.as_ref().unwrap_or(&test_run);
        let mut heap = Heap::default();
        let details = match &mined {
            Some(mined) => self.details_in_block(mined.hash).unwrap_or_default(),
            None => test_run.diagnostics.details()?,
        };
        let fault = execution.fault().map(|logged| details.fault.clone().unwrap_or(logged));
        let notifications = execution.notifications()?;
        let shown =
            execution.stack.iter().flatten().filter(|_| deployed.is_none() && fault.is_none());
        let results = shown
            .map(|item| Ok(replies::value(item)?.to_item(&mut heap)?))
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
        let mut report = NeoReport {
            heap,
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
            ..NeoReport::new(Dialect::N3)
        };
        self.forget_all_but(&destroyed);
        report.add_n3(
            Effects {
                notifications,
                changes,
                missing_witnesses: details.missing_witnesses,
                iterated,
            },
            self,
        )?;
        Ok(report)
    }
}
