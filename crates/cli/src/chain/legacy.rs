//! Deploying and calling on the Legacy chain, which only a data folder has.

use std::time::SystemTime;

use alloy_primitives::B64;
use anyhow::{Context, Result, ensure};
use pila_neo::{
    Encoding, Key, StepHook,
    legacy::{self, FREE_GAS, Ledger, Run, Transaction},
};
use pila_neo_format::{Dialect, Hash160, manifest::LegacyAbi};
use pila_neovm::{DATOSHI_PER_GAS, Inspect, legacy::truth_of};
use pila_store::Store;

use super::{connection::Connection, signing::Signing};
use crate::{
    Status,
    cli::chain::{InvocationArgs, TargetArgs},
    input::{self, script::Program},
    neo::{
        DEFAULT_GAS, accounts,
        invocation::{Invocation, legacy_contract},
        report::{Mined, Report},
    },
    output::Stream,
};

/// The dearest contract costs 1,000.
const DEPLOYMENT_GAS: u64 = 1_001 * DATOSHI_PER_GAS;

pub(super) struct Legacy<'a> {
    store: &'a Store,
    ledger: Ledger,
    args: &'a TargetArgs,
    signing: Signing,
}

/// Notes in the chain: the last contract deployed under a name, and a contract's ABI.
fn name_note(name: &[u8]) -> Vec<u8> {
    [b"name ", name].concat()
}

fn abi_note(hash: Hash160) -> Vec<u8> {
    [b"abi ", &hash.0[..]].concat()
}

fn find(ledger: &Ledger, name: &str) -> Result<Option<Hash160>> {
    let noted =
        ledger.note(&name_note(name.as_bytes()))?.and_then(|hash| Hash160::from_bytes(&hash).ok());
    let Some(hash) = noted.or_else(|| accounts::parse(Dialect::Legacy, name).ok()) else {
        return Ok(None);
    };
    Ok(ledger.contract(hash)?.map(|_| hash))
}

fn gives_false(run: &Run) -> bool {
    run.vm.results().last().is_some_and(|&result| !truth_of(run.vm.heap(), result))
}

impl<'a> Legacy<'a> {
    pub(super) fn has(connection: &Connection, name: &str) -> Result<bool> {
        connection
            .store()
            .map_or(Ok(false), |store| Ok(find(&Ledger::open(store.latest())?, name)?.is_some()))
    }

    pub(super) fn new(
        connection: &'a Connection,
        args: &'a TargetArgs,
        keys: Vec<Key>,
    ) -> Result<Self> {
        let store = connection
            .store()
            .context("Legacy has no RPC; stop the node, and use its folder with --data")?;
        ensure!(args.scope.is_empty(), "Legacy has no scopes");
        Ok(Self {
            store,
            ledger: Ledger::open(store.latest())?,
            args,
            signing: Signing::new(Dialect::Legacy, args, keys)?,
        })
    }

    pub(super) fn deploy(
        &self,
        program: &Program,
        abi: Option<LegacyAbi>,
        out: &mut Stream,
    ) -> Result<Status> {
        let contract = legacy_contract(program, abi.as_ref());
        let hash = contract.hash();
        ensure!(self.ledger.contract(hash)?.is_none(), "the contract {hash} is deployed already");
        let remember = |ledger: Ledger| {
            let ledger = ledger.with_note(&name_note(&contract.texts[0]), hash.to_bytes())?;
            Ok(ledger.with_note(&abi_note(hash), serde_json::to_vec(&abi)?)?)
        };
        let (run, mined) =
            self.send(&Invocation::bare(&contract.deployment()), DEPLOYMENT_GAS, remember)?;
        let (report, vm) = Report::of_legacy(run, &self.ledger)?;
        let deployed = report.fault.is_none().then_some(hash);
        Report { deployed, mined, results: Vec::new(), ..report }.print(&vm, self.args.json, out)
    }

    pub(super) fn invoke(
        &self,
        args: &InvocationArgs,
        is_sent: bool,
        out: &mut Stream,
    ) -> Result<Status> {
        let invocation = self.invocation(args)?;
        let (run, mined) = if is_sent {
            self.send(&invocation, DEFAULT_GAS, Ok)?
        } else {
            (self.try_out(invocation.script.clone(), DEFAULT_GAS)?.1, None)
        };
        let refusal = invocation.refusal(is_sent && gives_false(&run), mined.is_some());
        let (report, vm) = Report::of_legacy(run, &self.ledger)?;
        Report { return_type: invocation.return_type, refusal, mined, ..report }.print(
            &vm,
            self.args.json,
            out,
        )
    }

    /// Tries an invocation under a driver, whose copies of the run outlive the folder.
    pub(super) fn invoke_with(&self, args: &InvocationArgs, hook: StepHook<'_>) -> Result<()> {
        let trial = self.trial(self.invocation(args)?.script, DEFAULT_GAS)?;
        Ok(self.ledger.invoke_detached(&trial, hook).map(drop)?)
    }

    fn invocation(&self, args: &InvocationArgs) -> Result<Invocation> {
        let contract = |name: &str| {
            find(&self.ledger, name)?.with_context(|| format!("there is no Legacy contract {name}"))
        };
        accounts::check_letter_case(&args.contract)?;
        let hash = contract(&args.contract)?;
        let abi: Option<LegacyAbi> = match &self.args.abi {
            Some(path) => Some(
                LegacyAbi::from_json(&input::read_text(path)?)
                    .with_context(|| path.display().to_string())?,
            ),
            None => self
                .ledger
                .note(&abi_note(hash))?
                .map_or(Ok(None), |json| serde_json::from_slice(&json))?,
        };
        Invocation::on_legacy(hash, abi.as_ref(), args.function.as_deref(), &args.args, &contract)
    }

    fn trial(&self, script: Vec<u8>, usual_gas: u64) -> Result<legacy::Invocation> {
        Ok(legacy::Invocation {
            tx: Transaction::invocation(
                script,
                0,
                &self.signing.accounts,
                B64::random().as_slice(),
            ),
            gas_limit: self.args.neo_gas()?.unwrap_or(usual_gas),
            timestamp: SystemTime::UNIX_EPOCH.elapsed()?.as_secs().try_into()?,
            message: None,
        })
    }

    fn try_out(&self, script: Vec<u8>, usual_gas: u64) -> Result<(legacy::Invocation, Run)> {
        let trial = self.trial(script, usual_gas)?;
        let run = self.ledger.invoke(&trial, &mut |_| {})?;
        Ok((trial, run))
    }

    /// One that fails in its trial is not sent. `amend` is committed with a run that halts.
    fn send(
        &self,
        invocation: &Invocation,
        usual_gas: u64,
        amend: impl FnOnce(Ledger) -> Result<Ledger>,
    ) -> Result<(Run, Option<Mined>)> {
        let script = invocation.script.clone();
        let (trial, run) = self.try_out(script.clone(), usual_gas)?;
        if run.vm.fault().is_some() || invocation.refusal(gives_false(&run), false).is_some() {
            return Ok((run, None));
        }
        let needed = self.args.neo_gas()?.unwrap_or(run.vm.gas_consumed());
        let system_fee = needed
            .saturating_sub(FREE_GAS)
            .div_ceil(DATOSHI_PER_GAS)
            .saturating_mul(DATOSHI_PER_GAS);
        let mut tx =
            Transaction { kind: legacy::Kind::Invocation { script, gas: system_fee }, ..trial.tx };
        for signer in tx.signers() {
            tx.witnesses.push(self.signing.signatory(signer)?.witness(&tx.signed_data()));
        }
        let (hash, block) =
            (tx.hash(), self.ledger.build(vec![tx], trial.timestamp, B64::random().into()));
        let (mut ledger, mut runs) = self.ledger.clone().execute(&block)?;
        let run = runs.pop().context("the block ran nothing")?;
        if run.vm.fault().is_none() {
            ledger = amend(ledger)?;
        }
        self.store.commit(ledger.into_view())?;
        self.store.sync()?;
        Ok((run, Some(Mined { hash, block: block.header.index, system_fee, network_fee: 0 })))
    }
}
